import csv
import io
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from slicecast.cli.main import cli

JOBS = """\
    name,schedule,duration,host,status
    backup,0 2 * * *,90m,db1,x
    poll,*/30 * * * *,1m,web1,y
"""


@pytest.fixture
def built(work):
    work.table(JOBS, head='timezone = "Europe/Paris"', forecast='description = "A day"')
    work.run("build")
    return work


def test_demo(work):
    result = work.run("demo", "there", now="2027-03-02T12:00")
    assert "over the limit of 45" in result.stdout
    assert "█" in result.stdout
    assert {path.name for path in (work.folder / "there/reports").iterdir()} == {
        f"{name}.{kind}" for name in ("daily", "five-weeks") for kind in ("html", "pdf")
    }
    assert "0 errors" in work.run("--config", "there/slicecast.toml", "check").stdout

    work.write("there/jobs.csv", "mine")
    assert "another folder" in work.run("demo", "there", status=1).stderr
    assert (work.folder / "there/jobs.csv").read_text() == "mine"


def test_preview_reads_standard_input_and_stores_nothing(work):
    options = ["--timezone", "Asia/Tokyo", "--start", "2027-03-02", "--duration", "2h", "--slice", "1h"]
    for text in (
        "15 1 * * * a.sh\n",
        "name;cron\na;15 1 * * *\n",
        '[[jobs]]\nname = "a"\nschedule = "15 1 * * *"\n',
    ):
        slices = work.json("preview", "-", *options, input=text)
        assert [(each["start"], each["starts"]) for each in slices] == [
            ("2027-03-02T00:00:00+09:00", 0),
            ("2027-03-02T01:00:00+09:00", 1),
        ]
    assert list(work.folder.iterdir()) == []
    assert "--source-format" in work.run("preview", "-", input="hello", status=1).stderr
    assert "stdin:1" in work.run("preview", "-", "--source-format", "crontab", input="hello", status=1).stderr


def test_init_writes_a_project_that_builds_and_never_overwrites(work):
    work.write('my "jobs".csv', JOBS)
    work.run("--config", "sub/slicecast.toml", "init", 'my "jobs".csv')
    before = (work.folder / "sub/slicecast.toml").read_text()
    work.run("build", env={"SLICECAST_CONFIG": "sub/slicecast.toml"})
    assert [each["slices"] for each in work.json("--config", "sub", "list")] == [97, 35]
    assert "exists already" in work.run("--config", "sub/slicecast.toml", "init", status=1).stderr
    assert (work.folder / "sub/slicecast.toml").read_text() == before
    assert "matches no file" in work.run("init", "absent.csv", status=1).stderr
    work.run("init")
    assert "1 job," in work.run("build", "daily").stdout


def test_json_fields(built):
    assert built.json("slices", "day")[2] == {
        "start": "2027-03-01T02:00:00+01:00",
        "end": "2027-03-01T03:00:00+01:00",
        "partial": False,
        "starts": 3,
        "peak_running": 2,
        "busy_seconds": 3720,
        "peak_waiting": 0,
        "pools": {},
        "peak_at": "2027-03-01T02:00:00+01:00",
    }
    assert built.json("runs", "day", "--where", "host=db*") == [
        {
            "job": "backup",
            "order_date": "2027-03-01",
            "due": "2027-03-01T02:00:00+01:00",
            "start": "2027-03-01T02:00:00+01:00",
            "end": "2027-03-01T03:30:00+01:00",
            "status": "ok",
            "wait_seconds": 0,
            "forced_ok": False,
            **dict.fromkeys(("application", "target_host", "server", "folder", "owner")),
            "host": "db1",
            "source": "jobs.csv",
            "labels.status": "x",
            "system": False,
        }
    ]
    assert built.json("list") == [
        {
            "name": "day",
            "description": "A day",
            "last_built": "2027-03-01T01:00:00+01:00",
            "start": "2027-03-01T00:00:00+01:00",
            "end": "2027-03-02T00:00:00+01:00",
            "slices": 24,
            "stale": False,
        }
    ]
    (job,) = built.json("jobs", "--where", "name=b*")
    assert (job["file"], job["line"], job["next_run"]) == ("jobs.csv", 2, "2027-03-01T02:00:00+01:00")


