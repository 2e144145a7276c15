"""What a schedule's text means, in plain values that every dialect shares."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple
from zoneinfo import ZoneInfo

from slicecast.model.jobs import EARLIEST, LATEST

type Values = tuple[int, ...]


class Gap(IntEnum):
    """What becomes of the matches in a time that the clock skips."""

    SKIP = auto()
    EACH_AT_END = auto()  # each runs as the gap ends
    ONCE_AT_END = auto()  # one run as the gap ends, unless one is due then anyway
    SHIFT = auto()  # each moves forward by the gap's length, unless one is due then anyway
    SHIFT_FIRST = auto()  # the first does, and the schedule goes on from there


class Repeat(IntEnum):
    """Which of the two occurrences of a repeated time is used."""

    FIRST = auto()
    SECOND = auto()
    BOTH = auto()


class ClockRule(NamedTuple):
    gap: Gap
    repeat: Repeat
    # A longer jump is taken for a correction of the clock, which is followed as it stands.
    longest_jump: int = 1 << 30


FOLLOW_CLOCK = ClockRule(Gap.SKIP, Repeat.BOTH)
LIKE_DATE_TIME = ClockRule(Gap.SHIFT, Repeat.FIRST)
SKIP_OR_FIRST = ClockRule(Gap.SKIP, Repeat.FIRST)


class Times(NamedTuple):
    hours: Values
    minutes: Values
    seconds: Values = (0,)


class MonthDays(NamedTuple):
    """Days count from 1, or back from -1 for the last."""

    days: Values = tuple(range(1, 32))
    weekdays_nearest: Values = ()
    clamped: bool = False  # in a month too short for one of those, its last day stands in


class WeekDays(NamedTuple):
    """Sunday is 0. `nth` pairs a weekday with its number in the month, back from -1 for the last."""

    days: Values = tuple(range(7))
    nth: tuple[tuple[int, int], ...] = ()


class Days(NamedTuple):
    month_days: MonthDays = MonthDays()
    months: Values = tuple(range(1, 13))
    week_days: WeekDays = WeekDays()
    either: bool = False  # a day need match only one of the two day fields
    years: Values | None = None


class Pattern(NamedTuple):
    """Each of these times on each of these days, by the wall clock, in the wall times [since, until)."""

    times: Times
    days: Days
    rule: ClockRule
    zone: ZoneInfo | None = None  # if the schedule names one, and not the job
    since: int = EARLIEST
    until: int = LATEST
    thinning: Thinning | None = None


class Thinning(NamedTuple):
    """What an RRULE can say and a pattern cannot. It picks among the pattern's times."""

    unit: str  # of a period: second, minute, hour, day, week, month or year
    interval: int = 1  # every so many periods, from the one that holds the pattern's `since`
    week_start: int = 1
    year_days: Values = ()
    weeks: Values = ()
    year_weekdays: tuple[tuple[int, int], ...] = ()  # as WeekDays.nth, but in the year; 0 for any
    positions: Values = ()  # among a period's times
    excepted: Values = ()  # wall times


class Interval(NamedTuple):
    """Elapsed time, blind to clock changes."""

    seconds: int


class NewDay(NamedTuple):
    """The start of each working day."""

    name: str = "@new-day"


class Untimed(NamedTuple):
    """Valid, but with no time that can be forecast."""

    reason: str


class Drawn(NamedTuple):
    """Has values that the scheduler picks: Jenkins's `H`, cronie's `10~20`."""

    draw: Callable[[int], Pattern]  # one of the patterns that it may pick, always the same for a seed


type Schedule = Pattern | Interval | NewDay | Untimed | Drawn
