"""Lays patterns and intervals out as lattices, before any time zone is applied."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, ranges, spread
from slicecast.model.durations import DAY, HOUR, MINUTE
from slicecast.model.lattice import Lattice
from slicecast.model.texts import number
from slicecast.schedules.kinds import Days, MonthDays, Pattern, Times, Values, WeekDays

_TIMES_AT_ONCE = 20_000


def pattern_grid(patterns: Sequence[Pattern], start: int, end: int) -> Lattice:
    """The wall times of each pattern, on every day that the instants [start, end) touch in any zone."""
    days, day_lo, day_hi = _days([p.days for p in patterns], np.arange(start // DAY - 1, end // DAY + 2))
    times, time_lo, time_hi = _times([p.times for p in patterns])
    owner = np.arange(len(patterns))
    return Lattice(days, times, owner, day_lo, day_hi, time_lo, time_hi, np.zeros_like(owner)).pruned()


def interval_grid(periods: Ints, origins: Ints, start: int, end: int) -> Lattice:
    """Every whole period before and after each origin. A 'day' is the fewest periods that fill a real one."""
    codes, rows = distinct(periods)
    period = periods[rows]
    per_day = -(-DAY // period)
    stride = period * per_day
    first, last = start // stride - 1, end // stride + 1
    day_edges, time_edges = edges(last - first), edges(per_day)
    return Lattice(
        days=ranges(first, last) * np.repeat(stride, last - first),
        times=ranges(np.zeros_like(per_day), per_day) * np.repeat(period, per_day),
        owner=np.arange(len(periods)),
        day_lo=day_edges[codes],
        day_hi=day_edges[codes + 1],
        time_lo=time_edges[codes],
        time_hi=time_edges[codes + 1],
        shift=origins % periods,
    )


def _times(times: Sequence[Times]) -> tuple[Ints, Ints, Ints]:
    codes, times = number(times)
    parts = [_seconds(times[lo : lo + _TIMES_AT_ONCE]) for lo in range(0, len(times) or 1, _TIMES_AT_ONCE)]
    seconds, sizes = map(np.concatenate, zip(*parts, strict=True))
    starts = edges(sizes)
    return seconds, starts[codes], starts[codes + 1]


def _seconds(times: Sequence[Times]) -> tuple[Ints, Ints]:
    """Each one's seconds after midnight, end to end, and how many each has."""
    seconds, sizes = np.zeros(len(times), np.int64), np.ones(len(times), np.int64)
    for place, unit in enumerate((HOUR, MINUTE, 1)):
        field_codes, fields = number([each[place] for each in times])
        if fields != [(0,)]:
            starts = edges([len(values) for values in fields])
            lo, hi = starts[field_codes], starts[field_codes + 1]
            earlier, value = spread(np.repeat(lo, sizes), np.repeat(hi, sizes))
            seconds = seconds[earlier] + (ints(list(chain.from_iterable(fields))) * unit)[value]
            sizes = sizes * (hi - lo)
    return seconds, sizes


class _Dates(NamedTuple):
    year: Ints
    month: Ints
    month_day: Ints
    month_length: Ints
    weekday: Ints

    @classmethod
    def of(cls, day_numbers: Ints) -> _Dates:
        months = day_numbers.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        first, following = (
            month.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) for month in (months, months + 1)
        )
        # 1 January 1970 was a Thursday.
        return cls(
            months // 12 + 1970, months % 12 + 1, day_numbers - first + 1, following - first, (day_numbers + 4) % 7
        )

    def in_years(self, years: Values | None) -> Flags:
        return np.isin(self.year, self.year if years is None else years)

    def in_months(self, months: Values) -> Flags:
        return _among(self.month, months)

    def on_month_days(self, wanted: MonthDays) -> Flags:
        found = _among(self.month_day, wanted.days) | _among(self.month_day - self.month_length - 1, wanted.days)
        for day in wanted.weekdays_nearest:
            target = self.month_length + day + 1 if day < 0 else np.full_like(self.month_day, day)
            target = np.minimum(target, self.month_length) if wanted.clamped else target
            weekday = (self.weekday + target - self.month_day) % 7
            # The nearest weekday is never sought in another month.
            step = np.select(
                [
                    (weekday == 6) & (target == 1),
                    weekday == 6,
                    (weekday == 0) & (target == self.month_length),
                ],
                [2, -1, -2],
                default=ints(weekday == 0),
            )
            found |= (self.month_day == target + step) & (target >= 1) & (target <= self.month_length)
        return found

    def on_week_days(self, wanted: WeekDays) -> Flags:
        found = _among(self.weekday, wanted.days)
        for weekday, nth in wanted.nth:
            week = (self.month_day + 6) // 7 if nth > 0 else (self.month_day - self.month_length - 1) // 7
            found |= (self.weekday == weekday) & (week == nth)
        return found


def _among(column: Ints, values: Values) -> Flags:
    table = np.zeros(64, np.bool_)
    table[list(values)] = True
    return table[column]


def _days(rules: Sequence[Days], day_numbers: Ints) -> tuple[Ints, Ints, Ints]:
    def matrix[T: Hashable](parts: Sequence[T], match: Callable[[T], Flags]) -> NDArray[np.uint8]:
        codes, values = number(parts)
        rows = np.array([match(value) for value in values], np.bool_).reshape(len(values), len(day_numbers))
        return np.packbits(rows, axis=1)[codes]

    codes, rules = number(rules)
    dates = _Dates.of(day_numbers)
    by_date = matrix([rule.month_days for rule in rules], dates.on_month_days)
    by_weekday = matrix([rule.week_days for rule in rules], dates.on_week_days)
    either = np.array([rule.either for rule in rules], np.bool_)[:, None]
    bits = np.where(either, by_date | by_weekday, by_date & by_weekday)
    bits &= matrix([rule.months for rule in rules], dates.in_months) & matrix(
        [rule.years for rule in rules], dates.in_years
    )
    # Rules that pick the same days share them, so that their jobs can be counted together.
    shared, picks = number([row.tobytes() for row in bits])
    bits = np.frombuffer(b"".join(picks), np.uint8).reshape(len(picks), bits.shape[1])
    pick, day = np.nonzero(np.unpackbits(bits, axis=1))
    starts = edges(np.bincount(pick, minlength=len(picks)))
    return day_numbers[day] * DAY, starts[shared[codes]], starts[shared[codes] + 1]
