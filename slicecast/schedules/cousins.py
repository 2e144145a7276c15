"""The other dialects that are a row of cron fields, each as its own scheduler reads them."""

import re
from dataclasses import replace
from functools import cache
from typing import override

from slicecast.model.errors import BadValueError
from slicecast.model.moments import parse_near_moment
from slicecast.schedules.cron import every
from slicecast.schedules.family import FIVE_FIELDS, FIVE_FIELDS_NEEDED, MACROS, Cron, croniter_values
from slicecast.schedules.fields import HOURS, MINUTES, MONTH_DAYS, MONTHS, SECONDS, WEEK_DAYS, WEEKDAY_NAMES, Field
from slicecast.schedules.kinds import (
    FOLLOW_CLOCK,
    SKIP_OR_FIRST,
    ClockRule,
    Gap,
    MonthDays,
    Pattern,
    Repeat,
    Schedule,
    Values,
)

_PLAIN_FIELDS = (MINUTES, HOURS, MONTH_DAYS, MONTHS, WEEK_DAYS, SECONDS)
_SECONDS_FIRST = (1, 2, 3, 4, 5, 0, None)


def _has_item(items: set[str], *texts: str) -> bool:
    return any(not items.isdisjoint(text.split(",")) for text in texts)


# robfig/cron 3 forgets that a field was a star once it has a step above 1.
KUBERNETES = Cron(
    fields=_PLAIN_FIELDS,
    form=FIVE_FIELDS_NEEDED,
    layouts={5: FIVE_FIELDS},
    either=lambda day, weekday: not _has_item({"*", "?", "*/1", "?/1"}, day, weekday),
    clock_rule=lambda *_: FOLLOW_CLOCK,
    macros=MACROS,
)

_GITHUB = Cron(
    fields=_PLAIN_FIELDS,
    form=FIVE_FIELDS_NEEDED,
    layouts={5: FIVE_FIELDS},
    either=lambda day, weekday: "*" not in (day, weekday),
    clock_rule=lambda *_: ClockRule(Gap.ONCE_AT_END, Repeat.FIRST),
    macros={},
)


def github(text: str) -> Schedule:
    pattern = _GITHUB.parse(text)
    if isinstance(pattern, Pattern) and (minutes := _five_apart(pattern.times.minutes)) != pattern.times.minutes:
        return pattern._replace(times=pattern.times._replace(minutes=minutes))
    return pattern


@cache
def _five_apart(minutes: Values) -> Values:
    """GitHub runs a workflow at most once in five minutes."""
    kept = [minutes[0]]
    for minute in minutes:
        kept += [minute] * (minute - kept[-1] >= 5)
    return tuple(kept)


class _QuartzWeekday(Field):
    @override
    def expand(self, item: str) -> Values:
        return (7,) if item.upper() == "L" else super().expand(item)


def _one_question_mark(day: str, weekday: str) -> bool:
    if (day == "?") == (weekday == "?"):
        raise BadValueError("exactly one of the day of month and the weekday must be ?.")
    return False


QUARTZ = Cron(
    fields=(
        replace(MINUTES, backwards="wrap"),
        replace(HOURS, backwards="wrap"),
        replace(MONTH_DAYS, backwards="wrap", specials=True),
        replace(MONTHS, backwards="wrap"),
        _QuartzWeekday("weekday", 1, 7, WEEKDAY_NAMES, backwards="wrap", specials=True),
        replace(SECONDS, backwards="wrap"),
    ),
    form="needs six or seven fields (second, minute, hour, day of month, month, weekday, year), like '0 30 2 ? * MON'.",
    layouts={6: _SECONDS_FIRST, 7: (1, 2, 3, 4, 5, 0, 6)},
    either=_one_question_mark,
    clock_rule=lambda *_: ClockRule(Gap.SKIP, Repeat.SECOND),
    macros={},
)

_EVENTBRIDGE = replace(
    QUARTZ,
    form="needs six fields (minute, hour, day of month, month, weekday, year), like 'cron(30 2 ? * MON *)'.",
    layouts={6: (0, 1, 2, 3, 4, None, 5)},
    clock_rule=lambda *_: SKIP_OR_FIRST,
)


