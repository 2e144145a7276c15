"""Counts instants without listing them.

Jobs that fire on the same days do the same on each of them. So their times of day are added up once, into a
profile, and the profile is laid on each day. The work grows with the jobs plus the seconds, not with the runs.
"""

import numpy as np

from slicecast.model.arrays import Ints, batches, bisect, distinct, edges, ranges, spread, tally, totals
from slicecast.model.lattice import Lattice

_TIMES_AT_ONCE = 500_000


class Pulses:
    """How many of a lattice's instants fall in each second, for each group of its owners."""

    def __init__(self, lattice: Lattice, group: Ints, weight: Ints) -> None:
        profile, rows = distinct(group[lattice.owner], lattice.day_lo, lattice.day_hi)
        self._days = lattice.days
        self._group, self._day_lo, self._day_hi = (
            group[lattice.owner[rows]],
            lattice.day_lo[rows],
            lattice.day_hi[rows],
        )
        self._first = np.full(len(rows), np.iinfo(np.int64).max)
        self._last = np.full(len(rows), np.iinfo(np.int64).min)
        np.minimum.at(self._first, profile, lattice.times[lattice.time_lo] + lattice.shift)
        np.maximum.at(self._last, profile, lattice.times[lattice.time_hi - 1] + lattice.shift)
        # Profiles lie end to end on one line of keys: a key is a time of day plus its profile's origin.
        self._origin = edges(self._last - self._first + 1)[:-1] - self._first

        placed = lattice.moved(self._origin[profile])
        twin, rows = distinct(profile, lattice.time_lo, lattice.width, lattice.shift)
        placed, twins = placed.take(rows), totals(twin, weight[lattice.owner], len(rows))
        parts = [_add_up(placed.take(batch), twins[batch]) for batch in batches(placed.width, _TIMES_AT_ONCE)]
        self._keys, self._weights = tally(*map(np.concatenate, zip(*parts, strict=True)))

    def size(self, start: int, end: int) -> int:
        """About how many values `between` gives."""
        lo, hi = self._days_reaching(start, end)
        widths = np.diff(np.searchsorted(self._keys, self._origin + self._first), append=len(self._keys))
        return int(((hi - lo) * widths).sum())

    def before(self, instant: int, groups: int) -> Ints:
        """For each group, how many instants come before this one."""
        profile, _, lo, hi = self._laid(int((self._days[self._day_lo] + self._first).min(initial=instant)), instant)
        sums = edges(self._weights)
        return totals(self._group[profile], sums[hi] - sums[lo], groups)

    def between(self, start: int, end: int) -> tuple[Ints, Ints]:
        """Each `group * (end - start) + instant - start` in [start, end), maybe repeated, and its weight."""
        profile, key_zero, lo, hi = self._laid(start, end)
        places = ranges(lo, hi)
        keys = np.repeat(self._group[profile] * (end - start) + key_zero - start, hi - lo)
        keys += self._keys[places]
        return keys, self._weights[places]

    def _days_reaching(self, start: int, end: int) -> tuple[Ints, Ints]:
        lo = bisect(self._days, self._day_lo, self._day_hi, start - self._last)
        return lo, bisect(self._days, lo, self._day_hi, end - self._first)

    def _laid(self, start: int, end: int) -> tuple[Ints, Ints, Ints, Ints]:
        """Each profile on each day: the instant of its key 0, and its stretch of keys in [start, end)."""
        profile, day = spread(*self._days_reaching(start, end))
        origin, day = self._origin[profile], self._days[day]
        lo = np.searchsorted(self._keys, origin + np.maximum(start - day, self._first[profile]))
        hi = np.searchsorted(self._keys, origin + np.minimum(end - day, self._last[profile] + 1))
        return profile, day - origin, lo, hi


class Points:
    """As `Pulses`, for instants that are listed."""

    def __init__(self, instants: Ints, group: Ints, weight: Ints) -> None:
        order = np.argsort(instants, kind="stable")
        self._instants, self._group, self._weight = instants[order], group[order], weight[order]

    def size(self, start: int, end: int) -> int:
        return int(np.diff(np.searchsorted(self._instants, (start, end)))[0])

    def before(self, instant: int, groups: int) -> Ints:
        passed = slice(np.searchsorted(self._instants, instant))
        return totals(self._group[passed], self._weight[passed], groups)

    def between(self, start: int, end: int) -> tuple[Ints, Ints]:
        inside = slice(*np.searchsorted(self._instants, (start, end)))
        return self._group[inside] * (end - start) + self._instants[inside] - start, self._weight[inside]


def _add_up(blocks: Lattice, weights: Ints) -> tuple[Ints, Ints]:
    keys = blocks.times[ranges(blocks.time_lo, blocks.time_hi)]
    keys += np.repeat(blocks.shift, blocks.width)
    return tally(keys, np.repeat(weights, blocks.width))
