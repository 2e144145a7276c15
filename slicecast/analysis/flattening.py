"""The search for shifts: first the lowest peak, then the fewest moves that keep it.

Each cell has a price that grows steeply with its load, and each job in turn takes its cheapest shift. The prices
steepen from sweep to sweep, until only the peak matters. A large estate is swept a team of jobs at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from slicecast.analysis.footprints import Footprints, Reals, Team
from slicecast.model.arrays import Flags, Ints, batches, scatter
from slicecast.model.progress import Progress


class _Tariff(NamedTuple):
    softness: float  # the part of the peak by which a cell's load rises for its price to rise e times
    toll: float  # what a move must save, in cells at the peak

    def scale(self, peak: float, run: float) -> float:
        return max(self.softness * peak, run / 3)


_STEEPEST = _Tariff(0.003, 0.02)
_PEAK_PRICE, _STEEPEST_RISE = 1 << 20, 8
_CAPPED_BELOW = 0.005  # a softness at which a team that rushes to one cheap cell would make a new peak
_FEWEST_SWEEPS, _MOST_SWEEPS, _MOST_TEAMS, _ATTEMPTS = 6, 24, 300, 5
_MOST_SEARCHES, _CELLS_FOR_MORE, _MANY_MOVES = 8, 12_000_000, 100
_CELLS_A_SWEEP, _AT_ONCE = 4_000_000, 1_000_000


class Gauge(NamedTuple):
    """Reads the figure from the cells. Each reading sums the cells from one cut to the next."""

    cuts: Ints
    inside: int  # how many readings lie in the window; the rest follow it

    def read(self, load: Reals) -> Reals:
        cells = load[self.cuts[0] : self.cuts[-1]]
        return cells if len(cells) == len(self.cuts) - 1 else np.add.reduceat(cells, self.cuts[:-1] - self.cuts[0])

    def spread(self, readings: Reals | Flags, size: int) -> Reals:
        cells = np.zeros(size)
        is_cells = self.cuts[-1] - self.cuts[0] == len(readings)
        cells[self.cuts[0] : self.cuts[-1]] = readings if is_cells else np.repeat(readings, np.diff(self.cuts))
        return cells


class Search:
    """`allowed` has a row for each job and a column for each shift. `unit` is the weight of a usual run."""

    def __init__(self, footprints: Footprints, fixed: Reals, gauge: Gauge, allowed: Flags, unit: float) -> None:
        self._footprints, self._gauge, self._allowed, self._unit = footprints, gauge, allowed, unit
        everyone = np.arange(len(allowed))
        self._parts = [(footprints.of(everyone[part]), everyone[part]) for part in batches(footprints.sizes, _AT_ONCE)]
        self._fixed, self._turn, self._steps = fixed, 0, 0
        # A sweep over many runs is slow, but it also leaves less to chance.
        sweeps = min(2400 / self._work(everyone) ** (1 / 3), len(allowed) / 2)
        self._sweeps = int(np.clip(sweeps, _FEWEST_SWEEPS, _MOST_SWEEPS))
        self.place(np.zeros(len(allowed), np.int64))
        self._original = gauge.read(self._load)
        # Past the window's end the load may stay as high as it was, but may not be raised above the peak.
        self._excused = self._original * (np.arange(len(self._original)) >= gauge.inside)

    def place(self, shifts: Ints) -> None:
        self.shifts = shifts.copy()
        self._load = self._fixed + sum(team.load(shifts[jobs]) for team, jobs in self._parts)

    @property
    def peak(self) -> float:
        readings = self._gauge.read(self._load)
        return float(np.max(readings * (readings > self._excused)))

    def level(self, progress: Progress) -> None:
        """With few jobs much depends on who goes first, and a search is quick, so the best of several is kept."""
        found: dict[tuple[float, int, int], Ints] = {}
        for _ in range(min(len(self.shifts) ** 2, _MOST_SEARCHES)):
            self.place(0 * self.shifts)
            self._flatten(progress)
            progress("Undoing needless moves", 0)
            self._economise()
            found[self.peak, int(np.count_nonzero(self.shifts)), int(self.shifts.sum())] = self.shifts
            if self._steps * len(self._load) > _CELLS_FOR_MORE:
                break
        self.place(found[min(found)])

    def _flatten(self, progress: Progress) -> None:
        floor = self._gauge.read(self._fixed)[: self._gauge.inside].max()
        first = _Tariff(0.07, 2 * math.sqrt(max(self._footprints.runs_per_job, 1)))
        tariffs = [_Tariff(*each) for each in np.geomspace(first, _STEEPEST, self._sweeps)]
        tariffs += [_STEEPEST] * ((self._sweeps - _FEWEST_SWEEPS) // 3)
        found = [(self.peak, self.shifts.copy())]
        for done, tariff in enumerate(tariffs):
            if self.peak <= floor:
                break
            progress("Levelling", done / len(tariffs))
            self._sweep(self._near_peak(tariff), tariff, capped=tariff.softness < _CAPPED_BELOW)
            found.append((self.peak, self.shifts.copy()))
        self.place(_worthwhile(found))

    def _economise(self) -> None:
        """Moved jobs make way, so that more of them can go back."""
        self.undo()
        for _ in range(self._sweeps // _FEWEST_SWEEPS):
            moved = np.flatnonzero(self.shifts)
            self._sweep(moved, _STEEPEST._replace(toll=1), capped=True)
            self.undo()
            if not self._fewer_than(len(moved)):
                break

    def undo(self) -> None:
        """Sends back the jobs whose return does not raise the peak."""
        cap = self.peak
        for _ in range(self._sweeps // 3):
            moved = np.count_nonzero(self.shifts)
            hopeful = np.concatenate([self._may_return(team, jobs, cap) for team, jobs in self._parts])
            for group in self._teams(hopeful):
                if len(jobs := self._may_return(self._footprints.of(group), group, cap)):
                    team, shifts = self._footprints.of(jobs), self.shifts[jobs]
                    self._settle(team, jobs, self._load - team.load(shifts), 0 * shifts, cap)
            if not self._fewer_than(moved):
                break

    def _fewer_than(self, moves: int | np.integer) -> bool:
        return bool(np.count_nonzero(self.shifts) < moves - moves // 1000)

    def _work(self, jobs: Ints) -> int:
        return int(self._footprints.sizes[jobs].sum() * self._allowed.shape[1])

    def _excess(self, load: Reals, cap: float) -> Reals:
        return self._gauge.read(load) - np.maximum(self._excused, cap)

    def _prices(self, readings: Reals | Flags) -> Reals:
        return self._gauge.spread(readings, len(self._load))

    def _near_peak(self, tariff: _Tariff) -> Ints:
        prices = self._prices(self._excess(self._load, self.peak) >= -3 * tariff.scale(self.peak, self._unit))
        return np.concatenate([jobs[team.costs_at(prices, self.shifts[jobs])[0] > 0] for team, jobs in self._parts])

    def _may_return(self, team: Team, jobs: Ints, cap: float) -> Ints:
        """A job that can return adds to no full cell, so it pays no more at home, whatever those cells cost.

        To tell the most apart, the dearest are those that were the most crowded.
        """
        full, prices = np.flatnonzero(self._excess(self._load, cap) >= 0), np.zeros_like(self._original)
        prices[full] = np.rint(_PEAK_PRICE * (self._original[full] / max(self._original.max(), 1)) ** 8) + 1
        now, home = team.costs_at(self._prices(prices), self.shifts[jobs], 0 * jobs)
        return jobs[(home <= now) & (self.shifts[jobs] > 0)]

    def _teams(self, jobs: Ints) -> list[Ints]:
        """In another order each time, which rests on the jobs' numbers alone."""
        self._turn += 1
        jobs = jobs[np.argsort(scatter(jobs + (self._turn << 32)))]
        teams = max(min(_MOST_TEAMS, _CELLS_A_SWEEP // len(self._load) + 30), self._work(jobs) // _AT_ONCE)
        self._steps += min(teams, len(jobs))
        return np.array_split(jobs, min(teams, len(jobs))) if len(jobs) else []

    def _sweep(self, chosen: Ints, tariff: _Tariff, *, capped: bool) -> None:
        """Capped, it never raises the peak."""
        for jobs in self._teams(chosen):
            team, peak = self._footprints.of(jobs), self.peak
            own, heaviest = team.load(self.shifts[jobs]), float(team.amount.max())
            # Prices are for the load as it would be with one of the team back in it.
            without, one = self._load - own, max(heaviest, self._gauge.read(own).max() / len(jobs))
            steepness = np.minimum((self._excess(without, peak) + one) / tariff.scale(peak, heaviest), _STEEPEST_RISE)
            costs = team.costs(self._prices(np.rint(_PEAK_PRICE * np.exp(steepness))))
            costs[:, 0] -= tariff.toll * _PEAK_PRICE * self._unit
            new = np.where(self._allowed[jobs], costs, np.inf).argmin(axis=1)
            if capped:
                self._settle(team, jobs, without, new, peak)
            elif (new != self.shifts[jobs]).any():
                self._load, self.shifts[jobs] = without + team.load(new), new

    def _settle(self, team: Team, jobs: Ints, without: Reals, new: Ints, cap: float) -> None:
        """Makes those of these changes that keep the load within the cap."""
        old = self.shifts[jobs]
        for attempt in range(_ATTEMPTS):
            if (new == old).all():
                return
            load = without + team.load(new)
            if not (over := self._excess(load, cap) > 0).any():
                self._load, self.shifts[jobs] = load, new
                return
            then, now = team.costs_at(self._prices(over), new, old)
            culprits = np.flatnonzero(then > now)
            # There may be room for some of them.
            culprits = culprits if attempt else culprits[len(culprits) // 3 :]
            new[culprits] = old[culprits]


def _worthwhile(found: list[tuple[float, Ints]]) -> Ints:
    """The last percent of a high peak can take several times the moves, and no forecast is that sure."""
    lowest, best = min(found, key=lambda each: each[0])
    for peak, shifts in found:
        moves = np.count_nonzero(shifts)
        saved = np.count_nonzero(best) - moves
        if saved >= _MANY_MOVES and peak <= lowest * (1.01 if saved >= moves else 1.005):
            return shifts
    return best
