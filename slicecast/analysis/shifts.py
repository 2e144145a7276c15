"""Sets the search up from a build: the load that stays, and the footprints of the jobs that may move."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.analysis.flattening import Gauge, Search
from slicecast.analysis.footprints import Blocks, Footprints, Grid
from slicecast.analysis.load import measure, measure_pools
from slicecast.analysis.movers import Movers
from slicecast.model.arrays import Flags, Ints, ints, totals
from slicecast.model.durations import MINUTE
from slicecast.model.errors import SlicecastError
from slicecast.model.lattice import Lattice
from slicecast.model.progress import Progress
from slicecast.model.result import Slices
from slicecast.model.timetable import Timetable
from slicecast.schedules.engine import Expansion
from slicecast.simulation.network import Network
from slicecast.simulation.runs import Runs

RUNNING, STARTS = "peak_running", "starts"
MAX_DAILY_RUNS = 20_000_000
_MOST_FINE_CELLS = 4_000_000


def peak_of(slices: Slices, metric: str) -> int:
    """A pool's is in millionths."""
    return int(_figure(slices, metric).max())


def amounts(network: Network, metric: str) -> Ints:
    """What a run of each job adds to the figure."""
    codes, demands = network.demands
    return ints([1 if metric in (RUNNING, STARTS) else demand.get(metric, 0) for demand in demands])[codes]


def in_peak(runs: Runs, slices: Slices, network: Network, metric: str) -> Flags:
    """The jobs with a run in the peak; for a pool, in the slice that has it."""
    worst = int(_figure(slices, metric).argmax())
    if metric == RUNNING:
        return runs.under_way(int(slices.load.peak_at[worst])) > 0
    start, end = slices.cuts[worst : worst + 2].tolist()
    return (runs.starting(start, end) + runs.under_way(start) * (metric != STARTS)) * amounts(network, metric) > 0


def _figure(slices: Slices, metric: str) -> Ints:
    return slices.load.figure(metric) if metric in (RUNNING, STARTS) else slices.pools[metric]


class Proposal(NamedTuple):
    minutes: Ints  # each job's shift
    estimate: int  # of the peak


