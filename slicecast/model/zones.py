"""Time zones. An instant is whole seconds since 1970 in UTC; a wall time is the same count on a zone's clock."""

import difflib
from bisect import bisect_left
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import DAY
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote

EPOCH = datetime(1970, 1, 1)
SECOND = timedelta(seconds=1)
_PROBED_AT_ONCE = 64 * DAY


class Era(NamedTuple):
    """The instants [start, end), during which a zone's clock is `offset` seconds ahead of UTC."""

    start: int
    end: int
    offset: int


@cache
def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        zones = _zones_by_spelling()
    spelling = name.strip().lower().replace(" ", "_")
    if spelling in zones and zones[spelling].lower() == spelling:
        return ZoneInfo(zones[spelling])
    nearest = difflib.get_close_matches(spelling, zones, n=1, cutoff=0.85)
    advice = f"Did you mean {zones[nearest[0]]!r}?" if nearest else "Use an IANA name like Europe/Paris or UTC."
    raise BadValueError(f"{quote(name)} is not a time zone. {advice}")


@cache
def _zones_by_spelling() -> dict[str, str]:
    names = sorted(available_timezones(), reverse=True)
    return {name.lower().rpartition("/")[2]: name for name in names} | {name.lower(): name for name in names}


def instant_of(wall: datetime, zone: ZoneInfo) -> int:
    """A repeated time is the first, and a skipped one moves forward by the gap, as PEP 495's fold=0 has it."""
    return int((wall if wall.tzinfo else wall.replace(tzinfo=zone, fold=0)).timestamp() // 1)


def offset_at(zone: ZoneInfo, instant: int) -> int:
    return (datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()) // SECOND


def eras(zone: ZoneInfo, start: int, end: int) -> list[Era]:
    """[start, end), cut at each clock change."""
    stretches = range(start // _PROBED_AT_ONCE, end // _PROBED_AT_ONCE + 1)
    cuts = [start, *(at for stretch in stretches for at in _changes(zone, stretch) if start < at < end)]
    return [Era(lo, hi, offset_at(zone, lo)) for lo, hi in zip(cuts, [*cuts[1:], end], strict=True)]


def offsets_at(zone: ZoneInfo, instants: Ints) -> Ints:
    if not len(instants):
        return instants
    starts, _, offsets = ints(eras(zone, int(instants.min()), int(instants.max()) + 1)).T
    return ints(offsets[np.searchsorted(starts, instants, "right") - 1])


def day_number(day: date) -> int:
    return (day - EPOCH.date()).days


def date_of(day: int | np.integer) -> date:
    return EPOCH.date() + timedelta(days=int(day))


def instants_at(zone: ZoneInfo, walls: Ints) -> Ints:
    """As `instant_of`: the old offset holds until the clock has passed what a change skips or repeats."""
    if not len(walls):
        return walls
    starts, _, offsets = ints(eras(zone, int(walls.min()) - 2 * DAY, int(walls.max()) + 2 * DAY)).T
    return ints(walls - offsets[np.searchsorted(starts[1:] + np.maximum(offsets[:-1], offsets[1:]), walls, "right")])


@cache
def _changes(zone: ZoneInfo, stretch: int) -> list[int]:
    # zoneinfo does not list its transitions. No zone changes twice in a day, so a daily probe finds them all.
    days = range(stretch * _PROBED_AT_ONCE, (stretch + 1) * _PROBED_AT_ONCE + 1, DAY)
    offsets = [offset_at(zone, day) for day in days]
    return [
        day + bisect_left(range(day, day + DAY + 1), True, key=lambda at: offset_at(zone, at) != before)
        for day, before, after in zip(days, offsets, offsets[1:], strict=False)
        if before != after
    ]
