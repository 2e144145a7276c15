"""Changes that do harm and could pass for none, and changes that do none and could pass for harm."""

from datetime import timedelta

import pytest

CHAIN = "name,schedule,duration,triggered_by,enabled,host\nload,0 22 * * *,1h,,,db1\nreport,,1h,load"
SERVICE = '[services.eod]\njobs = "report"\ndeadline = "05:00"\n'
TWO = "name,schedule,duration\na,0 2 * * *,1h\nb,0 2 * * 1,1h"
CPU = "name,schedule,duration,needs\na,0 2 * * *,1h,cpu=1"
QUEUED, POOL = CPU + "\nb,0 5 * * *,1h,cpu=2", "[pools]\ncpu = 2\n"
LIMIT = "limits = { peak_running = 1 }\n"


def gate(work, theirs, ours, status):
    """Each side is a table, project keys and forecast keys."""
    for folder, (table, keys, forecast) in (("main", theirs), (".", ours)):
        work.write(f"{folder}/jobs.csv", table)
        head = 'timezone = "UTC"\nday_start = "06:00"\n[[sources]]\npath = "jobs.csv"\non_error = "skip"\n'
        work.write(
            f"{folder}/slicecast.toml", f'{head}{keys}[forecasts.day]\nstart = "today"\nduration = "7d"\n{forecast}'
        )
    return " ".join(work.run("diff", "day", "--against", "main", "--strict", status=status).stdout.split())


@pytest.mark.parametrize(
    ("theirs", "ours", "said"),
    [
        ((CHAIN, SERVICE, ""), (CHAIN.replace("0 22", "0 5"), SERVICE, ""), "5h to spare → late by 2h"),
        ((CHAIN, SERVICE, ""), (CHAIN.replace("1h,,,", "1h,,no,"), SERVICE, ""), "report no longer runs"),
        ((TWO, "", LIMIT), (TWO.replace("* 1", "* *"), "", LIMIT), "is passed in 7 slices, not 1"),
        ((CHAIN, SERVICE, ""), (CHAIN.replace("0 22 * *", "0 0 31 2"), SERVICE, ""), "report no longer runs"),
        ((CPU, "", ""), (CPU.replace("cpu=1", "cpu=2.5"), "", ""), "cpu 1 → 2.5"),
        ((QUEUED, POOL, ""), (QUEUED.replace("0 5", "30 2"), POOL, ""), "Peak waiting: 1"),
        ((TWO, "", ""), (TWO, "", 'where = { name = "c" }'), "`where` matches no job"),
    ],
)
def test_the_gate_fails(work, theirs, ours, said):
    assert said in gate(work, theirs, ours, 3)


RULE = '[[rules]]\nkind = "priority"\npriority = {}\n'


@pytest.mark.parametrize(
    ("theirs", "ours", "said"),
    [
        (
            (TWO + "\nb,@daily", "", ""),
            (TWO.replace("\na,", "\nc,0 9 * * *\na,") + "\nb,@daily", "", ""),
            "1 job added",
        ),
        ((TWO, "", LIMIT), (TWO.replace("0 2", "0 3"), "", LIMIT), "2 jobs changed"),
        ((TWO, "", ""), (TWO + "\nc,0 2 * * *", "", 'exclude = { name = "c" }'), "1 job added. 1 setting changed"),
        ((TWO, RULE.format(1), ""), (TWO, RULE.format(2) + RULE.format(1), ""), "1 setting changed"),
    ],
)
def test_the_gate_passes_and_tells(work, theirs, ours, said):
    assert said in gate(work, theirs, ours, 0)


def whatif(work, table, keys, scenario, *options, status=0):
    work.table(table, f"{keys}[scenarios.s]\n{scenario}", head='timezone = "Europe/London"\nday_start = "06:00"')
    return " ".join(work.run("whatif", "day", "s", *options, status=status).output.split())


def down(start, end, more=""):
    return f'rules = [{{ kind = "downtime", where = {{ host = "db1" }}, from = {start}, to = {end} }}{more}]\n'


