"""Many times, held as a few blocks of days times times of day, so that they need not be listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from slicecast.model.arrays import Flags, Ints, bisect, edges, ints, join, spread

_BLOCK_FIELDS = ("owner", "day_lo", "day_hi", "time_lo", "time_hi", "shift")


@dataclass(frozen=True)
class Lattice:
    """Block b holds `day + time + shift[b]` for every day in `days[day_lo[b]:day_hi[b]]` and every time in
    `times[time_lo[b]:time_hi[b]]`.

    All are seconds. Both stretches are sorted and not empty, and one day's times end before the next day's
    begin, so the block's runs can be numbered in order. Blocks share stretches freely.
    """

    days: Ints
    times: Ints
    owner: Ints
    day_lo: Ints
    day_hi: Ints
    time_lo: Ints
    time_hi: Ints
    shift: Ints

    @classmethod
    def listed(cls, owner: Ints, sizes: Ints, times: Ints) -> Self:
        """A block for each owner that has any of `times`, which are sorted by owner and then by time."""
        starts, zeros = edges(sizes), np.zeros_like(owner)
        return cls(ints([0]), times, owner, zeros, zeros + 1, starts[:-1], starts[1:], zeros).pruned()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts := [part for part in parts if len(part)] or parts[:1]) == 1:
            return parts[0]
        day_starts = edges([len(part.days) for part in parts])
        time_starts = edges([len(part.times) for part in parts])
        moved = [
            (p.days, p.times, p.owner, p.day_lo + d, p.day_hi + d, p.time_lo + t, p.time_hi + t, p.shift)
            for p, d, t in zip(parts, day_starts, time_starts, strict=False)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """As `joined`, for parts that share their days and times."""
        return replace(parts[0], **{name: np.concatenate([getattr(p, name) for p in parts]) for name in _BLOCK_FIELDS})

    def __len__(self) -> int:
        return len(self.owner)

    @property
    def width(self) -> Ints:
        """Runs a day, in each block."""
        return self.time_hi - self.time_lo

    @property
    def sizes(self) -> Ints:
        return (self.day_hi - self.day_lo) * self.width

    @property
    def first(self) -> Ints:
        return self.days[self.day_lo] + self.times[self.time_lo] + self.shift

    @property
    def last(self) -> Ints:
        return self.days[self.day_hi - 1] + self.times[self.time_hi - 1] + self.shift

    def take(self, blocks: Ints | Flags | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[blocks] for name in _BLOCK_FIELDS})

    def pruned(self) -> Self:
        return self.take((self.day_lo < self.day_hi) & (self.time_lo < self.time_hi))

    def by_owner(self) -> Self:
        return self.take(np.argsort(self.owner, kind="stable"))

    def lent(self, owners: Ints) -> Self:
        """Gives the blocks of `owners[i]` to the new owner i. This lattice must be sorted by owner."""
        owner, blocks = join(owners, self.owner)
        return replace(self.take(blocks), owner=owner)

    def owned_by(self, owners: Ints) -> Self:
        """Renames owner i to `owners[i]`."""
        return replace(self, owner=owners[self.owner])

    def moved(self, seconds: Ints) -> Self:
        return replace(self, shift=self.shift + seconds)

    def rank(self, instant: Ints | int) -> Ints:
        """How many runs of each block come before the instant, which may differ from block to block."""
        ranks = self.sizes * (self.last < instant)
        inside = np.flatnonzero((self.first < instant) & (ranks == 0))
        cut, target = self.take(inside), (instant - self.shift)[inside]
        day = bisect(self.days, cut.day_lo, cut.day_hi, target - self.times[cut.time_lo]) - 1
        time = bisect(self.times, cut.time_lo, cut.time_hi, target - self.days[day])
        ranks[inside] = (day - cut.day_lo) * cut.width + time - cut.time_lo
        return ranks

    def at(self, blocks: Ints, ranks: Ints) -> Ints:
        day, time = np.divmod(ranks, self.width[blocks])
        return ints(self.days[self.day_lo[blocks] + day] + self.times[self.time_lo[blocks] + time] + self.shift[blocks])

    def count(self, start: Ints | int, end: Ints | int) -> Ints:
        return np.maximum(self.rank(end) - self.rank(start), 0)

    def expand(self, start: Ints | int, end: Ints | int) -> tuple[Ints, Ints]:
        """The owner and the time of each run in [start, end)."""
        lo = self.rank(start)
        blocks, ranks = spread(lo, np.maximum(lo, self.rank(end)))
        return self.owner[blocks], self.at(blocks, ranks)

    def clip(self, start: Ints, end: Ints) -> Self:
        """Keeps each block's runs in [start, end): the rest of one day, whole days, and the start of another."""
        if (start <= self.first).all() and (self.last < end).all():
            return self
        lo = self.rank(start)
        hi = np.maximum(lo, self.rank(end))
        width = self.width
        head_end = np.minimum(hi, -(-lo // width) * width)
        tail_start = np.maximum(head_end, hi // width * width)
        parts = [self._between(*ranks) for ranks in ((lo, head_end), (head_end, tail_start), (tail_start, hi))]
        return self.together(parts)

    def _between(self, lo: Ints, hi: Ints) -> Self:
        """The runs numbered [lo, hi), which are whole days or lie within one."""
        (first_day, first_time), (last_day, last_time) = divmod(lo, self.width), divmod(hi - 1, self.width)
        return replace(
            self,
            day_lo=self.day_lo + first_day,
            day_hi=self.day_lo + last_day + 1,
            time_lo=self.time_lo + first_time,
            time_hi=self.time_lo + last_time + 1,
        ).take(lo < hi)
