"""Run times from history."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, places_within, totals
from slicecast.model.calendars import Calendar
from slicecast.model.durations import DAY
from slicecast.model.jobs import DURATION_FROM, JobTable, Keys
from slicecast.model.result import History
from slicecast.model.zones import offsets_at

_LATEST_RUNS = 25
_TRIMMED = 2


class Statistics(NamedTuple):
    """A row for each job and period with history. Period 0 is ordinary days; times of day are on the job's clock."""

    job: Ints
    period: Ints
    runs: Ints
    average: Ints
    minimum: Ints
    maximum: Ints
    stddev: Ints
    average_start: Ints  # -1 if the history has no times of day
    average_end: Ints


def order_days(jobs: JobTable, job: Ints, instants: Ints) -> Ints:
    """The order dates of these jobs' runs, in days since 1970."""
    days, (codes, clocks) = np.zeros_like(instants), jobs.keys.clocks()
    for code in np.flatnonzero(np.bincount(codes[job])):
        rows = codes[job] == code
        days[rows] = clocks[code].order_dates(instants[rows]).astype(np.int64)
    return days


def period_of(periods: Mapping[str, Calendar], days: Ints) -> Ints:
    """The first of the calendars that has each day, from 1; 0 if none has."""
    found = np.zeros_like(days)
    for number, calendar in reversed(list(enumerate(periods.values(), 1))) if len(days) else ():
        found[calendar.includes(np.arange(days.min(), days.max() + 1))[days - days.min()]] = number
    return found


def latest_runs(jobs: JobTable, history: History, now: int) -> tuple[Ints, Ints, Ints]:
    """Those that count, by job, period and length: their rows, a number for each job and period, and seconds."""
    past = np.flatnonzero(history.end < now)
    job, start, end = history.job[past], history.start[past], history.end[past]
    group, _ = distinct(job, period_of(history.periods, order_days(jobs, job, start)))
    newest_first = np.lexsort((start, -end, group))
    kept = newest_first[places_within(group[newest_first]) < _LATEST_RUNS]
    kept = kept[np.lexsort(((end - start)[kept], group[kept]))]
    return past[kept], group[kept], (end - start)[kept]


def statistics(jobs: JobTable, history: History, now: int) -> Statistics:
    kept, group, seconds = latest_runs(jobs, history, now)
    if not len(kept):
        return Statistics(*[ints([])] * len(Statistics._fields))
    job, start, end = history.job[kept], history.start[kept], history.end[kept]
    runs = np.bincount(group)
    firsts = edges(runs)

    place, trim = np.arange(len(kept)) - firsts[group], _TRIMMED * (runs > 2 * _TRIMMED)
    middle = (place >= trim[group]) & (place < (runs - trim)[group])
    spread = np.bincount(group, (seconds - (np.bincount(group, seconds) / runs)[group]) ** 2)
    return Statistics(
        job[firsts[:-1]],
        period_of(history.periods, order_days(jobs, job[firsts[:-1]], start[firsts[:-1]])),
        runs,
        average=_rounded(totals(group, seconds * middle, len(runs)) / (runs - 2 * trim)),
        minimum=seconds[firsts[:-1]],
        maximum=seconds[firsts[1:] - 1],
        stddev=_rounded(np.sqrt(spread / np.maximum(runs - 1, 1))),
        average_start=np.where(history.is_timed, _average_time(jobs, job, start, group), -1),
        average_end=np.where(history.is_timed, _average_time(jobs, job, end, group), -1),
    )


def _rounded(values: ArrayLike) -> Ints:
    return ints(np.floor(np.asarray(values) + 0.5))


def _average_time(jobs: JobTable, job: Ints, instants: Ints, group: Ints) -> Ints:
    """Each time counts as its distance from where on the dial they gather, so that midnight is no edge."""
    walls, (codes, clocks) = instants.copy(), jobs.keys.clocks()
    for code, clock in enumerate(clocks):
        walls[codes[job] == code] += offsets_at(clock.zone, instants[codes[job] == code])
    angle = walls % DAY * (2 * np.pi / DAY)
    centre = _rounded(
        np.arctan2(np.bincount(group, np.sin(angle)), np.bincount(group, np.cos(angle))) * DAY / (2 * np.pi)
    )
    distance = (walls - centre[group] + DAY // 2) % DAY - DAY // 2
    return (centre + _rounded(np.bincount(group, distance) / np.bincount(group))) % DAY


def by_period(jobs: JobTable, periods: int, found: Statistics, values: Ints, otherwise: Ints) -> Ints:
    """For each period and job, the value of the row of statistics that sets its run time.

    History beats a job's own duration, but not an override's.
    """
    table, from_history = np.tile(otherwise, (periods + 1, 1)), ~jobs.keys[DURATION_FROM].given()[found.job]
    # Another period's history is a better guess at an ordinary day than the default duration is.
    for rows in (from_history & jobs.assumed_duration[found.job], from_history & (found.period == 0)):
        table[:, found.job[rows]] = values[rows]
    table[found.period[from_history], found.job[from_history]] = values[from_history]
    return table


@dataclass(frozen=True)
class RunTimes:
    """A row for each period, and a column for each job."""

    periods: Mapping[str, Calendar]
    duration: Ints
    average_start: Ints  # -1 with no history

    @classmethod
    def of(cls, jobs: JobTable, periods: Mapping[str, Calendar], found: Statistics, runtime: str) -> RunTimes:
        duration = by_period(jobs, len(periods), found, getattr(found, runtime), jobs.duration)
        start, ordinary = np.full(duration.shape, -1), found.period == 0
        start[:, found.job[ordinary]] = found.average_start[ordinary]
        start[found.period, found.job] = found.average_start
        return cls(periods, duration, start)

    def applied(self, jobs: JobTable, found: Statistics) -> JobTable:
        """The jobs with their durations on ordinary days."""
        if not len(found.job):
            return jobs
        applies = (found.period == 0) | jobs.assumed_duration[found.job]
        rows = found.job[applies & ~jobs.keys[DURATION_FROM].given()[found.job]]
        keys = Keys(jobs.keys.columns | {DURATION_FROM: jobs.keys[DURATION_FROM].put(rows, "history")}, jobs.keys.line)
        return replace(jobs, keys=keys, duration=self.duration[0])

    @property
    def longest(self) -> Ints:
        return ints(self.duration.max(axis=0))

    @property
    def shortest(self) -> Ints:
        return ints(self.duration.min(axis=0))

    def of_runs(self, period: Ints, job: Ints, scheduled: Ints) -> Ints:
        return self.duration[period, job]

    def varying(self, days: Ints) -> Flags:
        """The jobs that take another time on one of these days."""
        return np.asarray((self.duration[np.unique(period_of(self.periods, days))] != self.duration[0]).any(axis=0))
