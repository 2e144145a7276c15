"""The keys of a job, and how the text of each is read."""

import math
import re
from collections.abc import Callable
from decimal import Decimal

from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.moments import parse_clock_time, parse_moment, parse_near_moment
from slicecast.model.wording import quote
from slicecast.model.zones import parse_zone

LABEL = "labels."
MILLION = 1_000_000

_BOOLEANS = dict.fromkeys(("true", "yes", "y", "t", "on", "1", "1.0", "enabled", "active"), True)
_BOOLEANS |= dict.fromkeys(
    ("false", "no", "n", "f", "off", "0", "0.0", "disabled", "inactive", "paused", "suspended"), False
)


def parse_boolean(text: str) -> bool:
    if (value := _BOOLEANS.get(text.strip().lower())) is None:
        raise BadValueError(f"{quote(text)} is neither true nor false. Write true, false, yes, no, 1 or 0.")
    return value


def one_of(*allowed: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if (word := text.strip().lower()) not in allowed:
            raise BadValueError(f"{quote(text)} is not allowed. Use {', '.join(allowed)}.")
        return word

    return parse


def parse_start_by(text: str) -> int:
    """Seconds after the due time or, for a time of day, -1 less its seconds after midnight."""
    return -1 - parse_clock_time(text) if re.fullmatch(r"\d\d?:\d\d", text) else parse_seconds(text)


def parse_needs(text: str) -> dict[str, int]:
    """Pool name to quantity, in whole millionths."""
    needs = {}
    for item in re.split(r"[,;](?!\d+\s*(?:[,;]|$))", text):
        found = re.fullmatch(r"\s*([^=]*[^=\s])\s*(?:=\s*(\d{0,12}[.,]?\d+(?:e-\d\d?)?)\s*)?", item, re.ASCII)
        if not found or found[1] in needs:
            raise BadValueError(f"{quote(text)} is not a list of pools and quantities. Write it like db=1, cpu=0.5.")
        needs[found[1]] = math.ceil(Decimal((found[2] or "1").replace(",", ".")) * MILLION)
    return needs


JOB_KEYS: dict[str, Callable[[str], object]] = {
    "name": str,
    "schedule": str,
    "dialect": str,
    "at": parse_near_moment,
    "timezone": parse_zone,
    "day_start": parse_clock_time,
    "active_from": parse_moment,
    "active_until": parse_moment,
    "anchor": parse_near_moment,
    "jitter": parse_seconds,
    "delay": parse_seconds,
    "duration": parse_seconds,
    "enabled": parse_boolean,
    "system": parse_boolean,
    "pinned": parse_boolean,
    "overlap": one_of("allow", "skip", "queue", "latest", "replace"),
    "missed": one_of("wait", "skip", "latest"),
    "start_by": parse_start_by,
    "needs": parse_needs,
    "calendar": str,
    "except_calendar": str,
    "roll": one_of("skip", "next", "previous"),
    "host": str,
    "target_host": str,
    "server": str,
    "application": str,
    "folder": str,
    "owner": str,
    "description": str,
}
BOOLEAN_KEYS = tuple(key for key, parse in JOB_KEYS.items() if parse is parse_boolean)
MOMENT_KEYS = ("at", "active_from", "active_until", "anchor")
DURATION_KEYS = tuple(key for key, parse in JOB_KEYS.items() if parse is parse_seconds)

# Each of these decides whether or when a run starts. Taking one for a label would give a wrong forecast.
UNSUPPORTED_KEYS = frozenset(
    {
        *("triggered_by", "after", "after_if_scheduled", "look_back", "ordered_by", "waits_for", "confirm"),
        *("repeat", "locks"),
    }
)
UNSUPPORTED = "changes when a job runs, and this version does not simulate it"


def column_of(key: str) -> str:
    """The column of the job table for what a user calls a job key or label."""
    return key if key in JOB_KEYS or key == "source" or key.startswith(LABEL) else LABEL + key
