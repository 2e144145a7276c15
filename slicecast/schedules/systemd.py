"""The `systemd` dialect: a timer's OnCalendar, as systemd.time(7) describes it."""

import re
from functools import cache
from typing import override

from slicecast.model.errors import BadValueError
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.wording import quote
from slicecast.model.zones import parse_zone
from slicecast.schedules import fields
from slicecast.schedules.fields import WEEKDAY_NAMES, Field
from slicecast.schedules.kinds import SKIP_OR_FIRST, Days, MonthDays, Pattern, Times, Values, WeekDays

_SHORTHANDS = {
    "minutely": "*:*",
    "hourly": "*:00",
    "daily": "00:00",
    "weekly": "Mon",
    "monthly": "*-01",
    "quarterly": "01/3-01",
    **dict.fromkeys(("semiannually", "semi-annually", "biannually", "bi-annually"), "01/6-01"),
    **dict.fromkeys(("yearly", "annually"), "01-01"),
}
_FORM = "is not a calendar event. Write it like 'Mon..Fri *-*-* 02:30:00', '*:0/15' or 'daily'."
_EVENT = re.compile(
    r"(?:([A-Za-z][A-Za-z,.-]*)(?: |$))?(?:([\d*][\d*,./~-]*)(?: |$))?(?:([\d*][\d*,./:]*)(?: |$))?(\S*)"
)


class _Field(Field):
    @override
    def refusal(self, item: str) -> BadValueError:
        allowed = "Mon to Sun" if self.names else f"{self.lo} to {self.hi}"
        return BadValueError(f"{self.title} {quote(item)} is not allowed. Use {allowed}, *, a list, a..b or a/step.")

    @override
    def value(self, word: str) -> int:
        if self.title == "year" and re.fullmatch(r"[0-9]{1,2}", word):
            return int(word) + (2000 if int(word) < 70 else 1900)
        return super().value(word)

    @override
    def expand(self, item: str) -> Values:
        if re.search(r"^\*.|^/|\?", item) or ("-" in item and not self.names):
            raise self.refusal(item)
        # Time is whole seconds here.
        return super().expand(re.sub(r"(?<=\d)\.\d+", "", item).replace("..", "-"))


_YEARS, _MONTHS, _DAYS = _Field("year", FIRST_YEAR, LAST_YEAR), _Field("month", 1, 12), _Field("day", 1, 31)
_HOURS, _MINUTES, _SECONDS = _Field("hour", 0, 23), _Field("minute", 0, 59), _Field("second", 0, 59)
_WEEKDAYS = _Field("weekday", 1, 7, (*WEEKDAY_NAMES[1:], WEEKDAY_NAMES[0]))
_DAYS_BACK = _Field("day from the month's end", 1, 28)


def parse(text: str) -> Pattern:
    first, space, rest = text.partition(" ")
    found = _EVENT.fullmatch(_SHORTHANDS.get(first.lower(), first) + space + rest)
    if not found or not any(found.groups()[:3]):
        raise BadValueError(_FORM)
    weekdays, date, time, zone = found.groups()
    clock = (time or "0:0").split(":")
    if len(clock) not in (2, 3):
        raise BadValueError(_FORM)
    times = Times(
        fields.values(clock[0], _HOURS),
        fields.values(clock[1], _MINUTES),
        fields.values(clock[2], _SECONDS) if clock[2:] else (0,),
    )
    return Pattern(times, _days(weekdays, date or "*-*"), SKIP_OR_FIRST, parse_zone(zone) if zone else None)


@cache
def _days(weekdays: str | None, date: str) -> Days:
    if not (found := re.fullmatch(r"(?:([^~-]+)-)?([^~-]+)([~-])([^~-]+)", date)):
        raise BadValueError(_FORM)
    year, month, mark, day = found.groups()
    on = sorted(each % 7 for each in fields.values((weekdays or "*").removesuffix(","), _WEEKDAYS))
    return Days(
        MonthDays(fields.values(day, _DAYS) if mark == "-" or day == "*" else _from_the_end(day)),
        fields.values(month, _MONTHS),
        WeekDays(tuple(on)),
        years=fields.values(year, _YEARS) if year and year != "*" else None,
    )


def _from_the_end(text: str) -> Values:
    """A step goes forward in time, so towards the month's end."""
    days = set[int]()
    for item in text.split(","):
        span, slash, step = item.partition("/")
        fields.values(item, _DAYS_BACK)
        back = fields.values(span, _DAYS_BACK)
        days.update(range(-back[-1], 0 if slash and ".." not in span else 1 - back[0], int(step or 1)))
    return tuple(sorted(days))