def eventbridge(text: str) -> Schedule:
    kind, _, inner = text.removesuffix(")").partition("(") if text.endswith(")") else ("cron", "", text)
    if kind == "rate":
        if not re.fullmatch(r"\s*\d+ (?:minute|hour|day)s?\s*", inner):
            raise BadValueError("a rate is a whole number of minutes, hours or days, like rate(5 minutes).")
        return every(inner)
    if kind == "at":
        inner = f"{parse_near_moment(inner.strip()):%M %H %d %m ? %Y}"
    elif kind != "cron" or not inner.strip():
        raise BadValueError(_EVENTBRIDGE.form)
    return _EVENTBRIDGE.parse(inner)


class _SpringWeekday(Field):
    """Spring's week runs from Monday to Sunday, which is 0 only where it begins a range."""

    @override
    def ends(self, lo: str | None, hi: str | None, step: str | None) -> tuple[int, int]:
        first, last = super().ends(lo or "1", hi if lo else "7", step)
        if hi:
            return first % 7, 7 if hi.upper() == "SUN" else last
        return (7, 7) if lo and lo.upper() == "SUN" else (first, last)


SPRING = Cron(
    fields=(
        *(MINUTES, HOURS, replace(MONTH_DAYS, specials=True), MONTHS),
        _SpringWeekday("weekday", 0, 7, WEEKDAY_NAMES, specials=True),
        SECONDS,
    ),
    form="needs six fields (second, minute, hour, day of month, month, weekday), like '0 30 2 * * MON-FRI'.",
    layouts={6: _SECONDS_FIRST},
    either=lambda *_: False,
    clock_rule=lambda *_: FOLLOW_CLOCK,
    macros=MACROS,
)


class _CroniterField(Field):
    """croniter itself expands these, with its own ways: `3-3` is every value, and `22-2` wraps."""

    @override
    def expand(self, item: str) -> Values:
        place = [field.title for field in _PLAIN_FIELDS].index(self.title)
        try:
            found = croniter_values(item, place)
            return tuple(range(self.lo, self.hi + 1)) if "*" in found else tuple(map(int, found))
        except ValueError:
            raise self.refusal(item) from None


_ONCE_AT_END = ClockRule(Gap.ONCE_AT_END, Repeat.BOTH)
_CRONITER = Cron(
    fields=(
        _CroniterField("minute", 0, 59),
        _CroniterField("hour", 0, 23),
        _CroniterField("day of month", 1, 31, specials=True),
        _CroniterField("month", 1, 12, MONTHS.names),
        _CroniterField("weekday", 0, 7, WEEKDAY_NAMES, specials=True),
        _CroniterField("second", 0, 59),
    ),
    form="needs five to seven fields (minute, hour, day of month, month, weekday, second, year).",
    layouts={5: FIVE_FIELDS, 6: (0, 1, 2, 3, 4, 5, None), 7: range(7)},
    either=lambda day, weekday: (
        not (_has_item({"*", "?"}, day, weekday) or "w" in day.lower() or re.search(r"(?i)#|l\d", weekday))
    ),
    clock_rule=lambda _minute, _hour, times: FOLLOW_CLOCK if len(times.hours) == 24 else _ONCE_AT_END,
    macros=MACROS,
    picks=True,
)
# Airflow asks croniter for the next naive time, and then places it, unless the job runs in every hour.
_PLACED = ClockRule(Gap.SHIFT_FIRST, Repeat.SECOND)
_AIRFLOW = replace(
    _CRONITER,
    clock_rule=lambda _minute, _hour, times: FOLLOW_CLOCK if len(times.hours) == 24 else _PLACED,
    macros=MACROS | {"@quarterly": "0 0 1 */3 *"},
    picks=False,
)


def croniter(text: str) -> Schedule:
    return _in_every_month(_CRONITER.parse(text))


def airflow(text: str) -> Schedule:
    return _in_every_month(_AIRFLOW.parse(text))


def _in_every_month(schedule: Schedule) -> Schedule:
    """To croniter, `31W` in a shorter month means its last day. Quartz leaves that month out."""
    if isinstance(schedule, Pattern) and schedule.days.month_days.weekdays_nearest:
        clamped = MonthDays((), schedule.days.month_days.weekdays_nearest, clamped=True)
        return schedule._replace(days=schedule.days._replace(month_days=clamped))
    return schedule
