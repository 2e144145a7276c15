"""Turns wall times into instants, treating skipped and repeated times as each scheduler does."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.model.arrays import Flags, Ints, batches, ints, join, spread
from slicecast.model.durations import DAY
from slicecast.model.jobs import EARLIEST, LATEST
from slicecast.model.lattice import Lattice
from slicecast.model.timetable import Effect, Hits
from slicecast.model.zones import eras
from slicecast.schedules.kinds import FOLLOW_CLOCK, ClockRule, Gap, Repeat

_BLOCKS_AT_ONCE = 200_000

type Regime = tuple[ZoneInfo, ClockRule]


class _Stretches(NamedTuple):
    """The wall times [lo, hi) fire at one offset. The change before them skipped or repeated [first, last)."""

    regime: Ints
    lo: Ints
    hi: Ints
    offset: Ints
    at: Ints
    first: Ints
    last: Ints
    gap: Ints  # 0 unless the change skips time
    repeat: Ints  # 0 unless it repeats time


class Zoning:
    """Wall times whose owners each keep one of some regimes, around the instants [start, end)."""

    def __init__(
        self, walls: Lattice, regime: Ints, regimes: Sequence[Regime], every_hour: Flags, start: int, end: int
    ) -> None:
        self._every_hour = every_hour
        rows = [
            (number, *stretch)
            for number, (zone, rule) in enumerate(regimes)
            for stretch in _stretches(zone, rule, start - 3 * DAY, end + 3 * DAY)
        ]
        table = ints(rows).reshape(-1, len(_Stretches._fields))
        blocks, row = join(regime[walls.owner], table[:, 0])
        self._walls, self._row, self._table = walls.take(blocks), row, _Stretches(*table.T)
        self._passed = self._walls.rank(self._table.first[row])
        self._matches = self._walls.rank(self._table.last[row]) - self._passed

    def instants(self) -> Lattice:
        # Cutting takes many times the room of the blocks that it cuts.
        kept, moved = zip(*map(self._instants, batches(np.ones_like(self._row), _BLOCKS_AT_ONCE)), strict=True)
        kept = (Lattice.together(kept),)  # frees the pieces before the next copy is made
        return Lattice.joined([*kept, *moved])

    def _instants(self, some: slice) -> tuple[Lattice, Lattice]:
        """The runs at the times that the clock shows, and those that are moved out of a gap."""
        walls, passed, matches = self._walls.take(some), self._passed[some], self._matches[some]
        of = _Stretches(*(column[self._row[some]] for column in self._table))
        moves = np.where((of.gap == Gap.ONCE_AT_END) | (of.gap == Gap.SHIFT_FIRST), np.minimum(matches, 1), matches)
        moves *= of.gap > Gap.SKIP
        block, rank = spread(passed, passed + moves)
        rule = of.gap[block]
        shifts = (rule == Gap.SHIFT) | (rule == Gap.SHIFT_FIRST)
        missed = walls.at(block, rank)
        # croniter steps out of a gap by whole minutes, so a time keeps its seconds.
        landing = np.where(shifts, missed + (of.last - of.first)[block], of.last[block] + missed % 60)

        lo = of.lo.copy()
        lo[block[rule == Gap.SHIFT_FIRST]] = landing[rule == Gap.SHIFT_FIRST] + 1
        merges = np.flatnonzero((rule == Gap.SHIFT) | (rule == Gap.ONCE_AT_END))
        kept = np.ones(len(block), np.bool_)
        kept[merges] = walls.take(block[merges]).count(landing[merges], landing[merges] + 1) == 0
        moved = Lattice.listed(
            walls.owner, np.bincount(block[kept], minlength=len(lo)), (landing - of.offset[block])[kept]
        )
        return walls.moved(-of.offset).clip(lo - of.offset, of.hi - of.offset), moved

    @property
    def hits(self) -> Hits:
        """By owner. One that runs in every hour keeps its pace by following the clock, and loses it otherwise."""
        blocks = np.flatnonzero(self._matches > 0)
        of, owner = _Stretches(*(column[self._row[blocks]] for column in self._table)), self._walls.owner[blocks]
        hourly = self._every_hour[owner]
        effect = np.select(
            [
                of.gap > Gap.SKIP,
                (of.gap == Gap.SKIP) & ~hourly,
                (of.repeat == Repeat.BOTH) & ~hourly,
                (of.repeat > 0) & (of.repeat != Repeat.BOTH) & hourly,
            ],
            [Effect.MOVED, Effect.SKIPPED, Effect.TWICE, Effect.SKIPPED],
            default=-1,
        )
        return Hits(owner[effect >= 0], of.at[effect >= 0], effect[effect >= 0])


def _stretches(zone: ZoneInfo, usual: ClockRule, start: int, end: int) -> Iterator[tuple[int, ...]]:
    found = eras(zone, start, end)
    lo, change = EARLIEST, (EARLIEST, EARLIEST, EARLIEST, 0, 0)
    for old, new in pairwise(found):
        rule = usual if abs(new.offset - old.offset) <= usual.longest_jump else FOLLOW_CLOCK
        first, last = sorted((new.start + old.offset, new.start + new.offset))
        gap, repeat = (rule.gap, 0) if new.offset > old.offset else (0, rule.repeat)
        yield lo, last if repeat in (Repeat.FIRST, Repeat.BOTH) else first, old.offset, *change
        lo, change = first if repeat in (Repeat.SECOND, Repeat.BOTH) else last, (new.start, first, last, gap, repeat)
    yield lo, LATEST, found[-1].offset, *change
