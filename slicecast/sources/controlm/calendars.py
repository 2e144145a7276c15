"""Finds the calendars that a date rule names, and makes the rule a calendar named for what it says."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Literal, NamedTuple

from slicecast.model.calendars import Calendar
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.model.zones import day_number
from slicecast.sources.controlm import values
from slicecast.sources.controlm.definitions import ALL, MONTHS, PARENT, When
from slicecast.sources.controlm.rules import Combined, Confirmation, Criteria, Periodic, Roll, Side
from slicecast.sources.controlm.tokens import Token, month_tokens, week_tokens

ALWAYS, NEVER = Calendar("every day"), Calendar("no day", weekdays=())

# JSON's words, then XML's.
_ROLLS: dict[str, Roll] = {
    **dict.fromkeys(("", "donotorder", "donotrun", "ignorejob"), "drop"),
    **dict.fromkeys(("orderonnextconfirmedday", "runonnextconfirmedday", "nextday", "next"), "next"),
    **dict.fromkeys(("orderonpreviousconfirmedday", "runonpreviousconfirmedday", "prevday", "prev"), "previous"),
    **dict.fromkeys(("previousday",), "previous"),
    **dict.fromkeys(("orderanyway", "runanyway", "noconfcal"), "keep"),
}
_ROLL_WORDS = {"drop": "if in", "next": "or the next day in", "previous": "or the last day before in", "keep": "by"}
_SHIFT_FIRST = "shiftand"


class Context(NamedTuple):
    """All that a rule's days rest on, beside the rule."""

    server: str
    first_weekday: int
    date_order: str | None
    parent: Calendar | None = None  # the days of its SMART folder
    rule_based: tuple[tuple[str, When], ...] = ()  # of its folders, the nearest last


def shifts_first(when: When) -> bool:
    return when.policy.lower().startswith(_SHIFT_FIRST)


