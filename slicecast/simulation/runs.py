"""The runs of jobs that wait for nothing: each starts when it is due."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from slicecast.model.arrays import Ints, totals
from slicecast.model.lattice import Lattice
from slicecast.model.timetable import Timetable


class RunList(NamedTuple):
    job: Ints
    start: Ints
    end: Ints


@dataclass(frozen=True)
class Runs:
    """The runs of some jobs of the table. A run occupies [start, end)."""

    starts: Lattice  # owned by the job's row in the table
    duration: Ints  # of every job in the table

    @classmethod
    def of(cls, timetable: Timetable, duration: Ints, jobs: Ints) -> Self:
        return cls(timetable.of(jobs).owned_by(jobs), duration)

    @property
    def ends(self) -> Lattice:
        return self.starts.moved(self.duration[self.starts.owner])

    def starting(self, start: int, end: int) -> Ints:
        """For each job, how many runs start in [start, end)."""
        return self._per_job(self.starts.count(start, end))

    def under_way(self, instant: int) -> Ints:
        """For each job, how many runs are under way at the instant."""
        return self._per_job(self.starts.count(self._earliest_reaching(instant), instant + 1))

    def touching(self, start: int, end: int) -> int:
        """How many runs start in [start, end) or are under way as it begins."""
        return int(self.starts.count(np.minimum(self._earliest_reaching(start), start), end).sum())

    def begun_before(self, instant: int) -> RunList:
        """The runs that started before the instant and are under way at it."""
        return self._listed(self._earliest_reaching(instant), instant)

    def in_pieces(self, start: int, end: int, most: int) -> Iterator[RunList]:
        """The runs that start in [start, end), earliest first, in lists of about `most` or fewer."""
        near = Runs(self.starts.take((self.starts.first < end) & (self.starts.last >= start)), self.duration)
        total = int(near.starts.count(start, end).sum())
        if total <= most or end - start == 1:
            yield near._listed(start, end)
            return
        pieces = min(2 * total // most, end - start)
        for piece in range(pieces):
            lo, hi = (start + (end - start) * cut // pieces for cut in (piece, piece + 1))
            yield from near.in_pieces(lo, hi, most)

    def _earliest_reaching(self, instant: int) -> Ints:
        return instant - self.duration[self.starts.owner] + 1

    def _listed(self, start: Ints | int, end: int) -> RunList:
        job, starts = self.starts.expand(start, end)
        return RunList(job, starts, starts + self.duration[job])

    def _per_job(self, counts: Ints) -> Ints:
        return totals(self.starts.owner, counts, len(self.duration))
