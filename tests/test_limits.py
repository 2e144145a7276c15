"""Each stated limit refuses before the work starts: within a few seconds of processor time, and in little memory."""

import os
import resource
import subprocess
import sys

import pytest

from tests.conftest import NOW

DAILY = "name,schedule\na,@daily"
EVERY_SECOND = "name,schedule,dialect,{key}\n" + "\n".join(
    f"j{n},{n % 60}-59 {n // 60}-59 * * * ?,quartz,{{value}}" for n in range(90)
)
HISTORY = '[history]\npath = "runs.csv"\n'
ALIASES = "kind: CronJob\napiVersion: v1\na0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (12, 12))
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def refusal(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "slicecast", "--now", NOW, *arguments],
        preexec_fn=capped,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in (1, 2), done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("table", "keys", "command", "limit"),
    [
        (DAILY, "", "build --duration 11y", "10 years"),
        (DAILY, "", "build --duration 3y --slice 1m", "1,100,000"),
        (DAILY, "", "build --start 2300-01-01", "1970 to 2199"),
        ("name,schedule\na," + "1;" * 3000, "", "build", "4,000"),
        (EVERY_SECOND.format(key="host", value="h"), "", "build --duration 9y --slice 1d", "10,000,000,000"),
        (
            EVERY_SECOND.format(key="calendar", value="c"),
            '[calendars.c]\nweekdays = "mon"',
            "build --duration 1y",
            "200,000,000",
        ),
        (EVERY_SECOND.format(key="confirm", value="yes"), "", "build --duration 5d", "20,000,000"),
        ("name,schedule,repeat\na,* * * * *,every=1s", "", "build", "20,000,000"),
        (
            "name,schedule,needs\n" + "\n".join(f"j{n},@daily,p{n}" for n in range(50)),
            "[pools]\n" + "".join(f"p{n} = inf\n" for n in range(50)),
            "build --duration 1y --slice 1m",
            "20,000,000",
        ),
        (DAILY, "", "risk day --trials 100000 --slice 1m", "20,000,000"),
        (EVERY_SECOND.format(key="host", value="h"), HISTORY, "risk day --trials 1 --duration 30d", "20,000,000"),
        (DAILY, "", "level day --duration 1y", "100"),
        (DAILY, "", "level day --max-shift 13h", "12h"),
    ],
    ids=lambda value: value[:24],
)
def test_a_forecast(work, table, keys, command, limit):
    work.write(
        "runs.csv", "job,start,duration\n" + "\n".join(f"j{n // 2},2027-02-01 0{n % 2}:00,{n}s" for n in range(180))
    )
    work.table(table, keys)
    assert limit in refusal(*command.split())


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", (1 << 30) + 1, "1,024 MB"),
        ("a.yaml", (256 << 20) + 1, "256 MB"),
        ("a.cron", (64 << 20) + 1, "64 MB"),
        ("a.csv", "name,schedule\n" + "a,b\n" * 5_000_100, "5,000,000"),
        ("a.yaml", "kind: CronJob\napiVersion: v1\na: " + "[" * 100_000, "100 levels"),
        ("a.yaml", ALIASES, "5,000,000"),
        ("a.json", '{"kind": "CronJob", "a": ' + "[" * 1_000_000, "nested"),
        ("a.toml", "jobs = " + "[" * 100_000, "nested"),
        ("a.xml", "<DEFTABLE>" + "<FOLDER>" * 100_000, "100 levels"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file(work, name, content, limit):
    path = work.write(name, b"" if isinstance(content, int) else content.encode())
    if isinstance(content, int):
        os.truncate(path, content)
    assert limit in refusal("preview", name, "--timezone", "UTC")
