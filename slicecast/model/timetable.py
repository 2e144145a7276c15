"""When every job is due."""

from dataclasses import dataclass
from enum import IntEnum

from slicecast.model.arrays import Flags, Ints
from slicecast.model.lattice import Lattice


class Effect(IntEnum):
    """What a clock change does to a run."""

    SKIPPED = 0
    MOVED = 1
    TWICE = 2


@dataclass(frozen=True)
class Hits:
    """Job `job[i]` has a run on which the clock change at `at[i]` has `effect[i]`."""

    job: Ints
    at: Ints
    effect: Ints


@dataclass(frozen=True)
class Timetable:
    """Jobs that are due together share a series of times. Job j is due at those of `series[j]`, plus `delay[j]`."""

    lattice: Lattice  # owned by series, and sorted by them
    series: Ints
    delay: Ints
    assumed: Flags  # the job's start times rest on an offset that its scheduler picks

    def of(self, jobs: Ints) -> Lattice:
        """The due times of these jobs, owned by their places in `jobs`."""
        lattice = self.lattice.lent(self.series[jobs])
        return lattice.moved(self.delay[jobs][lattice.owner])
