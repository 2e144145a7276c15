"""The values of Automation API JSON: texts, lists, date rules, cycles and calendars."""

import difflib
from collections.abc import Iterator
from datetime import date
from typing import Any

from slicecast.model.calendars import Calendar
from slicecast.model.errors import BadValueError
from slicecast.model.keys import parse_boolean
from slicecast.model.wording import quote
from slicecast.sources.controlm import values
from slicecast.sources.controlm.definitions import ALL, MONTHS, PARENT, Cycle, When
from slicecast.sources.controlm.rules import listed_calendar
from slicecast.sources.controlm.tokens import month_tokens

type Object = dict[str, Any]

# Keys that are put into the objects as they are parsed. JSON of the API has no such keys.
LINE, TWICE = "@line", "@twice"
ARRAYS = frozenset(("Jobs", "Folders", "SubFolders", "Resources"))
CYCLE_KEYS = frozenset(("Rerun", "RerunIntervals", "RerunSpecificTimes"))
_DAY_KEYS = frozenset(("MonthDays", "WeekDays", "MonthDaysCalendar", "WeekDaysCalendar", "SpecificDates"))
WHEN_KEYS = _DAY_KEYS | {"Months", "DaysRelation", "StartDate", "EndDate", "ActivePeriod", "Schedule", "FromTime"}
WHEN_KEYS |= {"ToTime", "ConfirmationCalendars", "RuleBasedCalendars", "DaysKeepActive"}
_KNOWN = {
    "When": WHEN_KEYS,
    "RuleBasedCalendars": frozenset(("Included", "Excluded", "Relationship")),
    "ConfirmationCalendars": frozenset(("Calendar", "ExceptionPolicy", "ShiftBy")),
    **dict.fromkeys(
        CYCLE_KEYS, frozenset(("Every", "Units", "Intervals", "At", "From", "Times", "Tolerance", "RerunMember"))
    ),
}


def text(given: Object, key: str) -> str:
    value = given.get(key)
    if type(value) is str:
        return value.strip()
    if value is None or type(value) is bool:
        return "" if value is None else str(value).lower()
    raise BadValueError(f"{key} must be a single value, not a list or an object.")


def flag(given: Object, key: str, absent: str = "false") -> bool:
    try:
        return parse_boolean(text(given, key) or absent)
    except BadValueError as error:
        raise BadValueError(f"{key} {error}") from None


def texts(given: Object, key: str) -> tuple[str, ...]:
    items: list[Any] = value if type(value := given.get(key)) is list else [value] * (value is not None)
    if any(type(item) is not str for item in items):
        raise BadValueError(f'{key} must be a list of texts, like ["1", "15"].')
    return tuple(word for item in items for part in item.split(",") if (word := part.strip()))


def section(given: Object, key: str) -> Object:
    if (value := given.get(key)) is None:
        return {}
    if type(value) is not dict:
        raise BadValueError(f"{key} must be an object, in {{ }}.")
    return once_each(value)


def objects(given: Object, key: str) -> list[Object]:
    if type(items := given.get(key) or []) is not list or any(type(item) is not dict for item in items):
        raise BadValueError(f"{key} must be a list of objects, in [ ].")
    return items


def once_each(given: Object) -> Object:
    if TWICE in given:
        raise BadValueError(f"has the key {quote(given[TWICE])} twice, with different values. Remove or rename one.")
    return given


def unknown_keys(given: Object, title: str) -> tuple[str, ...]:
    """As things that are not modelled. A near miss is more likely a slip than a newer version's key."""
    # A rule-based calendar may be defined beside the lists of them.
    unknown = sorted(key for key in given.keys() - _KNOWN[title] - {"Comment"} if not _is_calendar(given[key]))
    for key in unknown:
        known = {name.lower(): name for name in _KNOWN[title]}
        if nearest := difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.88):
            raise BadValueError(f"{title} has the unknown key {quote(key)}. Did you mean {known[nearest[0]]!r}?")
    inner = (what for key in sorted(_KNOWN.keys() & given.keys()) for what in unknown_keys(section(given, key), key))
    return *(f"its {title}'s key {quote(key)}".replace(";", ",") for key in unknown), *inner


def _is_calendar(value: object) -> bool:
    return type(value) is dict and bool(value.keys() & {"When", "Type"})


