"""`whatif`, `diff`, and what a report says has changed."""

from collections import Counter
from email import message_from_bytes, policy

import pandas as pd
import pytest
from pypdf import PdfReader

from tests.simulation.test_loop import project_text, random_batch, rule_text

JOBS = """name,schedule,duration,host,after,missed
backup,30 11 * * *,1h,db1
index,30 11 * * *,10m,app1,backup
export,0 13 * * *,30m,db1
poll,0 * * * *,1m,db1,,skip
other,0 13 * * *,2h,app1
"""
OUTAGE = """
[services.exported]
jobs = "export"
deadline = "14:15"
[scenarios.down]
description = "db1 <b>is</b> down"
rules = [{ kind = "downtime", where = { host = "db1" }, from = 2027-03-01T12:00:00, to = 2027-03-01T14:00:00 }]
[scenarios.idle]
rules = [{ kind = "priority", priority = 1 }]
"""


def rows(listed, kind, *fields):
    return [tuple(row[field] for field in fields) for row in listed if row["kind"] == kind]


def test_an_outage(work):
    work.table(JOBS, OUTAGE)
    listed = work.json("whatif", "day", "down")
    assert rows(listed, "run", "change", "name", "before", "after") == [
        ("interrupted", "backup", 0, 0),
        ("blocked", "index", 3600, None),
        ("skipped", "poll", 0, None),
        ("skipped", "poll", 0, None),
        ("delayed", "export", 0, 3600),
    ]
    assert rows(listed, "hold", "name", "change", "time") == [
        ("backup", "interrupted", "2027-03-01T11:30:00+00:00"),
        ("export", "held", "2027-03-01T13:00:00+00:00"),
    ]
    assert rows(listed, "rerun", "name", "before", "detail") == [
        ("backup", 1, None),
        ("index", 1, None),
        ("poll", 2, "a later run ends OK at 2027-03-01T14:01:00+00:00"),
    ]
    assert rows(listed, "service", "name", "change", "before", "after") == [("exported", "late", 2700, -900)]
    assert rows(listed, "peak", "name", "before", "after") == [
        ("peak_running", 3, 3),
        ("starts", 3, 2),
        ("peak_waiting", 0, 1),
    ]
    said = " ".join(work.run("whatif", "day", "down", "--strict", status=3).stdout.split())
    assert "The service exported is now late. 1 run interrupted, 1 blocked, 2 skipped and 1 delayed." in said
    assert "export is held while its host is down (downtime rule 1 of the scenario down)." in said
    assert not (work.folder / "slicecast.db").exists()
    assert "The jobs and the load are the same." in work.run("whatif", "day", "idle", "--strict").stdout
    assert "lies outside the window" in work.run("whatif", "day", "down", "--start", "2027-03-02", status=1).stderr


def test_the_impact_report(work, visit):
    work.table(JOBS.replace("backup", "<i>$b$</i>"), OUTAGE)
    work.run("whatif", "day", "down", "-o", "a.html", "-o", "a.pdf")
    for width in (1100, 375):
        page = visit(work.folder / "a.html", width, scripts=False)
        assert page.inner_text("h1") == "db1 <b>is</b> down"
        assert page.locator("#hold th").all_inner_texts() == ["<i>$b$</i>", "export"]
        assert page.locator("svg:visible").count() == 2
        assert page.locator("main").bounding_box()["width"] <= width
    text = " ".join(each.extract_text() for each in PdfReader("a.pdf").pages)
    assert all(words in text for words in ("as planned", "with down", "Run again afterwards", "late by 15m"))
    assert "names no report format" in work.run("whatif", "day", "down", "-o", "jobs.csv", status=1).stderr


