"""The syntax of one cron field."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Literal

from slicecast.model.errors import BadValueError
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.wording import quote
from slicecast.schedules.kinds import MonthDays, Values, WeekDays

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

_ITEM = re.compile(r"(?:[*?]|(?P<lo>\w+)(?:-(?P<hi>\w+))?|(?=/))(?:/(?P<step>\d{1,9}))?", re.ASCII)
_SPECIAL_MONTH_DAY = re.compile(r"(?:L(?:-(?P<back>\d\d?))?|(?P<day>\d\d?)(?=W))(?P<nearest>W)?", re.IGNORECASE)
_SPECIAL_WEEKDAY = re.compile(r"([\w-]+)#(\d)|(\d|[a-z]{3})L|L(\d)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Field:
    """`names` count from `lo`. A weekday field has Sunday there."""

    title: str
    lo: int
    hi: int
    names: tuple[str, ...] = ()
    backwards: Literal["nothing", "error", "wrap"] = "error"  # what a range like 22-2 gives
    specials: bool = False  # L, W and #

    def refusal(self, item: str) -> BadValueError:
        names = " or " + f"{self.names[0][:3]}-{self.names[-1][:3]}".upper() if self.names else ""
        return BadValueError(
            f"{self.title} {quote(item)} is not allowed. Use {self.lo}-{self.hi}{names}, with * , - and /."
            + " Is a field missing?" * (len(item) > 2 and item.isalpha())
        )

    def value(self, word: str) -> int:
        if len(word) < 10 and word.isascii() and word.isdigit() and self.lo <= int(word) <= self.hi:
            return int(word)
        for value, name in enumerate(self.names, self.lo):
            if len(word) >= 3 and name.lower().startswith(word.lower()):
                return value
        raise self.refusal(word)

    def expand(self, item: str) -> Values:
        if not (found := _ITEM.fullmatch(item)):
            raise self.refusal(item)
        if not (step := int(found["step"] or 1)):
            raise BadValueError(f"{self.title} {quote(item)} has a step of 0. Use 1 or more.")
        lo, hi = self.ends(found["lo"], found["hi"], found["step"])
        if lo > hi and self.backwards == "error":
            raise BadValueError(f"{self.title} {quote(item)} runs backwards. Split it in two.")
        if lo > hi and self.backwards == "wrap":
            return (*range(lo, self.hi + 1), *range(self.lo, hi + 1))[::step]
        return tuple(range(lo, hi + 1, step))

    def ends(self, lo: str | None, hi: str | None, step: str | None) -> tuple[int, int]:
        if not lo:
            return self.lo, self.hi
        return self.value(lo), self.value(hi) if hi else self.hi if step else self.value(lo)


SECONDS = Field("second", 0, 59)
MINUTES = Field("minute", 0, 59)
HOURS = Field("hour", 0, 23)
MONTH_DAYS = Field("day of month", 1, 31)
MONTHS = Field("month", 1, 12, MONTH_NAMES)
WEEK_DAYS = Field("weekday", 0, 6, WEEKDAY_NAMES)
YEARS = Field("year", FIRST_YEAR, LAST_YEAR)

item_values = cache(lambda item, field: field.expand(item))


@lru_cache(maxsize=1 << 15)  # a million different lists would otherwise stay for the life of the process
def values(text: str, field: Field) -> Values:
    return tuple(sorted(set(chain.from_iterable([item_values(item, field) for item in text.split(",")]))))


@cache
def month_days(text: str, field: Field) -> MonthDays:
    days, nearest = set[int](), set[int]()
    for item in text.split(","):
        if not (field.specials and (special := _SPECIAL_MONTH_DAY.fullmatch(item))):
            days.update(item_values(item, field))
        elif int(special["back"] or 0) > 30:
            raise BadValueError(f"day of month {quote(item)} is not allowed. Use L-1 to L-30.")
        else:
            day = field.value(special["day"]) if special["day"] else -1 - int(special["back"] or 0)
            (nearest if special["nearest"] else days).add(day)
    return MonthDays(tuple(sorted(days)), tuple(sorted(nearest)))


@cache
def week_days(text: str, field: Field) -> WeekDays:
    def weekdays(item: str) -> list[int]:
        return [(day - field.lo) % 7 for day in item_values(item, field)]

    days, nth = set[int](), set[tuple[int, int]]()
    for item in text.split(","):
        if not (field.specials and (special := _SPECIAL_WEEKDAY.fullmatch(item))):
            days.update(weekdays(item))
        elif special[2] and not 1 <= int(special[2]) <= 5:
            raise BadValueError(f"weekday {quote(item)} is not allowed. Use #1 to #5.")
        else:
            nth.update((day, int(special[2] or -1)) for day in weekdays(special[1] or special[3] or special[4]))
    return WeekDays(tuple(sorted(days)), tuple(sorted(nth)))
