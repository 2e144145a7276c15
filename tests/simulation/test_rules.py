"""Each rule on a small case, worked by hand. The window is Monday 1 March 2027."""

import pandas as pd
import pytest

from slicecast import InputError

SITE = """
[pools]
db = 1
"paris/db" = 1
[calendars.tuesdays]
weekdays = "tue"
"""
QUEUE = "name,schedule,duration,needs\na,0 1 * * *,2h,db=1\nb,0 1 * * *,2h,db=1\nc,0 1 * * *,2h,db=1"
CHAIN = "name,schedule,duration,after,host,fails,confirm\na,0 1 * * *,1h,,db1,{fails},{confirm}\nb,0 1 * * *,30m,a,app1"
PLAIN_CHAIN = CHAIN.format(fails="no", confirm="no")
FILE = "name,schedule,duration,waits_for,server\na,0 1 * * *,1h,file,paris\nb,0 1 * * *,1h,file,rome"
CITED = "rule 1 of the scenario s)"


@pytest.fixture
def tried(work):
    def build(table, *rules, site=SITE, **window):
        listed = ", ".join(f"{{ {rule} }}" for rule in rules)
        work.table(table, f"{site}\n[scenarios.s]\nrules = [{listed}]").build("day", scenario="s", **window)
        return work.load().stored("day", scenario="s")

    return build


def log(build):
    """'a 01:00-03:00', with the status if it is not ok."""
    return [
        " ".join(
            [run.job]
            + [f"{run.start:%H:%M}-{run.end:%H:%M}" for _ in range(not pd.isna(run.start))]
            + [run.status] * (run.status != "ok")
            + ["forced"] * run.forced_ok
        )
        for run in build.runs(due=True).itertuples()
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("increase = 1", ["a 01:00-03:00", "b 01:00-03:00", "c 03:00-05:00"]),
        ('set = 3, at = "02:00"', ["a 01:00-03:00", "b 02:00-04:00", "c 02:00-04:00"]),
        ("set = inf", ["a 01:00-03:00", "b 01:00-03:00", "c 01:00-03:00"]),
        # Lowering the capacity stops no run that is under way.
        ('decrease = 5, at = "02:00", until = "04:00"', ["a 01:00-03:00", "b 04:00-06:00", "c 06:00-08:00"]),
        ("set = 0, at = 2027-03-01T03:00:00", ["a 01:00-03:00", "b blocked", "c blocked"]),
        ('set = 0, at = "22:00", until = "02:00"', ["a 02:00-04:00", "b 04:00-06:00", "c 06:00-08:00"]),
    ],
)
def test_pool(tried, rule, expected):
    assert log(tried(QUEUE, f'kind = "pool", pool = "db", {rule}')) == expected


def test_a_pool_rule_can_limit_a_measured_pool_or_one_servers(tried):
    build = tried(QUEUE.replace("db=", "cpu="), 'kind = "pool", pool = "cpu", set = 2')
    assert log(build)[2] == "c 03:00-05:00"
    assert f"2 of its 2 is taken by a and b (pool {CITED}" in build.why("c").cause
    table = "name,schedule,duration,needs,server\n" + "\n".join(
        f"{n},0 1 * * *,1h,db=1,{s}" for n, s in zip("abcd", ["paris", "paris", "", ""], strict=True)
    )
    assert log(tried(table, 'kind = "pool", pool = "db", server = "paris", set = 2')) == [
        *("a 01:00-02:00", "b 01:00-02:00", "c 01:00-02:00", "d 02:00-03:00")
    ]