@pytest.mark.parametrize("seed", range(40))
def test_the_changed_runs_are_those_in_which_two_listings_differ(work, seed):
    jobs, rules = random_batch(seed + 1000)
    for job in jobs:
        job.pop("repeat", None)
    down = {"kind": "downtime", "host": jobs[0]["host"], "from": 30, "to": 200, "dated": False}
    scenario = rule_text(down, 99).replace("[[rules]]", "[[scenarios.s.rules]]")
    found = work.project(
        scenario, head=project_text(jobs, [rule for rule in rules if rule["kind"] != "time-frame"])
    ).whatif("day", "s")
    old, new = (
        runs.assign(nth=runs.groupby(["job", "due"]).cumcount())
        for runs in (found.before.runs(due=True), found.after.runs(due=True))
    )
    expected = Counter()
    for run in old.merge(new, on=["job", "due", "nth"]).itertuples():
        if run.status_x != run.status_y:
            expected[run.job, "recovered" if run.status_y == "ok" else run.status_y] += 1
        elif not pd.isna(run.start_x) and run.start_x != run.start_y:
            expected[run.job, "delayed" if run.start_y > run.start_x else "earlier"] += 1
    changed = found.changes.query("kind == 'run' and time >= '2027-03-01T00:00Z'")
    assert Counter(zip(changed.name, changed.change, strict=True)) == expected
    assert found.slices.starts_after.tolist() == found.after.slices.starts.tolist()


def test_a_new_schedule_moves_runs_and_a_calendar_adds_and_removes_them(work):
    project = work.table(
        "name,schedule,calendar\na,0 1 * * *\npay,0 9 * * *,c",
        """[calendars.c]\ndates = [2027-03-01]
        [scenarios.s]\ncalendars.c.dates = [2027-03-02]
        overrides = [{ where = { name = "a" }, set = { schedule = "20 1 * * *" } }]""",
    )
    listed = project.whatif("day", "s", duration="2d").changes.to_dict("records")
    assert rows(listed, "run", "change", "name", "after") == [
        ("delayed", "a", 1200),
        ("delayed", "a", 1200),
        ("removed", "pay", None),
        ("added", "pay", 0),
    ]
    assert rows(listed, "job", "name", "detail") == [("a", "schedule: 0 1 * * * → 20 1 * * *")]
    assert rows(listed, "setting", "name", "detail") == [("calendar c", "gains 2027-03-02; loses 2027-03-01")]


def test_compared_builds_begin_together(work):
    scenario = (
        '[pools]\ndb = 1\n[scenarios.s]\njobs = [{ name = "long", at = 2027-03-01, duration = "9d", confirm = true }]'
    )
    # The pool is overloaded, so each start depends on the backlog that the warm-up leaves.
    found = work.table("name,schedule,duration,needs\na,0 * * * *,61m,db=1", scenario).whatif("day", "s")
    assert found.changes.query("kind == 'run'").name.tolist() == ["long"]


BEFORE = "name,schedule,duration,host\na,0 2 * * *,1h,h1\nb,0 4 * * *,1h,h1\ngone,0 9 * * *,1m,h1"
AFTER = "name,schedule,duration,host\nb,0 2 * * *,1h,h2\na,0 2 * * *,1h,h1\nnew,30 2 * * *,5m,h1"


def test_diff_against_the_previous_build_as_configured(work):
    work.table(BEFORE).build("day")
    assert "has no earlier build to compare with" in work.run("diff", "day", status=1).stderr
    work.table(AFTER).build("day", duration="2h")
    work.run("build")
    (work.folder / "jobs.csv").unlink()
    listed = work.json("diff", "day")
    assert rows(listed, "job", "change", "name", "detail") == [
        ("added", "new", "30 2 * * *, 5m"),
        ("removed", "gone", "0 9 * * *, 1m"),
        ("changed", "b", "schedule: 0 4 * * * → 0 2 * * *; host: h1 → h2"),
    ]
    assert rows(listed, "peak", "before", "after", "time")[0] == (1, 3, "2027-03-01T02:30:00+00:00")
    assert rows(listed, "mover", "name", "detail")[:2] == [("b", "peak_running"), ("new", "peak_running")]
    assert ("starts", 1, 0) in rows(listed, "slice", "name", "before", "after")
    assert "Peak running rises from 1 to 3" in work.run("diff", "day", "--strict", status=3).stderr
    work.run("diff", "day", "--strict", "--tolerance", "2")
    work.run("diff", "day", "--strict", "--tolerance", "150%", status=3)
    work.run("diff", "day", "--tolerance", "lots", status=2)
    assert "which both cover" in " ".join(work.run("diff", "day", "--against", "2", "--strict").stdout.split())
    assert rows(work.json("diff", "day", "--build", "1", "--against", "3"), "job", "name")[0] == ("gone",)