class Shifter:
    def __init__(self, movers: Movers, metric: str, progress: Progress) -> None:
        self._movers, self._metric, self._progress = movers, metric, progress
        self._plan, self._window = movers.plan, movers.window
        self._reach = movers.most * MINUTE

    @cached_property
    def timetable(self) -> Timetable:
        """With the runs that a shift can bring into the window, and those that it can push others onto."""
        jobs, window = self._plan.jobs, self._window
        start, end = window.start - jobs.duration - self._reach, window.end + self._reach
        return Expansion(jobs, self._movers.schedules, start, end).timetable()

    @cached_property
    def amounts(self) -> Ints:
        return amounts(self._movers.network, self._metric) * self._plan.shown

    def propose(self, limits: Ints) -> Proposal:
        """No job moves by more minutes than its limit. A held job that may move is taken to start when ready."""
        jobs, most = self._plan.jobs, self._movers.most
        allowed = self._movers.allowed & (np.arange(most + 1) <= limits[:, None])
        blocks = self._blocks(allowed[:, 1:].any(axis=1))
        allowed &= self._keeping_starts(blocks.starts)
        moving = allowed[:, 1:].any(axis=1) & (np.bincount(blocks.starts.owner, minlength=len(jobs)) > 0)
        minutes = np.zeros(len(jobs), np.int64)
        if not moving.any():
            return Proposal(minutes, 0)

        # Numbered by name, so that the order of the files does not matter.
        rows = np.flatnonzero(moving)[np.argsort(jobs.names.ranks()[moving])]
        number = np.zeros(len(jobs), np.int64)
        number[rows] = np.arange(len(rows))
        blocks, fixed = blocks.take(np.flatnonzero(moving[blocks.starts.owner])), self._fixed(moving)
        blocks = blocks._replace(starts=blocks.starts.owned_by(number))
        if (size := int(blocks.starts.width.sum())) > MAX_DAILY_RUNS:
            raise SlicecastError(
                f"The jobs that may move have {size:,} times of day; the limit is {MAX_DAILY_RUNS:,}. "
                "Choose fewer with --where."
            )
        search = self._search(blocks, fixed, allowed[rows], MINUTE)
        search.level(self._progress)
        # Runs that share a minute need not overlap, so a closer look may find more moves needless.
        cell = self._exact_cell(blocks.starts, fixed)
        if cell < MINUTE and search.shifts.any() and self._grid(cell).size <= _MOST_FINE_CELLS:
            shifts, search = search.shifts, self._search(blocks, fixed, allowed[rows], cell)
            search.place(shifts)
            search.undo()
        minutes[rows] = search.shifts
        return Proposal(minutes, int(search.peak))

    def _blocks(self, moving: Flags) -> Blocks:
        plan, runs, (leader, held) = self._plan, self._movers.started, self._movers.chains
        rows = np.flatnonzero(moving & ~plan.looped)
        free = self.timetable.of(rows).owned_by(rows)
        own = np.flatnonzero(moving[leader])
        listed = Lattice.listed(leader[own], np.ones_like(own), (runs.start - held)[own])
        seconds = np.append(plan.jobs.duration[free.owner], (runs.end - runs.start)[own])
        blocks = Blocks(
            Lattice.joined([free, listed]),
            np.ones_like(seconds) if self._metric == STARTS else seconds,
            self.amounts[np.append(free.owner, runs.job[own])],
        )
        start, end = self._window.start - self._reach - blocks.seconds, self._window.end + self._reach
        return blocks.take(np.flatnonzero((blocks.amount * blocks.seconds > 0) & (blocks.starts.count(start, end) > 0)))

    def _fixed(self, moving: Flags) -> Runs:
        plan, runs = self._plan, self._movers.started
        rows = np.flatnonzero(~moving & ~plan.looped & (self.amounts > 0))
        staying = ~moving[self._movers.chains.leader] & (self.amounts[runs.job] > 0)
        return Runs(plan.jobs, self.timetable.of(rows).owned_by(rows), runs.take(staying))

    def _keeping_starts(self, starts: Lattice) -> Flags:
        """A shift may take a run past the window's end only if it brings one in at the start."""
        shape = len(self._plan.jobs), self._movers.most + 1
        crossed = []
        for edge in (self._window.start, self._window.end):
            job, start = starts.expand(edge - self._reach, edge)
            crossed.append(job * shape[1] - (start - edge) // MINUTE)
        steps = np.repeat([1, -1], list(map(len, crossed)))
        return totals(np.concatenate(crossed), steps, shape[0] * shape[1]).reshape(shape).cumsum(axis=1) >= 0

    def _exact_cell(self, moving: Lattice, fixed: Runs) -> int:
        """Peaks come as runs start, so cells that begin at every start miss nothing."""
        if self._metric == STARTS:
            return MINUTE
        starts = (moving.times, moving.shift, fixed.free.first, fixed.free.last, fixed.simulated.start)
        return int(np.gcd.reduce(np.concatenate(starts), initial=MINUTE))

    def _grid(self, cell: int) -> Grid:
        return Grid(self._window.start, self._window.end + self._reach, cell, self._movers.most)

    def _search(self, blocks: Blocks, fixed: Runs, allowed: Flags, cell: int) -> Search:
        window, grid = self._window, self._grid(cell)
        end = window.end + self._reach
        first, closing, last = (
            (window.start - grid.origin) // cell,
            *(-((grid.origin - at) // cell) for at in (window.end, end)),
        )
        cells = np.arange(first, last + 1)
        cuts = np.clip(grid.origin + cells * cell, window.start, end)
        load = np.zeros(grid.size)
        if self._metric in (RUNNING, STARTS):
            load[first:last] = measure(fixed, cuts).figure(self._metric)
        else:
            load[first:last] = measure_pools(fixed, cuts, self._movers.network)[self._metric]
        if self._metric == STARTS:
            bounds = (replace(window, end=end).cuts - grid.origin) // cell
            cells = np.unique(np.append(bounds, (closing, last)))
        gauge = Gauge(cells, int(np.searchsorted(cells, closing)))
        return Search(Footprints(blocks, len(allowed), grid), load, gauge, allowed, float(np.median(blocks.amount)))
