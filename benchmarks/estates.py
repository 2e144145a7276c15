"""Made-up estates of any size."""

import csv
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ZONES = ("UTC", "America/New_York", "Europe/Berlin")
# The window holds the spring clock change of both zones that have one.
START, END = "2027-03-01T00:00:00+00:00", "2027-03-31T00:00:00+00:00"

PROJECT = f"""\
timezone = "UTC"

[[sources]]
path = "jobs.csv"
defaults = {{ dialect = "cron" }}

[forecasts.month]
slice = "15m"
start = {START}
end = {END}
"""


class Job(NamedTuple):
    name: str
    schedule: str
    timezone: str
    duration: str
    application: str
    host: str


def usual_schedule(rng: random.Random) -> str:
    """What people write: round times and steps, so that many jobs share a schedule."""
    minute, hour = rng.choice([0, 0, 15, 30, 45, rng.randrange(60)]), rng.randrange(24)
    weights = {
        "*/5 * * * *": 2.5,
        "*/15 * * * *": 6,
        "*/30 8-18 * * 1-5": 5,
        f"{minute} * * * *": 21,
        f"{minute} */{rng.choice([2, 4, 6])} * * *": 12,
        f"{minute} {hour} * * *": 28,
        f"{minute} {hour} * * 1-5": 12,
        f"{minute} {hour} * * {rng.randrange(7)}": 9,
        f"{minute} {hour} {rng.randint(1, 28)} * *": 4.5,
    }
    return rng.choices(list(weights), list(weights.values()))[0]


def unusual_schedule(rng: random.Random) -> str:
    """Random lists of minutes, hours and days, so that nearly every job's schedule is its own."""

    def some(values: range, fewest: int, most: int) -> str:
        return ",".join(map(str, sorted(rng.sample(values, rng.randint(fewest, most)))))

    days = rng.choices(
        ["* * *", f"* * {some(range(7), 3, 6)}", f"{rng.randint(1, 9)}-{rng.randint(20, 31)} * *"], [6, 3, 1]
    )
    return f"{some(range(60), 1, 5)} {some(range(24), 2, 13)} {days[0]}"


KINDS = {"Usual schedules": usual_schedule, "Nearly all different": unusual_schedule}


def write_estate(folder: Path, size: int, schedule: Callable[[random.Random], str], dialect: str = "cron") -> list[Job]:
    rng = random.Random(size)
    jobs = [
        # Durations run from 5 seconds to an hour, evenly on a log scale.
        Job(
            f"job-{n:07}",
            schedule(rng),
            rng.choice(ZONES),
            f"{round(5 * 720 ** rng.random())}s",
            f"app-{rng.randrange(40)}",
            f"host-{rng.randrange(500)}",
        )
        for n in range(size)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "jobs.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([Job._fields, *jobs])
    (folder / "slicecast.toml").write_text(PROJECT.replace("cron", dialect))
    return jobs
