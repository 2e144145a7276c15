"""The one engine: parsed schedules to due times, with no Python code per run."""

from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, join, spread
from slicecast.model.jobs import EARLIEST, LATEST, JobTable
from slicecast.model.lattice import Lattice
from slicecast.model.texts import number
from slicecast.model.timetable import Hits, Timetable
from slicecast.schedules import cron
from slicecast.schedules.changes import Zoning
from slicecast.schedules.grids import interval_grid, pattern_grid
from slicecast.schedules.kinds import (
    FOLLOW_CLOCK,
    LIKE_DATE_TIME,
    Days,
    Drawn,
    Interval,
    NewDay,
    Pattern,
    Schedule,
    Times,
)
from slicecast.schedules.offsets import seeds
from slicecast.schedules.unions import unite

# Moved to each job's own day_start.
_NEW_DAY = Pattern(Times((0,), (0,)), Days(), LIKE_DATE_TIME)


@dataclass(frozen=True)
class Schedules:
    """Job j fires at the union of `parsed[codes[j]]`, which is empty for a one-time job."""

    codes: Ints
    parsed: list[tuple[Schedule, ...]]

    def take(self, rows: Ints | Flags) -> Schedules:
        return Schedules(self.codes[rows], self.parsed)

    def having(self, kind: type) -> Flags:
        return np.array([kind in map(type, members) for members in self.parsed], np.bool_)[self.codes]

    def assumed_starts(self, jobs: JobTable) -> Flags:
        """The jobs whose start times rest on something that their scheduler picks."""
        unanchored = self.having(Interval) & (jobs.anchor == LATEST)
        return (self.having(Drawn) | unanchored | (jobs.jitter > 0)) & jobs.forecastable


class Expansion:
    """The jobs' due times, complete from each job's `start` to `end`. Some outside that period may be there too.

    Jobs that are due together form a series, and each member of a series' schedule is a strand.
    """

    def __init__(self, jobs: JobTable, schedules: Schedules, start: Ints | int, end: int) -> None:
        self._assumed = schedules.assumed_starts(jobs)
        drawn, intervals = schedules.having(Drawn), schedules.having(Interval)
        schedules = _draw(schedules, seeds(jobs.names, drawn, "field"), drawn)
        unanchored = intervals & (jobs.anchor == LATEST)
        jittered = jobs.jitter > 0
        self._delay = jobs.delay + seeds(jobs.names, jittered, "jitter") % np.maximum(jobs.jitter, 1)
        self._asked_from = np.broadcast_to(start, len(jobs))
        self._start, self._end = int((start - self._delay).min(initial=end)), end

        origin = np.where(unanchored, seeds(jobs.names, unanchored, "phase"), np.where(intervals, jobs.anchor, 0))
        # A bound outside the period changes nothing in it, and would only stop jobs from sharing a series.
        since = np.where(jobs.active_from > start, jobs.active_from - self._delay, EARLIEST)
        until = np.where(jobs.active_until < end, jobs.active_until - self._delay, LATEST)
        until[~jobs.forecastable] = EARLIEST
        clock, self._clocks = jobs.keys.clocks()
        self._series, rows = distinct(schedules.codes, clock, origin, jobs.at, since, until)
        self._clock, self._origin, self._at = clock[rows], origin[rows], jobs.at[rows]
        self._since, self._until = since[rows], until[rows]

        self._members = [member for members in schedules.parsed for member in members]
        starts = edges([len(members) for members in schedules.parsed])
        codes = schedules.codes[rows]
        self._strand_series, self._strand_member = spread(starts[codes], starts[codes + 1])
        self._zoning = self._on_wall_clocks()

    def timetable(self) -> Timetable:
        strands = Lattice.joined([self._zoning.instants(), self._intervals()])
        series = self._strand_series[strands.owner]
        alone = (np.bincount(self._strand_series) == 1)[series]
        start = np.full(len(self._at), LATEST)
        np.minimum.at(start, self._series, self._asked_from - self._delay)
        once = np.flatnonzero((self._at >= start) & (self._at < self._end))
        lattice = Lattice.joined(
            [
                strands.take(alone).owned_by(self._strand_series),
                *unite(strands.take(~alone), self._strand_series, start, self._end),
                Lattice.listed(once, np.ones_like(once), self._at[once]),
            ]
        )
        active = lattice.clip(self._since[lattice.owner], self._until[lattice.owner])
        return Timetable(active.by_owner(), self._series, self._delay, self._assumed)

    def hits(self, start: int) -> Hits:
        """The jobs whose runs a clock change from `start` on skips, moves or repeats."""
        hits = self._zoning.hits()
        series = self._strand_series[hits.job]
        keep = (hits.at >= np.maximum(start, self._since[series])) & (
            hits.at < np.minimum(self._end, self._until[series])
        )
        if keep.any():
            # A job that follows the clock and runs in every hour keeps its pace, so nothing happens to it.
            steady = [type(m) is Pattern and len(m.times.hours) == 24 and m.rule is FOLLOW_CLOCK for m in self._members]
            keep &= ~np.array(steady, np.bool_)[self._strand_member[hits.job]]
        kept = np.flatnonzero(keep)
        kept = kept[distinct(series[kept], hits.at[kept], hits.effect[kept])[1]]
        job, row = join(self._series, series[kept])
        return Hits(job, hits.at[kept[row]], hits.effect[kept[row]])

    def _on_wall_clocks(self) -> Zoning:
        members = [_NEW_DAY if type(member) is NewDay else member for member in self._members]
        places = ints([place for place, member in enumerate(members) if type(member) is Pattern])
        patterns = [member for member in members if type(member) is Pattern]
        walls = pattern_grid(patterns, self._start, self._end).owned_by(places).lent(self._strand_member)

        clock = self._clock[self._strand_series]
        new_day = np.array([member is _NEW_DAY for member in members], np.bool_)[self._strand_member]
        day_start = ints([each.day_start for each in self._clocks])[clock]
        rule, rules = number([member.rule if type(member) is Pattern else FOLLOW_CLOCK for member in members])
        rule = rule[self._strand_member]
        regime, rows = distinct(clock, rule)
        regimes = [(self._clocks[clock[row]].zone, rules[rule[row]]) for row in rows]
        return Zoning(walls.moved((day_start * new_day)[walls.owner]), regime, regimes, self._start, self._end)

    def _intervals(self) -> Lattice:
        period = ints([member.seconds if type(member) is Interval else 0 for member in self._members])
        strands = np.flatnonzero(period[self._strand_member])
        origins = self._origin[self._strand_series[strands]]
        return interval_grid(period[self._strand_member[strands]], origins, self._start, self._end).owned_by(strands)


def _draw(schedules: Schedules, seed: Ints, drawn: Flags) -> Schedules:
    """Gives each job its own pick of the values that its scheduler would pick."""
    if not drawn.any():
        return schedules
    picks, picked = number(
        [
            tuple(cron.draw(m, seed) if type(m) is Drawn else m for m in schedules.parsed[code])
            for code, seed in zip(schedules.codes[drawn].tolist(), seed[drawn].tolist(), strict=True)
        ]
    )
    codes = schedules.codes.copy()
    codes[drawn] = picks + len(schedules.parsed)
    return Schedules(codes, [*schedules.parsed, *picked])
