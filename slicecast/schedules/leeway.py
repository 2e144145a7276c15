"""The shifts, in whole minutes, for which a respelt schedule gives the same runs, only later.

A set of shifts is an integer with a bit for each. Most are ruled out by a fence: a time of day that no run may pass.
"""

import re
from bisect import bisect_right
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY, HOUR, MINUTE
from slicecast.model.jobs import EARLIEST, LATEST, JobTable
from slicecast.model.waits import parse_time_limit
from slicecast.model.zones import eras, offset_at
from slicecast.schedules.dialects import parse_schedules
from slicecast.schedules.engine import Schedules
from slicecast.schedules.kinds import FOLLOW_CLOCK, Days, Pattern, Schedule, Times, Values
from slicecast.schedules.respelling import STAMP, Member

_STAY = 1
_EVERY_DAY = (Days(), Days(either=True))
_LOOK_AHEAD = 370 * DAY
# In a rule, a date with no time to move. That of UNTIL needs none, since it includes its whole day.
_DATE = re.compile(r"(?i)(?<!UNTIL=)\d{8}|\d{8}T|\d{4}-\d\d")


class _Change(NamedTuple):
    """The clock skips or repeats the times of day [first, last)."""

    first: int
    last: int
    soon: bool  # in the period that is being levelled


class _Setting(NamedTuple):
    """What bears on a job's runs beside its schedule."""

    clock: Clock
    fences: Values  # on that clock: New Day, if its runs must keep their order dates, and the end of `start_by`
    delay: int
    bounds: tuple[int, ...]  # of its active period, where they are yet to come


def leeway(jobs: JobTable, schedules: Schedules, dated: Flags, start: int, end: int, most: int) -> tuple[Ints, Flags]:
    """A table with a column for each shift from 0 to `most`, after each job's row in it.

    In [start, end) the shift holds to the second. At a later clock change a run may be off by up to the jump, but
    none is lost or doubled that was not before.
    """
    judge, (clock, clocks) = _Judge(start, end, most), jobs.keys.clocks()
    since = np.where(jobs.active_from > start, jobs.active_from, EARLIEST)
    until = np.where(jobs.active_until > start, jobs.active_until, LATEST)
    setting, examples = distinct(clock, dated.astype(np.int64), jobs.keys["start_by"].codes, jobs.delay, since, until)
    settings = [
        _Setting(
            clocks[clock[row]],
            (clocks[clock[row]].day_start,) * bool(dated[row]) + _closing(jobs.keys["start_by"][row]),
            int(jobs.delay[row]),
            tuple({int(since[row]), int(until[row])} - {EARLIEST, LATEST}),
        )
        for row in examples
    ]
    codes, rows = distinct(schedules.codes, setting, jobs.at)
    columns = (jobs.keys["schedule"].cells(rows), jobs.keys["dialect"].cells(rows), schedules.codes[rows])
    found = [
        judge.recurring(text, dialect, schedules.parsed[code], settings[own])
        if at == LATEST
        else judge.one_time(at, settings[own])
        for text, dialect, code, own, at in zip(
            *(column.tolist() for column in (*columns, setting[rows], jobs.at[rows])), strict=True
        )
    ]
    size = most // 8 + 1
    packed = np.frombuffer(b"".join(shifts.to_bytes(size, "little") for shifts in found), np.uint8)
    return codes, np.unpackbits(packed.reshape(-1, size), axis=1, count=most + 1, bitorder="little").astype(np.bool_)


def _closing(start_by: str) -> Values:
    """A run due after that time of day would seem to have until the next day, where its scheduler gives it none."""
    return (limit.seconds + 1,) if start_by and (limit := parse_time_limit(start_by)).on_clock else ()


def _up_to(minutes: int) -> int:
    return (2 << minutes) - 1


