"""Cases worked by hand."""

import pytest

import slicecast
from slicecast import InputError, SlicecastError

COLUMNS = "name,schedule,duration,"


def times(build, **options):
    runs = build.runs(**options)
    starts = runs.start.dt.strftime("%d %H:%M").fillna(runs.status)
    return [f"{job} {start}" for job, start in zip(runs.job, starts, strict=True)]


def test_twenty_twentieths_fit_a_pool_of_one(work):
    table = COLUMNS + "needs\n" + "".join(f"{n:02},0 1 * * *,1h,db=0.05\n" for n in range(21))
    build = work.table(table, "[pools]\ndb = 1").build("day")
    assert times(build)[19:] == ["19 01 01:00", "20 01 02:00"]
    assert build.slices.loc[1, ["peak_running", "peak_waiting", "pools"]].tolist() == [20, 1, {"db": 1.0}]
    assert build.runs().wait_seconds.tolist()[-2:] == [0, 3600]


def test_a_critical_run_reserves_and_an_ordinary_one_is_passed_over(work):
    table = COLUMNS + "needs,critical\nfirst,0 1 * * *,2h,db=1,\nbig,30 1 * * *,1h,db=2,{}\nsmall,0 2 * * *,3h,db=1,\n"
    assert times(work.table(table.format("no"), "[pools]\ndb = 2").build("day"))[1:] == [
        "small 01 02:00",
        "big 01 05:00",
    ]
    assert times(work.table(table.format("yes"), "[pools]\ndb = 2").build("day"))[1:] == [
        "big 01 03:00",
        "small 01 04:00",
    ]


def test_a_run_is_listed_by_its_start_or_its_due_time(work):
    build = work.table(COLUMNS + "after\na,0 23 * * *,2h\nb,0 23 * * *,1m,a\n").build("day")
    assert times(build) == ["b 01 01:00", "a 01 23:00"]
    assert times(build, due=True) == ["a 01 23:00", "b 02 01:00"]


def test_order_dates_join_jobs_in_different_zones(work):
    table = COLUMNS + "after,timezone\nwest,0 20 * * *,1h,,America/Los_Angeles\neast,0 9 * * *,1m,west,Asia/Tokyo\n"
    runs = work.table(table).build("day").runs(due=True).set_index("job")
    assert (str(runs.order_date["east"]), runs.start["east"].isoformat()) == ("2027-03-01", "2027-03-02T05:00:00+00:00")


def test_a_repeat_goes_on_until_start_by(work):
    table = COLUMNS + 'repeat,start_by\na,0 1 * * *,10m,"every=20m, from=end",02:00\n'
    assert times(work.table(table).build("day")) == ["a 01 01:00", "a 01 01:30", "a 01 02:00"]


def test_a_triggered_job_keeps_its_calendar_and_is_recurring_if_its_trigger_is(work):
    table = "name,schedule,at,triggered_by,calendar\na,0 1 * * *\nb,,2027-03-01 05:00\nc,,,a\nd,,,b\ne,,,a,sunday\n"
    project = work.table(table, '[calendars.sunday]\nweekdays = "sun"')
    assert project.build("day", include="recurring").runs().job.tolist() == ["a", "c"]
    assert project.build("day", include="one-time").runs().job.tolist() == ["b", "d"]


def test_a_backlog_depends_on_the_warm_up(work):
    table, queued = COLUMNS + "overlap,start_by\na,0 0 * * *,25h,queue,10d\n", {}
    for warm_up in ("2d", "5d"):
        queued[warm_up] = times(work.table(table, head=f'timezone = "UTC"\nwarm_up = "{warm_up}"').build("day"))
    assert queued == {"2d": ["a 01 02:00"], "5d": ["a 01 05:00"]}


