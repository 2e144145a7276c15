"""The syntax of one cron field."""

import re
from functools import cache
from typing import NamedTuple

from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.schedules.kinds import MonthDays, Values, WeekDays

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


class Field(NamedTuple):
    title: str
    lo: int
    hi: int
    names: tuple[str, ...] = ()

    def refusal(self, item: str) -> BadValueError:
        names = " or " + f"{self.names[0][:3]}-{self.names[-1][:3]}".upper() if self.names else ""
        return BadValueError(
            f"{self.title} {quote(item)} is not allowed. Use {self.lo}-{self.hi}{names}, with * , - and /."
            + " Is a field missing?" * item.isalpha()
        )

    def value(self, word: str) -> int:
        if word.isascii() and word.isdigit() and self.lo <= int(word) <= self.hi:
            return int(word)
        for value, name in enumerate(self.names, self.lo):
            if len(word) >= 3 and name.lower().startswith(word.lower()):
                return value
        raise self.refusal(word)


MINUTES = Field("minute", 0, 59)
HOURS = Field("hour", 0, 23)
MONTH_DAYS = Field("day of month", 1, 31)
MONTHS = Field("month", 1, 12, MONTH_NAMES)
WEEK_DAYS = Field("weekday", 0, 7, WEEKDAY_NAMES)
FIVE_FIELDS = (MINUTES, HOURS, MONTH_DAYS, MONTHS, WEEK_DAYS)

_ITEM = re.compile(r"(?:[*?]|(?P<lo>\w+)(?:-(?P<hi>\w+))?)(?:/(?P<step>\d{1,9}))?", re.ASCII)
_SPECIAL_MONTH_DAY = re.compile(r"(?:L(?:-(?P<back>\d\d?))?|(?P<day>\d\d?)(?=W))(?P<nearest>W)?", re.IGNORECASE)
_SPECIAL_WEEKDAY = re.compile(r"(\w+)#(\d)|(\d|[a-z]{3})L|L(\d)", re.IGNORECASE)


@cache
def values(text: str, field: Field) -> Values:
    return tuple(sorted({value for item in text.split(",") for value in item_values(item, field)}))


@cache
def item_values(item: str, field: Field) -> range:
    """Empty for a reversed range, which Debian's cron accepts and never matches."""
    if not (found := _ITEM.fullmatch(item)):
        raise field.refusal(item)
    step = int(found["step"] or 1)
    if not step:
        raise BadValueError(f"{field.title} {quote(item)} has a step of 0. Use 1 or more.")
    if not found["lo"]:
        return range(field.lo, field.hi + 1, step)
    lo = field.value(found["lo"])
    if found["hi"]:
        return range(lo, field.value(found["hi"]) + 1, step)
    if not found["step"]:
        return range(lo, lo + 1)
    if field is WEEK_DAYS and lo % 7 and (7 - lo) % step == 0:
        raise BadValueError(
            f"weekday {quote(item)} includes Sunday in some schedulers only. Write {lo}-6/{step} or {lo}-7/{step}."
        )
    return range(lo, field.hi + 1, step)


@cache
def month_days(text: str) -> MonthDays:
    days, nearest = set[int](), set[int]()
    for item in text.split(","):
        if not (special := _SPECIAL_MONTH_DAY.fullmatch(item)):
            days.update(item_values(item, MONTH_DAYS))
        elif int(special["back"] or 0) > 30:
            raise BadValueError(f"day of month {quote(item)} is not allowed. Use L-1 to L-30.")
        else:
            day = MONTH_DAYS.value(special["day"]) if special["day"] else -1 - int(special["back"] or 0)
            (nearest if special["nearest"] else days).add(day)
    return MonthDays(tuple(sorted(days)), tuple(sorted(nearest)))


@cache
def week_days(text: str) -> WeekDays:
    days, nth = set[int](), set[tuple[int, int]]()
    for item in text.split(","):
        if not (special := _SPECIAL_WEEKDAY.fullmatch(item)):
            days.update(day % 7 for day in item_values(item, WEEK_DAYS))
        elif special[2] and not 1 <= int(special[2]) <= 5:
            raise BadValueError(f"weekday {quote(item)} is not allowed. Use #1 to #5.")
        else:
            nth.add((WEEK_DAYS.value(special[1] or special[3] or special[4]) % 7, int(special[2] or -1)))
    return WeekDays(tuple(sorted(days)), tuple(sorted(nth)))