def read_when(when: Object) -> When:
    def days(key: str) -> tuple[str, ...]:
        words = texts(when, key) or ALL
        return tuple(word for word in map(str.upper, words) if word != "NONE")

    def calendars(key: str) -> tuple[str, ...]:
        return tuple(PARENT if name.upper() == "USE PARENT" else name for name in texts(rule_based, key))

    rule_based, confirmation = section(when, "RuleBasedCalendars"), section(when, "ConfirmationCalendars")
    has_days = any(when.get(key) for key in _DAY_KEYS)
    return When(
        month_days=days("MonthDays"),
        week_days=days("WeekDays"),
        either=_relation(when, "DaysRelation", "AND") == "OR",
        months=days("Months"),
        month_calendar=text(when, "MonthDaysCalendar"),
        week_calendar=text(when, "WeekDaysCalendar"),
        dates=texts(when, "SpecificDates"),
        since=text(when, "StartDate"),
        until=text(when, "EndDate"),
        inactive=not flag(when, "ActivePeriod", "true"),
        confirmation=text(confirmation, "Calendar"),
        policy=text(confirmation, "ExceptionPolicy"),
        shift=text(confirmation, "ShiftBy"),
        included=calendars("Included"),
        excluded=calendars("Excluded"),
        # Days that are left out default to ALL, which under OR would swamp the included calendars.
        and_included=_relation(rule_based, "Relationship", "OR") == "AND" or not has_days,
        days_kept=text(when, "DaysKeepActive"),
    )


def _relation(given: Object, key: str, usual: str) -> str:
    if (word := text(given, key).upper() or usual) not in ("AND", "OR"):
        raise BadValueError(f"{key} {quote(text(given, key))} is not allowed. Use AND or OR.")
    return word


def is_by_hand(when: Object) -> bool:
    if (word := text(when, "Schedule").lower()) not in ("", "everyday", "never"):
        raise BadValueError(f"Schedule {quote(text(when, 'Schedule'))} is not allowed. Use Everyday or Never.")
    return word == "never"


def inline_calendars(when: Object) -> tuple[tuple[str, When], ...]:
    rule_based = section(when, "RuleBasedCalendars")
    inline = (name for name, value in rule_based.items() if type(value) is dict)
    return tuple((name, read_when(section(section(rule_based, name), "When"))) for name in inline)


def read_cycle(given: Object, key: str) -> Cycle:
    cycle = section(given, key)
    found = Cycle(
        every=f"{text(cycle, 'Every') or 0} {text(cycle, 'Units')}".strip() if key == "Rerun" else "",
        intervals=texts(cycle, "Intervals"),
        at=texts(cycle, "At"),
        counted_from=text(cycle, "From"),
        times=text(cycle, "Times"),
        tolerance=text(cycle, "Tolerance"),
    )
    if not (found.every or found.intervals or found.at):
        raise BadValueError(f"{key} lists nothing. Give it {'Intervals' if key == 'RerunIntervals' else 'At'}.")
    return found


def read_calendar(name: str, given: Object) -> Calendar | When:
    when, kind = section(given, "When"), given["Type"]
    if kind.startswith("Calendar:RuleBased"):
        return read_when(when)
    periodic, days, years = kind == "Calendar:Periodic", dict[date, str](), []
    for period in objects(when, "Periods") if periodic else [when]:
        letter = text(period, "Period").removeprefix("_").upper()[:1] or "?"
        for year in objects(period, "Years"):
            years.append(values.year(text(year, "Year")))
            days |= dict.fromkeys(_dates(year, years[-1]), letter)
    if not years:
        raise BadValueError(f"lists no years. Give it When.{'Periods' if periodic else 'Years'}, or export it again.")
    return listed_calendar(name, max(years), days, periodic=periodic)


def _dates(year: Object, number: int) -> list[date]:
    dates = []
    for month, name in enumerate(MONTHS, 1):
        for word in texts(year, name):
            try:
                if (tokens := month_tokens(word))[0].sign:
                    raise ValueError(word)
                dates += [date(number, month, token.day) for token in tokens]
            except ValueError:
                raise BadValueError(
                    f"{quote(word)} is not a day of {name} {number}. Write it like 5 or 10-15."
                ) from None
    return dates


def line_of(given: Object) -> int:
    return int(line) if type(line := given.get(LINE)) is str and line.isdecimal() and len(line) < 12 else 0


def members(given: Object) -> Iterator[tuple[str, Object]]:
    for key, value in given.items():
        if type(value) is dict:
            yield key, value
        elif key in ARRAYS:
            for item in objects(given, key):
                if "Type" not in item and key == "Folders":
                    yield from members(item)
                else:
                    yield text(item, "Name"), item if "Type" in item else {"Command": ""}
