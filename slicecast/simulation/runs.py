"""All the runs of some jobs, whether they start when due or came through the event loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, totals
from slicecast.model.jobs import JobTable
from slicecast.model.lattice import Lattice
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.simulation.statistics import order_days


@dataclass(frozen=True)
class Runs:
    """A run occupies [start, end)."""

    jobs: JobTable
    free: Lattice  # the starts of runs that wait for nothing, owned by the job's row in the table
    simulated: Simulated

    @classmethod
    def of(cls, plan: Plan, rows: Ints) -> Self:
        chosen = np.zeros(len(plan.jobs), np.bool_)
        chosen[rows] = True
        free, simulated = rows[~plan.looped[rows]], plan.simulated
        real = chosen[simulated.job] & (simulated.due >= plan.begin)
        return cls(plan.jobs, plan.timetable.of(free).owned_by(free), simulated if real.all() else simulated.take(real))

    @property
    def free_ends(self) -> Lattice:
        return self.free.moved(self.jobs.duration[self.free.owner])

    def starting(self, start: int, end: int) -> Ints:
        """For each job, how many runs start in [start, end)."""
        return self._per_job(
            self.free.count(start, end), (self.simulated.start >= start) & (self.simulated.start < end)
        )

    def under_way(self, instant: int) -> Ints:
        """For each job, how many runs are under way at the instant."""
        simulated = (self.simulated.start <= instant) & (self.simulated.end > instant)
        return self._per_job(self.free.count(self._earliest_reaching(instant), instant + 1), simulated)

    def touching(self, start: int, end: int) -> int:
        """About how many runs start in [start, end) or are under way as it begins."""
        free = self.free.count(np.minimum(self._earliest_reaching(start), start), end)
        return int(free.sum() + ((self.simulated.due < end) & (self.simulated.end >= start)).sum())

    def never_starting(self, start: int, end: int) -> Simulated:
        """The runs due in [start, end) that are skipped or blocked."""
        runs = self.simulated
        return runs.take(~runs.started & (runs.due >= start) & (runs.due < end))

    def blocks(self) -> tuple[Lattice, Ints]:
        """The starts of all runs, and how long those of each block take."""
        runs = self.simulated.take(self.simulated.started)
        kind, rows = distinct(runs.job, runs.end - runs.start)
        listed = Lattice.listed(runs.job[rows], np.bincount(kind), runs.start[np.lexsort((runs.start, kind))])
        lengths = np.concatenate((self.jobs.duration[self.free.owner], (runs.end - runs.start)[rows]))
        return Lattice.joined([self.free, listed]), lengths

    def begun_before(self, instant: int, most: int) -> Iterator[Simulated]:
        """The runs that started before the instant and are under way at it, as `in_pieces` gives them."""
        free = self.free.clip(self._earliest_reaching(instant), np.full(len(self.free), instant))
        simulated = self.simulated.take((self.simulated.start < instant) & (self.simulated.end > instant))
        first = int(min(starts.min(initial=instant - 1) for starts in (free.first, simulated.start)))
        return Runs(self.jobs, free, simulated).in_pieces(first, instant, most)

    def overlapping(self, start: int, end: int) -> Simulated:
        """The runs that start in [start, end), or are under way as it begins."""
        runs = self.simulated
        simulated = (runs.start < end) & ((runs.start >= start) | (runs.end > start))
        return self._listed(np.minimum(self._earliest_reaching(start), start), end, simulated)

    def in_pieces(self, start: int, end: int, most: int, *, by_due: bool = False) -> Iterator[Simulated]:
        """The runs of [start, end) in order, about `most` at a time. One that never starts goes by its due time."""
        simulated = self.simulated
        times = simulated.due if by_due else np.where(simulated.started, simulated.start, simulated.due)
        inside = (times >= start) & (times < end)
        near = Runs(
            self.jobs, self.free.take((self.free.first < end) & (self.free.last >= start)), simulated.take(inside)
        )
        total = int(near.free.count(start, end).sum() + inside.sum())
        if total <= most or end - start == 1:
            yield near._listed(start, end, inside[inside])
            return
        pieces = min(2 * total // most, end - start)
        for piece in range(pieces):
            lo, hi = (start + (end - start) * cut // pieces for cut in (piece, piece + 1))
            yield from near.in_pieces(lo, hi, most, by_due=by_due)

    def _earliest_reaching(self, instant: int) -> Ints:
        return instant - self.jobs.duration[self.free.owner] + 1

    def _listed(self, start: Ints | int, end: int, simulated: Flags) -> Simulated:
        job, due = self.free.expand(start, end)
        status = np.where(self.jobs.flag("fails")[job], Status.FAILED, Status.OK)
        day, ends = order_days(self.jobs, job, due), due + self.jobs.duration[job]
        never, none = np.full_like(due, NEVER), np.full_like(due, -1)
        free = Simulated(job, day, due, due, never, due, due, due, ends, never, status, none)
        return Simulated.joined([free, self.simulated.take(simulated)])

    def _per_job(self, free: Ints, simulated: Flags) -> Ints:
        size = len(self.jobs)
        return totals(self.free.owner, free, size) + np.bincount(self.simulated.job[simulated], minlength=size)
