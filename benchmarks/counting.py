"""Expanding and counting alone, against cronstable's `schedule_pressure`, over 7 days in one process."""

import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import click
import numpy as np
from cronstable.cronexpr import CronTab
from cronstable.croninfo import ScheduleEntry, schedule_pressure

import slicecast
from benchmarks.estates import KINDS, START, write_estate
from slicecast.analysis.pulses import Pulses
from slicecast.model.durations import MINUTE, WEEK
from slicecast.schedules.engine import Expansion
from slicecast.sources.estate import Estate

BEGIN = datetime.fromisoformat(START)


def ours(estate: Estate) -> list[int]:
    """Starts in each minute of the day, summed over the week, which is what the peer gives."""
    start, jobs = int(BEGIN.timestamp()), np.arange(len(estate.jobs))
    due = Expansion(estate.jobs, estate.schedules, start, start + WEEK).timetable().of(jobs)
    seconds, starts = Pulses(due, 0 * jobs, 0 * jobs + 1).between(start, start + WEEK)
    return np.bincount(seconds // MINUTE % 1440, starts, 1440).astype(int).tolist()


def theirs(entries: list[ScheduleEntry]) -> list[int]:
    """It counts from just after the time that it is given."""
    return [starts for hour in schedule_pressure(entries, BEGIN - timedelta(seconds=1), 168)["grid"] for starts in hour]


def timed[T](count: Callable[[T], list[int]], parsed: T, repeats: int) -> tuple[float, list[int]]:
    times = []
    for _ in range(repeats):
        began, found = time.perf_counter(), count(parsed)
        times.append(time.perf_counter() - began)
    return statistics.median(times), found


@click.command()
@click.option("--jobs", "largest", default=100_000, show_default=True)
def main(largest: int) -> None:
    for size in (1, 20, 2000, largest):
        for title, schedule in KINDS.items():
            with tempfile.TemporaryDirectory() as name:
                jobs = write_estate(Path(name), size, schedule)
                estate = slicecast.load(name).inputs().estate
            entries = [ScheduleEntry(job.name, CronTab(job.schedule), ZoneInfo(job.timezone)) for job in jobs]
            (our_time, counted), (their_time, expected) = timed(ours, estate, 5), timed(theirs, entries, 3)
            if counted != expected:
                raise SystemExit(f"{title}, {size:,} jobs: the counts differ.")
            times = f"slicecast {our_time:.4f} s  cronstable {their_time:.4f} s"
            print(f"{title:20} {size:7,} jobs  {times}  {their_time / our_time:.2f} times as fast")


if __name__ == "__main__":
    main()
