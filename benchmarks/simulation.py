"""The simulator against SimPy, on daily jobs in chains of ten that share 20 pools."""

import csv
import random
import statistics
import tempfile
import time
from collections.abc import Generator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import simpy

import slicecast
from benchmarks import process
from benchmarks.estates import usual_schedule, write_estate
from slicecast.simulation import planning

POOLS, CHAIN, DAYS, WARM_UP_DAYS, DAY = 20, 10, 7, 2, 86_400
START = "2027-02-01"


class Step(NamedTuple):
    name: str
    due: int
    seconds: int
    pool: int
    after: str


def chains(size: int) -> list[list[Step]]:
    rng = random.Random(size)
    dues = (rng.randrange(1440) * 60 for _ in range(size // CHAIN))
    return [
        [
            Step(f"c{c}-{n}", due, rng.randint(30, 1200), rng.randrange(POOLS), f"c{c}-{n - 1}" * (n > 0))
            for n in range(CHAIN)
        ]
        for c, due in enumerate(dues)
    ]


def capacities(batch: list[list[Step]], load: float) -> list[int]:
    busy = [0] * POOLS
    for step in (step for chain in batch for step in chain):
        busy[step.pool] += step.seconds
    return [max(round(seconds / DAY / load), 1) for seconds in busy]


def write_batch(folder: Path, batch: list[list[Step]], load: float) -> str:
    """Gives the lines that a project file needs for it."""
    rows = [
        (s.name, f"{s.due // 60 % 60} {s.due // 3600} * * *", f"{s.seconds}s", f"p{s.pool}=1", s.after)
        for chain in batch
        for s in chain
    ]
    with (folder / "batch.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("name", "schedule", "duration", "needs", "after"), *rows])
    pools = "".join(f"p{pool} = {size}\n" for pool, size in enumerate(capacities(batch, load)))
    return f'[[sources]]\npath = "batch.csv"\n[pools]\n{pools}'


def write_project(folder: Path, batch: list[list[Step]], load: float) -> None:
    forecast = f'[forecasts.week]\nslice = "15m"\nstart = {START}\nduration = "{DAYS}d"\n'
    (folder / "slicecast.toml").write_text(f'timezone = "UTC"\n{write_batch(folder, batch, load)}{forecast}')


def simpy_seconds(batch: list[list[Step]], load: float) -> float:
    """One process for each chain and day: SimPy's cheapest form, with no priorities, deadlines or records."""
    began, environment = time.perf_counter(), simpy.Environment()
    pools = [simpy.Resource(environment, size) for size in capacities(batch, load)]

    def run(chain: list[Step], day: int) -> Generator[simpy.Event]:
        yield environment.timeout(day * DAY + chain[0].due)
        for step in chain:
            with pools[step.pool].request() as request:
                yield request
                yield environment.timeout(step.seconds)

    for day in range(WARM_UP_DAYS + DAYS):
        for chain in batch:
            environment.process(run(chain, day))
    environment.run()
    return time.perf_counter() - began


def step_seconds(folder: Path) -> float:
    """The simulation step of a build, set-up included."""
    times, simulate = [], planning.simulate

    def timed(*arguments: object) -> object:
        began = time.perf_counter()
        result = simulate(*arguments)
        times.append(time.perf_counter() - began)
        return result

    with patch.object(planning, "simulate", timed):
        for _ in range(3):
            slicecast.load(folder, now=datetime.fromisoformat(START)).build("week")
    return statistics.median(times)


def main(folder: Path) -> None:
    batch = chains(60_000)
    runs = 60_000 * (WARM_UP_DAYS + DAYS)
    theirs = statistics.median(simpy_seconds(batch, 0.9) for _ in range(3))
    write_project(folder, batch, 0.9)
    step, build = step_seconds(folder), process.slicecast(folder, "build", repeats=3)
    print(f"60,000 jobs at 90% load, {runs:,} runs in nine days")
    print(f"  SimPy's bare loop    {theirs:6.2f} s  {theirs / runs * 1e6:.1f} us a run")
    print(f"  the simulation step  {step:6.2f} s  {step / runs * 1e6:.1f} us a run  {theirs / step:.2f} times as fast")
    print(
        f"  the whole build      {build.seconds:6.2f} s  {build.megabytes:.0f} MB  "
        f"{theirs / build.seconds:.2f} times as fast"
    )
    for title, other, load in (("at 300% load", batch, 3), ("ten times the jobs", chains(600_000), 0.9)):
        write_project(folder, other, load)
        cost = process.slicecast(folder, "build", repeats=3 if other is batch else 1)
        print(
            f"  {title:20} {cost.seconds:6.2f} s  {cost.megabytes:.0f} MB  "
            f"{cost.seconds / build.seconds:.2f} times as long"
        )

    write_estate(folder, 100_000, usual_schedule)
    free, project = process.slicecast(folder, "build"), folder / "slicecast.toml"
    project.write_text(project.read_text() + write_batch(folder, chains(500), 0.9))
    mixed = process.slicecast(folder, "build")
    print(
        f"100,000 free jobs {free.seconds:.2f} s; with 500 dependent ones {mixed.seconds:.2f} s, "
        f"{mixed.seconds / free.seconds:.2f} times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
