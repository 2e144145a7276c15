"""Durations as people type them."""

import re
from decimal import Decimal
from typing import NamedTuple

from slicecast.model.errors import BadValueError
from slicecast.model.limits import MAX_SECONDS, MAX_YEARS
from slicecast.model.wording import quote

MINUTE, HOUR, DAY, WEEK = 60, 3_600, 86_400, 604_800


class Span(NamedTuple):
    """Months and days are steps on the calendar; seconds are elapsed time."""

    months: int = 0
    days: int = 0
    seconds: int = 0


_UNIT_WORDS: dict[str, tuple[int, int, int | Decimal]] = {
    "y yr yrs year years": (12, 0, 0),
    "mo mos month months": (1, 0, 0),
    "w wk wks week weeks": (0, 7, 0),
    "d day days": (0, 1, 0),
    "h hr hrs hour hours": (0, 0, HOUR),
    "m min mins minute minutes": (0, 0, MINUTE),
    "s sec secs second seconds": (0, 0, 1),
    "ms msec millis millisecond milliseconds": (0, 0, Decimal("0.001")),
}
UNITS = {word: size for words, size in _UNIT_WORDS.items() for word in words.split()}

_NUMBER = r"(?:\d{1,15}(?:[.,]\d{1,20})?|\.\d{1,20})"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\.?(?:\s*,\s*|\s+and\s+|\s*)", re.ASCII)
_CLOCK = re.compile(r"(?:(\d{1,5})\s*(?:days?,?\s+|d\s+|[.-]))?(\d{1,6}):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)")
_ISO = re.compile(r"p([\d.,ymwd]*)(?:t([\d.,hms]+))?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_EXAMPLES = "Write it like 90s, 15m, 1h30m, 2d or 01:30:00."


def parse_span(text: str) -> Span:
    months = days = seconds = Decimal(0)
    for amount, unit in _parts(text):
        if _THOUSANDS.fullmatch(amount):
            raise BadValueError(
                f"{quote(text)} is ambiguous: the comma may mark thousands or decimals. "
                f"Write {amount.replace(',', '')} or {amount.replace(',', '.')}."
            )
        size = Decimal(amount.replace(",", "."))
        months += size * UNITS[unit][0]
        days += size * UNITS[unit][1]
        seconds += size * UNITS[unit][2]
    if months % 1:
        raise BadValueError(f"{quote(text)} is not a whole number of months. Give it in days.")
    if months > 12 * MAX_YEARS or (months * 30 + days) * DAY + seconds > MAX_SECONDS:
        raise BadValueError(f"{quote(text)} is longer than the limit of {MAX_YEARS} years. Shorten it.")
    seconds += days % 1 * DAY
    # Time is whole seconds, and something that takes any time at all takes one.
    return Span(int(months), int(days), max(int(seconds + Decimal("0.5")), int(seconds > 0)))


def parse_seconds(text: str) -> int:
    """A length of elapsed time."""
    span = parse_span(text)
    if span.months:
        raise BadValueError(f"{quote(text)} has no fixed length, since months differ. Give it in days.")
    return span.days * DAY + span.seconds


def _parts(text: str) -> list[tuple[str, str]]:
    words = " ".join(text.lower().split())
    if clock := _CLOCK.fullmatch(words):
        return list(zip(clock.groups("0"), "dhms", strict=True))
    if iso := _ISO.fullmatch(words):
        words = iso[1].replace("m", "mo") + (iso[2] or "")
    if re.fullmatch(_NUMBER, words):
        raise BadValueError(f"{quote(text)} has no unit. Write {words}s, {words}m or {words}h.")
    if pair := re.fullmatch(r"(\d+):(\d\d)", words):
        raise BadValueError(
            f"{quote(text)} may be hours and minutes, or minutes and seconds. "
            f"Write {pair[1]}h{pair[2]}m or {pair[1]}m{pair[2]}s."
        )
    parts = _PART.findall(words[:200])
    if not parts or len(words) > 200 or _PART.sub("", words) or any(unit not in UNITS for _, unit in parts):
        raise BadValueError(f"{quote(text)} is not a duration. {_EXAMPLES}")
    return parts


def format_seconds(seconds: int) -> str:
    """The shortest exact form: '1h30m'."""
    parts = []
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)):
        amount, seconds = divmod(seconds, size)
        if amount:
            parts.append(f"{amount}{unit}")
    return "".join(parts) or "0s"