@pytest.mark.parametrize("command", ["slices day", "slices day --by host", "runs day", "jobs", "list", "list day"])
def test_the_three_formats_list_the_same_rows(built, command):
    rows = [row | {"pools": ""} if "pools" in row else row for row in built.json(*command.split())]
    as_csv = list(csv.DictReader(io.StringIO(built.run(*command.split(), "--format", "csv").stdout)))
    plain = {None: "", True: "true", False: "false"}
    assert as_csv == [
        {k: plain[v] if v is None or isinstance(v, bool) else str(v) for k, v in row.items()} for row in rows
    ]
    assert len(built.run(*command.split()).stdout.splitlines()) == len(rows) + 1


def test_frames(built):
    def jobs(*options):
        return [run["job"] for run in built.json("runs", "day", *options)]

    assert jobs("--from", "03:00", "--to", "03:30") == ["poll"]
    assert jobs("--from", "03:00", "--to", "03:30", "--due") == ["poll"]
    assert jobs("--from", "03:00", "--to", "03:30", "--running") == ["backup", "poll"]
    assert len(jobs("--from", "today", "--to", "today")) == 49
    assert jobs("--from", "03:01", "--to", "03:02") == []
    assert (
        "slicecast build day --start 2027-03-01T23:00:00+01:00"
        in built.run("runs", "day", "--from", "23:00", "--to", "01:00").stderr
    )
    assert "does not cover" in built.run("runs", "day", "--from", "2027-04-01", status=1).stderr


def test_queries_read_the_store_and_say_when_it_is_stale(built):
    before = built.json("runs", "day")
    project = built.folder / "slicecast.toml"
    project.write_text("# a comment\n" + project.read_text() + "[forecasts.other]\n")
    assert built.run("slices", "day").stderr == ""
    assert "never been built" in built.run("slices", "other", status=1).stderr

    for change in (
        lambda: built.write("jobs.csv", JOBS.replace("90m", "5m")),
        (built.folder / "jobs.csv").unlink,
    ):
        change()
        assert "stale" in built.run("slices", "day").stderr
        assert "`slicecast build day`" in built.run("report", "day").stderr
        assert built.json("runs", "day") == before
        assert built.json("list")[0]["stale"]


def test_a_changed_setting_makes_a_build_stale(built):
    assert built.table(JOBS, head='timezone = "UTC"', forecast='description = "A day"').forecasts().stale[0]


def test_a_failed_build_leaves_the_last_one(built):
    before = built.json("slices", "day")
    built.write("jobs.csv", JOBS + "    bad,99 * * * *\n    worse,@daily,soon\n")
    result = built.run("build", status=1)
    assert "jobs.csv:4: bad: schedule '99 * * * *'" in result.stderr
    assert "jobs.csv:5: worse: duration 'soon'" in result.stderr
    assert built.json("slices", "day") == before


def test_every_output_says_what_was_left_out(work):
    work.table(JOBS + "    bad,99 * * * *\n", 'on_error = "skip"', forecast="limits = { starts = 99 }")
    result = work.run("build")
    assert "1 entry could not be read" in " ".join(result.stdout.split())
    assert "All clear" not in result.stdout
    assert "jobs.csv:4" in result.stderr
    for command in ("slices day", "runs day", "report day", "jobs"):
        assert "could not be read" in work.run(*command.split()).stderr
    assert "jobs.csv:4" in (work.folder / "reports/day.html").read_text()
    work.run("build", "--strict", status=3)


@pytest.mark.parametrize(("limit", "status"), [(1, 3), (2, 0)])
def test_strict(work, limit, status):
    work.table(JOBS, forecast=f"limits = {{ peak_running = {limit} }}")
    work.run("build")
    result = work.run("--quiet", "build", "--strict", status=status)
    assert result.stdout == ""
    assert ("over the limit of 1" in result.stderr) == bool(status)


