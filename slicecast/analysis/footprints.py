"""What each job that may move adds to the load, in a form that is quick to lay down and to price at any shift.

Time is a row of cells, and a run is two edges: one up and one down. An edge stands for one time of day on each of
a set of days, so the work grows with the runs of a day and not with those of the window.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from slicecast.model.arrays import Ints, batches, distinct, edges, ints, ranges, spread, totals
from slicecast.model.durations import DAY, MINUTE
from slicecast.model.lattice import Lattice

# They hold whole numbers, so sums are exact and do not depend on their order. Only floats get BLAS.
type Reals = NDArray[np.float64]

_TIMES_AT_ONCE = 1_000_000
_ONE_THREAD_PRODUCT = 1 << 18


class Blocks(NamedTuple):
    """Runs that move with job `starts.owner`. Those of a block take one time, and weigh the same."""

    starts: Lattice  # whose days are whole days apart
    seconds: Ints
    amount: Ints

    def take(self, blocks: Ints | slice) -> Blocks:
        return Blocks(self.starts.take(blocks), self.seconds[blocks], self.amount[blocks])


class Grid(NamedTuple):
    """Whole days of cells around [start, end). The first day stands for all earlier time, and is not judged."""

    start: int
    end: int
    cell: int  # seconds; they divide a minute
    most: int  # the longest shift, in minutes

    @property
    def origin(self) -> int:
        return ((self.start - self.most * MINUTE) // DAY - 1) * DAY

    @property
    def days(self) -> int:
        return -((self.origin - self.end) // DAY)

    @property
    def per_day(self) -> int:
        return DAY // self.cell

    @property
    def per_minute(self) -> int:
        return MINUTE // self.cell

    @property
    def width(self) -> int:
        """Of a day, with the cells that its edges may be shifted to."""
        return self.per_day + self.most * self.per_minute

    @property
    def size(self) -> int:
        return (self.days + 1) * self.per_day


class _Edges(NamedTuple):
    """A column for each time of day of each job. The first two have a row for starts and a row for ends."""

    day_set: NDArray[np.int32]
    cell: NDArray[np.int32]  # in the day
    amount: Reals


class Footprints:
    """A run takes up every cell that it touches. `sizes` counts each job's times of day."""

    def __init__(self, blocks: Blocks, jobs: int, grid: Grid) -> None:
        self._grid, blocks = grid, blocks.take(np.argsort(blocks.starts.owner, kind="stable"))
        self.sizes = totals(blocks.starts.owner, blocks.starts.width, jobs)
        self.runs_per_job = int(blocks.starts.count(grid.start, grid.end).sum()) / jobs
        self._firsts = edges(self.sizes)
        day_sets: dict[bytes, int] = {}
        parts = [_edges(blocks.take(batch), grid, day_sets) for batch in batches(blocks.starts.width, _TIMES_AT_ONCE)]
        self._edges = _Edges(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))
        self._day_sets = np.frombuffer(b"".join(day_sets), np.int64).reshape(-1, grid.days).astype(np.float64)

    def of(self, jobs: Ints) -> Team:
        columns = ranges(self._firsts[jobs], self._firsts[jobs + 1])
        day_set, cell = (each.take(columns, axis=1) for each in self._edges[:2])
        used = np.bincount(day_set.ravel()) > 0
        place = ((np.cumsum(used) - 1) * self._grid.width).take(day_set) + cell
        return Team(
            self._grid, self._day_sets[np.flatnonzero(used)], self.sizes[jobs], place, self._edges.amount[columns]
        )


def _edges(blocks: Blocks, grid: Grid, day_sets: dict[bytes, int]) -> _Edges:
    """A set of days says how often the edge comes on each day of the grid. New ones are added to `day_sets`."""
    lattice = blocks.starts
    block, time = spread(lattice.time_lo, lattice.time_hi)
    start = lattice.times[time] + lattice.shift[block]
    later, cell = np.divmod([start // grid.cell, -(-(start + blocks.seconds[block]) // grid.cell)], grid.per_day)
    stretch, examples = distinct(lattice.day_lo, lattice.day_hi)
    stretch, later = np.tile(stretch[block], 2), later.ravel()
    codes, rows = distinct(stretch, later)

    owner, day = spread(lattice.day_lo[examples[stretch[rows]]], lattice.day_hi[examples[stretch[rows]]])
    day = np.clip((lattice.days[day] - grid.origin) // DAY + later[rows][owner], 0, grid.days)
    counts = np.bincount(owner * (grid.days + 1) + day, minlength=len(rows) * (grid.days + 1))
    numbers = [day_sets.setdefault(row[:-1].tobytes(), len(day_sets)) for row in counts.reshape(-1, grid.days + 1)]
    day_set = np.array(numbers, np.int32)[codes].reshape(2, -1)
    return _Edges(day_set, cell.astype(np.int32), blocks.amount[block].astype(np.float64))


@dataclass(frozen=True)
class Team:
    """A few jobs that are handled at once. `place` is an edge's cell in a table of day sets by cells of the day."""

    grid: Grid
    day_sets: Reals
    sizes: Ints
    place: Ints
    amount: Reals

    def load(self, shifts: Ints) -> Reals:
        """What they add to each cell."""
        grid, up_and_down = self.grid, np.append(self.amount, -self.amount)
        table = np.bincount(self._shifted(shifts).ravel(), up_and_down, len(self.day_sets) * grid.width)
        days = _product(self.day_sets.T, table.reshape(-1, grid.width))
        steps = np.zeros((grid.days + 1, grid.per_day))
        steps[:-1] = days[:, : grid.per_day]
        steps[1:, : grid.width - grid.per_day] += days[:, grid.per_day :]
        return np.cumsum(steps)

    def costs(self, prices: Reals) -> Reals:
        """What each job pays at each shift, given the price of each cell."""
        grid = self.grid
        ahead = sliding_window_view(self._ahead(prices), grid.most * grid.per_minute + 1)[:, :: grid.per_minute]
        paid = ahead[self.place[0]]
        paid -= ahead[self.place[1]]
        if (self.amount != 1).any():
            paid *= self.amount[:, None]
        return np.asarray(np.add.reduceat(paid, edges(self.sizes)[:-1]))

    def costs_at(self, prices: Reals, *choices: Ints) -> list[Reals]:
        ahead, firsts = self._ahead(prices), edges(self.sizes)[:-1]
        paid = (np.subtract(*ahead.take(self._shifted(shifts))) * self.amount for shifts in choices)
        return [np.add.reduceat(each, firsts) for each in paid]

    def _shifted(self, shifts: Ints) -> Ints:
        return ints(self.place + np.repeat(shifts * self.grid.per_minute, self.sizes))

    def _ahead(self, prices: Reals) -> Reals:
        """For each place, the price of all that follows it, summed over its days."""
        grid = self.grid
        ahead = np.cumsum(prices[::-1])[::-1]
        days = np.ascontiguousarray(sliding_window_view(ahead, grid.width)[:: grid.per_day][: grid.days])
        return _product(self.day_sets, days).ravel()


def _product(left: Reals, right: Reals) -> Reals:
    """In strips. OpenBLAS shares a larger product among threads, which on a busy machine is ten times slower."""
    product, strip = np.empty((len(left), right.shape[1])), max(_ONE_THREAD_PRODUCT // left.size, 8)
    for lo in range(0, right.shape[1], strip):
        np.matmul(left, right[:, lo : lo + strip], out=product[:, lo : lo + strip])
    return product
