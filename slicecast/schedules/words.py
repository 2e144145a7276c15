"""A schedule in plain words. They come from the parsed values, so they are true for the dialect."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby, pairwise, product

from slicecast.model.durations import HOUR, MINUTE, format_seconds
from slicecast.model.jobs import EARLIEST, LATEST
from slicecast.model.moments import format_clock_time
from slicecast.model.wording import count, listed
from slicecast.model.zones import EPOCH, SECOND
from slicecast.schedules.fields import MONTH_NAMES, WEEKDAY_NAMES
from slicecast.schedules.kinds import (
    Days,
    Drawn,
    Interval,
    MonthDays,
    NewDay,
    Pattern,
    Schedule,
    Thinning,
    Times,
    Untimed,
    Values,
    WeekDays,
)


def describe(members: Sequence[Schedule]) -> str:
    return "; and ".join(map(_member, members))


def _member(schedule: Schedule) -> str:
    match schedule:
        case Pattern():
            return _pattern(schedule)
        case Drawn(draw):
            return f"at a time the scheduler picks, such as {_pattern(draw(0))}"
        case Interval(seconds):
            return f"every {format_seconds(seconds)}"
        case NewDay():
            return "at the start of each working day"
        case Untimed(reason):
            return reason


def _pattern(pattern: Pattern) -> str:
    if not all(pattern.times) or (which := _days(pattern.days)) is None:
        return "never"
    when = _times(pattern.times)
    words = [f"{when} {which}" if which else f"{when} every day" if when[3].isdigit() else when]
    if pattern.thinning:
        words += _thinning(pattern.thinning)
    bounds = (("from", pattern.since, EARLIEST), ("until", pattern.until - 1, LATEST - 1))
    words += [f"{word} {EPOCH + wall * SECOND:%Y-%m-%d %H:%M}" for word, wall, absent in bounds if wall != absent]
    return ", ".join(words + [f"{pattern.zone} time"] * bool(pattern.zone))


def _thinning(rule: Thinning) -> list[str]:
    weekdays = [f"{_ordinal(nth) if nth else 'each'} {WEEKDAY_NAMES[day]}" for day, nth in rule.year_weekdays]
    limits = (
        ([f"every {_ordinal(rule.interval)[4:]}"] * (rule.interval > 1), "only in {} " + rule.unit),
        (list(map(_ordinal, rule.year_days)), "only on {} day of the year"),
        (list(map(_ordinal, rule.weeks)), "only in {} week of the year"),
        (weekdays, "only on {} of the year"),
        (list(map(_ordinal, rule.positions)), "only {} of those in each " + rule.unit),
        ([count(len(rule.excepted), "listed time")] * bool(rule.excepted), "except at {}"),
    )
    return [form.format(_listed(parts)) for parts, form in limits if parts]


def _ordinal(number: int) -> str:
    """'the second', 'the last but 2'."""
    if number < 0:
        return "the last" if number == -1 else f"the last but {-number - 1}"
    ending = "th" if number // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return "the " + (
        ("first", "second", "third", "fourth", "fifth")[number - 1] if number <= 5 else f"{number}{ending}"
    )


def _times(times: Times) -> str:
    hours, minutes, seconds = times
    if len(hours) * len(minutes) * len(seconds) <= 4:
        return "at " + _listed([format_clock_time(h * HOUR + m * MINUTE + s) for h, m, s in product(*times)])
    within = _minutes(hours, minutes)
    if seconds == (0,):
        return within
    each = _within(seconds, "second")
    return each if within == "every minute" and each.startswith("every") else f"{each}, {within}"


def _within(values: Values, unit: str) -> str:
    if (step := _step(values, 60)) and values[0] == 0:
        return f"every {unit}" if step == 1 else f"every {step} {unit}s"
    return f"at {unit}{'s' * (len(values) > 1)} {_ranges(values, str)}"


def _minutes(hours: Values, minutes: Values) -> str:
    within = _within(minutes, "minute")
    if len(hours) == 24:
        return within if within.startswith("every") else f"{within} of every hour"
    if len(minutes) == 1 and (hour_step := _step(hours, 24)):
        return f"every {hour_step} hours from {hours[0]:02}:{minutes[0]:02}"
    if hours[-1] - hours[0] == len(hours) - 1:
        return f"{within} from {hours[0]:02}:{minutes[0]:02} to {hours[-1]:02}:{minutes[-1]:02}"
    return f"{within} in the hours {_ranges(hours, '{:02}'.format)}"


def _step(values: Values, cycle: int) -> int:
    """The even step between the values all the way round the cycle, or 0."""
    steps = {after - before for before, after in pairwise((*values, values[0] + cycle))}
    return steps.pop() if len(steps) == 1 and len(values) > 1 else 0


@cache
def _days(days: Days) -> str | None:
    """Empty for every day, and None for none."""
    by_date, by_weekday = _month_days(days.month_days), _week_days(days.week_days)
    parts = [part for part in (by_date, by_weekday) if part is not None]
    if not days.months or len(parts) < (1 if days.either else 2):
        return None
    if days.either:
        which = "" if "" in parts else "on " + ", and also on ".join(parts)
    else:
        which = "on " + ", if it falls on ".join(filter(None, parts)) if any(parts) else ""
    if len(days.months) < 12:
        which = f"{which or 'every day'} in {_ranges(days.months, lambda month: MONTH_NAMES[month - 1])}"
    return f"{which or 'every day'} in {_ranges(days.years, str)}" if days.years else which


def _month_days(wanted: MonthDays) -> str | None:
    if set(MonthDays().days) <= set(wanted.days):
        return ""
    dates = tuple(day for day in wanted.days if day > 0)
    parts = [f"day{'s' * (len(dates) > 1)} {_ranges(dates, str)}"] if dates else []
    parts += [_month_day(day) for day in wanted.days if day < 0]
    parts += [f"the weekday nearest {_month_day(day)}" for day in wanted.weekdays_nearest]
    return f"{_listed(parts)} of the month" if parts else None


def _month_day(day: int) -> str:
    return f"day {day}" if day > 0 else "the last day" if day == -1 else f"the last day but {-day - 1}"


def _week_days(wanted: WeekDays) -> str | None:
    if len(wanted.days) == 7:
        return ""
    from_monday = tuple(sorted(day or 7 for day in wanted.days))
    parts = [_ranges(from_monday, lambda day: WEEKDAY_NAMES[day % 7])] if wanted.days else []
    parts += [f"{_ordinal(nth)} {WEEKDAY_NAMES[day]} of the month" for day, nth in wanted.nth]
    return _listed(parts) if parts else None


def _ranges(values: Values, name: Callable[[int], str]) -> str:
    parts = []
    for _, group in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in group]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return _listed(parts)


def _listed(parts: Sequence[str]) -> str:
    return listed(parts, len(parts))
