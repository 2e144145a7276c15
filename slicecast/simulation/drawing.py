"""What chance decides in one trial: each run's time, and each start time that a scheduler picks.

Every draw is a hash of the seed, the trial, the job's name and the run. So neither the order of the jobs nor the
machine on which a trial runs changes it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import override

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, places_within, scatter
from slicecast.model.jobs import LATEST, JobTable, Keys
from slicecast.model.result import History
from slicecast.schedules.engine import Schedules
from slicecast.schedules.kinds import Drawn, Interval
from slicecast.schedules.offsets import seeds
from slicecast.simulation.statistics import RunTimes, by_period, latest_runs, statistics


@dataclass(frozen=True)
class DrawnTimes(RunTimes):
    sample: Ints  # for each period and job, the number of its recorded times, or -1
    sample_starts: Ints
    seconds: Ints  # sorted within each sample
    name_seeds: Ints
    trial: int = 0  # the seed and the trial's number, as one

    @classmethod
    def around(cls, times: RunTimes, jobs: JobTable, history: History, now: int) -> DrawnTimes:
        """`jobs` are as read, before history gave them durations."""
        found, (_, group, seconds) = statistics(jobs, history, now), latest_runs(jobs, history, now)
        sample = by_period(jobs, len(times.periods), found, np.arange(len(found.job)), np.full(len(jobs), -1))
        name_seeds = seeds(jobs.names, (sample >= 0).any(axis=0), "run time")
        return cls(
            times.periods, times.duration, times.average_start, sample, edges(np.bincount(group)), seconds, name_seeds
        )

    def _picked(self, places: Ints) -> Ints:
        return np.where(self.sample >= 0, np.append(self.seconds, 0)[places], self.duration)

    @cached_property
    @override
    def longest(self) -> Ints:
        return ints(self._picked(self.sample_starts[self.sample + 1] - 1).max(axis=0))

    @cached_property
    @override
    def shortest(self) -> Ints:
        return ints(self._picked(self.sample_starts[self.sample]).min(axis=0))

    @override
    def varying(self, days: Ints) -> Flags:
        """None needs the loop just for its run times: a trial lists such runs."""
        return np.zeros(len(self.name_seeds), np.bool_)

    @override
    def of_runs(self, period: Ints, job: Ints, scheduled: Ints) -> Ints:
        found = self.duration[period, job]
        rows = np.flatnonzero(self.sample[period, job] >= 0)
        sample, job, scheduled = self.sample[period[rows], job[rows]], job[rows], scheduled[rows]
        mixed = scatter(np.full(len(rows), self.trial, np.uint64))
        for part in (self.name_seeds[job], scheduled, places_within(distinct(job, scheduled)[0])):
            mixed = scatter(mixed ^ part.astype(np.uint64))
        sizes = np.diff(self.sample_starts)[sample]
        found[rows] = self.seconds[self.sample_starts[sample] + ints(mixed >> np.uint64(1)) % sizes]
        return found


def with_drawn_starts(jobs: JobTable, schedules: Schedules, trial: int) -> tuple[JobTable, Schedules]:
    """With a fresh phase for each interval that has no anchor, random delay, and field that the scheduler picks."""

    def drawn(wanted: Flags, purpose: str) -> Ints:
        mixed = scatter(
            seeds(jobs.names, wanted, purpose).astype(np.uint64) ^ scatter(np.full(len(jobs), trial, np.uint64))
        )
        return ints(mixed >> np.uint64(25))

    unanchored = schedules.having(Interval) & (jobs.anchor == LATEST)
    anchor = np.where(unanchored, drawn(unanchored, "phase"), jobs.anchor)
    delay = jobs.delay + drawn(jobs.jitter > 0, "jitter") % np.maximum(jobs.jitter, 1)
    if schedules.having(Drawn).any():
        renamed = Keys({"name": jobs.names.map(lambda name: f"{name} {trial}")}, jobs.keys.line)
        schedules = schedules.drawn(replace(jobs, keys=renamed))
    return replace(jobs, anchor=anchor, delay=delay, jitter=0 * jobs.jitter), schedules
