"""Run logs as fleets write them."""

import pytest

HISTORY = '[history]\npath = "runs.csv"\n'
LINES = "0 {hour} * * * root load.py --full\n*/30 * * * * root load.py\n0 5 * * * root other.sh\n"
FULL, SHORT = "2027-02-20 02:00:04,3h", "2027-02-20 09:30:01,2m"


def minutes(work, log, hour=2, more=""):
    work.write("runs.csv", log)
    for host in ("db1", "db2"):
        work.write(f"hosts/{host}/cron.d/jobs", LINES.format(hour=hour))
    jobs = work.project(f'[[sources]]\npath = "hosts/{{host}}/cron.d"\n{HISTORY}{more}').jobs()
    return dict(jobs[~jobs.assumed_duration].set_index("name").duration_seconds // 60)


def test_a_host_column_and_a_program_on_two_lines(work):
    log = f"host,job,start,duration\ndb1.example.com,load.py,{FULL}\ndb1,load.py,{SHORT}\ndb2,other.sh,{SHORT}"
    assert minutes(work, log) == {"db1/load.py (0 2 * * *)": 180, "db1/load.py (*/30 * * * *)": 2, "db2/other.sh": 2}


def test_a_line_that_is_moved_keeps_its_history(work):
    log = f"job,start,duration\ndb1/load.py (0 2 * * *),{FULL}\ndb1/load.py (*/30 * * * *),{SHORT}"
    assert minutes(work, log, hour=4) == {"db1/load.py (0 4 * * *)": 180, "db1/load.py (*/30 * * * *)": 2}


def test_a_name_that_two_hosts_share_is_not_guessed(work):
    assert minutes(work, f"job,start,duration\nother.sh,{SHORT}") == {}
    assert "or add a host column" in work.run("check").stdout


@pytest.mark.parametrize(
    ("row", "more"),
    [
        ("1803085200,1803085800", ""),
        ("1803085200000,1803085800000", ""),
        ("2027-02-20 02:00,2027-02-20 02:10", 'timezone = "Europe/Paris"'),
        ("2027-02-20 01:00,2027-02-20 01:10\na,2027-02-21 01:00,NULL", ""),
    ],
)
def test_unix_times_a_logs_own_zone_and_nulls(work, row, more):
    work.write("runs.csv", f"job,start,end\na,{row}")
    [stats] = work.table("name,schedule\na,@daily", HISTORY + more).stats().itertuples()
    assert (stats.runs, stats.average_seconds, stats.average_start) == (1, 600, "01:00")


def test_plain_dates_are_order_dates_and_give_no_time_of_day(work):
    work.write("runs.csv", "job,start,duration\na,2027-01-31,3h\na,2027-02-03,1h\na,2027-02-03,1h")
    keys = f'{HISTORY}periods = ["end"]\n[calendars.end]\nnth_of_month = [-1]'
    project = work.table("name,schedule,waits_for\na,0 23 * * *,file", keys, head='timezone="UTC"\nday_start="06:00"')
    found = [(s["period"], s["runs"], s["average_seconds"], s["average_start"]) for s in work.json("stats")]
    assert found == [(None, 2, 3600, None), ("end", 1, 10_800, None)]
    assert project.build("day").runs().wait_seconds.tolist() == [0]
    assert (
        "runs.csv:2: the runs have dates with no time" in work.run("backtest", "day", status=1, now="2027-03-05").stderr
    )
