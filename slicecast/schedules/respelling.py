"""Writes a schedule so that it fires some minutes later, changing as little of its text as it can.

Only the minute and the hour change. `leeway.py` says for which shifts that gives the same runs, later.
"""

import re
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple

from slicecast.model.clock import Clock
from slicecast.model.durations import MINUTE
from slicecast.model.moments import parse_near_moment
from slicecast.model.zones import parse_zone
from slicecast.schedules.dialects import members, own_dialect, parse_schedules
from slicecast.schedules.family import MACROS
from slicecast.schedules.kinds import Days, Pattern, Times, Values, WeekDays

_ZONE_FIRST = re.compile(r"(?:CRON_)?TZ=\S+ ")
_SECONDS_FIRST = ("quartz", "spring")
# Their manuals write an open-ended step as 5/15, which Debian's cron refuses.
_OPEN_STEPS = ("quartz", "spring", "eventbridge", "systemd")
STAMP = re.compile(r"(?i)\d{8}T\d{6}")


class Member(NamedTuple):
    """One of a job's schedules."""

    zone: str  # the CRON_TZ= before it, if any
    text: str
    dialect: str

    @classmethod
    def each(cls, schedule: str, dialect: str) -> list[Member]:
        found = []
        for text in members(schedule) if ";" in schedule else [schedule]:
            zone = named[0] if text[0] in "CT" and (named := _ZONE_FIRST.match(text)) else ""
            found.append(cls(zone, text[len(zone) :], own_dialect(text[len(zone) :]) or dialect))
        return found

    def fields(self) -> list[str]:
        """Of a row of cron fields, with a shorthand written out."""
        if len(words := self.text.split()) > 1:
            return words
        macro = "@" + self.text.lower().removeprefix("@")
        return ["0"] * (self.dialect in _SECONDS_FIRST) + (MACROS | {"@quarterly": "0 0 1 */3 *"})[macro].split()


def later_times(times: Times, minutes: int) -> Times:
    """The minutes must all pass into the same hour, unless every hour is listed."""
    carry = (times.minutes[0] + minutes) // 60
    return Times(_turned(times.hours, carry, 24), _turned(times.minutes, minutes, 60), times.seconds)


@cache
def _turned(values: Values, steps: int, size: int) -> Values:
    return tuple(sorted((value + steps) % size for value in values))


def later_schedule(schedule: str, dialect: str, minutes: int) -> str:
    return "; ".join(each.zone + _later_member(each, minutes) for each in Member.each(schedule, dialect))


def later_moment(text: str, clock: Clock, minutes: int) -> str:
    """For a one-time job. It has an offset if the text had one, or if the clock shows that time twice."""
    moment = parse_near_moment(text)
    instant = clock.start_of(moment) + minutes * MINUTE
    if isinstance(moment, datetime) and moment.tzinfo:
        later = datetime.fromtimestamp(instant, moment.tzinfo)
    else:
        later = clock.local(instant) if clock.is_repeated(instant) else clock.local(instant).replace(tzinfo=None)
    seconds = later.second or re.search(r"(?<![-+\d])\d+:\d\d:\d\d", text)
    spelt = later.isoformat(" " if " " in text else "T", "seconds" if seconds else "minutes")
    return spelt.replace("+00:00", "Z") if text.endswith("Z") else spelt


def _later_member(member: Member, minutes: int) -> str:
    text, dialect = member.text, member.dialect
    patterns = [each for each in parse_schedules(text, dialect) if isinstance(each, Pattern)]
    if dialect == "rrule":
        return _later_rules(text, patterns, minutes)
    if dialect == "systemd":
        return _later_event(text, patterns[0], minutes)
    if text.startswith("at("):
        return f"at({later_moment(text[3:-1].strip(), Clock(parse_zone('UTC')), minutes)})"
    if text.startswith("cron("):
        return f"cron({_later_member(member._replace(text=text[5:-1].strip()), minutes)})"
    words, place, old = member.fields(), int(dialect in _SECONDS_FIRST), patterns[0].times
    new = later_times(old, minutes)
    words[place] = _field(words[place], old.minutes, new.minutes, 59, dialect)
    words[place + 1] = _field(words[place + 1], old.hours, new.hours, 23, dialect)
    return " ".join(words)


