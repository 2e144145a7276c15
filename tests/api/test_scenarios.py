"""Draft changes, and scenario builds beside the plain one."""

import pytest

from slicecast import InputError, SlicecastError

JOBS = """name,schedule,duration,after,adds,waits_for,calendar
load,0 1 * * *,1h,,loaded
post,0 1 * * *,30m,load
report,0 1 * * *,10m,,,loaded
pay,0 9 * * *,5m,,,,payday
"""
SITE = '[calendars.payday]\nweekdays = "mon"\n[calendars.first]\nof = "payday"\nnth_of_month = [1]\n'


def ends(build):
    runs = build.runs(due=True)
    return dict(zip(runs.job, runs.end.dt.strftime("%H:%M").fillna(runs.status), strict=True))


PLAIN = {"load": "02:00", "post": "02:30", "report": "02:10", "pay": "09:05"}


@pytest.mark.parametrize(
    ("draft", "changed"),
    [
        ('jobs = [{ name = "new", triggered_by = "post", duration = "1m" }]', {"new": "02:31"}),
        (
            'jobs = [{ name = "load", schedule = "0 0 * * *", duration = "90m", adds = "loaded" }]',
            {"load": "01:30", "post": "02:00", "report": "01:40"},
        ),
        # An event that lost its source is missing. It is not assumed to come from outside.
        ('jobs = [{ name = "load", schedule = "0 1 * * *", duration = "1h" }]', {"report": "blocked"}),
        ('overrides = [{ where = { name = "load" }, set = { adds = "" } }]', {"report": "blocked"}),
        ('overrides = [{ where = { name = "p*" }, set = { duration = "1h" } }]', {"post": "03:00", "pay": "10:00"}),
        ('remove = "load"', {"load": None, "post": "blocked", "report": "blocked"}),
        ('calendars.payday = { weekdays = "tue" }', {"pay": None}),
        ('sources = [{ path = "draft.csv" }]', {"post": "02:05", "extra": "12:01"}),
    ],
)
def test_a_draft_changes_its_own_build_alone(work, draft, changed):
    work.write("draft.csv", "name,schedule,duration,after\npost,0 1 * * *,5m,load\nextra,0 12 * * *,1m")
    project = work.table(JOBS, f"{SITE}[scenarios.s]\n{draft}")
    project.build("day")
    expected = {job: end for job, end in (PLAIN | changed).items() if end}
    assert ends(project.build("day", scenario="s")) == expected
    assert ends(project.stored("day", scenario="s")) == expected
    assert ends(project.stored("day")) == ends(project.whatif("day", "s").before) == PLAIN
    assert work.notices == []


def test_why_tells_of_a_removed_job(work):
    build = work.table(JOBS, f'{SITE}[scenarios.s]\nremove = ["lo*"]').build("day", scenario="s")
    assert "post waits for load, which is removed by a scenario" in build.why("post").cause
    assert "no run of load (removed by a scenario) adds" in build.why("report").cause


