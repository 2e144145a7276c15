"""`slicecast level` against hashing each job to a minute, as Jenkins's H does, and against the time of a build."""

import csv
import hashlib
import random
import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np

import slicecast
from benchmarks import process
from benchmarks.estates import KINDS, write_estate

type Job = dict[str, str]

START, MAX_SHIFT = "2027-02-01", 30
PROW = Path(__file__).parents[2] / "shared/samples/estate/k8s-prow-periodics.csv"
NIGHT_HOURS = {22: 2, 23: 3, 0: 20, 1: 10, 2: 36, 3: 8, 4: 4, 5: 2}
LENGTHS = {"1 to 20": range(1, 21), "1, 2, 5, 10 or 20": (1, 2, 5, 10, 20)}


def night_jobs(seed: int, minutes: Sequence[int]) -> list[Job]:
    """Daily jobs. Seven in ten start at minute 0, and five in six at night."""
    rng = random.Random(seed)
    jobs = []
    for n in range(2000):
        [minute] = rng.choices([0, 30, 15, 45, rng.randrange(60)], [70, 10, 5, 5, 10])
        [hour] = rng.choices(range(24), [NIGHT_HOURS.get(hour, 1) for hour in range(24)])
        length = rng.choice(minutes)
        jobs.append({"name": f"job-{n:04}", "schedule": f"{minute} {hour} * * *", "duration": f"{length}m"})
    return jobs


def lowest_possible(jobs: list[Job]) -> int:
    """No shifts give a lower peak: whatever they are, some stretch of time holds this much run time for its length."""
    fields = [(*job["schedule"].split()[:2], job["duration"][:-1]) for job in jobs]
    minute, hour, length = np.array(fields, np.int64).T
    starts, floor = np.stack((60 * hour + minute, 60 * hour + minute + MAX_SHIFT)), 0
    for first, span in product(range(300), range(1, 80)):
        inside = np.maximum(np.minimum(starts + length, first + span) - np.maximum(starts, first), 0)
        floor = max(floor, -(-int(inside.min(axis=0).sum()) // span))
    return floor


def hash_of(job: Job) -> int:
    return int.from_bytes(hashlib.md5(job["name"].encode()).digest())


def hashed_in_hour(job: Job) -> Job:
    """Its minute becomes H, or H/15 for a step: any minute of the hour, so twice the room that `level` has."""
    minute, rest = job["schedule"].split(" ", 1)
    step = minute.partition("/")[2]
    return job | {"schedule": f"{hash_of(job) % int(step)}-59/{step} {rest}" if step else f"{hash_of(job) % 60} {rest}"}


def hashed_in_shift(job: Job) -> Job:
    """As H(0-30) for a job at minute 0: the same room that `level` has."""
    return job | {"delay": f"{hash_of(job) % (MAX_SHIFT + 1)}m"}


def write_project(folder: Path, duration: str, size: str = "1m") -> None:
    forecast = f'[forecasts.it]\nslice = "{size}"\nstart = {START}\nduration = "{duration}"\n'
    (folder / "slicecast.toml").write_text(f'timezone = "UTC"\n[[sources]]\npath = "jobs.csv"\n{forecast}')


def project_of(folder: Path, jobs: list[Job], duration: str) -> slicecast.Project:
    with (folder / "jobs.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([jobs[0].keys(), *(job.values() for job in jobs)])
    write_project(folder, duration)
    return slicecast.load(folder, now=START)


def against_hashing(title: str, jobs: list[Job], metric: str, duration: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        found = project_of(Path(name), jobs, duration).level("it", max_shift=f"{MAX_SHIFT}m", metric=metric)
        print(f"{title}, {len(jobs):,} of them: {found.verdict}")
        for room, hashed in ((f"{MAX_SHIFT} minutes", hashed_in_shift), ("the hour", hashed_in_hour)):
            peak = project_of(Path(name), list(map(hashed, jobs)), duration).build("it").slices[metric].max()
            print(f"  hashed within {room:10}  {peak:4}  {peak / found.peak_after:.2f} times as high")


def against_build(title: str, size: int, schedule: Callable[[random.Random], str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        write_estate(folder := Path(name), size, schedule)
        write_project(folder, "7d", "15m")
        build, level = (process.slicecast(folder, command, "it", repeats=3) for command in ("build", "level"))
        print(f"{title}: {size:,} jobs over 7 days. {slicecast.load(folder).level('it').verdict}")
    print(f"  slicecast build  {build.seconds:6.2f} s  {build.megabytes:.0f} MB")
    ratio = level.seconds / build.seconds
    print(f"  slicecast level  {level.seconds:6.2f} s  {level.megabytes:.0f} MB  {ratio:.1f} times as long")


@click.command()
@click.option("--jobs", "size", default=100_000, show_default=True, help="For the timing; 0 leaves it out.")
@click.option("--prow", type=click.Path(path_type=Path), default=PROW, help="A table of Kubernetes' Prow periodics.")
def main(size: int, prow: Path) -> None:
    for words, minutes in LENGTHS.items():
        for seed in range(1, 6):
            jobs = night_jobs(seed, minutes)
            against_hashing(f"Jobs of {words} minutes, seed {seed}", jobs, "peak_running", "1d")
            print(f"  no shifts reach less than {lowest_possible(jobs)}")
    if prow.exists():
        with prow.open(newline="") as stream:
            jobs = [job for job in csv.DictReader(stream) if not job["schedule"].startswith("@every")]
        against_hashing("Prow's cron jobs", jobs, "starts", "7d")
    for title, schedule in KINDS.items() if size else ():
        against_build(title, size, schedule)


if __name__ == "__main__":
    main()
