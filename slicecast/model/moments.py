"""Dates, date-times and clock times as people type them."""

import re
from collections.abc import Iterable
from datetime import date, datetime

from slicecast.model.durations import HOUR, MINUTE
from slicecast.model.errors import BadValueError
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.wording import quote

type Moment = datetime | date

DATE_ORDERS = ("dmy", "mdy", "ymd")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_CLOCK_TIME = re.compile(r"(\d{1,2}):([0-5]\d)(?::([0-5]\d))?", re.ASCII)


def parse_moment(text: str, date_order: str = "") -> Moment:
    """A plain date stays a date, since it stands for a whole working day."""
    for kind in (date, datetime) if len(text) <= 10 else (datetime,):
        try:
            return kind.fromisoformat(text)
        except ValueError:
            continue
    return _parse_loosely(text, date_order)


def parse_near_moment(text: str, date_order: str = "") -> Moment:
    moment = parse_moment(text, date_order)
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise BadValueError(f"{quote(text)} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
    return moment


def date_order_of(texts: Iterable[str]) -> str:
    """The order of day and month, if these dates settle it."""
    dates = [found for text in texts if (found := _NUMERIC_DATE.match(text))]
    orders = {"dmy" for found in dates if int(found[1]) > 12 or found[2] == "."}
    orders |= {"mdy" for found in dates if int(found[3]) > 12}
    return orders.pop() if len(orders) == 1 else ""


def _parse_loosely(text: str, date_order: str) -> Moment:
    from dateutil import parser

    numeric = _NUMERIC_DATE.match(text)
    order = (date_order or date_order_of([text])) if numeric else ""
    if numeric and not order and int(numeric[1]) != int(numeric[3]):
        raise BadValueError(
            f"{quote(text)} may have the day or the month first. "
            'Write it like 2027-04-03, or give the table\'s source date_order = "dmy" or "mdy".'
        )
    try:
        # dateutil fills what is missing from a default, so two defaults show what the text left out.
        first, second = (
            parser.parse(text[:80], default=default, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_offset)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
        )
    except ValueError, ArithmeticError:
        first, second = datetime.min, datetime.max
    # dateutil swaps day and month when the stated order does not fit, and reads UTC+2 as west of Greenwich.
    swapped = numeric and order and first.month != int(numeric[1 if order == "mdy" else 3])
    if first.date() != second.date() or swapped or re.search(r"(?i)(utc|gmt)[+-]|^[\d.,]{1,7}$", text):
        raise BadValueError(f"{quote(text)} is not a date or date-time. Write it like 2027-03-07 14:30.")
    return first if first.hour == second.hour else first.date()


def _offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name several zones")
    return offset


def parse_clock_time(text: str) -> int:
    """Seconds after midnight."""
    found = _CLOCK_TIME.fullmatch(text.strip())
    if not found or int(found[1]) > 23:
        raise BadValueError(f"{quote(text)} is not a time of day. Write it like 06:00, from 00:00 to 23:59.")
    return int(found[1]) * HOUR + int(found[2]) * MINUTE + int(found[3] or 0)


def format_clock_time(seconds: int) -> str:
    text = f"{seconds // HOUR:02}:{seconds // MINUTE % 60:02}"
    return f"{text}:{seconds % 60:02}" if seconds % 60 else text