def test_what_sets_a_drafts_duration(work):
    work.write("runs.csv", "job,start,duration\n" + "".join(f"{job},2027-02-20 01:00,7m\n" for job in "abc"))
    work.write("draft.csv", "name,schedule,duration\na,0 2 * * *,1m\nb,0 2 * * *,2m")
    project = work.table(
        "name,schedule,duration\n" + "".join(f"{job},0 1 * * *,1m\n" for job in "abcd"),
        """[history]\npath = "runs.csv"
        [[overrides]]\nwhere = { name = ["c", "d"] }\nset = { duration = "9m", host = "h" }
        [scenarios.s]\nsources = [{ path = "draft.csv" }]
        jobs = [{ name = "c", at = 2027-03-01, duration = "3m" }, { name = "d", at = 2027-03-01 }]""",
    )
    jobs = project.jobs(scenario="s").set_index("name")
    assert (jobs.duration_seconds // 60).to_dict() == {"a": 7, "b": 2, "c": 3, "d": 9}
    assert jobs.host[["c", "d"]].tolist() == ["h", "h"]


def test_a_draft_calendar_does_not_rewrite_the_history(work):
    work.write("runs.csv", "job,start,duration\na,2027-02-22 01:00,3h\na,2027-02-23 01:00,1h")
    project = work.table(
        "name,schedule\na,0 1 * * *",
        f'{SITE}[history]\npath = "runs.csv"\nperiods = "payday"\n[scenarios.s]\ncalendars.payday.weekdays = "tue"',
    )
    assert project.build("day", duration="2d").runs().end.dt.hour.tolist() == [4, 2]
    assert project.build("day", duration="2d", scenario="s").runs().end.dt.hour.tolist() == [2, 4]


TWO = f"""{SITE}
[scenarios.slow]
rules = [{{ kind = "runtime", where = {{ name = "load" }}, set = "2h" }}]
[scenarios.twice]
rules = [{{ kind = "runtime", where = {{ name = "load" }}, increase = "100%" }}]
"""


def test_every_reading_command_picks_the_scenarios_build(work):
    work.table(JOBS, TWO)
    both = ("--scenario", "slow", "--scenario", "twice")
    work.run("build", "day")
    assert "day, with the scenario slow and twice" in work.run("build", "day", *both).stdout
    assert work.json("runs", "day", *both)[0]["end"].startswith("2027-03-01T05:00")
    assert work.json("runs", "day")[0]["end"].startswith("2027-03-01T02:00")
    assert sum(row["busy_seconds"] for row in work.json("slices", "day", *both)) == (240 + 45) * 60
    assert "runtime rule 1 of the scenario twice" in work.run("why", "day", "post", *both).stdout
    assert work.json("services", "day", *both) == []
    assert "day-slow-twice.html" in work.run("report", "day", *both).stderr
    assert [row["scenario"] for row in work.json("list", "day")] == ["slow, twice", None]
    assert work.json("jobs", "--scenario", "slow")[0]["name"] == "load"
    never = work.run("runs", "day", "--scenario", "slow", status=1).stderr
    assert "never been built with the scenario slow. Run `slicecast build day --scenario slow`" in never
    assert "Did you mean 'slow'?" in work.run("runs", "day", "--scenario", "slwo", status=1).stderr


def test_a_scenario_makes_only_its_own_build_stale(work):
    project = work.table(JOBS, TWO)
    for scenario in (None, "slow", "twice"):
        project.build("day", scenario=scenario)
    assert work.table(JOBS, TWO.replace("2h", "3h")).builds("day").stale.tolist() == [False, True, False]
    assert work.table(JOBS, SITE).builds("day").stale.tolist() == [True, True, False]


def test_a_scenario_may_stand_in_its_own_file(work, monkeypatch):
    work.write("drafts/new.csv", "name,schedule\nextra,0 12 * * *")
    work.write("drafts/try.toml", '[scenarios.mine]\nsources = [{ path = "new.csv" }]')
    project = work.table(JOBS, SITE)
    assert project.build("day", scenario="drafts/try.toml").scenarios == ("drafts/try.toml",)
    monkeypatch.chdir("drafts")
    assert ends(project.stored("day", scenario="try.toml")) == PLAIN | {"extra": "12:01"}
    assert work.notices == []
    work.write("drafts/try.toml", '[scenario.mine]\nremove = "pay"')
    with pytest.raises(InputError, match=r"try\.toml:1: scenario: unknown key. Did you mean 'scenarios'"):
        project.whatif("day", "try.toml")
    with pytest.raises(SlicecastError, match=r"none\.toml: cannot be read"):
        project.whatif("day", "none.toml")


@pytest.mark.parametrize(
    ("draft", "message"),
    [
        ('remove = "lod"', "remove: there is no job 'lod'. Did you mean 'load'?"),
        ('overrides = [{ where = { name = "x" }, set = { host = "h" } }]', "this override matches no job"),
        ('sources = [{ path = "none.csv" }]', "matches no file"),
        ('jobs = [{ name = "x", schedule = "61 * * * *" }]', "61"),
        ('calendars.payday = { of = "nothing" }', "'nothing' is not a calendar"),
    ],
)
def test_a_faulty_draft_fails_its_build_and_check_but_not_the_plain_build(work, draft, message):
    project = work.table(JOBS, f"{SITE}[scenarios.s]\n{draft}")
    assert ends(project.build("day")) == PLAIN
    assert message in work.run("whatif", "day", "s", status=1).stderr
    [error] = [each.problem for each in project.check() if each.severity == "error"]
    assert (error.line, message in error.message) == (10, True)