class _Judge:
    def __init__(self, start: int, end: int, most: int) -> None:
        self._start, self._end, self._most = start, end, most
        self._changes, self._fences = cache(self._find_changes), cache(self._find_fences)

    def one_time(self, at: int, setting: _Setting) -> int:
        clock, due = setting.clock, at + setting.delay
        fences = [*setting.bounds, *(int(clock.next_at(ints([due + 1]), time % DAY)[0]) for time in setting.fences)]
        return _up_to(min([self._most, *((fence - due - 1) // MINUTE for fence in fences if fence > due)]))

    def recurring(self, text: str, dialect: str, parsed: tuple[Schedule, ...], setting: _Setting) -> int:
        shifts, members = _up_to(self._most), Member.each(text, dialect)
        for member in members:
            for each in parsed if len(members) == 1 else parse_schedules(member.zone + member.text, dialect):
                # A field that matches nothing, like cron's 22-2, leaves no run to move.
                if not isinstance(each, Pattern) or not all(each.times):
                    return _STAY
                shifts &= self._of_pattern(each, setting) & self._of_dialect(member, each, setting)
        return shifts

    def _of_dialect(self, member: Member, pattern: Pattern, setting: _Setting) -> int:
        minutes = pattern.times.minutes
        if member.dialect == "rrule":
            return self._of_rule(member.text, pattern)
        # Debian's cron follows a clock change only while the minute or the hour begins with a star.
        if member.dialect == "cron" and pattern.rule == FOLLOW_CLOCK and self._meets_change(pattern, setting):
            if member.fields()[1][0] not in "*?/":
                return _STAY
            if len(pattern.times.hours) < 24:
                return _up_to(59 - minutes[-1])
        # GitHub drops a run that follows another within five minutes, and a shift could change which.
        return _up_to(59 - minutes[-1] if member.dialect == "github" and minutes[-1] - minutes[0] > 55 else self._most)

    def _of_pattern(self, pattern: Pattern, setting: _Setting) -> int:
        times, zone = pattern.times, pattern.zone or setting.clock.zone
        hourly = len(times.hours) == 24
        fences = self._fences(zone, setting, pattern.days in _EVERY_DAY, hourly and pattern.rule == FOLLOW_CLOCK)
        # A shift by the schedule's own period gives the same schedule.
        most = _period(times.minutes, 60) if hourly else 60 * _period(times.hours, 24)
        shifts = _up_to(min([self._most, most - 1, *(_room(times, fence) for fence in fences)]))
        return shifts if hourly else shifts & _together(times.minutes[0], times.minutes[-1], self._most)

    def _find_fences(self, zone: ZoneInfo, setting: _Setting, every_day: bool, follows_clock: bool) -> Values:
        """As times of day on the schedule's own clock."""
        fences = [] if every_day else [0]
        for change in () if follows_clock else self._changes(zone):
            fences += [change.first, change.last] if change.soon else [change.first]
        fences += [bound + offset_at(zone, bound) - setting.delay for bound in setting.bounds]
        if setting.fences:
            own, other = (self._offsets(each) for each in (zone, setting.clock.zone))
            apart = {0} if zone == setting.clock.zone else {ours - theirs for ours in own for theirs in other}
            fences += [time + ahead - setting.delay for time in setting.fences for ahead in apart]
        return tuple({fence % DAY for fence in fences})

    def _offsets(self, zone: ZoneInfo) -> set[int]:
        return {era.offset for era in eras(zone, self._start, self._start + _LOOK_AHEAD)}

    def _find_changes(self, zone: ZoneInfo) -> list[_Change]:
        return [
            _Change(
                (first := (new.start + min(old.offset, new.offset)) % DAY),
                first + abs(new.offset - old.offset),
                new.start < self._end,
            )
            for old, new in pairwise(eras(zone, self._start, self._start + _LOOK_AHEAD))
        ]

    def _meets_change(self, pattern: Pattern, setting: _Setting) -> bool:
        return any(
            hour % 24 in pattern.times.hours
            for change in self._changes(pattern.zone or setting.clock.zone)
            for hour in range(change.first // HOUR, -(-change.last // HOUR))
        )

    def _of_rule(self, text: str, rule: Pattern) -> int:
        """A rule counts its periods from DTSTART, so that and its runs keep their day, and change hour together."""
        if _DATE.search(STAMP.sub("", text)):
            return _STAY
        hours, minutes = list(rule.times.hours), list(rule.times.minutes)
        if rule.since != EARLIEST:
            hours.append(rule.since % DAY // HOUR)
            minutes.append(rule.since % HOUR // MINUTE)
        return _together(min(minutes), max(minutes), self._most) & _up_to((23 - max(hours)) * 60 + 59 - max(minutes))


@cache
def _together(first: int, last: int, most: int) -> int:
    """The shifts that take two minutes of an hour into one hour."""
    return sum(1 << shift for shift in range(most + 1) if (first + shift) // 60 == (last + shift) // 60)


@cache
def _period(values: Values, size: int) -> int:
    steps = (step for step in range(1, size) if size % step == 0 and len(values) % (size // step) == 0)
    return next((step for step in steps if {(value + step) % size for value in values} == set(values)), size)


def _room(times: Times, fence: int) -> int:
    """How many minutes later the runs may be, before one reaches this time of day."""
    room = DAY
    for second in {times.seconds[0], times.seconds[-1]}:
        hour, minute = divmod((fence - second - 1) % DAY // MINUTE, 60)
        if hour in times.hours and minute >= times.minutes[0]:
            room = min(room, minute - times.minutes[bisect_right(times.minutes, minute) - 1])
        else:
            earlier = times.hours[bisect_right(times.hours, hour - 1) - 1]
            room = min(room, ((hour - earlier - 1) % 24 + 1) * 60 + minute - times.minutes[-1])
    return room
