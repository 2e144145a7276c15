"""`slicecast build` against loops over croniter-rs and croniter that only count starts per slice."""

import random
import tempfile
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import click
import croniter
import croniter_rs

import slicecast
from benchmarks import process
from benchmarks.estates import END, KINDS, START, Job, write_estate


def count_starts(iterator: type, jobs: list[Job]) -> tuple[float, int]:
    """Seconds taken and runs counted. Floats are both libraries' quickest form."""
    began = time.perf_counter()
    start, end = (datetime.fromisoformat(moment).timestamp() for moment in (START, END))
    counts = [0] * int((end - start) // 900)
    for job in jobs:
        following = iterator(job.schedule, datetime.fromtimestamp(start - 1, ZoneInfo(job.timezone))).get_next
        while (at := following(float)) < end:
            counts[int((at - start) // 900)] += 1
    return time.perf_counter() - began, sum(counts)


@click.command()
@click.option("--jobs", "size", default=100_000, show_default=True)
def main(size: int) -> None:
    for title, schedule in KINDS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            jobs = write_estate(folder, size, schedule)
            ours = process.slicecast(folder, "build")
            runs = int(slicecast.load(folder).stored("month").slices.starts.sum())
        print(f"{title}: {size:,} jobs, {len({job.schedule for job in jobs}):,} schedules, {runs:,} runs")
        print(f"  slicecast build  {ours.seconds:7.2f} s  {ours.megabytes:.0f} MB")
        for label, iterator, most in (
            ("croniter-rs", croniter_rs.croniter, 10_000),
            ("croniter", croniter.croniter, 500),
        ):
            sample = random.Random(0).sample(jobs, min(most, size))
            seconds, counted = count_starts(iterator, sample)
            scaled = seconds * runs / counted
            print(
                f"  {label:15}  {scaled:7.2f} s  {scaled / ours.seconds:.0f} times as long "
                f"(scaled by runs from {len(sample):,} jobs)"
            )


if __name__ == "__main__":
    main()
