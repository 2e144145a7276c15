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

        twin, rows = distinct(profile, lattice.time_lo, lattice.width, lattice.shift)
        self._keys, self._weights = self._added_up(
            lattice, rows, profile[rows], totals(twin, weight[lattice.owner], len(rows))
        )

    def _added_up(self, lattice: Lattice, blocks: Ints, profile: Ints, weights: Ints) -> tuple[Ints, Ints]:
        """The blocks are in order of profile, so only the last profile of a batch can go on in the next."""
        widths = lattice.width[blocks]
        # Room that is never written to takes no memory, and nothing needs copying at the end.
        room = min(int(widths.sum()), int((self._last - self._first + 1).sum()))
        keys, sums, size = np.empty(room, np.int64), np.empty(room, np.int64), 0
        for batch in batches(widths, _TIMES_AT_ONCE) if len(blocks) else ():
            part, first = lattice.take(blocks[batch]).moved(self._origin[profile[batch]]), profile[batch.start]
            settled = int(np.searchsorted(keys[:size], self._origin[first] + self._first[first]))
            more = part.times[ranges(part.time_lo, part.time_hi)] + np.repeat(part.shift, part.width)
            added = tally(
                np.append(keys[settled:size], more),
                np.append(sums[settled:size], np.repeat(weights[batch], part.width)),
            )
            size = settled + len(added[0])
            keys[settled:size], sums[settled:size] = added
        return keys[:size], sums[:size]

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
