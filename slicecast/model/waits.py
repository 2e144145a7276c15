"""The values of the job keys that make a run wait."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.moments import parse_clock_time
from slicecast.model.wording import quote

MILLION = 1_000_000
_SUFFIXES = ("", "previous", "next", "any")
_COMMA = re.compile(r",(?![^()]*\))")


class EventName(NamedTuple):
    name: str
    date: str  # previous, next, any, or empty for the run's own order date

    def __str__(self) -> str:
        return "@".join(filter(None, self))


class Repeat(NamedTuple):
    every: int
    from_end: bool
    times: int | None


class TimeLimit(NamedTuple):
    """A time of day, or a time after something."""

    seconds: int
    on_clock: bool


def parse_names(text: str) -> list[str]:
    """Commas in brackets do not part names: a crontab's job may have its schedule there."""
    return [name for part in _COMMA.split(text) if (name := part.strip())] if "," in text else [text] * bool(text)


@lru_cache(maxsize=1 << 16)
def parse_time_limit(text: str) -> TimeLimit:
    if re.fullmatch(r"\d\d?:\d\d(?::\d\d)?", text):
        return TimeLimit(parse_clock_time(text), on_clock=True)
    return TimeLimit(parse_seconds(text), on_clock=False)


def parse_priority(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,6}", text):
        raise BadValueError(f"{quote(text)} is not a whole number. Write it like 10 or -1; higher goes first.")
    return int(text)


@lru_cache(maxsize=1 << 16)
def parse_quantity(text: str) -> int:
    """In whole millionths."""
    if not re.fullmatch(r"\d{0,9}[.,]?\d{1,20}(?:e-\d\d?)?", text, re.ASCII) or Decimal(text.replace(",", ".")) > 10**9:
        raise BadValueError(f"{quote(text)} is not a quantity. Write it like 4 or 0.5, up to a billion.")
    return math.ceil(Decimal(text.replace(",", ".")) * MILLION)


def format_quantity(millionths: int) -> str:
    return f"{millionths / MILLION:,.6f}".rstrip("0").rstrip(".")


def _pairs(text: str, example: str) -> dict[str, str]:
    items = [item.partition("=") for item in re.split(r"[,;](?!\d+\s*(?:[,;]|$))", text) if item.strip()]
    pairs = {key.strip(): value.strip() for key, _, value in items}
    if "" in pairs or len(pairs) < len(items):
        raise BadValueError(f"{quote(text)} is not allowed. Write it like {example}, naming each once.")
    return pairs


@lru_cache(maxsize=1 << 18)
def parse_needs(text: str) -> Mapping[str, int]:
    return {pool: parse_quantity(amount or "1") for pool, amount in _pairs(text, "db=1, cpu=0.5").items()}


def parse_locks(text: str) -> dict[str, bool]:
    """Each lock, and whether it is exclusive."""
    locks = _pairs(text, "ledger=exclusive, rates=shared")
    if wrong := [mode for mode in locks.values() if mode.lower() not in ("shared", "exclusive")]:
        raise BadValueError(f"{quote(wrong[0])} is not a kind of lock. Write name=shared or name=exclusive.")
    return {name: mode.lower() == "exclusive" for name, mode in locks.items()}


def parse_repeat(text: str) -> Repeat:
    example = "every=10m, from=end, times=5"
    given = _pairs(text, example)
    counted_from, times = given.get("from", "start").lower(), given.get("times", "")
    if "every" not in given or given.keys() - {"every", "from", "times"} or counted_from not in ("start", "end"):
        raise BadValueError(f"{quote(text)} is not allowed. Write it like {example}; `from` is start or end.")
    if not re.fullmatch(r"[0-9]{0,9}", times):
        raise BadValueError(f"times {quote(times)} is not a whole number.")
    return Repeat(parse_seconds(given["every"]), counted_from == "end", int(times) if times else None)


@lru_cache(maxsize=1 << 18)
def parse_waits(text: str) -> tuple[tuple[EventName, ...], ...]:
    """All of the outer ones must hold, and any of the inner will do."""
    return tuple(tuple(map(_event, entry.split("|"))) for entry in parse_names(text))


def parse_events(text: str) -> list[EventName]:
    if "|" in text:
        raise BadValueError(f"{quote(text)} has a |, which only waits_for may have. Part events with commas.")
    return [event for (event,) in parse_waits(text)]


def _event(text: str) -> EventName:
    name, _, date = (part.strip() for part in text.partition("@"))
    if not name or date not in _SUFFIXES:
        raise BadValueError(f"{quote(text)} is not an event. Write a name, perhaps with @previous, @next or @any.")
    return EventName(name, date)
