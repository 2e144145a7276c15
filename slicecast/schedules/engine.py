"""The one engine: parsed schedules to due times, with no Python code per run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, join, spread
from slicecast.model.calendars import Calendar
from slicecast.model.durations import DAY
from slicecast.model.jobs import EARLIEST, LATEST, PACED_FROM_END, JobTable
from slicecast.model.lattice import Lattice
from slicecast.model.texts import number
from slicecast.model.timetable import Hits, Timetable
from slicecast.schedules.changes import Zoning
from slicecast.schedules.dialects import parse_schedules
from slicecast.schedules.grids import interval_grid, pattern_grid
from slicecast.schedules.kinds import LIKE_DATE_TIME, Days, Drawn, Interval, NewDay, Pattern, Schedule, Times
from slicecast.schedules.listing import relist
from slicecast.schedules.offsets import seeds
from slicecast.schedules.sieves import Sieves
from slicecast.schedules.thinning import walls_of

# Moved to each job's own day_start.
_NEW_DAY = Pattern(Times((0,), (0,)), Days(), LIKE_DATE_TIME)


@dataclass(frozen=True)
class Schedules:
    """Job j fires at the union of `parsed[codes[j]]`, which is empty for a one-time job."""

    codes: Ints
    parsed: list[tuple[Schedule, ...]]
    calendars: Mapping[str, Calendar]

    @classmethod
    def of(cls, jobs: JobTable, calendars: Mapping[str, Calendar]) -> Schedules:
        """For jobs that are known to be valid, such as a stored build's."""
        texts, dialects = jobs.keys["schedule"], jobs.keys["dialect"]
        codes, rows = distinct(texts.codes, dialects.codes)
        return cls(codes, [parse_schedules(texts[row], dialects[row]) if texts[row] else () for row in rows], calendars)

    def take(self, rows: Ints | Flags) -> Schedules:
        codes, examples = distinct(self.codes[rows])
        return Schedules(codes, [self.parsed[code] for code in self.codes[rows][examples].tolist()], self.calendars)

    def having(self, kind: type) -> Flags:
        if kind not in self._kinds:
            return np.zeros(len(self.codes), np.bool_)
        return np.array([kind in map(type, members) for members in self.parsed], np.bool_)[self.codes]

    @cached_property
    def _kinds(self) -> set[type]:
        return {type(member) for members in self.parsed for member in members}

    def assumed_starts(self, jobs: JobTable) -> Flags:
        """The jobs whose start times rest on something that their scheduler picks."""
        unanchored = self.having(Interval) & (jobs.anchor == LATEST)
        return (self.having(Drawn) | unanchored | (jobs.jitter > 0)) & jobs.forecastable

    def drawn(self, jobs: JobTable) -> Schedules:
        """Gives each job its own pick of the values that its scheduler would pick."""
        if not (rows := self.having(Drawn)).any():
            return self
        pairs = zip(self.codes[rows].tolist(), seeds(jobs.names, rows, "field")[rows].tolist(), strict=True)
        picks, picked = number(
            [tuple(m.draw(seed) if isinstance(m, Drawn) else m for m in self.parsed[code]) for code, seed in pairs]
        )
        codes = self.codes.copy()
        codes[rows] = picks + len(self.parsed)
        return replace(self, codes=codes, parsed=[*self.parsed, *picked])