@pytest.mark.parametrize(
    ("rule", "said"), [('at = "04:30"', "late by 1h30m"), ('action = "delete"', "will not complete")]
)
def test_a_scenario_can_delay_or_cancel_what_a_standing_rule_delivers(work, rule, said):
    table = CHAIN.replace("host", "waits_for").replace("db1", "file")
    standing = (
        '[[rules]]\nkind = "event"\nevent = "file"\nat = "21:30"\ncalendar = "mon"\n[calendars.mon]\nweekdays = "mon"\n'
    )
    printed = whatif(
        work, table, SERVICE + standing, f'rules = [{{ kind = "event", event = "file", {rule} }}]', "--strict", status=3
    )
    assert f"on time, 5h to spare → {said}" in printed
    assert "Assumed arrival" not in work.run("build").stderr


def test_removing_a_services_trigger_fails_strictly(work):
    assert "report no longer runs" in whatif(work, CHAIN, SERVICE, 'remove = "load"', "--strict", status=3)


def test_an_outage_across_new_day_is_not_half_told(work):
    outage = down("2027-03-07T04:00:00", "2027-03-07T09:00:00")
    assert "Pass --start 2027-03-06 --duration 2d" in whatif(work, CHAIN, "", outage, status=1)
    assert "for all of it, pass --start 2027-03-06 --duration 2d" in whatif(
        work, CHAIN, "", outage, "--start", "2027-03-07"
    )
    assert "only a part" not in whatif(work, CHAIN, "", outage, "--start", "2027-03-06", "--duration", "2d")


def test_a_rule_that_meets_no_run_is_no_all_clear(work):
    printed = whatif(work, CHAIN, "", 'rules = [{ kind = "skip" }]', "--duration", "6h", status=1)
    assert "matches no job that has a run in the window" in printed


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        (down('"01:30"', '"02:00"'), "1 run delayed by 20m"),
        ('rules = [{ kind = "time-frame", between = ["01:30", "02:00"] }]', "1 run delayed by 5h30m"),
    ],
)
def test_a_start_that_the_clock_skips_does_not_last_a_day(work, scenario, said):
    table = f"name,schedule,host\na,{'40 2' if 'down' in scenario else '0 20'} * * *,db1"
    assert said in whatif(work, table, "", scenario, "--start", "2027-03-27")


def test_what_to_hold_follows_the_scenarios_own_times(work):
    table = "name,schedule,duration,triggered_by,host\nup,0 20 * * *,1h\ndown,,1h,up,db1"
    slower = ', { kind = "runtime", where = { name = "up" }, set = "3h" }'
    draft = 'jobs = [{ name = "new", schedule = "30 22 * * *", host = "db1" }]'
    printed = whatif(work, table, "", down('"22:00"', '"01:00"', slower) + draft)
    assert "new from Mon 22:30 to Tue 01:00: it would start in the outage down from Mon 23:00 to Tue 01:00" in printed
    assert "Then down is held while its host is down" in printed
    assert "up 1 run longer by 2h" in printed
    assert "Hold beforehand" not in whatif(work, table, "", down('"21:00"', '"22:00"', slower))


def test_a_service_that_was_late_already_and_a_run_that_fails_anyway(work):
    table = CHAIN.replace("0 22", "0 4") + "\nbad,0 4 * * *,1m,,,db1"
    fails = '[[overrides]]\nwhere = { name = "bad" }\nset = { fails = true }\n'
    printed = whatif(work, table, SERVICE + fails, down('"03:00"', '"04:30"'))
    assert "The service eod is later still, by 30m." in printed
    assert "bad is held while its host is down" in printed


def test_last_nights_service_is_compared_though_it_had_ended(work):
    printed = whatif(work, CHAIN, SERVICE, 'rules = [{ kind = "runtime", where = { name = "load" }, set = "8h" }]')
    assert "eod, 2027-02-28 on time, 5h to spare → late by 2h" in printed


