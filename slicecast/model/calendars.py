"""Sets of order dates."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints, nth_in_period
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.model.zones import day_number


@dataclass(frozen=True)
class Calendar:
    """Days are numbered from 1 January 1970, and weekdays from Sunday."""

    name: str
    of: Calendar | None = None
    weekdays: tuple[int, ...] = tuple(range(7))
    holidays: tuple[str, ...] = ()
    except_holidays: tuple[str, ...] = ()
    except_dates: tuple[date, ...] = ()
    nth_of_month: tuple[int, ...] = ()
    dates: tuple[date, ...] = ()
    valid_until: date | None = None

    def includes(self, days: Ints) -> Flags:
        """Of consecutive days."""
        whole_months = np.arange(days[0] - 31, days[-1] + 32)
        found = np.isin((whole_months + 4) % 7, self.weekdays)
        if self.of:
            found &= self.of.includes(whole_months)
        if self.holidays:
            found &= _are_holidays(whole_months, self.holidays)
        found &= ~_are_holidays(whole_months, self.except_holidays) & ~_among(whole_months, self.except_dates)
        if self.nth_of_month:
            month = whole_months[found].astype("datetime64[D]").astype("datetime64[M]")
            found[found] = nth_in_period(month.astype(np.int64), self.nth_of_month)
        return (found | _among(whole_months, self.dates))[31:-31]

    def expired(self, last_day: date) -> Calendar | None:
        """This calendar, or one that it is made of, if it does not reach that day."""
        if self.valid_until and self.valid_until < last_day:
            return self
        return self.of and self.of.expired(last_day)


def _among(days: Ints, dates: tuple[date, ...] | list[date]) -> Flags:
    return np.isin(days, ints(list(map(day_number, dates))))


def _are_holidays(days: Ints, places: tuple[str, ...]) -> Flags:
    first, last = (day.year for day in days[[0, -1]].astype("datetime64[D]").tolist())
    return _among(
        days, [day for place in places for year in range(first, last + 1) for day in holidays_in(place, year)]
    )


@cache
def holidays_in(place: str, year: int) -> list[date]:
    """Of a country, a subdivision like US-NY, or a market like NYSE."""
    import holidays

    code, _, subdivision = re.sub("[/_]", "-", place).partition("-")
    try:
        if not re.fullmatch(r"[A-Za-z][A-Za-z\d]+", code):
            raise NotImplementedError
        return list(holidays.country_holidays(code.upper() if len(code) < 5 else code, subdivision or None, years=year))
    except NotImplementedError, TypeError:
        raise BadValueError(
            f"{quote(place)} is not a place that the holidays package knows. "
            "Use a country like US, a subdivision like GB-ENG, or a market like NYSE or ECB."
        ) from None
