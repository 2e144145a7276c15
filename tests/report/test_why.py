import pytest

from tests.report.test_page import pdf_text, text_of
from tests.simulation.test_loop import SEEDS, project_text, random_batch

BATCH = """\
    name,schedule,duration,after,needs,adds,waits_for,ordered_by,fails,enabled,overlap,locks
    extract,0 1 * * *,1h,,db=3
    other,0 1 * * *,30m,,db=2,,,,,,,
    load,0 1 * * *,2h,other
    too-big,0 1 * * *,1h,,db=6
    ledger-report,0 1 * * *,1h,too-big
    broken,0 1 * * *,1h,,,done,,,yes
    listener,0 1 * * *,1h,,,,done
    off,0 1 * * *,1h,,,,,,,no
    ordered,0 1 * * *,1h,,,,,off
    ping,0 1 * * *,1h,,,pinged,ponged
    pong,0 1 * * *,1h,,,ponged,pinged
    slow,"0,30 5 * * *",1h,,,,,,,,skip
    reader,0 6 * * *,1h,,,,,,,,,gl=shared
    writer,0 6 * * *,1h,,,,,,,,,gl=exclusive
    free,0 7 * * *,1h
"""
SITE = """
[pools]
db = 4
[services.loaded]
jobs = ["load"]
deadline = "04:00"
[services.books]
jobs = ["ledger-*"]
deadline = "01:00"
[services.quick]
jobs = ["extract", "other"]
deadline = "90m"
days = 1
"""


@pytest.fixture
def built(work):
    work.table(BATCH, SITE).build("day")
    (work.folder / "jobs.csv").unlink()
    return work


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (
            "ledger-report",
            "ledger-report waits for too-big, which needs 6 of pool db; the pool has 4. "
            "Its run due at Mon 01:00 does not start by its latest start, Wed 00:00.",
        ),
        (
            "load",
            "load waits for other, which waits for 2 of pool db, while 3 of its 4 is taken by extract. "
            "Its run due at Mon 01:00 starts 1h30m later, at Mon 02:30.",
        ),
        ("listener", "listener waits for the event done from broken, which is expected to fail."),
        ("ordered", "ordered is not yet ordered, and waits for the User Daily off, which is disabled."),
        (
            "ping",
            "ping waits for the event ponged from pong, which waits for the event pinged from ping, "
            "which waits in turn",
        ),
        ("slow", "slow is skipped for another of its own runs, since `overlap` is skip. Its run due at Mon 05:30"),
        ("writer", "writer is held by the lock gl, which reader has."),
        ("free", "free starts when it is due"),
        ("off", "off has no run on the order date 2027-03-01: `enabled` is false."),
    ],
)
def test_root_causes_from_the_store_alone(built, job, cause):
    assert built.run("why", "day", job).stdout.startswith(cause)


def test_the_log(built):
    assert [(row["time"][11:16], row["event"]) for row in built.json("why", "day", "other")] == [
        ("01:00", "ordered for 2027-03-01, and due"),
        ("01:00", "waits for 2 of pool db, while 3 of its 4 is taken by extract, until Mon 02:00"),
        ("02:00", "started"),
        ("02:30", "ended OK"),
    ]
    assert "Did you mean 'other'" in built.run("why", "day", "othr", status=1).stderr
    assert "--start 2027-04-01" in built.run("why", "day", "other", "--date", "2027-04-01", status=1).stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            'schedule = "0 9 * * 1-5"',
            "weekday rules that day out (0 9 * * 1-5: at 09:00 on Monday to Friday). "
            "It is next due at 2027-03-29 09:00",
        ),
        ('schedule = "0 9 1 * *"', "day of month rules"),
        ('schedule = "0 9 * 6 *"', "month rules"),
        ('schedule = "*/30 2 * * *"', "clock change"),
        ('schedule = "@daily"\ncalendar = "tue"', "not in its calendar, tue. It is next due at 2027-03-30 00:00"),
        ('schedule = "@daily"\nactive_until = 2027-03-01', "active_until is 2027-03-01. It has no later run"),
        ("at = 2027-05-01T10:00:00", "only once"),
        ('triggered_by = "t"', "no run of t triggers it. It is next due at 2027-04-01"),
    ],
)
def test_a_job_with_no_run(work, keys, words):
    jobs = (
        f'[[jobs]]\nname = "a"\n{keys}\n[[jobs]]\nname = "t"\nschedule = "@monthly"\n[calendars.tue]\nweekdays = "tue"'
    )
    work.project(jobs, head='timezone = "Europe/Paris"').build("day", start="2027-03-27", duration="2d")
    assert words in work.run("why", "day", "a", "--date", "2027-03-28").stdout


def test_a_hidden_job_is_told_and_still_holds_its_pool(work):
    build = work.table(BATCH, SITE, forecast='exclude = { name = "extract" }').build("day")
    assert build.why("extract").cause.startswith("The forecast's filters hide extract")
    assert "taken by extract" in build.why("other").cause


