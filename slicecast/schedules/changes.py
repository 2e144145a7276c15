"""Turns wall times into instants, treating skipped and repeated times as each scheduler does."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.model.arrays import Ints, ints, join
from slicecast.model.durations import DAY
from slicecast.model.jobs import EARLIEST, LATEST
from slicecast.model.lattice import Lattice
from slicecast.model.timetable import Effect, Hits
from slicecast.model.zones import eras
from slicecast.schedules.kinds import FOLLOW_CLOCK, ClockRule, Gap, Repeat

type Regime = tuple[ZoneInfo, ClockRule]


class _Change(NamedTuple):
    at: int
    before: int
    after: int
    rule: ClockRule

    @property
    def walls(self) -> tuple[int, int]:
        """The wall times that are skipped or repeated."""
        return self.at + min(self.before, self.after), self.at + max(self.before, self.after)

    @property
    def effect(self) -> Effect | None:
        if self.after > self.before:
            return Effect.SKIPPED if self.rule.gap is Gap.SKIP else Effect.MOVED
        return Effect.TWICE if self.rule.repeat is Repeat.BOTH else None


class Zoning:
    """Wall times whose owners each keep one of some regimes, around the instants [start, end)."""

    def __init__(self, walls: Lattice, regime: Ints, regimes: Sequence[Regime], start: int, end: int) -> None:
        self._walls = walls
        self._regime = regime[walls.owner]
        self._offsets: list[int] = []
        self._changes: list[list[_Change]] = []
        for zone, rule in regimes:
            found = eras(zone, start - 3 * DAY, end + 3 * DAY)
            self._offsets.append(found[0].offset)
            self._changes.append(
                [
                    _Change(
                        new.start,
                        old.offset,
                        new.offset,
                        rule if abs(new.offset - old.offset) <= rule.longest_jump else FOLLOW_CLOCK,
                    )
                    for old, new in pairwise(found)
                ]
            )

    def instants(self) -> Lattice:
        rows = [
            (regime, *stretch)
            for regime, (offset, changes) in enumerate(zip(self._offsets, self._changes, strict=True))
            for stretch in _stretches(offset, changes)
        ]
        regime, lo, hi, offset = ints(rows).reshape(-1, 4).T
        blocks, row = join(self._regime, regime)
        steady = self._walls.take(blocks).moved(-offset[row]).clip(lo[row] - offset[row], hi[row] - offset[row])
        owner, at, _, missed = self._matches(lambda c: c.after > c.before and c.rule.gap is Gap.EACH_AT_END)
        return Lattice.joined([steady, Lattice.listed(owner, missed, np.repeat(at, missed))])

    def hits(self) -> Hits:
        """By owner."""
        owner, at, effect, _ = self._matches(lambda change: change.effect is not None)
        return Hits(owner, at, effect)

    def _matches(self, wanted: Callable[[_Change], bool]) -> tuple[Ints, Ints, Ints, Ints]:
        """The owner, change, effect and number of the wall times that the wanted changes skip or repeat."""
        rows = [
            (regime, change.at, change.effect or 0, *change.walls)
            for regime, changes in enumerate(self._changes)
            for change in filter(wanted, changes)
        ]
        regime, at, effect, lo, hi = ints(rows).reshape(-1, 5).T
        blocks, row = join(self._regime, regime)
        matches = self._walls.take(blocks).count(lo[row], hi[row])
        found = matches > 0
        return self._walls.owner[blocks[found]], at[row[found]], effect[row[found]], matches[found]


def _stretches(offset: int, changes: list[_Change]) -> Iterator[tuple[int, int, int]]:
    """Each stretch [lo, hi) of wall time that fires, with its offset from UTC."""
    lo = EARLIEST
    for change in changes:
        first, last = change.walls
        skipped = change.after > change.before and change.rule.gap is not Gap.SHIFT
        yield lo, first if skipped else last, offset
        lo, offset = first if change.effect is Effect.TWICE else last, change.after
    yield lo, LATEST, offset
