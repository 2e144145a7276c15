"""Control-M's date rules as calendars. Days are numbered from 1 January 1970, and weekdays from Sunday."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple, override

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints, nth_in_period
from slicecast.model.calendars import Calendar
from slicecast.model.zones import day_number
from slicecast.sources.controlm.tokens import ANY_PERIOD, Token

_MARGIN = 400  # days from which a date may roll or be shifted
_LONGEST_PAUSE = 33  # days within one period

type Roll = Literal["drop", "next", "previous", "keep"]


@dataclass(frozen=True, kw_only=True)
class Periodic(Calendar):
    periods: str  # a letter for each of the dates, which are in order

    def counted(self, token: Token, days: Ints) -> Flags:
        """A period ends where another has a day, or at a long pause."""
        own, letters = ints(list(map(day_number, self.dates))), np.array(list(self.periods), np.str_)
        period = np.cumsum(np.append(True, (letters[1:] != letters[:-1]) | (np.diff(own) > _LONGEST_PAUSE)))
        found = np.isin(letters, letters if token.period == ANY_PERIOD else [token.period])
        return np.isin(days, own[found & nth_in_period(period, (token.nth,)) if token.nth else found])


def listed_calendar(name: str, last_year: int, periods: dict[date, str], *, periodic: bool) -> Calendar:
    dates, until = tuple(sorted(periods)), date(last_year, 12, 31)
    if periodic:
        letters = "".join(periods[day] for day in dates)
        return Periodic(name, weekdays=(), dates=dates, valid_until=until, periods=letters)
    return Calendar(name, weekdays=(), dates=dates, valid_until=until)


@dataclass(frozen=True, kw_only=True)
class Derived(Calendar):
    """Made from other calendars, and known only as far as they are."""

    @property
    def parts(self) -> tuple[Calendar, ...]:
        raise NotImplementedError

    @override
    def expired(self, last_day: date) -> Calendar | None:
        return next(filter(None, (part.expired(last_day) for part in self.parts)), None)


@dataclass(frozen=True, kw_only=True)
class Combined(Derived):
    how: Literal["and", "or", "except"]
    members: tuple[Calendar, ...]

    @property
    @override
    def parts(self) -> tuple[Calendar, ...]:
        return self.members

    @override
    def includes(self, days: Ints) -> Flags:
        found = np.array([_days_of(member, days) for member in self.members])
        if self.how == "except":
            return np.asarray(found[0] & ~found[1:].any(axis=0))
        return np.asarray(found.all(axis=0) if self.how == "and" else found.any(axis=0))


class Side(NamedTuple):
    """The month days or the weekdays of a rule."""

    tokens: tuple[Token, ...]
    every: bool  # working day, before the tokens add and take away
    working: Calendar | None


class Confirmation(NamedTuple):
    confirmed: Calendar | None
    roll: Roll
    shift: int
    shift_first: bool


@dataclass(frozen=True, kw_only=True)
class Criteria(Derived):
    by_month: Side | None = None
    by_week: Side | None = None
    either: bool = False
    first_weekday: int = 1
    months: tuple[int, ...] = tuple(range(1, 13))
    yearly: tuple[int, ...] = ()  # as month * 100 + day; with any, the days and months above do not count
    confirmation: Confirmation | None = None
    active: tuple[int, int] = (-(1 << 30), 1 << 30)  # the first day and the last; reversed, it leaves a gap

    @property
    @override
    def parts(self) -> tuple[Calendar, ...]:
        sides = (side.working for side in (self.by_month, self.by_week) if side)
        return tuple(filter(None, (*sides, self.confirmation and self.confirmation.confirmed)))

    @override
    def includes(self, days: Ints) -> Flags:
        dates = _dates(int(days[0]) - _MARGIN, int(days[-1]) + _MARGIN, self.first_weekday)
        found = np.isin(dates.month * 100 + dates.month_day, self.yearly) if self.yearly else self._by_tokens(dates)
        if self.confirmation:
            found = _confirmed(found, self.confirmation, dates.days)
        since, until = days >= self.active[0], days <= self.active[1]
        return found[_MARGIN:-_MARGIN] & (since & until if self.active[0] <= self.active[1] else since | until)

    def _by_tokens(self, dates: _Dates) -> Flags:
        """A token with a minus outranks all others, of either side."""
        sides = ((self.by_month, dates.month_day, dates.month_number), (self.by_week, dates.weekday, dates.week_number))
        chosen, barred = zip(*(_picked(side, dates, day, period) for side, day, period in sides if side), strict=True)
        found = np.any(chosen, axis=0) if self.either else np.all(chosen, axis=0)
        return np.asarray(found & ~np.any(barred, axis=0) & np.isin(dates.month, self.months))


class _Dates(NamedTuple):
    days: Ints
    month_number: Ints
    month: Ints
    month_day: Ints
    week_number: Ints
    weekday: Ints
    week_of_month: Ints


@lru_cache(maxsize=8)
def _dates(first: int, last: int, first_weekday: int) -> _Dates:
    days = np.arange(first, last + 1)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    firsts = ints(months.astype("datetime64[D]"))
    # 1 January 1970 was a Thursday.
    week, first_week = ((day + 4 - first_weekday) // 7 for day in (days, firsts))
    month = ints(months)
    return _Dates(days, month, month % 12 + 1, days - firsts + 1, week, (days + 4) % 7, week - first_week + 1)


def _days_of(calendar: Calendar | None, days: Ints) -> Flags:
    return _included(calendar, int(days[0]), int(days[-1])) if calendar else np.ones(len(days), np.bool_)


@lru_cache(maxsize=1024)
def _included(calendar: Calendar, first: int, last: int) -> Flags:
    """Many rules rest on the same few calendars."""
    return calendar.includes(np.arange(first, last + 1))


def _picked(side: Side, dates: _Dates, day: Ints, period: Ints) -> tuple[Flags, Flags]:
    """The days that the side chooses, and those that it bars."""
    working = _days_of(side.working, dates.days)
    chosen, barred = working & side.every, np.zeros_like(working)
    for token in side.tokens:
        if token.period and isinstance(side.working, Periodic):
            named = side.working.counted(token, dates.days)
        elif token.nth:
            named = working.copy()
            named[working] = nth_in_period(period[working], (token.nth,))
        else:
            named = (day == token.day) & (dates.week_of_month == token.week if token.week else True)
        match token.sign:
            case "-":
                barred |= named
            case "+":
                chosen |= named
            case "":
                chosen |= named & working
            case sign:
                known = named & _known(side.working, dates.days)
                chosen |= _moved(known, working, "next" if sign == ">" else "previous", 0)
    return chosen, barred


def _confirmed(chosen: Flags, rule: Confirmation, days: Ints) -> Flags:
    confirmed, shift = _days_of(rule.confirmed, days), rule.shift
    if rule.shift_first:
        chosen, shift = np.roll(chosen, shift), 0
    if rule.roll == "keep" and not shift:
        return chosen
    chosen = chosen & (confirmed if rule.roll == "drop" else _known(rule.confirmed, days))
    if rule.roll == "keep":
        # From a day that is not confirmed, the first step is the one that reaches a confirmed day.
        return _moved(chosen, confirmed, "previous" if shift > 0 else "next", shift)
    return _moved(chosen, confirmed, rule.roll, shift)


def _moved(chosen: Flags, working: Flags, roll: Roll, shift: int) -> Flags:
    """Each chosen day rolls to a working day if it is not one, and then goes on by so many working days."""
    places, days, moved = np.flatnonzero(working), np.flatnonzero(chosen), np.zeros_like(chosen)
    reached = shift + (np.searchsorted(places, days, "right") - 1 if roll == "previous" else places.searchsorted(days))
    moved[places[reached[(reached >= 0) & (reached < len(places))]]] = True
    return moved


def _known(calendar: Calendar | None, days: Ints) -> Flags:
    """Outside a list's years no day is a working day, and every date there would roll to the list's first or last."""
    known = np.ones(len(days), np.bool_)
    if not calendar:
        return known
    if calendar.valid_until:
        known &= days <= day_number(calendar.valid_until)
    if calendar.dates and not calendar.weekdays:
        known &= days >= day_number(date(min(calendar.dates).year, 1, 1))
    for part in calendar.parts if isinstance(calendar, Derived) else (calendar.of,):
        known &= _known(part, days)
    return known