def test_confirmations_and_outside_events_come_at_the_average_start(work):
    work.write("runs.csv", "job,start,duration\nfile,2027-02-20 03:00,1m\nperson,2027-02-20 04:00,1m\n")
    table = COLUMNS + "waits_for,confirm\nfile,0 1 * * *,,arrives\nperson,0 1 * * *,,,yes\nnew,0 1 * * *,,arrives,yes\n"
    history = '[history]\npath = "runs.csv"'
    build = work.table(table, history).build("day")
    assert times(build) == ["new 01 01:00", "file 01 03:00", "person 01 04:00"]
    assert "Assumed arrival of 1 event" in build.report().read_text()
    build = work.table(table, history, head='timezone = "UTC"\nexternal_events = "block"').build("day")
    assert times(build) == ["file blocked", "new blocked", "person 01 04:00"]


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        ("after\nload,@daily\nb,@daily,,laod", "", "jobs.csv:3: b: after: there is no job 'laod'. Did you mean 'load'"),
        ("needs\na,@daily,,bd=1", "[pools]\nbd2 = 1", "there is no pool 'bd'. Did you mean 'bd2'"),
        ("after,triggered_by\na,@daily,,b\nb,,,,c\nc,@daily,,a", "", "a waits for b waits for c waits for a"),
        ("after\na,@daily,,a", "", "a waits for a"),
        ('repeat\na,@daily,0s,"every=0s, from=end"', "", "repeat for ever"),
        ("repeat\na,@daily,,evry=5m", "", "every=10m"),
        ("waits_for\na,@daily,,x@yesterday", "", "@previous"),
        ("locks\na,@daily,,x=mine", "", "shared"),
        ("priority\na,@daily,,high", "", "whole number"),
        ("x\na,@daily", "[pools]\ndb = -1", "not a quantity"),
        ("x\na,@daily", '[services.s]\njobs = ["b"]\ndeadline = "06:00"', "service s: there is no job 'b'"),
    ],
)
def test_what_cannot_be_simulated_is_named(work, table, settings, words):
    with pytest.raises(InputError, match=words):
        work.table(COLUMNS + table, settings).build("day")


def test_an_explosion_of_runs_is_refused_before_it_is_listed(work):
    with pytest.raises(SlicecastError, match="limit is 20,000,000"):
        work.table(COLUMNS + 'repeat\na,* * * * *,1s,"every=1s"').build("day")


HISTORY = (
    '[history]\npath = "runs.csv"\nperiods = ["first"]\nok_statuses = ["Fine"]\n[calendars.first]\nnth_of_month = 1'
)


def test_statistics(work):
    rows = [f"host/a,2027-01-{day:02} 12:00,2027-01-{day:02} 18:00,ok" for day in range(2, 9)]  # too old to count
    rows += [f"a,2027-02-{day + 1:02} 12:00,2027-02-{day + 1:02} 12:{day:02},Fine" for day in range(1, 26)]
    rows += [
        "a,2027-02-27 12:00,2027-02-27 20:00,failed",
        "a,2027-02-28 23:00,2027-03-01 01:00,ok",
        "a,2027-02-28 09:00,,ok",
    ]
    rows += ["a,2027-02-01 12:00,2027-02-01 15:00,ok", "gone,2027-02-01 12:00,2027-02-01 15:00,ok"]
    rows += [f"b,2027-02-1{n} {start},2027-02-1{n + 1} 01:00,success" for n, start in ((0, "23:50"), (2, "23:59:59"))]
    rows += [f"c,2027-02-10T{start}Z,2027-02-11T00:20Z,0" for start in ("23:50",)] + [
        "c,2027-02-12T00:10Z,2027-02-12T00:20Z,0"
    ]
    rows += [f"d,2027-02-1{n} 06:00,2027-02-1{n} 06:{m:02},ok" for n, m in enumerate((1, 2, 10, 30, 59))]
    work.write("runs.csv", "Job Name,Start Time,End Time,Status\n" + "\n".join(rows))
    work.table(COLUMNS + "\nhost/a,0 12 * * *,1s\nb,@daily\nc,@daily\nd,@daily\n", HISTORY)
    found = {(row["job"], row["period"]): row for row in work.json("stats")}
    assert found["host/a", None] == {
        "job": "host/a",
        "period": None,
        "runs": 25,
        "average_seconds": 780,
        "minimum_seconds": 60,
        # The sample variance of 1 to 25 is 25 * 26 / 12.
        "maximum_seconds": 1500,
        "stddev_seconds": 442,
        "average_start": "12:00",
        "average_end": "12:13",
    }
    assert found["host/a", "first"]["average_seconds"] == 3 * 3600
    assert (found["c", None]["average_start"], found["d", None]["average_seconds"]) == ("00:00", 600)
    assert "no job matches 1 row of history" in work.run("stats").stderr

    def minutes(override="", **keys):
        runs = (
            work.table(COLUMNS + "\nhost/a,0 12 * * *,1s\n", HISTORY + override)
            .build("day", duration="2d", **keys)
            .runs()
        )
        return ((runs.end - runs.start).dt.total_seconds() / 60).tolist()

    assert minutes() == [180, 13]
    assert (minutes(runtime="minimum"), minutes(runtime="maximum")) == ([180, 1], [180, 25])
    assert minutes('\n[[overrides]]\nwhere = { name = "*a" }\nset = { duration = "2m" }') == [2, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("job,when\na,1", "needs the columns"),
        ("job,start,end\na,2027-02-01 10:00,soon", "runs.csv:2: end 'soon'"),
        ("job,start,end\na,2027-02-01 10:00,2027-02-01 09:30", "runs.csv:2: ends before it starts"),
        ("job,start,duration\na,2027-02-01 10:00,90", "no unit"),
        ("job,start,end\na,2027-02-01,2027-02-02", "runs.csv:2: the runs have dates with no time"),
    ],
)
def test_bad_history(work, text, words):
    work.write("runs.csv", text)
    with pytest.raises(InputError, match=words):
        work.table(COLUMNS + "\na,@daily", HISTORY).build("day")