def test_earlier_builds_stay(built):
    built.run("build", "day", "--slice", "15m", "--duration", "1h")
    assert [(each["id"], each["slices"]) for each in built.json("list", "day")] == [(2, 4), (1, 24)]
    assert (len(built.json("slices", "day")), len(built.json("slices", "day", "--build", 1))) == (4, 24)
    assert "no build 9" in built.run("slices", "day", "--build", 9, status=1).stderr


def test_an_unreadable_chart_is_told(built):
    assert "A slice of 30m" in built.run("build", "--slice", "1m", "--duration", "7d").stderr
    assert "Try a slice of 1h" in built.run("build", "--slice", "1w").stderr
    assert "slice of" not in built.run("build").stderr


@pytest.mark.parametrize("columns", [50, 80, 120])
def test_the_chart_fits_the_width_and_is_plain_when_piped(built, columns):
    text = built.run("build", env={"COLUMNS": str(columns)}).stdout
    assert columns - 4 <= max(map(len, text.splitlines())) <= columns
    assert "\x1b" not in text
    assert "\x1b" in built.run("build", color=True).stdout
    assert "\x1b" not in built.run("build", color=True, env={"NO_COLOR": "1"}).stdout


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("build dya", 1, "Did you mean 'day'"),
        ("build --slice 7m", 2, "--slice"),
        ("build --duration 1d --end 2027-04-01", 2, "not both"),
        ("runs day --where host", 2, "KEY=GLOB"),
        ("runs day --from soon", 1, "not a date"),
        ("slices day --by hots", 1, "Did you mean 'host'"),
        ("report day -o slicecast.db --format html", 1, "End it in .html"),
        ("email day --dry-run -o jobs.csv", 1, "End it in .eml"),
        ("report day -o x.docx", 1, ".html"),
        ("report day -o jobs.csv/x.html", 1, "cannot be written"),
        ("--config absent.toml list", 1, "slicecast init"),
        ("--now whenever list", 1, "not a date"),
    ],
)
def test_mistakes(built, command, status, words):
    assert words in built.run(*command.split(), status=status).stderr


@pytest.mark.parametrize("command", cli.commands)
def test_help_has_examples(work, command):
    assert f"slicecast {command}" in work.run(command, "--help").stdout.partition("Example")[2]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "pandas", "matplotlib", "weasyprint"}),
        ("build", {"pandas", "matplotlib", "weasyprint"}),
    ],
)
def test_slow_libraries_are_not_imported(built, arguments, unwanted):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "slicecast", arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_progress_shows_on_a_terminal_only(built):
    program = "from slicecast.cli import main, session; session._PATIENCE_SECONDS = 0; main.main()"
    command = [sys.executable, "-c", program, "build"]
    assert "Counting" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"Counting" in shown


def test_a_filter_that_matches_nothing_is_no_all_clear(work):
    work.table(JOBS, forecast='where = { host = "DB*" }\nlimits = { starts = 1 }')
    assert "`where` matches no job" in work.run("build", "--strict", status=3).stdout
    assert "`where` matches no job" in work.run("check").stdout


@pytest.mark.parametrize(("order", "day"), [("dmy", "2027-04-03"), ("mdy", "2027-03-04")])
def test_preview_takes_a_files_encoding_and_date_order(work, order, day):
    work.write("jobs.csv", "name,at\ncafé,03/04/2027 10:00\n".encode("cp1252"))
    window = ("--timezone", "UTC", "--start", "2027-03-01", "--duration", "60d", "--slice", "1d")
    slices = work.json("preview", "jobs.csv", *window, "--encoding", "cp1252", "--date-order", order)
    assert [row["start"][:10] for row in slices if row["starts"]] == [day]
    assert "not UTF-8" in work.run("preview", "jobs.csv", *window, "--date-order", order, status=1).stderr