class Library:
    """A calendar of the project file beats an exported one of its name. One with only a `valid_until` extends it."""

    def __init__(self, project: Mapping[str, Calendar], exported: Mapping[tuple[str, str], Calendar | When]) -> None:
        self._project, self._exported = dict(project), dict(exported)
        for (server, name), calendar in exported.items():
            given = project.get(name)
            if given and given.valid_until and given == Calendar(name, weekdays=(), valid_until=given.valid_until):
                self._project.pop(name, None)
                if isinstance(calendar, Calendar):
                    self._exported[server, name] = replace(calendar, valid_until=given.valid_until)
        self.calendars = dict(self._project)
        for (_, name), calendar in self._exported.items():
            if isinstance(calendar, Calendar):
                self.calendars.setdefault(name, calendar)
        self._opened: list[str] = []

    def name_of(self, calendar: Calendar) -> str:
        """As a job's `calendar`. Two servers may each have their own calendar of one name."""
        name, number = calendar.name, 1
        while self.calendars.setdefault(name, calendar) != calendar:
            number += 1
            name = f"{calendar.name} #{number}"
        return "" if calendar is ALWAYS else name

    def days(self, when: When, context: Context) -> Calendar:
        """NEVER if the rule chooses no date. A job is ordered only on days when its SMART folder is."""
        own = self._criteria(when, context)
        if included := [self._rule_based(name, context) for name in when.included if name != PARENT or context.parent]:
            own = self._with_included(own, _combined("or", included), when, context)
        kept = _combined("and", [context.parent or ALWAYS, own])
        return _combined("except", [kept, *(self._rule_based(name, context) for name in when.excluded)])

    def _with_included(self, own: Calendar, included: Calendar, when: When, context: Context) -> Calendar:
        """An active period bounds all the days. A confirmation calendar acts on the job's own, if it has any."""
        days, named = {*when.month_days, *when.week_days}, when.month_calendar or when.week_calendar or when.dates
        if not named and (not days or (when.and_included and days == {*ALL})):
            months = (when.and_included and when.months) or ALL
            return self._criteria(when._replace(month_days=ALL, week_days=(), months=months), context, included)
        if when.and_included:
            return _combined("and", [own, included])
        period = When(ALL, since=when.since, until=when.until, inactive=when.inactive)
        if context.parent and PARENT in when.included:
            return self._criteria(period, context, context.parent)
        return _combined("or", [own, self._criteria(period, context, included)])

    def _rule_based(self, name: str, context: Context) -> Calendar:
        if name == PARENT:
            return context.parent or NEVER
        when = dict(context.rule_based).get(name)
        return self._named(name, context) if when is None else self._criteria(when, context)

    def _named(self, name: str, context: Context) -> Calendar:
        found = self._project.get(name) or self._exported.get((context.server, name)) or self._exported.get(("", name))
        if not found and not context.server:
            namesakes = {calendar for (_, other), calendar in self._exported.items() if other == name}
            found = namesakes.pop() if len(namesakes) == 1 else None
        if not found:
            raise values.MissingError(
                f"needs the calendar {quote(name)}, which is in no export. Add a source that exports it, or give its "
                f'days in the project file:\n[calendars.{values.toml_key(name)}]\nweekdays = ["mon-fri"]  # or dates'
            )
        if isinstance(found, Calendar):
            return found
        if name in self._opened or len(self._opened) > 4:
            raise BadValueError(f"the calendar {quote(name)} rests on itself, or on over four others in a row.")
        self._opened.append(name)
        try:
            days = self._criteria(found, context)
        finally:
            self._opened.pop()
        return replace(days, name=name) if isinstance(days, Criteria) else days

    def _criteria(self, when: When, context: Context, among: Calendar = ALWAYS) -> Calendar:
        """`among` takes the place of the month days."""
        if among is NEVER:
            return NEVER
        by_month = self._side(when.month_days, when.month_calendar, when, context, weekly=False)
        by_month = by_month if among is ALWAYS else Side((), every=True, working=among)
        by_week = self._side(when.week_days, when.week_calendar, when, context, weekly=True)
        sides, whole = [side for side in (by_month, by_week) if side], Side((), every=True, working=None)
        months = _months(when.months)
        if any(token.period for side in sides for token in side.tokens):
            months = _months(ALL)
        if not when.dates and not (sides and months):
            return NEVER
        barring = any(token.sign == "-" for side in sides for token in side.tokens)
        if whole in sides and (len(sides) == 1 or (when.either and not barring) or by_month == by_week):
            by_month, by_week = whole, None
        elif whole in sides and not when.either:
            by_month, by_week = (None if side == whole else side for side in (by_month, by_week))
        rule = Criteria(
            "",
            by_month=by_month,
            by_week=by_week,
            either=when.either and bool(by_month and by_week),
            first_weekday=context.first_weekday if by_week else 1,
            months=months,
            yearly=values.yearly_dates(when.dates, context.date_order) if when.dates else (),
            confirmation=self._confirmation(when, context),
            active=_active(when),
        )
        if by_month and by_month.every and rule == Criteria("", by_month=by_month._replace(tokens=())):
            return by_month.working or ALWAYS
        return replace(rule, name=_words(rule, when))

    def _side(self, texts: tuple[str, ...], name: str, when: When, context: Context, *, weekly: bool) -> Side | None:
        name = when.confirmation if name == "*" else name
        if not texts and not name:
            return None
        parsed = (
            week_tokens(text, context.first_weekday) if weekly else month_tokens(text)
            for text in texts
            if text != "ALL"
        )
        tokens = tuple(dict.fromkeys(token for each in parsed for token in each))
        working = self._named(name, context) if name else None
        if (period := next((t for t in tokens if t.period), None)) and not isinstance(working, Periodic):
            raise BadValueError(
                f"the day {period.text(weekly=weekly)} counts in a period, so it needs a periodic calendar from an "
                f"export{f'; {quote(name)} is not one' * bool(name)}. Add a source that exports it."
            )
        signs = {token.sign for token in tokens}
        every = "ALL" in texts or (signs <= {"+", "-"} and (bool(working) or "-" in signs))
        return Side(tokens, every, working)

    def _confirmation(self, when: When, context: Context) -> Confirmation | None:
        shift = values.whole(when.shift, "the shift", -62, 62)
        if not when.confirmation and not shift:
            return None
        if not (roll := _ROLLS.get(re.sub("[ _]", "", when.policy.lower()).removeprefix(_SHIFT_FIRST))):
            raise BadValueError(
                f"the exception policy {quote(when.policy)} is not allowed. Use DoNotOrder, OrderOnNextConfirmedDay, "
                "OrderOnPreviousConfirmedDay or OrderAnyway; in XML, IGNOREJOB, NEXTDAY, PREVDAY or NOCONFCAL."
            )
        confirmed = self._named(when.confirmation, context) if when.confirmation else None
        return Confirmation(confirmed, roll, shift, shifts_first(when))


