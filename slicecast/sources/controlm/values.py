"""Control-M's plain values: numbers, times, dates and priorities."""

import json
import re
import string
from contextlib import suppress
from datetime import date
from functools import cache

from slicecast.model.durations import DAY, HOUR, MINUTE
from slicecast.model.errors import BadValueError
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.wording import quote

FOREVER = 99  # days kept active
_TIME = re.compile(r"(\d\d?):?([0-5]\d)(?::?00)?", re.ASCII)
_PRIORITY_ORDER = " " + string.ascii_uppercase + string.digits
_PRIORITY_WORDS = {"VERYLOW": "AA", "LOW": "JA", "MEDIUM": "SA", "HIGH": "1A", "VERYHIGH": "99"}


class MissingError(BadValueError):
    """Something that the project file must give. It is told once, however many jobs lack it."""


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def whole(text: str, what: str, least: int, most: int) -> int:
    if not re.fullmatch(r"[-+]?\d{1,9}", text or "0", re.ASCII) or not least <= int(text or "0") <= most:
        raise BadValueError(f"{what} {quote(text)} is not allowed. Use a whole number from {least:,} to {most:,}.")
    return int(text or "0")


@cache
def days_kept(text: str) -> int:
    return FOREVER if text.lower() == "forever" else whole(text, "the days kept active", 0, FOREVER)


def span(text: str, what: str, most_hours: int = 99) -> int:
    """In seconds, from HHMM or HH:MM."""
    found = re.fullmatch(r"(\d\d?):([0-5]?\d)", text, re.ASCII) or (len(text) > 3 and _TIME.fullmatch(text))
    if not found or int(found[1]) > most_hours:
        raise BadValueError(f"{what} {quote(text)} is not a time. Write it like 0630 or 06:30.")
    return int(found[1]) * HOUR + int(found[2]) * MINUTE


def time_of_day(text: str, what: str) -> int:
    """Control-M may write the hours after midnight as 24 and more."""
    return span(text, what, 47) % DAY


def interval(text: str) -> int:
    found = re.fullmatch(r"\+?(\d{1,6})\s*(|m|h|d|minutes?|hours?|days?)", text.lower(), re.ASCII)
    if not found or (seconds := int(found[1]) * {"h": HOUR, "d": DAY}.get(found[2][:1], MINUTE)) > 45 * DAY:
        raise BadValueError(f"the interval {quote(text)} is not allowed. Use minutes, hours or days, up to 45 days.")
    return seconds


def full_date(text: str) -> date:
    with suppress(ValueError):
        return date.fromisoformat(text)
    raise BadValueError(f"the active period's date {quote(text)} is not a date. Write it like 20270331.")


def year(text: str) -> int:
    return whole(text or "?", "the year", FIRST_YEAR, LAST_YEAR)


def yearly_dates(texts: tuple[str, ...], date_order: str | None) -> tuple[int, ...]:
    """As month * 100 + day. Whether four digits have the day first is a setting of the site."""
    readings = set()
    for day_first in (False, True) if not date_order else (date_order == "dmy",):
        with suppress(ValueError):
            readings.add(tuple(sorted({_yearly(text, day_first=day_first) for text in texts})))
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise MissingError(
            'its specific dates may have the day or the month first. Add to the source:\ndate_order = "mdy"  # or "dmy"'
        )
    raise BadValueError(f"the specific dates {quote(' '.join(texts))} are not all dates. Write them like 03/31.")


def _yearly(text: str, *, day_first: bool) -> int:
    if not (found := re.fullmatch(r"(\d\d?)/(\d\d?)|(\d\d)(\d\d)", text, re.ASCII)):
        raise ValueError(text)
    month, day = (found[1], found[2]) if found[1] else (found[4], found[3]) if day_first else (found[3], found[4])
    leap_year_day = date(2000, int(month), int(day))
    return leap_year_day.month * 100 + leap_year_day.day


@cache
def priority(text: str) -> str:
    """Letters rank below digits."""
    word = re.sub("[ _]", "", text.upper())
    word = _PRIORITY_WORDS.get(word, word)
    if not re.fullmatch(r"[A-Z\d]{0,2}", word, re.ASCII):
        raise BadValueError(f"the priority {quote(text)} is not allowed. Use AA to 99, or Very Low to Very High.")
    first, second = map(_PRIORITY_ORDER.index, word.ljust(2))
    return word and str(first * len(_PRIORITY_ORDER) + second)
