"""The wall times of a recurrence rule that counts: every other week, the last weekday of the month, ten times."""

from collections.abc import Iterator

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints, nth_in_period
from slicecast.model.durations import DAY, HOUR, MINUTE, WEEK
from slicecast.model.errors import BadValueError
from slicecast.model.limits import LAST_YEAR, MAX_LISTED_RUNS
from slicecast.schedules.grids import pattern_grid
from slicecast.schedules.kinds import Pattern, Thinning

UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_SECONDS = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": WEEK, "month": 31 * DAY, "year": 366 * DAY}
_TIMES_AT_ONCE = 500_000


def walls_of(pattern: Pattern, start: int, end: int) -> Iterator[Ints]:
    """The pattern's wall times in [start, end), in order, a piece at a time."""
    start, end, thinning = max(start, pattern.since), min(end, pattern.until), pattern.thinning
    per_day = int(np.prod([len(field) for field in pattern.times]))
    # A position counts within its whole period, which may reach past a piece.
    margin = _SECONDS[thinning.unit] if thinning and thinning.positions else 0
    step, tried = min(_TIMES_AT_ONCE // max(per_day, 1) + 1, 3660) * DAY, 0
    for lo in range(start, end, step):
        hi = min(lo + step, end)
        grid = pattern_grid([pattern], lo - margin, hi + margin)
        if (tried := tried + int(grid.sizes.sum())) > MAX_LISTED_RUNS:
            raise BadValueError(
                f"A recurrence rule has more than {MAX_LISTED_RUNS:,} times to choose from. Simplify it."
            )
        _, walls = grid.expand(lo - margin, hi + margin)
        walls = _thin(walls, thinning, pattern.since) if thinning and len(walls) else walls
        yield walls[(walls >= lo) & (walls < hi)]


def end_after(pattern: Pattern, count: int) -> int:
    """The wall time just after the pattern's `count`th."""
    for walls in walls_of(pattern, pattern.since, (LAST_YEAR + 21 - 1970) * 366 * DAY):
        if len(walls) >= count:
            return int(walls[count - 1]) + 1
        count -= len(walls)
    return pattern.until


def _thin(walls: Ints, rule: Thinning, since: int) -> Ints:
    keep = (_periods(walls, rule) - _periods(ints([max(since, 0)]), rule)) % rule.interval == 0
    walls = walls[keep]
    walls = walls[_on_days(walls // DAY, rule)]
    if rule.positions:
        walls = walls[nth_in_period(_periods(walls, rule), rule.positions)]
    return walls[~np.isin(walls, rule.excepted)]


def _periods(walls: Ints, rule: Thinning) -> Ints:
    if rule.unit in ("month", "year"):
        return walls.astype("datetime64[s]").astype(f"datetime64[{rule.unit[0].upper()}]").astype(np.int64)
    # 1 January 1970 was a Thursday.
    return (walls + (4 - rule.week_start) * DAY * (rule.unit == "week")) // _SECONDS[rule.unit]


def _in_year(days: Ints) -> tuple[Ints, Ints]:
    """Each day's number in its year, from 1 and back from -1."""
    year = days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64)
    first, following = (
        each.astype("datetime64[Y]").astype("datetime64[D]").astype(np.int64) for each in (year, year + 1)
    )
    return days - first + 1, days - following


def _on_days(days: Ints, rule: Thinning) -> Flags:
    keep = np.ones(len(days), np.bool_)
    if rule.year_days:
        keep &= np.isin(_in_year(days), rule.year_days).any(axis=0)
    if rule.weeks:
        # A week belongs to the year that has its fourth day.
        forward, back = _in_year(days - (days + 4 - rule.week_start) % 7 + 3)
        keep &= np.isin(((forward + 6) // 7, back // 7), rule.weeks).any(axis=0)
    if rule.year_weekdays:
        forward, back = _in_year(days)
        keep &= np.logical_or.reduce(
            [
                ((days + 4) % 7 == weekday) & ((nth == 0) | ((forward + 6) // 7 == nth) | (back // 7 == nth))
                for weekday, nth in rule.year_weekdays
            ]
        )
    return keep
