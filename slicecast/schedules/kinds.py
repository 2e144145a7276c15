"""What a schedule's text means, in plain values that every dialect shares."""

from enum import Enum
from typing import NamedTuple

type Values = tuple[int, ...]


class Gap(Enum):
    """What becomes of a time that the clock skips."""

    SKIP = "skip"
    EACH_AT_END = "each missed match runs when the gap ends"
    SHIFT = "moves forward by the gap's length"


class Repeat(Enum):
    """Which of the two occurrences of a repeated time is used."""

    FIRST = "first"
    BOTH = "both"


class ClockRule(NamedTuple):
    gap: Gap
    repeat: Repeat
    # A longer jump is taken for a correction of the clock, which is followed as it stands.
    longest_jump: int = 1 << 30


FOLLOW_CLOCK = ClockRule(Gap.SKIP, Repeat.BOTH)
LIKE_DATE_TIME = ClockRule(Gap.SHIFT, Repeat.FIRST)


class Times(NamedTuple):
    hours: Values
    minutes: Values
    seconds: Values = (0,)


class MonthDays(NamedTuple):
    """Days count from 1, or back from -1 for the last."""

    days: Values = tuple(range(1, 32))
    weekdays_nearest: Values = ()


class WeekDays(NamedTuple):
    """Sunday is 0. `nth` pairs a weekday with its number in the month, -1 for the last."""

    days: Values = tuple(range(7))
    nth: tuple[tuple[int, int], ...] = ()


class Days(NamedTuple):
    month_days: MonthDays = MonthDays()
    months: Values = tuple(range(1, 13))
    week_days: WeekDays = WeekDays()
    either: bool = False  # a day need match only one of the two day fields


class Pattern(NamedTuple):
    """Each of these times on each of these days, by the wall clock."""

    times: Times
    days: Days
    rule: ClockRule


class Interval(NamedTuple):
    """Elapsed time, blind to clock changes."""

    seconds: int


class NewDay(NamedTuple):
    """The start of each working day."""


class Untimed(NamedTuple):
    """Valid, but with no time that can be forecast."""

    reason: str


class Drawn(NamedTuple):
    """A cron expression with values that the scheduler picks: Jenkins's `H`, cronie's `10~20`."""

    fields: tuple[str, ...]


type Schedule = Pattern | Interval | NewDay | Untimed | Drawn