@cache
def _field(text: str, old: Values, new: Values, highest: int, dialect: str) -> str:
    """The new values in the manner of the text: a step for a step, ranges for ranges, and its leading zeros.

    It never gains a star, by which Debian's cron tells what to do at a clock change.
    """
    if new == old:
        return text
    width, dash = 2 if dialect == "systemd" or re.search(r"\b0\d", text) else 1, ".." if dialect == "systemd" else "-"
    first, last, step = f"{new[0]:0{width}}", f"{new[-1]:0{width}}", new[1] - new[0] if new[1:] else 0
    if "/" in text and step > 1 and new == tuple(range(new[0], new[-1] + 1, step)):
        if new[-1] + step <= highest:
            return f"{first}{dash}{last}/{step}"
        is_open = re.fullmatch(r"\d+/\d+", text) or (dialect in _OPEN_STEPS and dash not in text)
        return f"{first}/{step}" if is_open else f"{first}{dash}{highest}/{step}"
    items = []
    for _, pairs in groupby(enumerate(new), lambda pair: pair[1] - pair[0]):
        stretch = [f"{value:0{width}}" for _, value in pairs]
        items += [stretch[0] + dash + stretch[-1]] if dash in text and stretch[1:] else stretch
    return ",".join(items)


def _later_event(text: str, pattern: Pattern, minutes: int) -> str:
    words = text.split()
    zone = [words.pop()] if pattern.zone else []
    if words[0].lower().endswith("ly"):
        words = _written_out(pattern)
    clock = words.pop().split(":") if ":" in words[-1] else ["00", "00"]
    old, new = pattern.times, later_times(pattern.times, minutes)
    clock[0] = _field(clock[0], old.hours, new.hours, 23, "systemd")
    clock[1] = _field(clock[1], old.minutes, new.minutes, 59, "systemd")
    return " ".join([*words, ":".join(clock), *zone])


def _written_out(shorthand: Pattern) -> list[str]:
    """As `systemd-analyze calendar` writes `daily`, `weekly` and the like."""
    days, every = shorthand.days, Days()
    months = "*" if days.months == every.months else ",".join(f"{month:02}" for month in days.months)
    date = f"*-{months}-{'*' if days.month_days == every.month_days else '01'}"
    return ["Mon"] * (days.week_days != WeekDays()) + [date, "*:00:00" if shorthand.times.hours[1:] else "00:00:00"]


def _later_rules(text: str, patterns: list[Pattern], minutes: int) -> str:
    """DTSTART, UNTIL and EXDATE move with the runs. A time that a rule does not state comes from DTSTART."""
    rules, has_start = iter(patterns), "DTSTART" in text.upper()

    def later_stamp(found: re.Match[str]) -> str:
        moment = datetime.fromisoformat(found[0].upper()) + timedelta(minutes=minutes)
        return f"{moment:%Y%m%dT%H%M%S}"

    def later_rule(rule: str) -> str:
        old = next(rules).times
        new = later_times(old, minutes)
        for part, before, after in (("BYHOUR", old.hours, new.hours), ("BYMINUTE", old.minutes, new.minutes)):
            if stated := re.search(rf"(?i)(?<={part}=)[+\d,]+", rule):
                rule = rule[: stated.start()] + ",".join(map(str, after)) + rule[stated.end() :]
            elif before != after and not has_start:
                rule = re.sub(r"(?i)FREQ=[A-Z]+(?:;[A-Z]+=[-+\w,]+)*", rf"\g<0>;{part}={after[0]}", rule)
        return rule

    pieces = re.split(r"(?i)(?=RRULE:|(?:(?<=[^;]\s)|(?<=\\n))FREQ=)", STAMP.sub(later_stamp, text))
    return "".join(later_rule(piece) if "FREQ=" in piece.upper() else piece for piece in pieces)
