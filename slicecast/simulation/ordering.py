"""Lists the runs that the event loop will handle: scheduled ones, triggered ones, and room for repeats."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints, ranges, spread
from slicecast.model.calendars import Calendar
from slicecast.model.errors import SlicecastError
from slicecast.model.lattice import Lattice
from slicecast.model.limits import MAX_SIMULATED_RUNS
from slicecast.model.waits import TimeLimit, parse_repeat, parse_time_limit
from slicecast.model.zones import date_of
from slicecast.simulation.network import Network
from slicecast.simulation.statistics import order_days


class Orders(NamedTuple):
    """Sorted by job. A dormant run comes about only if a repeat leads to it; until then `due` is its earliest."""

    job: Ints
    day: Ints
    scheduled: Ints
    due: Ints
    start_by: Ints
    dormant: Ints
    trigger: Ints  # the run that triggers it, or -1
    previous: Ints  # the run that it repeats, or -1


class Deadlines:
    """The latest start of runs."""

    def __init__(self, network: Network) -> None:
        texts = network.jobs.keys["start_by"]
        limits = [parse_time_limit(text) if text else TimeLimit(-1, on_clock=False) for text in texts.values]
        self.seconds, self._on_clock = ints(limits)[texts.codes].T
        self._codes, self._clocks = network.jobs.keys.clocks()
        self._rules = network.rulebook

    def of(self, job: Ints, day: Ints, due: Ints) -> Ints:
        found: Ints = due + self.seconds[job]
        for code in np.flatnonzero(np.bincount(self._codes[job])):
            clock, own = self._clocks[code], self._codes[job] == code
            if len(rows := np.flatnonzero(own & (self.seconds[job] < 0))):
                first = int(day[rows].min())
                ends = ints([clock.start_of(date_of(each + 2)) for each in range(first, int(day[rows].max()) + 1)])
                found[rows] = np.maximum(ends[day[rows] - first], due[rows])
            if len(rows := np.flatnonzero(own & (self._on_clock[job] > 0))):
                found[rows] = clock.next_at(due[rows], self.seconds[job[rows]])
        for rows, _, closes in self._rules.frames(job, day, due):
            found[rows] = closes
        return found


class Ordering:
    def __init__(
        self, network: Network, calendars: Mapping[str, Calendar], shortest: Ints, interruptions: Ints | int = 0
    ) -> None:
        """A run of each job takes at least `shortest`, but for so many that are interrupted."""
        self._interruptions = np.broadcast_to(interruptions, len(shortest))
        self._network, self._jobs, self._calendars, self._shortest = network, network.jobs, calendars, shortest
        self.deadlines = Deadlines(network)
        self._table, self._size = np.empty((len(Orders._fields), 0), np.int64), 0
        self._lo, self._hi = np.zeros((2, len(network.jobs)), np.int64)

    def orders(self, due: Lattice, start: int, end: int) -> Orders:
        """Given the due times of the jobs that have their own."""
        self._make_room(int(due.count(start, end).sum()))
        job, times = due.expand(start, end)
        if self._network.rulebook.furthest_move:
            # Runs that a rule makes due together keep their order.
            times = times[np.lexsort((times, job))]
        none = np.full_like(job, -1)
        self._add(job, order_days(self._jobs, job, times), times, times, none + 1, none)
        links = self._network.links["triggered_by"]
        for level in self._network.levels(("triggered_by",)) if len(links.job) else ():
            place = ranges(np.searchsorted(links.job, level), np.searchsorted(links.job, level, "right"))
            lo, hi = self._lo[links.other[place]], self._hi[links.other[place]]
            self._make_room(int((hi - lo).sum()))
            link, trigger = spread(lo, hi)
            job, triggers = links.job[place][link], Orders(*self._table[:, trigger])
            kept = self._allowed(job, triggers.day, triggers.scheduled)
            columns = (job, triggers.day, triggers.scheduled, triggers.due, triggers.dormant, trigger)
            self._add(*(column[kept] for column in columns))
        return Orders(*self._table[:, : self._size])

    def _allowed(self, job: Ints, day: Ints, due: Ints) -> Flags:
        kept = (due >= self._jobs.active_from[job]) & (due < self._jobs.active_until[job])
        for key, wanted in (("calendar", True), ("except_calendar", False)):
            texts = self._jobs.keys[key]
            for code in np.unique(texts.codes[job]):
                if name := texts.values[code]:
                    rows = texts.codes[job] == code
                    included = self._calendars[name].includes(np.arange(day.min(), day.max() + 1))
                    kept[rows] &= included[day[rows] - day.min()] == wanted
        return kept

    def _add(self, job: Ints, day: Ints, scheduled: Ints, due: Ints, dormant: Ints, trigger: Ints) -> None:
        """Takes runs in order of job, and puts each job's repeats after its others."""
        if self._network.rulebook.furthest_move:
            due = np.where(dormant > 0, due, self._network.rulebook.moved(job, day, scheduled, due))
        start_by = self.deadlines.of(job, day, due)
        new = np.array(Orders(job, day, scheduled, due, start_by, dormant, trigger, np.full_like(job, -1)))
        if (repeats := self._repeats(job, start_by - due)).any():
            self._make_room(len(job) + int(repeats.sum()))
            origin, turn = spread(np.zeros_like(repeats), repeats)
            previous = np.where(turn == 0, origin, len(job) + np.arange(len(origin)) - 1)
            more = Orders(*new[:, origin])._replace(dormant=turn * 0 + 1, trigger=turn * 0 - 1, previous=previous)
            new = np.concatenate((new, more), axis=1)
            order = np.argsort(new[0], kind="stable")
            new[-1] = np.where(new[-1] < 0, -1, np.argsort(order)[new[-1]] + self._size)
            new = new[:, order]
        self._make_room(new.shape[1])
        self._table[:, self._size : self._size + new.shape[1]] = new
        firsts = np.flatnonzero(np.diff(new[0], prepend=-1))
        bounds = self._size + np.append(firsts, new.shape[1])
        self._lo[new[0, firsts]], self._hi[new[0, firsts]] = bounds[:-1], bounds[1:]
        self._size += new.shape[1]

    def _repeats(self, job: Ints, time_allowed: Ints) -> Ints:
        """The most that can follow each run."""
        texts = self._jobs.keys["repeat"]
        rules = [parse_repeat(text) if text else None for text in texts.values]
        limits = [(r.every, r.from_end, 1 << 40 if r.times is None else r.times) if r else (0, 0, 0) for r in rules]
        every, from_end, times = ints(limits)[texts.codes[job]].T
        pace = every + from_end * self._shortest[job]
        most = np.where((pace == 0) & (times < 1 << 40), times, time_allowed // np.maximum(pace, 1))
        return ints(np.minimum(times, most + from_end * self._interruptions[job]))

    def _make_room(self, more: int) -> None:
        if (size := self._size + more) > MAX_SIMULATED_RUNS:
            raise SlicecastError(
                f"Jobs that wait, or are waited for, have {size:,} runs or more; the limit is {MAX_SIMULATED_RUNS:,}. "
                "Shorten the window, or any long `start_by`, `look_back` or `warm_up`."
            )
        if size > self._table.shape[1]:
            table = np.empty((len(Orders._fields), max(size, 2 * self._size)), np.int64)
            table[:, : self._size], self._table = self._table[:, : self._size], table
