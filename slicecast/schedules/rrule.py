"""The `rrule` dialect: the recurrence rules of RFC 5545, section 3.3.10."""

import re
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from slicecast.model.errors import BadValueError
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import EPOCH, SECOND, parse_zone
from slicecast.schedules.kinds import LIKE_DATE_TIME, Days, MonthDays, Pattern, Thinning, Times, Values, WeekDays
from slicecast.schedules.thinning import UNITS, end_after

_FREQUENCIES = dict(zip(("SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"), UNITS, strict=True))
_WEEKDAYS = ("SU", "MO", "TU", "WE", "TH", "FR", "SA")
_RANGES = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYSETPOS": (-366, 366),
    "INTERVAL": (1, 1_000_000),
    "COUNT": (1, 1_000_000),
}
_PARTS = ("FREQ", "UNTIL", "BYDAY", "WKST", *_RANGES)
_NUMBER_LIST = re.compile(r"[-+]?[0-9]{1,9}(?:,[-+]?[0-9]{1,9})*")
_COUNTING = frozenset(("INTERVAL", "COUNT", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"))
_NEEDS_START = "needs a start to count from, like 'DTSTART:20270301T023000 RRULE:FREQ=DAILY;INTERVAL=2'."


class _Start(NamedTuple):
    wall: datetime
    zone: ZoneInfo | None


def parse(text: str) -> tuple[Pattern, ...]:
    """Several rules may share one DTSTART."""
    start, rules, exceptions = None, [], []
    for line in text.replace("\\n", " ").split():
        head, _, value = line.rstrip(";").rpartition(":")
        name, zone = head.partition(";")[0].upper(), re.search(r'TZID="?([^;"]+)', head)
        if name == "DTSTART":
            start = _moment(value, zone and zone[1])
        elif name == "EXDATE":
            exceptions += [_moment(each, zone and zone[1]) for each in value.split(",")]
        elif name == "RRULE" or (not name and "FREQ=" in value.upper()):
            rules.append(value.upper())
        elif not name and rules and "=" in value:
            rules[-1] += ";" + value.upper()
        else:
            raise BadValueError("may hold only DTSTART, RRULE and EXDATE lines.")
    if not rules:
        raise BadValueError("has no RRULE. Write it like 'DTSTART:20270301T023000 RRULE:FREQ=DAILY'.")
    excepted = tuple(sorted(_wall(moment, start) for moment in exceptions))
    return tuple(_Rule(rule, start).pattern(excepted) for rule in rules)


@cache
def _moment(text: str, zone: str | None) -> _Start:
    try:
        wall = datetime.fromisoformat(text.upper().removesuffix("Z"))
        if wall.tzinfo or wall.year < FIRST_YEAR:
            raise ValueError
    except ValueError:
        raise BadValueError(f"{quote(text)} is not a time since {FIRST_YEAR} like 20270301T023000.") from None
    wall = wall if wall.year <= LAST_YEAR else datetime(LAST_YEAR + 20, 1, 1)
    return _Start(wall, parse_zone("UTC") if text[-1] in "Zz" else parse_zone(zone) if zone else None)


def _wall(moment: _Start, start: _Start | None) -> int:
    """On the clock of the rule's start."""
    wall = moment.wall
    if moment.zone:
        if not (start and start.zone):
            raise BadValueError("gives a zone for UNTIL or EXDATE but none for DTSTART. Write DTSTART;TZID=Zone:...")
        wall = wall.replace(tzinfo=moment.zone).astimezone(start.zone).replace(tzinfo=None)
    return (wall - EPOCH) // SECOND


@cache
def _numbers(part: str, text: str) -> Values:
    lo, hi = _RANGES[part]
    numbers = set(map(int, text.split(","))) if _NUMBER_LIST.fullmatch(text) else {hi + 1}
    if min(numbers) < lo or max(numbers) > hi or (lo < 0 and 0 in numbers):
        raise BadValueError(f"{part} {quote(text)} is not allowed. Use {lo} to {hi}{', but not 0' * (lo < 0)}.")
    return tuple(sorted(numbers))


@cache
def _weekdays(text: str) -> tuple[tuple[int, int], ...]:
    """Each weekday with its number, or 0."""
    found = [
        re.fullmatch(rf"([-+]?(?:[1-4]?[1-9]|[1-5]0|5[1-3]))?({'|'.join(_WEEKDAYS)})", item) for item in text.split(",")
    ]
    if not all(found):
        raise BadValueError(
            f"weekday {quote(text)} is not allowed. Use {', '.join(_WEEKDAYS)}, or the like of 2MO, -1FR."
        )
    return tuple(sorted({(_WEEKDAYS.index(item[2]), int(item[1] or 0)) for item in found if item}))


class _Rule:
    def __init__(self, text: str, start: _Start | None) -> None:
        self._start = start
        self._parts = {name: value for name, _, value in (part.partition("=") for part in text.split(";") if part)}
        if len(self._parts) < len([part for part in text.split(";") if part]):
            raise BadValueError("gives a part of a rule twice. Begin each rule with RRULE:, and name each part once.")
        for name in self._parts.keys() - _PARTS:
            raise BadValueError(f"{quote(name)} is not part of a rule. {suggest(name, map(str.lower, _PARTS))}")
        if self._parts.get("FREQ") not in _FREQUENCIES:
            raise BadValueError(f"needs a FREQ: one of {', '.join(_FREQUENCIES)}.")
        self._unit = _FREQUENCIES[self._parts["FREQ"]]

    def pattern(self, excepted: Values) -> Pattern:
        days, year_weekdays = self._days()
        pattern = Pattern(self._times(), days, LIKE_DATE_TIME, self._start and self._start.zone)
        if self._start or self._parts.keys() & {"COUNT"} or self._given("INTERVAL") > (1,):
            pattern = pattern._replace(since=(self._first - EPOCH) // SECOND)
        if until := self._parts.get("UNTIL"):
            last = _wall(_moment(until, None), self._start)
            pattern = pattern._replace(until=last + (1 if "T" in until else timedelta(days=1) // SECOND))
        if not (year_weekdays or excepted) and _COUNTING.isdisjoint(self._parts):
            return pattern
        thinning = Thinning(
            self._unit,
            interval=max(self._given("INTERVAL"), default=1),
            week_start=_weekdays(self._parts.get("WKST", "MO"))[0][0],
            year_days=self._given("BYYEARDAY"),
            weeks=self._given("BYWEEKNO"),
            year_weekdays=year_weekdays,
            positions=self._given("BYSETPOS"),
        )
        pattern = _thinned(pattern, thinning)
        if count := self._given("COUNT"):
            pattern = pattern._replace(until=end_after(pattern, count[0]))
        if excepted:
            pattern = pattern._replace(thinning=(pattern.thinning or Thinning(self._unit))._replace(excepted=excepted))
        return pattern

    @property
    def _first(self) -> datetime:
        if not self._start:
            raise BadValueError(_NEEDS_START)
        return self._start.wall

    def _given(self, part: str) -> Values:
        return _numbers(part, self._parts[part]) if part in self._parts else ()

    def _times(self) -> Times:
        """A unit as long as the period takes every value. A shorter one takes the start's."""
        fields, settled = [], False
        for unit, size in (("hour", 24), ("minute", 60), ("second", 60)):
            if values := self._given(f"BY{unit.upper()}"):
                settled = True
            elif UNITS.index(self._unit) <= UNITS.index(unit):
                values, settled = tuple(range(size)), True
            else:
                values = (0,) if settled and not self._start else (getattr(self._first, unit),)
            fields.append(values)
        return Times(*fields)

    def _days(self) -> tuple[Days, tuple[tuple[int, int], ...]]:
        months, dates = self._given("BYMONTH"), self._given("BYMONTHDAY")
        weekdays = _weekdays(self._parts["BYDAY"]) if "BYDAY" in self._parts else ()
        if not (dates or weekdays or self._parts.keys() & {"BYYEARDAY", "BYWEEKNO"}):
            if self._unit == "week":
                weekdays = ((self._first.isoweekday() % 7, 0),)
            elif self._unit in ("month", "year"):
                dates, months = (self._first.day,), months or (self._first.month,) * (self._unit == "year")
        days = Days(MonthDays(dates) if dates else MonthDays(), months or Days().months)
        nth = tuple(pair for pair in weekdays if pair[1])
        if nth and self._unit not in ("month", "year"):
            raise BadValueError("numbers a weekday, which needs FREQ=MONTHLY or YEARLY.")
        if nth and self._unit == "year" and not months:
            return days, weekdays
        plain = tuple(day for day, number in weekdays if not number)
        return days._replace(week_days=WeekDays(plain, nth)) if weekdays else days, ()


def _thinned(pattern: Pattern, thinning: Thinning) -> Pattern:
    """Most rules need no thinning, and then cost no more than a cron line."""
    place, cycle, size = {"hour": (0, 24, 3600), "minute": (1, 60, 60), "second": (2, 60, 1)}.get(
        thinning.unit, (0, 1, 1)
    )
    if thinning.interval > 1 and cycle % thinning.interval == 0:
        fields = list(pattern.times)
        fields[place] = tuple(n for n in fields[place] if (n - pattern.since // size) % thinning.interval == 0)
        pattern, thinning = pattern._replace(times=Times(*fields)), thinning._replace(interval=1)
    if thinning == Thinning(thinning.unit, week_start=thinning.week_start):
        return pattern
    return pattern._replace(thinning=thinning)
