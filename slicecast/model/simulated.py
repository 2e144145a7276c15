"""The runs of jobs that can wait, or that others wait for."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.jobs import LATEST

NEVER = LATEST


class Status(IntEnum):
    """A run that is still in one of the first three when the simulation stops is due after the window."""

    WAITING = 0
    HELD = 1
    RUNNING = 2
    OK = 3
    FAILED = 4
    INTERRUPTED = 5
    REPLACED = 6
    SKIPPED = 7
    BLOCKED = 8
    DORMANT = 9  # room for a repeat that has not come about


class Simulated(NamedTuple):
    """In order of due time, but for repeats and what they trigger. An instant that did not come is NEVER."""

    job: Ints
    day: Ints  # the order date, in days since 1970
    scheduled: Ints  # its due time before any rule moved it; for a repeat, that of the first run
    due: Ints
    start_by: Ints
    arrival: Ints  # of its confirmation and of events from outside
    ready: Ints
    start: Ints
    end: Ints  # for a run that never started, when it was skipped or blocked
    forgiven: Ints  # from when a rule counts it as ended OK, though it was skipped or ended Not OK
    status: Ints
    trigger: Ints  # the run that gave rise to it, or -1

    @classmethod
    def none(cls) -> Self:
        return cls(*[ints([])] * len(cls._fields))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def started(self) -> Flags:
        return self.start != NEVER

    @property
    def ended_ok(self) -> Ints:
        """When each run ended OK, or came to count as if it had. One from before the simulation did so when due."""
        return np.where(self.status == Status.OK, np.where(self.started, self.end, self.due), self.forgiven)

    def take(self, rows: Ints | Flags) -> Self:
        """`trigger` still counts rows of the whole table."""
        return type(self)(*(column[rows] for column in self))
