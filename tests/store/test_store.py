import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from slicecast import SlicecastError
from tests.conftest import NOW

JOBS = "name,schedule,duration\na,*/5 * * * *,7m\nb,0 2 * * *,1h\n"
LATER = "2027-06-01"
STORE = Path("slicecast.db")

# Kills itself, with no chance to clean up, after that many steps of SQLite's engine, or when a report is synced.
DYING = """
import os, signal, sqlite3, sys
steps, connect = int(sys.argv.pop(1)), sqlite3.connect
def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)
def tick():
    global steps
    if (steps := steps - 1000) <= 0:
        die()
def dying(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_progress_handler(tick, 1000)
    connection.execute("PRAGMA cache_size = 5")  # so that half-done work reaches the file
    return connection
sqlite3.connect, os.fsync = dying, die
from slicecast.cli.main import main
main()
"""


def contents():
    with closing(sqlite3.connect(STORE)) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return list(store.iterdump())


def command(*arguments):
    return [sys.executable, "-m", "slicecast", "--quiet", "--now", NOW, *arguments]


@pytest.fixture
def project(work):
    project = work.table(JOBS)
    project.build("day", slice="1m", duration="10d")
    return project


def test_purge(work, project):
    project.build("day", start="2027-05-01", end="2027-05-02 00:00")
    before, size = contents(), STORE.stat().st_size
    assert "Would purge 14,400 slices of 1 build" in work.run("purge", "--dry-run", now=LATER).stdout
    assert contents() == before

    # The second build ended exactly 30 days ago, which is not more than 30.
    output = work.run("purge", now=LATER).stdout
    assert (
        f"Purged 14,400 slices of 1 build, with their members, and freed {(size - STORE.stat().st_size) // 1000} kB"
        in output
    )
    assert STORE.stat().st_size < size / 5
    assert len(work.json("runs", "day")) == 289
    assert "Nothing to purge" in work.run("purge", now=LATER).stdout

    work.run("purge", now="2027-06-01 00:01")
    (forecast,) = work.json("list")
    assert (forecast["last_built"], forecast["slices"]) == ("2027-03-01T00:00:00+00:00", 0)
    for reader in ("slices", "runs", "report"):
        assert "was purged" in work.run(reader, "day", status=1).stderr


def test_the_age_can_be_set(work, project):
    work.table(JOBS, '[purge]\nafter = "3mo"')
    assert "Nothing" in work.run("purge", now="2027-06-10").stdout
    assert "Purged" in work.run("purge", now="2027-06-12").stdout


def test_reading_makes_no_store(work):
    work.table(JOBS)
    work.run("list")
    work.run("purge")
    assert not STORE.exists()


@pytest.mark.parametrize(
    ("arguments", "steps"),
    [
        *((("build", "--slice", "1m", "--duration", "10d"), steps) for steps in (1000, 100_000, 250_000)),
        *((("--now", LATER, "purge"), steps) for steps in (50_000, 80_000)),
    ],
)
def test_a_kill_in_the_middle_of_a_write_loses_nothing(work, project, arguments, steps):
    before = contents()
    result = subprocess.run([sys.executable, "-c", DYING, str(steps), *arguments], capture_output=True, check=False)
    assert result.returncode == -signal.SIGKILL
    assert Path("slicecast.db-journal").exists()
    assert len(work.json("slices", "day")) == 14_400
    assert contents() == before
    work.run(*arguments)
    assert contents() != before


def test_a_kill_while_a_report_is_written_leaves_the_old_one(work, project):
    old = work.write("reports/day.html", "old")
    result = subprocess.run([sys.executable, "-c", DYING, "1000000000", "report", "day"], check=False)
    assert (result.returncode, old.read_text()) == (-signal.SIGKILL, "old")
    (draft,) = old.parent.glob(".*")
    os.utime(draft, (0, 0))
    work.run("report", "day")
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("arguments", [("build", "--slice", "1m"), ("--now", LATER, "purge"), ("report", "day")])
def test_a_disk_that_takes_no_more_loses_nothing(work, project, arguments):
    before, old = contents(), work.write("reports/day.html", "old")
    project.stored("day").report("warm.html")  # matplotlib's font cache must not be what fails
    result = subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert result.returncode == 1
    assert "free disk space" in result.stderr
    assert "Traceback" not in result.stderr
    assert contents() == before
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_three_writers_at_once_on_a_new_store(work):
    project = work.table(JOBS)
    with closing(sqlite3.connect(STORE, autocommit=True)) as blocker:
        # All three reach the lock before any may take it.
        blocker.execute("BEGIN EXCLUSIVE")
        writers = [subprocess.Popen(command("build", "--slice", "1m", "--duration", f"{n}d")) for n in (1, 2, 3)]
        with pytest.raises(subprocess.TimeoutExpired):
            writers[0].wait(2)
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    builds = project.builds("day")
    assert sorted(builds.slices) == [1440, 2880, 4320]
    assert all(
        len(project.stored("day", build).runs()) == 289 * n // 1440
        for build, n in zip(builds.id, builds.slices, strict=True)
    )
    size = STORE.stat().st_size
    work.run("purge", now=LATER)
    assert STORE.stat().st_size < size / 4


def sql(statement):
    with closing(sqlite3.connect(STORE, autocommit=True)) as store:
        store.executescript(statement)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda: STORE.write_text("my notes, not a database " * 99), "not a slicecast store"),
        (lambda: os.truncate(STORE, 30_000), "damaged"),
        (lambda: sql("PRAGMA user_version = 99"), "newer slicecast"),
        (lambda: sql("PRAGMA application_id = 0"), "another program"),
    ],
)
def test_a_store_that_is_not_ours_to_write_is_left_alone(work, project, damage, words):
    damage()
    before = STORE.read_bytes()
    for arguments in ("build", "list", "slices day", "purge"):
        assert words in work.run(*arguments.split(), status=1, now=LATER).stderr
    assert STORE.read_bytes() == before


def test_damage_inside_a_build_is_noticed(project):
    sql("UPDATE columns SET data = unhex(substr(hex(data), 1, 30) || 'FF' || substr(hex(data), 33))")
    with pytest.raises(SlicecastError, match="damaged"):
        project.stored("day").runs()
    sql("DELETE FROM slices WHERE start % 7 = 0")
    with pytest.raises(SlicecastError, match="damaged"):
        len(project.stored("day").slices)