def _months(names: tuple[str, ...]) -> tuple[int, ...]:
    if wrong := [name for name in names if name not in (*MONTHS, *ALL)]:
        raise BadValueError(f"the month {quote(wrong[0])} is not allowed. Use ALL, NONE, or JAN to DEC.")
    return tuple(number for number, name in enumerate(MONTHS, 1) if name in names or "ALL" in names)


def _active(when: When) -> tuple[int, int]:
    since, until = (
        day_number(values.full_date(text)) if text else unbounded
        for text, unbounded in zip((when.since, when.until), Criteria.active, strict=True)
    )
    return (until + 1, since - 1) if when.inactive and (when.since or when.until) else (since, until)


def _combined(how: Literal["and", "or", "except"], members: Iterable[Calendar]) -> Calendar:
    first, *others = members
    if how == "except":
        if first is NEVER:
            return NEVER
        kept = [first, *(each for each in others if each is not NEVER)]
    else:
        neutral, decisive = (ALWAYS, NEVER) if how == "and" else (NEVER, ALWAYS)
        if decisive in (first, *others):
            return decisive
        spread = (part for each in (first, *others) for part in _members(each, how))
        kept = [each for each in dict.fromkeys(spread) if each is not neutral] or [neutral]
    if len(kept) == 1:
        return kept[0]
    names = (f"({each.name})" if " " in each.name else each.name for each in kept)
    return Combined(f" {how} ".join(names), how=how, members=tuple(kept))


def _members(calendar: Calendar, how: str) -> tuple[Calendar, ...]:
    return calendar.members if isinstance(calendar, Combined) and calendar.how == how else (calendar,)


def _words(rule: Criteria, when: When) -> str:
    def side(found: Side, title: str) -> str:
        texts = [*ALL * found.every, *(Token.text(token, weekly=title == "weekdays") for token in found.tokens)]
        return f"{title} {','.join(texts)}" + (f" of {found.working.name}" if found.working else "")

    sides = [side(found, title) for found, title in ((rule.by_month, "days"), (rule.by_week, "weekdays")) if found]
    words = [(" or " if rule.either else " and ").join(sides)]
    words += ["in " + ",".join(MONTHS[month - 1] for month in rule.months)] * (len(rule.months) < 12)
    if rule.yearly:
        words = [",".join(f"{date(2000, *divmod(day, 100)).day} {MONTHS[day // 100 - 1]}" for day in rule.yearly)]
    if confirmation := rule.confirmation:
        steps = [f"{_ROLL_WORDS[confirmation.roll]} {confirmation.confirmed.name}"] if confirmation.confirmed else []
        steps += [f"shifted {confirmation.shift:+}"] * bool(confirmation.shift)
        words += reversed(steps) if confirmation.shift_first else steps
    bounds = [f"{word} {values.full_date(text)}" for word, text in (("from", when.since), ("to", when.until)) if text]
    return " ".join([*words, *["but not"] * (when.inactive and bool(bounds)), *bounds])
