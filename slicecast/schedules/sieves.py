"""What calendars do to runs: keep them, drop them, or roll them to another order date."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct
from slicecast.model.calendars import Calendar
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.jobs import Keys
from slicecast.model.zones import instants_at, offsets_at

_FURTHEST_ROLL = 400  # days


@dataclass(frozen=True)
class _Sieve:
    clock: Clock
    first_day: int
    allowed: Flags
    roll: str

    def reach(self, start: int, end: int) -> tuple[int, int]:
        """How long before `start` and after `end` a run may be due and still roll in between."""
        days = np.flatnonzero(self.allowed) + self.first_day
        before = start // DAY - int(days[days < start // DAY - 1].max(initial=start // DAY - _FURTHEST_ROLL))
        after = int(days[days > end // DAY + 1].min(initial=end // DAY + _FURTHEST_ROLL)) - end // DAY
        return (before + 1) * DAY * (self.roll == "next"), (after + 1) * DAY * (self.roll == "previous")

    def days(self, due: Ints) -> Ints:
        return self.clock.order_dates(due).astype(np.int64) - self.first_day

    def rolled(self, due: Ints) -> tuple[Flags, Ints]:
        """Which of these dropped runs have somewhere to go, and when they are then due."""
        days, allowed = self.days(due), np.flatnonzero(self.allowed)
        place = np.searchsorted(allowed, days) - (self.roll == "previous")
        found = (place >= 0) & (place < len(allowed))
        walls = due[found] + offsets_at(self.clock.zone, due[found]) + (allowed[place[found]] - days[found]) * DAY
        return found, instants_at(self.clock.zone, walls)


class Sieves:
    """The calendars of some jobs, around the instants [start, end). `codes` is -1 for a job that has none."""

    def __init__(self, keys: Keys, calendars: Mapping[str, Calendar], start: int, end: int) -> None:
        rows = np.flatnonzero(keys["calendar"].given() | keys["except_calendar"].given())
        self.codes, self._sieves = np.full(len(keys), -1), list[_Sieve]()
        self._clock = np.full(1, -1)  # of each sieve, and last of none
        if not len(rows):
            return
        clock, clocks = keys.clocks()
        only, never, roll = (keys[key] for key in ("calendar", "except_calendar", "roll"))
        self.codes[rows], examples = distinct(only.codes[rows], never.codes[rows], roll.codes[rows], clock[rows])
        days = np.arange(start // DAY - _FURTHEST_ROLL - 5, end // DAY + _FURTHEST_ROLL + 6)
        named = {name: calendars[name].includes(days) for name in {*only.cells(rows), *never.cells(rows)} - {""}}
        for row in rows[examples]:
            allowed = named.get(only[row], np.ones(len(days), np.bool_)) & ~named.get(never[row], np.False_)
            self._sieves.append(_Sieve(clocks[clock[row]], int(days[0]), allowed, roll[row]))
        self._clock = np.append(clock[rows[examples]], -1)
        self._allowed = np.array([sieve.allowed for sieve in self._sieves])

    def reach(self, start: int, end: int) -> tuple[Ints, Ints]:
        """For each job, how far before and after the period its runs may come from."""
        before, after = np.array([*(sieve.reach(start, end) for sieve in self._sieves), (0, 0)])[self.codes].T
        return before, after

    def allow(self, codes: Ints, due: Ints) -> Flags:
        """A clock at a time, since there may be thousands of calendars."""
        allowed, clock = np.ones(len(due), np.bool_), self._clock[codes]
        for each in np.unique(clock[clock >= 0]):
            rows = np.flatnonzero(clock == each)
            allowed[rows] = self._allowed[codes[rows], self._sieves[codes[rows[0]]].days(due[rows])]
        return allowed

    def apply(self, codes: Ints, owner: Ints, due: Ints) -> tuple[Ints, Ints]:
        """Takes and gives runs in order of owner and time. A rolled run merges with one that is there."""
        allowed = self.allow(codes, due)
        owners, times = [owner[allowed]], [due[allowed]]
        for code in np.unique(codes[~allowed]):
            if self._sieves[code].roll in ("next", "previous"):
                dropped = np.flatnonzero((codes == code) & ~allowed)
                found, moved = self._sieves[code].rolled(due[dropped])
                owners.append(owner[dropped[found]])
                times.append(moved)
        if len(owners) == 1:
            return owners[0], times[0]
        all_owners, all_times = np.concatenate(owners), np.concatenate(times)
        run, rows = distinct(all_owners, all_times)
        rows = np.repeat(rows, np.maximum(np.bincount(run[: len(owners[0])], minlength=len(rows)), 1))
        return all_owners[rows], all_times[rows]