def test_a_random_delay_does_not_win_a_service_a_day(work):
    project = work.table(
        "name,schedule,duration,jitter\na,0 2 * * *,10m,1h", '[services.s]\njobs = "a"\ndeadline = "02:30"'
    )
    assert project.build("day").services.deadline.astype(str).tolist() == ["2027-03-01 02:30:00+00:00"]
    assert project.risk("day", trials=400).services.chance_late[0] == pytest.approx(2 / 3, abs=0.095)


def test_shifted_runs_at_the_windows_edges_are_not_removed_and_added(work):
    moved = '[scenarios.s]\noverrides = [{ where = { name = "a" }, set = { schedule = "20 * * * *" } }]'
    found = work.table("name,schedule\na,0 * * * *", moved).whatif("day", "s", start="2027-03-01 09:10")
    assert found.verdict.startswith("23 runs delayed, 1 removed and 1 added.")


@pytest.mark.parametrize(
    ("jobs", "said"),
    [('"report"', "report"), ('"*"', "report"), ('["load", "other"]', "load"), ('"l*"', "load"), ('"[lo]*"', None)],
)
def test_a_service_that_needs_a_job_which_never_runs_is_not_all_clear(work, jobs, said):
    table = CHAIN.replace("1h,,,", "1h,,no,") + "\nother,0 22 * * *,1h"
    verdict = work.table(table, SERVICE.replace('"report"', jobs), forecast=LIMIT).build("day").verdict
    assert verdict.startswith("All clear") == work.load().stored("day").ok == (not said)
    assert (f"The service eod needs {said}, which can never run." in verdict) == bool(said)


def test_the_command_that_a_report_names_has_only_options_that_exist(work):
    project = work.table(TWO, '[[scenarios."a b".rules]]\nkind = "skip"')
    found = project.whatif("day", "a b", duration=timedelta(hours=3), where={"name": "a"}, runtime="maximum")
    assert found.command == "slicecast whatif day 'a b' --duration 10800s"


def test_a_flatter_peak_that_is_over_the_limit_for_longer_is_no_regression(work):
    def side(hours):
        return (
            "name,schedule,duration\n" + "".join(f"j{n},0 {hour} * * *,1h\n" for n, hour in enumerate(hours)),
            "",
            LIMIT,
        )

    assert "falls from 4 to 2" in gate(work, side([2, 2, 2, 2]), side([2, 2, 3, 3]), 0)


@pytest.mark.parametrize("name", ["a", "a-v2"])
def test_a_scenario_does_not_remove_the_job_that_it_adds(work, name):
    draft = f'[scenarios.s]\nremove = "a*"\njobs = [{{ name = "{name}", schedule = "0 9 * * *" }}]'
    runs = work.table(TWO, draft).whatif("day", "s").after.runs()
    assert list(zip(runs.job, runs.start.dt.hour, strict=True)) == [("b", 2), (name, 9)]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ('kind = "runtime", where.name = "b", set = "2h"', "no job that has a run in the window"),
        ('kind = "event", event = "e", at = 2027-03-02T10:00:00, order_date = 2026-03-02', "365 days from its time"),
    ],
)
def test_a_rule_that_meets_no_run_is_an_error(work, rule, said):
    work.table(TWO.replace("duration", "duration,waits_for") + ",e", f"[scenarios.s]\nrules = [{{ {rule} }}]")
    assert said in work.run("whatif", "day", "s", "--start", "2027-03-02", status=1).stderr


def test_level_tells_of_an_override_that_a_moved_line_would_lose(work):
    overrides = '[[overrides]]\nwhere.name = "a.sh (0 2 * * *)"\nset.duration = "20m"\n'
    overrides += '[[overrides]]\nwhere.name = "b.sh"\nset = { pinned = true, duration = "10m" }\n'
    work.crontab("0 2 * * * a.sh\n0 5 * * * a.sh\n0 2 * * * b.sh\n", overrides.replace("* * *", "[*] [*] [*]")).level(
        "day"
    )
    [notice] = work.notices
    assert "is named 'a.sh (10 2 * * *)'. Change this override" in notice