def test_pool_rules_for_good_take_turns_and_a_scenario_builds_on_the_standing_ones(tried):
    standing = SITE + "".join(
        f'[[rules]]\nkind = "pool"\npool = "db"\nset = {size}\nat = "{at}"\n'
        for size, at in ((2, "04:00"), (0, "20:00"))
    )
    assert log(tried(QUEUE, site=standing)) == ["a 04:00-06:00", "b 04:00-06:00", "c 06:00-08:00"]
    more = tried(QUEUE, 'kind = "pool", pool = "db", increase = 1', site=standing)
    assert log(more) == ["a 01:00-03:00", "b 03:00-05:00", "c 04:00-06:00"]
    assert [(row.peak, row.capacity) for row in more.page().pools] == [("2", "1 to 3")]


@pytest.mark.parametrize(
    ("rule", "end"),
    [
        ('set = "10m"', "01:10"),
        ('increase = "20%"', "02:12"),
        ('decrease = "25 %"', "01:45"),
        ('decrease = "2h"', "01:00"),
        ('set = "50%"', "01:30"),
    ],
)
def test_runtime(tried, rule, end):
    rule = f'kind = "runtime", where = {{ name = "a" }}, {rule}'
    assert log(tried(PLAIN_CHAIN, rule))[0] == f"a 01:00-{end}"
    assert log(tried(PLAIN_CHAIN, rule))[1].startswith(f"b {end}")
    alone = tried("name,schedule,duration\na,0 1 * * *,1h", rule)
    assert log(alone) == [f"a 01:00-{end}"]
    assert not alone.outlook.plan.looped.any()


def test_a_calendar_ties_a_rule_to_its_order_dates(tried):
    build = tried(
        "name,schedule,duration\na,0 1 * * *,1h", 'kind = "runtime", set = "3h", calendar = "tuesdays"', duration="3d"
    )
    assert log(build) == ["a 01:00-02:00", "a 01:00-04:00", "a 01:00-02:00"]


@pytest.mark.parametrize(
    ("rule", "expected", "due"),
    [
        ('between = ["04:00", "05:00"]', ["a 04:00-05:00", "b 05:00-05:30"], "01:00"),
        ('between = ["22:00", "02:00"]', ["a 01:00-02:00", "b 02:00-02:30"], "01:00"),
        ('shift = "30m"', ["b 02:30-03:00", "a 01:30-02:30"], "01:30"),
        ('shift = "-45m"', ["a 00:15-01:15", "b 01:15-01:45"], "00:15"),
        ("immediately = true", ["a 00:00-01:00", "b 01:00-01:30"], "00:00"),
    ],
)
def test_time_frame(tried, rule, expected, due):
    build = tried(PLAIN_CHAIN, f'kind = "time-frame", where = {{ name = "a" }}, {rule}')
    assert log(build) == expected
    assert f"{build.runs(where={'name': 'a'}).due[0]:%H:%M}" == due


def test_a_frame_ends_the_wait_and_a_shift_keeps_the_order_date_and_the_deadline(tried):
    build = tried(PLAIN_CHAIN, 'kind = "time-frame", where = { name = "b" }, between = ["00:00", "01:30"]')
    assert log(build)[1] == "b blocked"
    assert f"past its latest start (time-frame {CITED}" in build.why("b").cause
    service = SITE + '[services.s]\njobs = "b"\ndeadline = "03:00"'
    build = tried(PLAIN_CHAIN, 'kind = "time-frame", shift = "24h"', site=service)
    assert build.runs().order_date.astype(str).tolist() == ["2027-02-28"] * 2
    assert build.services.status.tolist() == ["late", "late"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('at = "03:00"', ["a 03:00-04:00", "b 03:00-04:00"]),
        ('at = 2027-03-01T05:00:00, server = "rome"', ["a 01:00-02:00", "b 05:00-06:00"]),
        ('at = "00:30", days = 1', ["a 00:30-01:30", "b 00:30-01:30"]),
        ('at = "average-start"', ["a 01:00-02:00", "b 01:00-02:00"]),
        ('action = "delete"', ["a blocked", "b blocked"]),
        ('action = "delete", at = "01:05"', ["a 01:00-02:00", "b 01:00-02:00"]),
        ('at = "04:00", order_date = 2027-03-01', ["a 04:00-05:00", "b 04:00-05:00"]),
    ],
)
def test_event(tried, rule, expected):
    assert log(tried(FILE, f'kind = "event", event = "file", {rule}')) == expected


