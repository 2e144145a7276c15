"""The keys of a job, and how the text of each is read."""

from collections.abc import Callable

from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.moments import parse_clock_time, parse_moment, parse_near_moment
from slicecast.model.waits import (
    parse_events,
    parse_locks,
    parse_needs,
    parse_priority,
    parse_repeat,
    parse_time_limit,
    parse_waits,
)
from slicecast.model.wording import quote
from slicecast.model.zones import parse_zone

LABEL = "labels."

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
    "triggered_by": str,
    "after": str,
    "after_if_scheduled": str,
    "ordered_by": str,
    "look_back": parse_seconds,
    "waits_for": parse_waits,
    "adds": parse_events,
    "deletes": parse_events,
    "confirm": parse_boolean,
    "fails": parse_boolean,
    "critical": parse_boolean,
    "priority": parse_priority,
    "locks": parse_locks,
    "repeat": parse_repeat,
    "start_by": parse_time_limit,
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

LIST_KEYS = ("triggered_by", "after", "after_if_scheduled", "ordered_by", "waits_for", "adds", "deletes")
PAIR_KEYS = ("needs", "locks", "repeat")


def column_of(key: str) -> str:
    """The column of the job table for what a user calls a job key or label."""
    return key if key in JOB_KEYS or key == "source" or key.startswith(LABEL) else LABEL + key