def daily(work, table, day, more=""):
    work.write("jobs.csv", table)
    work.write(
        "slicecast.toml",
        f'timezone = "Europe/Paris"\n[[sources]]\npath = "jobs.csv"\n[forecasts.day]\nstart = "today"\n{more}',
    )
    return work.load(now=f"2027-03-{day} 06:00")


def test_with_no_shared_window_the_load_is_against_the_same_weekday(work):
    weekly = "\nmonday,0 2 * * 1,1h,h1"
    daily(work, BEFORE + weekly, 22).build("day")
    project = daily(work, BEFORE + weekly, 28)
    project.build("day")
    assert project.diff("day").verdict == "The load is not compared: no stored build covers the same time or weekday."
    # The clocks went forward in between.
    project = daily(work, AFTER + weekly, 29)
    project.build("day")
    found = project.diff("day")
    assert (found.before.id, found.verdict) == (
        2,
        "1 job added, 1 removed and 1 changed. Peak running rises from 2 to 4.",
    )
    assert found.slices.starts_before.tolist()[:5] == [0, 0, 2, 0, 1]
    assert "the same weekday's build, 1" in " ".join(work.run("diff", "day").stdout.split())


def test_the_report_and_the_mail_say_what_changed(work, visit):
    daily(work, BEFORE, "01").build("day")
    project = daily(work, AFTER, "08", 'email_to = "ops@example.com"')
    page = visit(project.build("day").report())
    assert "Peak running rises from 1 to 3." in page.inner_text("#changes")
    assert page.locator("#changes h3").all_inner_texts()[1].startswith("Jobs that raise the peak running")
    assert "+2" in page.inner_text(".figures")
    # A build that was not mailed does not hide a change from the mail's readers.
    project.store.mark_mailed(project.stored("day", 1).heading, project.now)
    work.run("email", "day", "--dry-run", now="2027-03-08 06:05")
    mail = message_from_bytes((work.folder / "day.eml").read_bytes(), policy=policy.default)
    for part in ("plain", "html"):
        text = mail.get_body((part,)).get_content()
        assert "1 job added, 1 removed and 1 changed." in text
        assert "0 → 1 running" in text


LIMITED = """[services.s]
jobs = "a"
deadline = "{deadline}"
[forecasts.day]
start = "today"
limits = {{ starts = {limit} }}"""


@pytest.mark.parametrize(
    ("theirs", "ours", "reason"),
    [
        ((BEFORE, "02:30", 0), (BEFORE, "02:30", 0), ""),  # what was wrong before is no regression
        ((AFTER, "04:00", 9), (BEFORE, "04:00", 9), ""),
        ((BEFORE + "\nbad,61 * * * *", "04:00", 9), (BEFORE, "04:00", 9), ""),
        ((BEFORE, "04:00", 9), (AFTER, "04:00", 9), "Peak starts rises from 1 to 3"),
        ((BEFORE, "04:00", 9), (BEFORE, "02:30", 9), "The service s is now late"),
        ((BEFORE, "04:00", 9), (BEFORE, "04:00", 0), "over the limit of 0"),
        ((BEFORE, "04:00", 9), (BEFORE + "\nbad,61 * * * *", "04:00", 9), "1 more entry could not be read"),
    ],
)
def test_the_gate_fails_only_on_a_regression(work, theirs, ours, reason):
    for folder, (table, deadline, limit) in (("main", theirs), (".", ours)):
        work.write(f"{folder}/jobs.csv", table)
        work.write(
            f"{folder}/slicecast.toml",
            'timezone = "UTC"\n[[sources]]\npath = "jobs.csv"\n' + LIMITED.format(deadline=deadline, limit=limit),
        )
    result = work.run(
        "diff",
        "day",
        "--against",
        "main/slicecast.toml",
        "--strict",
        "--keep-going",
        "--duration",
        "2d",
        status=3 * bool(reason),
    )
    assert reason in result.stderr
    assert not list(work.folder.rglob("*.db"))