def test_a_run_across_the_autumn_change_keeps_its_length(work):
    work.write("runs.csv", "job,start,end\na,2026-10-25 02:50,2026-10-25 02:10")
    assert (
        work.table(COLUMNS + "\na,@daily", HISTORY, head='timezone = "Europe/Paris"').stats().average_seconds[0] == 1200
    )


def test_the_examples_service_is_late_until_its_pool_grows(work):
    path = slicecast.demo(work.folder)
    assert "The service end-of-day is late" in work.load("2027-03-02 12:00").build("daily").verdict
    path.write_text(path.read_text().replace("ledger-db = 2", "ledger-db = 3"))
    assert work.load("2027-03-02 12:00").build("daily").services.status.tolist() == ["on-time"]


def test_a_downtime_that_matches_nothing_is_told(work):
    rule = '[[rules]]\nkind = "downtime"\nwhere = {{ host = "{}" }}\nfrom = 2027-03-01\nto = 2027-03-01\n'
    settings = '[host_groups]\netl = ["h1", "h2"]\n' + rule.format("h1") + rule.format("h9")
    project = work.table(COLUMNS + "host\na,@daily,,etl", settings)
    assert [(each.problem.line, each.problem.message) for each in project.check()] == [
        (11, "standing downtime rule 2: matches no job. Check its `where`. Use one of: etl.")
    ]
    assert times(project.build("day")) == ["a 01 00:00"]


def test_a_chain_of_days_in_another_zone_is_not_broken_by_the_beginning(work):
    table = COLUMNS + "waits_for,adds,timezone\na,0 1 * * *,1m,done@previous,done,Asia/Tokyo\n"
    assert times(work.table(table).build("day")) == ["a 01 16:00"]


def test_history_of_a_period_alone_beats_the_default_duration(work):
    work.write("runs.csv", "job,start,duration\nbare,2027-02-01 10:00,2h\ngiven,2027-02-01 10:00,2h")
    jobs = work.table(COLUMNS + "\nbare,@daily\ngiven,@daily,5m", HISTORY).jobs()
    assert jobs[["duration_seconds", "assumed_duration"]].to_numpy().tolist() == [[7200, False], [300, False]]


def test_history_with_dates_and_times_in_columns_of_their_own(work):
    work.write("runs.csv", "Job,Start Date,Start Time,End Date,End Time\na,2027-02-08,23:00,2027-02-09,00:30")
    stats = work.table(COLUMNS + "\na,@daily", HISTORY).stats()
    assert (stats.average_seconds[0], stats.average_start[0]) == (5400, "23:00")