class Expansion:
    """The jobs' due times, complete from each job's `start` to `end`. Some outside that period may be there too.

    Jobs that are due together form a series, and each member of a series' schedule is a strand.
    """

    def __init__(self, jobs: JobTable, schedules: Schedules, start: Ints | int, end: int) -> None:
        self._assumed, self._end = schedules.assumed_starts(jobs), end
        intervals, schedules = schedules.having(Interval), schedules.drawn(jobs)
        self._delay = jobs.delay + seeds(jobs.names, jobs.jitter > 0, "jitter") % np.maximum(jobs.jitter, 1)
        earliest = int((start - self._delay).min(initial=end))
        self._sieves = Sieves(jobs.keys, schedules.calendars, earliest, end + int(self._delay.max(initial=0)))
        before, after = self._sieves.reach(earliest, end)

        unanchored = intervals & (jobs.anchor == LATEST)
        origin = np.where(unanchored, seeds(jobs.names, unanchored, "phase"), np.where(intervals, jobs.anchor, 0))
        # A bound outside the period changes nothing in it, and would only stop jobs from sharing a series.
        since = np.where(jobs.active_from > start, jobs.active_from - self._delay, EARLIEST)
        until = np.where(jobs.active_until < end, jobs.active_until - self._delay, LATEST)
        until[~jobs.forecastable] = EARLIEST
        # A calendar goes by the order date, which a delay may change.
        lag = self._delay * (self._sieves.codes >= 0)
        # A run time that is only assumed must not change how many runs there are.
        stretch = jobs.duration * (jobs.keys[PACED_FROM_END].given() & intervals & ~jobs.assumed_duration)
        clock, self._clocks = jobs.keys.clocks()
        timing = schedules.codes, clock, origin, stretch, jobs.at, since, until, self._sieves.codes, lag
        self._series, rows = distinct(*timing)
        self._clock, self._origin, self._stretch, self._at = clock[rows], origin[rows], stretch[rows], jobs.at[rows]
        self._since, self._until, self._sieve, self._lag = since[rows], until[rows], self._sieves.codes[rows], lag[rows]
        self._from, self._to = np.full(len(rows), LATEST), end + after[rows]
        np.minimum.at(self._from, self._series, np.where(before > 0, earliest - before, start - self._delay))
        self._period = int(self._from.min(initial=end)), int(self._to.max(initial=end))

        self._members = [_NEW_DAY if type(m) is NewDay else m for members in schedules.parsed for m in members]
        starts, codes = edges([len(members) for members in schedules.parsed]), schedules.codes[rows]
        self._strand_series, self._strand_member = spread(starts[codes], starts[codes + 1])
        self._strand_hits: Hits | None = None  # kept by `timetable`, so that `hits` need not lay the times out again

    def timetable(self) -> Timetable:
        once = np.flatnonzero((self._at >= self._from) & (self._at < self._to))
        series_of = np.concatenate((self._strand_series, once))
        own_strands = np.arange(len(self._strand_series), len(series_of))
        zoning, thinned = self._on_wall_clocks()
        strands, self._strand_hits = zoning.instants(), zoning.hits
        del zoning  # it takes as much memory as the timetable
        at_once = Lattice.listed(own_strands, np.ones_like(once), self._at[once])
        strands = Lattice.joined([strands, self._intervals(), at_once])
        listed = (np.bincount(series_of, minlength=len(self._at)) > 1) | (self._sieve >= 0)
        listed[self._strand_series[thinned]] = True
        listed = listed[series_of[strands.owner]]
        relisted = list(relist(strands.take(listed), series_of, self._from, self._to, self._sieved))
        lattice = Lattice.joined([(strands.take(~listed) if listed.any() else strands).owned_by(series_of), *relisted])
        del strands
        active = lattice.clip(self._since[lattice.owner], self._until[lattice.owner])
        return Timetable(active.by_owner(), self._series, self._delay, self._assumed)

    def hits(self, start: int) -> Hits:
        """The jobs whose runs a clock change from `start` on skips, moves or repeats."""
        hits = self._strand_hits or self._on_wall_clocks()[0].hits
        series = self._strand_series[hits.job]
        kept = np.flatnonzero(
            (hits.at >= np.maximum(start, self._since[series])) & (hits.at < np.minimum(self._end, self._until[series]))
        )
        kept = kept[self._sieves.allow(self._sieve[series[kept]], hits.at[kept])]
        kept = kept[distinct(series[kept], hits.at[kept], hits.effect[kept])[1]]
        job, row = join(self._series, series[kept])
        return Hits(job, hits.at[kept[row]], hits.effect[kept[row]])

    def _sieved(self, series: Ints, due: Ints) -> tuple[Ints, Ints]:
        series, due = self._sieves.apply(self._sieve[series], series, due + self._lag[series])
        return series, due - self._lag[series]

    def _on_wall_clocks(self) -> tuple[Zoning, Flags]:
        """With it, the strands that a recurrence rule thins."""
        places = ints([place for place, member in enumerate(self._members) if type(member) is Pattern])
        patterns = [member for member in self._members if type(member) is Pattern]

        def by_strand(values: list[int] | list[bool] | Ints) -> Ints:
            of_member = np.zeros(len(self._members), np.int64)
            of_member[places] = values
            return of_member[self._strand_member]

        walls = _walls(patterns, *self._period).owned_by(places).by_owner().lent(self._strand_member)
        clock = self._clock[self._strand_series]
        new_day = ints([each.day_start for each in self._clocks])[clock] * by_strand([p is _NEW_DAY for p in patterns])
        codes, kinds = number([(pattern.zone, pattern.rule) for pattern in patterns])
        kind, kinds = by_strand(codes), kinds or [(None, LIKE_DATE_TIME)]
        regime, rows = distinct(clock, kind)
        regimes = [(kinds[kind[row]][0] or self._clocks[clock[row]].zone, kinds[kind[row]][1]) for row in rows]
        every_hour = by_strand([len(pattern.times.hours) == 24 for pattern in patterns]) > 0
        return (
            Zoning(walls.moved(new_day[walls.owner]), regime, regimes, every_hour, *self._period),
            by_strand([pattern.thinning is not None for pattern in patterns]) > 0,
        )

    def _intervals(self) -> Lattice:
        period = ints([member.seconds if type(member) is Interval else 0 for member in self._members])
        strands = np.flatnonzero(period[self._strand_member])
        series = self._strand_series[strands]
        periods = period[self._strand_member[strands]] + self._stretch[series]
        return interval_grid(periods, self._origin[series], *self._period).owned_by(strands)


def _walls(patterns: list[Pattern], start: int, end: int) -> Lattice:
    """The wall times of each pattern that the instants [start, end) touch in any zone."""
    grid = pattern_grid(patterns, start, end)
    thinned = ints([place for place, pattern in enumerate(patterns) if pattern.thinning])
    listed = [np.concatenate([ints([]), *walls_of(patterns[p], start - DAY, end + DAY)]) for p in thinned]
    grid = grid.take(~np.isin(grid.owner, thinned))
    since, until = ints([p.since for p in patterns])[grid.owner], ints([p.until for p in patterns])[grid.owner]
    return Lattice.joined(
        [
            grid.clip(since, until),
            Lattice.listed(thinned, ints(list(map(len, listed))), np.concatenate([ints([]), *listed])),
        ]
    )