def test_services(built):
    keys = ("service", "deadline", "end", "slack_seconds", "status", "critical_path")
    assert [tuple(row[key] for key in keys) for row in built.json("services", "day")] == [
        ("books", "2027-03-02T01:00:00+00:00", None, None, "will-not-complete", ["too-big", "ledger-report"]),
        (
            "loaded",
            "2027-03-01T04:00:00+00:00",
            "2027-03-01T04:30:00+00:00",
            -1800,
            "late",
            ["extract", "other", "load"],
        ),
        ("quick", "2027-03-02T02:30:00+00:00", "2027-03-01T02:30:00+00:00", 86_400, "on-time", ["extract", "other"]),
    ]


def test_reports_and_the_mail_tell_of_the_batch(work):
    build = work.table(BATCH, SITE, forecast='email_to = "a@example.com"').build("day")
    assert build.verdict.endswith(
        "The service books will not complete. The service loaded is late. 6 runs will not start. "
        "1 run will fail or be interrupted."
    )
    work.run("build", "--strict", status=3)
    work.run("email", "day", "--dry-run")
    mail = (work.folder / "day.eml").read_text().replace("=\n", "")
    for text in (text_of(build.report()), pdf_text(build.report(format="pdf")), mail):
        for words in (
            "late by 30m",
            "Runs that will not start",
            "needs 6 of pool db",
            "Critical path of loaded",
            "Pools",
        ):
            assert words in text
    assert build.report(format="xlsx").exists()
    notes = " ".join(finding.problem.message for finding in work.load().check())
    assert "can never start: it needs 6 of pool db" in notes
    assert "service books: for a first run due Mon 2027-03-01 01:00, the deadline is Tue 2027-03-02 01:00" in notes


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_every_run_that_waits_or_does_not_end_ok_has_a_cause(work, seed):
    jobs, rules = random_batch(seed)
    service = (
        f'[services.all]\njobs = "*"\ndeadline = "03:00"\n[services.one]\njobs = "{jobs[-1]["name"]}"\ndeadline = "1h"'
    )
    work.project(service, head=project_text(jobs, rules)).build("day")
    build = work.load().stored("day")
    runs, causes = build.outlook.plan.simulated, build.outlook.causes
    window = build.outlook.heading.window
    for run in ((runs.due >= window.start) & (runs.due < window.end)).nonzero()[0].tolist():
        cause = causes.root_cause(run)
        assert bool(cause) == (runs.status[run] != 3 or runs.start[run] > runs.due[run] or bool(causes.moved(run)))
        assert not cause.endswith("is held.")
        if runs.due[run] < runs.ready[run] <= runs.end[run]:
            assert max(wait.until for wait in causes.prerequisites(run)) == runs.ready[run]
    assert all(build.why(job["name"]).cause for job in jobs)
    assert build.services.critical_path.map(len).all()


@pytest.mark.parametrize(("fails", "status"), [("no", "late"), ("yes", "will-not-complete")])
def test_a_service_and_runs_that_are_under_way_as_the_window_begins(work, fails, status):
    table = f"name,schedule,duration,triggered_by,fails\nload,0 22 * * 0,7h,,{fails}\nrep,,2h,load\nfree,0 23 * * 0,2h"
    build = work.table(table, '[services.s]\njobs = "rep"\ndeadline = "06:00"').build("day")
    assert [(row["order_date"], row["status"]) for row in work.json("services", "day")] == [("2027-02-28", status)]
    assert [len(build.why(job).log) for job in ("load", "free")] == [3, 3]
    assert "Sun 22:00" in work.run("why", "day", "rep", "--date", "2027-02-28").stdout


def test_a_triggered_jobs_next_run_heeds_the_calendars_on_the_way(work):
    table = "name,schedule,triggered_by,calendar,active_from\na,@daily\nb,,a,fri\nc,,b\nd,,a,,2027-06-01"
    build = work.table(table, '[calendars.fri]\nweekdays = "fri"').build("day")
    assert "next due at 2027-03-05" in build.why("c").cause
    assert "next due at 2027-06-01" in build.why("d").cause


def test_the_main_holder_and_the_reserving_job_are_named(work):
    table = (
        "name,schedule,duration,needs,critical\nhog,0 1 * * *,4h,a=1\nbrief,0 2 * * *,1m,a=1\nv,0 2 * * *,1h,a=1\n"
        'first,0 1 * * *,2h,b=1\nbig,30 1 * * *,1h,b=2,yes\nz,0 2 * * *,1h,"b=1, c=1"'
    )
    build = work.table(table, "[pools]\na = 1\nb = 2\nc = 1").build("day")
    assert "taken by hog." in build.why("v").cause
    assert build.why("z").log[1].text.startswith("is held while the critical job big reserves b;")


def test_a_wait_for_tomorrows_event_is_explained(work):
    build = work.table("name,schedule,adds,waits_for\np,0 1 * * *,x\nc,0 23 * * *,,x@next").build("day")
    assert "waits for the event x@next from p, until Tue 01:01" in [line.text for line in build.why("c").log]


def test_a_failing_run_is_no_all_clear_and_a_dead_service_job_is_told(work):
    table = "name,schedule,fails,enabled,triggered_by\nbad,@daily,yes\noff,@daily,,no\nt,,,,off\nok,@daily"
    project = work.table(table, '[services.s]\njobs = ["t", "ok"]\ndeadline = "06:00"')
    verdict = project.build("day").verdict
    assert verdict.endswith("1 run will fail or be interrupted.")
    assert "All clear" not in work.run("build").stdout
    assert any("service s is judged without it" in each.problem.message for each in project.check())