def test_an_event_rule_for_one_date_leaves_the_others_assumed(tried):
    build = tried(FILE, 'kind = "event", event = "file", at = 2027-03-02T03:00:00', duration="3d")
    assert [entry for entry in log(build) if entry[0] == "a"] == ["a 01:00-02:00", "a 03:00-04:00", "a 01:00-02:00"]
    assert f"a waits for the event file (event {CITED}." in build.why("a").cause


def test_average_start_comes_from_the_history(tried, work):
    work.write("runs.csv", "job,start,duration\na,2027-02-26 02:20,1h\nb,2027-02-26 02:40,1h")
    site = '[history]\npath = "runs.csv"'
    blocking = tried(FILE.replace("rome", "paris"), 'kind = "event", event = "file", at = "average-start"', site=site)
    assert log(blocking) == ["a 02:20-03:20", "b 02:20-03:20"]
    table = CHAIN.format(fails="no", confirm="yes")
    assert log(tried(table, 'kind = "confirm", at = "average-start"', site=site))[0] == "a 02:20-03:20"
    assert log(tried(table, 'kind = "confirm", at = "due"', site=site))[0] == "a 01:00-02:00"


@pytest.mark.parametrize(
    ("at", "after"),
    [("", "02:00-02:30"), (', at = "04:00"', "04:00-04:30"), (', at = "new-day", days = 1', "00:00-00:30")],
)
def test_force_ok(tried, at, after):
    service = SITE + '[services.s]\njobs = "a"\ndeadline = "03:00"'
    build = tried(
        CHAIN.format(fails="yes", confirm="no"), f'kind = "force-ok", where = {{ name = "a" }}{at}', site=service
    )
    assert log(build) == ["a 01:00-02:00 failed forced", f"b {after}"]
    assert f"which is expected to fail, and is forced OK (force-ok {CITED}" in build.why("b").cause
    assert f"{build.services.end.iloc[-1]:%H:%M}" == after[:5]


@pytest.mark.parametrize(
    ("at", "expected"), [('"09:00"', ["a 09:00-10:00", "b 10:00-10:30"]), ('"never"', ["a blocked", "b blocked"])]
)
def test_confirm(tried, at, expected):
    build = tried(CHAIN.format(fails="no", confirm="yes"), f'kind = "confirm", at = {at}')
    assert log(build) == expected
    assert f"waits for a person to confirm it (confirm {CITED}" in build.why("b").cause


@pytest.mark.parametrize("rule", ["priority = 3", "critical = true"])
def test_priority(tried, rule):
    build = tried(QUEUE, f'kind = "priority", where = {{ name = "c" }}, {rule}')
    assert log(build) == ["a 03:00-05:00", "b 05:00-07:00", "c 01:00-03:00"]
    assert f"taken by c (priority {CITED}" in build.why("a").cause


@pytest.mark.parametrize(("more", "after"), [("", "b 01:00-01:30"), (', successors = "block"', "b blocked")])
def test_skip(tried, more, after):
    build = tried(PLAIN_CHAIN, f'kind = "skip", where = {{ host = "db*" }}{more}')
    assert log(build) == ["a skipped", after]
    assert f"a is skipped (skip {CITED}" in build.why("a").cause


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('from = "01:30", to = "03:00"', ["a 01:00-01:30 interrupted", "b blocked"]),
        ('from = "01:30", to = "03:00", running = "finish"', ["a 01:00-02:00", "b 02:00-02:30"]),
        ('from = "23:00", to = "03:00"', ["a 03:00-04:00", "b 04:00-04:30"]),
        ('from = 2027-03-01T00:30:00, to = "02:00"', ["a 02:00-03:00", "b 03:00-03:30"]),
        ('from = "00:00", to = "05:00", calendar = "tuesdays", days = -1', ["a 05:00-06:00", "b 06:00-06:30"]),
        ('from = "00:00", to = "05:00", enabled = false', ["a 01:00-02:00", "b 02:00-02:30"]),
    ],
)
def test_downtime(tried, rule, expected):
    assert log(tried(PLAIN_CHAIN, f'kind = "downtime", where = {{ host = "db1" }}, {rule}')) == expected


