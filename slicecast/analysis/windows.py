"""The quietest gaps of a given length."""

from typing import NamedTuple

import numpy as np

from slicecast.analysis.load import measure
from slicecast.model.arrays import Ints, edges
from slicecast.model.clock import Clock
from slicecast.model.durations import MINUTE
from slicecast.model.result import Load
from slicecast.simulation.runs import Runs


class Gap(NamedTuple):
    start: int
    end: int
    runs: int  # that are under way at any moment of it
    busy_seconds: int


class Candidates(NamedTuple):
    """Every gap of one length that starts on a whole minute."""

    starts: Ints
    length: int

    @classmethod
    def within(cls, start: int, end: int, length: int) -> Candidates:
        return cls(np.arange(start + -start % MINUTE, end - length + 1, MINUTE), length)

    def between(self, clock: Clock, opening: int, closing: int) -> Candidates:
        """Those that lie wholly within these times of day."""
        opens, _ = clock.frames(self.starts + self.length, opening, closing)
        return self._replace(starts=self.starts[opens <= self.starts])

    @property
    def marks(self) -> Ints:
        """Where the load must be cut in order to judge them."""
        return np.unique(np.concatenate((self.starts, self.starts + 1, self.starts + self.length)))

    def quietest(self, runs: Runs, most: int) -> list[Gap]:
        marks = self.marks
        return self.best(marks, measure(runs, marks), most) if len(marks) else []

    def best(self, marks: Ints, load: Load, most: int) -> list[Gap]:
        """Fewest runs first, then least busy, then earliest; none overlaps a better one."""
        first, last = np.searchsorted(marks, (self.starts, self.starts + self.length))
        started, busy = edges(load.starts), edges(load.busy_seconds)
        # Those under way in its first second, and those that start after that.
        runs, seconds = load.busy_seconds[first] + started[last] - started[first + 1], busy[last] - busy[first]
        found, taken = list[Gap](), np.zeros(len(self.starts), np.bool_)
        for place in np.lexsort((seconds, runs)).tolist():
            if len(found) == most:
                break
            if not taken[place]:
                start = int(self.starts[place])
                found.append(Gap(start, start + self.length, int(runs[place]), int(seconds[place])))
                taken[slice(*np.searchsorted(self.starts, (start - self.length + 1, start + self.length)))] = True
        return found


def touched(runs: Runs, gap: Gap) -> Ints:
    """Each job's runs in the gap."""
    return runs.under_way(gap.start) + runs.starting(gap.start + 1, gap.end)