@pytest.mark.parametrize(("usual", "start"), [("00:30", "a 02 00:30"), ("22:00", "a 01 23:00")])
def test_a_file_that_usually_comes_after_midnight(work, usual, start):
    work.write("runs.csv", f"job,start,duration\na,2027-02-09 {usual},1h")
    build = work.table(COLUMNS + "waits_for\na,0 23 * * 1,,file", HISTORY).build("day", duration="2d")
    assert times(build) == [start]


@pytest.mark.parametrize(
    ("adder", "deletes", "outcome"), [("", "", "b 01 11:00"), ("", "x@any", "b blocked"), ("no", "", "b blocked")]
)
def test_an_event_of_any_date_from_before_the_warm_up(work, adder, deletes, outcome):
    table = f"adds,waits_for,deletes,enabled\nthursdays,0 10 * * 4,,x,,,{adder}\nb,0 11 * * *,,,x@any,{deletes},\n"
    assert times(work.table(COLUMNS + table).build("day")) == [outcome]


def test_repeats_go_on_after_one_is_skipped(work):
    job = '[[jobs]]\nname = "a"\nschedule = "0 10 * * *"\nhost = "h"\nmissed = "skip"\n'
    job += 'repeat = { every = "1h", times = 3 }\n[[rules]]\nkind = "downtime"\nwhere = { host = "h" }\n'
    build = work.project(job + "from = 2027-03-01T11:00:00\nto = 2027-03-01T11:20:00").build("day")
    assert times(build) == ["a 01 10:00", "a skipped", "a 01 12:00", "a 01 13:00"]


@pytest.mark.parametrize("status", ["Ended OK.", "\uff2f\uff2b"])
def test_a_status_as_people_type_it(work, status):
    work.write("runs.csv", f"job,start,duration,status\na,2027-02-09 10:00,1h,{status}")
    assert work.table(COLUMNS + "\na,@daily", HISTORY).stats().runs.tolist() == [1]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("b,0 0 * * *,1h,,e,e", ["b 01 02:00"]),
        ('b,"0 0,5 * * *",1h,,e,e', ["b 01 02:00", "b blocked"]),
        ('b,"0 0,5 * * *",1h,,e,', ["b 01 02:00", "b 01 05:00"]),
        ("b,0 0 * * *,1h,,e,e\nc,0 5 * * *,1h,,e,e", ["b 01 02:00", "c blocked"]),
        ("b,0 0 * * *,1h,,e,e\nc,0 5 * * *,1h,,e,", ["b 01 02:00", "c blocked"]),
    ],
)
def test_an_event_that_is_deleted_once_it_has_served(work, rows, expected):
    build = work.table(f"{COLUMNS}adds,waits_for,deletes\na,0 1 * * *,1h,e\n{rows}").build("day")
    assert times(build) == ["a 01 01:00", *expected]


@pytest.mark.parametrize("hours", ["2,3", "1,2,3", "2,3,4", "0-4"])
def test_overlap_acts_on_a_run_that_the_clock_change_moves_onto_another(work, hours):
    project = work.table(f'{COLUMNS}overlap\na,"0 {hours} * * *",10m,skip', head='timezone = "America/New_York"')
    runs = project.build("day", start="2027-03-14").runs()
    assert sorted(runs.status[runs.due.dt.hour == 3]) == ["ok", "skipped"]


@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "Asia/Tokyo"])
def test_another_jobs_zone_does_not_decide_an_event_of_any_date(work, zone):
    rows = f"p,0 20 * * *,1m,f,,yes\nw,0 7 * * *,1m,,f@any\nother,0 7 * * *,1m,,,,yes,{zone}"
    build = work.table(f"{COLUMNS}adds,waits_for,fails,confirm,timezone\n{rows}").build("day")
    assert times(build, where={"name": "w"}) == ["w blocked"]
    assert "from p, which is expected to fail" in build.why("w").cause