def test_a_time_of_day_follows_the_clock_change_and_the_new_day(work):
    rule = '[[rules]]\nkind = "downtime"\nwhere = { host = "h" }\nfrom = "01:00"\nto = "04:00"\ncalendar = "sat"'
    project = work.table(
        "name,schedule,host\na,30 1 * * *,h",
        f'{rule}\n[calendars.sat]\nweekdays = "sat"',
        head='timezone = "America/New_York"\nday_start = "06:00"',
    )
    runs = project.build("day", start="2027-03-12", duration="3d").runs()
    # Saturday's working day holds Sunday 01:00, and that night has no 02:00.
    assert runs.wait_seconds.tolist() == [0, 5400, 0]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('kind = "skip", where = { name = "aa" }', "matches no job. Check its `where`. Did you mean 'a'?"),
        ('kind = "skip", where = { hots = "a" }', "No job has the key or label 'hots'. Did you mean 'host'?"),
        ('kind = "confirm", at = "never"', "matches no job that has confirm = true"),
        ('kind = "downtime", where = { host = "db2" }, from = "01:00", to = "02:00"', "Did you mean 'db1'?"),
        (
            'kind = "downtime", where = { host = "db1" }, from = 2027-03-09T01:00:00, to = "02:00"',
            "Pass --start 2027-03-09",
        ),
        ('kind = "downtime", where = { host = "db1" }, from = 2027-02-27, to = 2027-02-28', "lies outside the window"),
        (
            'kind = "downtime", where = { host = "db1" }, from = 2027-03-02, to = 2027-02-28',
            "does not end after it starts",
        ),
        (
            'kind = "downtime", where = { host = "db1" }, from = "01:00", to = 2027-03-02',
            "Give both a date, or neither",
        ),
        ('kind = "skip", calendar = "tuesdays"', "Pass --start 2027-03-02"),
        ('kind = "skip", calendar = "tuesday"', "'tuesday' is not a calendar of the project. Did you mean 'tuesdays'?"),
        ('kind = "force-ok", at = 2027-03-05T00:00:00', "lies outside the window"),
        ('kind = "pool", pool = "db", set = 2', "none needs the pool 'db'"),
        ('kind = "pool", pool = "dbs", set = 2', "there is no pool 'dbs'. Did you mean 'db'?"),
        ('kind = "pool", pool = "db", set = 2, increase = 1', "needs exactly one of set, increase, decrease"),
        ('kind = "event", event = "file"', "none waits for the event 'file'"),
        ('kind = "runtime", increase = 20', "'20' has no unit"),
        ('kind = "time-frame", between = ["01:00"]', "two different times of day"),
        ('kind = "confirm", at = "soon"', "Or use a time of day like 14:30, average-start, due, never."),
        ('kind = "confirm", at = "due", days = 1', "`days` moves a time of day"),
        ('kind = "priority"', "needs `priority`, `critical` or both"),
        ('kind = "outage"', "'outage' is not a kind of rule"),
        ('kind = "skip", succesors = "block"', "unknown key. Did you mean 'successors'?"),
        ("set = 1", "a rule needs a `kind`"),
    ],
)
def test_a_rule_that_cannot_act_is_an_error(tried, rule, message):
    with pytest.raises(InputError) as caught:
        tried(PLAIN_CHAIN, rule)
    [problem] = caught.value.problems
    assert (problem.file, problem.line) == ("slicecast.toml", 12)
    assert message in problem.message
