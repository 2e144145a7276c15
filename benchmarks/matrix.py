"""Every command and Python call, on estates of awkward shapes: where is the worst gap?"""

import csv
import random
import shlex
import tempfile
import time
import warnings
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import available_timezones

import click

import slicecast
from benchmarks import process
from benchmarks.estates import usual_schedule

type Shape = Callable[[random.Random, int], dict[str, str]]

NOW, ZONES = "2027-03-02T00:00", sorted(available_timezones())
PROJECT = """\
timezone = "UTC"
pools = {{ p0 = {pool}, p1 = {pool}, p2 = {pool} }}
sources = [{{ path = "jobs.csv" }}]
history.path = "runs.csv"
services.s = {{ jobs = "job-9", deadline = "6h" }}
forecasts.f = {{ start = "2027-03-01", duration = "{duration}", slice = "{slice}", email_to = "ops@example.com" }}
scenarios.s.rules = [{{ kind = "downtime", where.host = "host-7", from = 2027-03-01T12:00:00, to = "14:00" }}]
"""


def daily(rng: random.Random) -> dict[str, str]:
    return {"schedule": f"{rng.randrange(60)} {rng.randrange(24)} * * *"}


SHAPES: dict[str, Shape] = {
    "usual": lambda rng, n: {},
    "seconds": lambda rng, n: {
        "schedule": f"{rng.randrange(10)}/{rng.randint(10, 50)} {rng.randrange(60)} * * * ?",
        "dialect": "quartz",
    },
    "year": lambda rng, n: {},
    "zones": lambda rng, n: {"timezone": rng.choice(ZONES)},
    "long": lambda rng, n: {"duration": f"{rng.randint(1, 60 * 24)}h"},
    "needs": lambda rng, n: daily(rng) | {"needs": f"p{n % 3}={rng.randint(1, 9999) / 5000}, p{(n + 1) % 3}=0.{n % 9}"},
    "events": lambda rng, n: daily(rng) | {"adds": f"e{n}", "waits_for": f"e{n - 1}" if n % 5 else ""},
}

# Each as a command, and as a call on a project and its stored build.
STEPS: dict[str, tuple[str, Callable[[slicecast.Project, slicecast.Build], object]]] = {
    "build": ("build", lambda p, b: p.build("f").verdict),
    "check": ("check", lambda p, b: p.check()),
    "jobs": ("jobs --format csv", lambda p, b: p.jobs()),
    "stats": ("stats", lambda p, b: p.stats()),
    "list": ("list", lambda p, b: p.forecasts()),
    "slices": ("slices f --format csv", lambda p, b: b.slices),
    "by": ("slices f --by application --format csv", lambda p, b: b.slices_by("application")),
    "runs": ("runs f --from 14:00 --to 14:15 --format csv", lambda p, b: b.runs("14:00", "14:15")),
    "why": ("why f job-9", lambda p, b: b.why("job-9")),
    "services": ("services f", lambda p, b: b.services),
    "windows": ("windows f --length 2h", lambda p, b: b.windows("2h")),
    "html": ("report f", lambda p, b: b.report()),
    "xlsx": ("report f --format xlsx", lambda p, b: b.report(format="xlsx")),
    "email": (
        "email f --no-build --dry-run",
        lambda p, b: slicecast.email("f", p.file.folder, build=False, draft=p.file.path("f.eml"), now=NOW),
    ),
    "diff": ("diff f", lambda p, b: p.diff("f").verdict),
    "whatif": ("whatif f s", lambda p, b: p.whatif("f", "s").verdict),
    "level": ("level f --duration 7d --slice 15m", lambda p, b: p.level("f", duration="7d", slice="15m").moves),
    "risk": ("risk f --trials 20 --duration 1d", lambda p, b: p.risk("f", trials=20, duration="1d").verdict),
    "backtest": ("backtest f", lambda p, b: p.backtest("f").verdict),
}


def write_project(folder: Path, shape: str, size: int) -> None:
    """A tenth of the jobs have five recorded runs each."""
    rng = random.Random(shape)
    jobs = [
        {
            "name": f"job-{n}",
            "schedule": usual_schedule(rng),
            "duration": f"{round(5 * 720 ** rng.random())}s",
            "application": f"app-{n % 10}",
            "host": f"host-{n % 500}",
        }
        | SHAPES[shape](rng, n)
        for n in range(size)
    ]
    past = [
        (f"job-{n}", datetime(2027, 3, 1, n % 24) - timedelta(days=day), f"{rng.randint(60, 900)}s")
        for n in range(0, size, 10)
        for day in range(5)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    tables = {"jobs": [jobs[0], *(job.values() for job in jobs)], "runs": [("job", "start", "duration"), *past]}
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows(rows)
    window = {"duration": "1y", "slice": "1m"} if shape == "year" else {"duration": "7d", "slice": "15m"}
    (folder / "slicecast.toml").write_text(PROJECT.format(pool=max(size // 250, 3), **window))


def called(folder: Path, step: str) -> float:
    """With the libraries imported, and nothing of the project read."""
    began, project = time.perf_counter(), slicecast.load(folder, now=NOW)
    STEPS[step][1](project, project.stored("f"))
    return time.perf_counter() - began


@click.command()
@click.option("--jobs", "sizes", multiple=True, default=(20, 2000, 100_000), show_default=True)
@click.option("--shape", "shapes", type=click.Choice(SHAPES), multiple=True, default=list(SHAPES))
@click.option("--step", "steps", type=click.Choice(STEPS), multiple=True, default=list(STEPS))
def main(sizes: list[int], shapes: list[str], steps: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("Seconds as a command / as a call, each timed once.")
    for size in sizes:
        print(f"\n{f'{size:,} jobs':12}", *(f"{shape:>11}" for shape in shapes))
        with tempfile.TemporaryDirectory() as name:
            for shape in shapes:
                write_project(Path(name, shape), shape, size)
                for _ in range(2):
                    slicecast.load(Path(name, shape), now=NOW).build("f")
            for step in steps:
                print(f"{step:12}", end="")
                for folder in (Path(name, shape) for shape in shapes):
                    command = process.slicecast(folder, "--now", NOW, *shlex.split(STEPS[step][0]), repeats=1)
                    print(f"{f'{command.seconds:.1f}/{called(folder, step):.1f}':>12}", end="", flush=True)
                print()


if __name__ == "__main__":
    main()
