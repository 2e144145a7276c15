"""What the event loop is given."""

from collections.abc import Callable
from dataclasses import dataclass

from slicecast.model.arrays import Flags, Ints
from slicecast.model.simulated import Simulated
from slicecast.model.site import Posting
from slicecast.model.waits import Repeat
from slicecast.simulation.conditions import Conditions
from slicecast.simulation.outages import Turn


@dataclass
class Habits:
    """What a watched job does beyond starting and ending, and how it stands now."""

    overlap: str
    missed: str
    fails: bool
    checked: bool  # has conditions
    repeat: Repeat | None
    down_since: int | None = None

    def __post_init__(self) -> None:
        self.held: list[int] = []  # a heap, which may still have runs that are held no more
        self.running: set[int] = set()

    @property
    def stopped(self) -> bool:
        return self.down_since is not None or (bool(self.running) and self.overlap in ("queue", "latest"))


@dataclass(frozen=True)
class Batch:
    """The loop's input, by run unless stated. It fills in `runs`."""

    runs: Simulated
    duration: Ints
    order: Ints  # in which runs are tried
    order_per_second: int  # what a later due time adds to it
    critical: Flags
    name_rank: Ints  # by job
    unmet: Ints  # how many of its due time, trigger and predecessors are still to come
    timed: Flags  # its due time is one of those
    followers: Ints  # of run r: those in followers[follower_starts[r]:follower_starts[r + 1]]
    follower_starts: Ints
    repeated_by: Ints  # or -1
    queue: Ints  # the number of its needs
    needs: list[list[tuple[int, int]]]  # by queue: each pool and quantity
    capacities: list[int]  # by pool
    habits: dict[int, Habits]  # by job
    outages: dict[int, list[Turn]]  # by job
    resizings: list[tuple[int, int, int]]  # when, the pool, and its new capacity
    postings: list[Posting]
    forcings: Ints  # from when it counts as OK, should it end Not OK
    skips: Ints
    conditions: Conditions
    settle: Callable[[int], None]  # works out the time limits of a run that a repeat triggers
    wanted: Ints  # the runs that must get a status
