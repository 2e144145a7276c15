"""The nine kinds of rule, as a project file states them. Times stay as typed, since they recur."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import Field, PlainValidator, StrictBool, model_validator

from slicecast.model.calendars import Calendar
from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.keys import one_of
from slicecast.model.moments import Moment, parse_clock_time, parse_near_moment
from slicecast.model.pools import parse_capacity
from slicecast.model.settings import Globs, Section, Text, TextList, checked, parsed
from slicecast.model.waits import parse_priority
from slicecast.model.wording import quote, suggest

NEW_DAY, AVERAGE_START = "new-day", "average-start"
_WORDS = (NEW_DAY, AVERAGE_START, "due", "never")
_PERCENT = re.compile(r"(\d{1,4}(?:\.\d{1,4})?)\s*%", re.ASCII)


def parse_time(text: str) -> str | int | Moment:
    """One of the words, seconds after midnight, or a moment."""
    if text in _WORDS:
        return text
    return parse_clock_time(text) if re.fullmatch(r"[\d:]+", text) and ":" in text else parse_near_moment(text)


def is_dated(text: str | None) -> bool:
    return text is not None and isinstance(parse_time(text), date)


def _time(*words: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if (word := re.sub("[ _]", "-", text.lower())) in words:
            return word
        try:
            if not isinstance(parse_time(text), str):
                return text
            problem = f"{quote(text)} is not allowed here. Write a date-time like 2027-03-07 14:30."
        except BadValueError as error:
            problem = str(error)
        raise BadValueError(f"{problem} Or use {', '.join(('a time of day like 14:30', *words))}.")

    return parse


def parse_change(text: str) -> int | Decimal:
    """Seconds, or a part of the run time."""
    if percent := _PERCENT.fullmatch(text):
        return Decimal(percent[1]) / 100
    try:
        return parse_seconds(text)
    except BadValueError as error:
        raise BadValueError(f"{error} Or give a percentage like 20%.") from None


def parse_shift(text: str) -> int:
    return -parse_seconds(text[1:]) if text.startswith("-") else parse_seconds(text.removeprefix("+"))


def _parse_date(text: str) -> str:
    if isinstance(day := parse_near_moment(text), datetime):
        raise BadValueError(f"{quote(text)} has a time of day. Write an order date like 2027-03-07.")
    return day.isoformat()


class Rule(Section):
    _ways: ClassVar[tuple[str, ...]] = ()  # exactly one of these keys is needed

    kind: Text
    enabled: StrictBool = True
    calendar: Text | None = None

    @property
    def way(self) -> str:
        return next(key for key in self._ways if getattr(self, key) not in (None, False))

    def in_words(self) -> str:
        """Its keys, briefly."""
        given = self.model_dump(by_alias=True, exclude_unset=True, exclude={"kind", "enabled"})
        subject = [given.pop(self.kind)] if self.kind in given else []
        where = [f"{key} {' or '.join(globs)}" for key, globs in given.pop("where", {}).items()]
        words = (
            key
            if value is True
            else f"not {key}"
            if value is False
            else f"{key} {' and '.join(value) if isinstance(value, list) else value}"
            for key, value in sorted(given.items(), key=lambda pair: pair[0] in ("calendar", "days"))
        )
        return ", ".join([*subject, *(where or ["all jobs"] * isinstance(self, JobRule)), *words]).replace(
            ", to ", " to "
        )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self._ways and sum(getattr(self, key) not in (None, False) for key in self._ways) != 1:
            raise BadValueError(f"a {self.kind} rule needs exactly one of {', '.join(self._ways)}.")
        return self


class TimedRule(Rule):
    days: Annotated[int, Field(ge=-366, le=366, strict=True)] = 0

    @property
    def time(self) -> str:
        """When it takes effect."""
        return str(getattr(self, "at"))  # noqa: B009

    @model_validator(mode="after")
    def _days_move_a_clock_time(self) -> Self:
        if self.days and (is_dated(self.time) or self.time in _WORDS[1:]):
            raise BadValueError(f"`days` moves a time of day or new-day, not {quote(self.time)}. Remove it.")
        return self


class JobRule(Rule):
    where: Globs = Field(default_factory=dict)


type _Quantity = Annotated[str, checked(parse_capacity)] | None
type _Change = Annotated[str, checked(parse_change)] | None
type _TimeOrNewDay = Annotated[str, parsed(_time(NEW_DAY))]


class PoolRule(TimedRule):
    _ways = ("set", "increase", "decrease")

    pool: Text
    server: Text | None = None
    set: _Quantity = None
    increase: _Quantity = None
    decrease: _Quantity = None
    at: _TimeOrNewDay = NEW_DAY
    until: _TimeOrNewDay | None = None

    @property
    def name(self) -> str:
        return f"{self.server}/{self.pool}" if self.server else self.pool


class RuntimeRule(JobRule):
    _ways = ("set", "increase", "decrease")

    set: _Change = None
    increase: _Change = None
    decrease: _Change = None


class TimeFrameRule(JobRule):
    _ways = ("between", "shift", "immediately")

    between: list[Annotated[str, checked(parse_clock_time)]] | None = None
    shift: Annotated[str, checked(parse_shift)] | None = None
    immediately: StrictBool = False

    @model_validator(mode="after")
    def _two_times(self) -> Self:
        if self.between is not None and (len(self.between) != 2 or len({*map(parse_clock_time, self.between)}) < 2):
            raise BadValueError('`between` needs two different times of day, like ["22:00", "02:00"].')
        return self


class EventRule(TimedRule):
    event: Text
    action: Annotated[str, parsed(one_of("add", "delete"))] = "add"
    at: Annotated[str, parsed(_time(NEW_DAY, AVERAGE_START))] = NEW_DAY
    order_date: Annotated[str, parsed(_parse_date)] | None = None
    server: Text | None = None

    @property
    def adds_daily(self) -> bool:
        return self.action == "add" and not (self.calendar or self.order_date or is_dated(self.at))


class ForceOkRule(JobRule, TimedRule):
    at: _TimeOrNewDay = NEW_DAY


class ConfirmRule(JobRule, TimedRule):
    at: Annotated[str, parsed(_time(AVERAGE_START, "due", "never"))]


class PriorityRule(JobRule):
    priority: Annotated[str, checked(parse_priority)] | None = None
    critical: StrictBool | None = None

    @model_validator(mode="after")
    def _sets_something(self) -> Self:
        if self.priority is None and self.critical is None:
            raise BadValueError("a priority rule needs `priority`, `critical` or both.")
        return self


class SkipRule(JobRule):
    successors: Annotated[str, parsed(one_of("continue", "block"))] = "continue"


class Place(Section):
    host: TextList = Field(default_factory=list)
    server: TextList = Field(default_factory=list)


class DowntimeRule(TimedRule):
    where: Place
    start: _TimeOrNewDay = Field(alias="from")
    to: _TimeOrNewDay
    running: Annotated[str, parsed(one_of("interrupt", "finish"))] | None = None

    @property
    def time(self) -> str:
        return self.start

    @property
    def interrupts(self) -> bool:
        return self.running == "interrupt" if self.running else bool(self.where.host)

    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        if not (self.where.host or self.where.server):
            raise BadValueError("a downtime's `where` needs a host or a server.")
        if is_dated(self.to) and not is_dated(self.start):
            raise BadValueError("`from` recurs each day, but `to` has a date. Give both a date, or neither.")
        return self


KINDS: dict[str, type[Rule]] = {
    "pool": PoolRule,
    "runtime": RuntimeRule,
    "time-frame": TimeFrameRule,
    "event": EventRule,
    "force-ok": ForceOkRule,
    "confirm": ConfirmRule,
    "priority": PriorityRule,
    "skip": SkipRule,
    "downtime": DowntimeRule,
}


def read_rule(given: object) -> Rule:
    """The kind decides which keys are allowed. A tagged union would put the tag into each mistake's place."""
    if not isinstance(given, dict) or not isinstance(given.get("kind"), str):
        raise BadValueError(f"a rule needs a `kind`: {', '.join(KINDS)}.")
    if (kind := re.sub("[ _]", "-", given["kind"].strip().lower())) not in KINDS:
        raise BadValueError(f"{quote(given['kind'])} is not a kind of rule. {suggest(kind, KINDS)}")
    return KINDS[kind].model_validate(given | {"kind": kind})


type AnyRule = Annotated[Rule, PlainValidator(read_rule)]


class Stated[R: Rule](NamedTuple):
    """A rule that is switched on, with where it stands."""

    rule: R
    scenario: str  # empty for a standing rule
    number: int
    file: str
    line: int
    calendar: Calendar | None

    @property
    def label(self) -> str:
        own = f"{self.rule.kind} rule {self.number}"
        return f"{own} of the scenario {self.scenario}" if self.scenario else f"standing {own}"

    def problem(self, message: str) -> Problem:
        return Problem(self.file, self.line, f"{self.label}: {message}")
