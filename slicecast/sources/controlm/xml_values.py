"""The attributes of Control-M's XML: date rules, switches, cycles and calendars."""

import re
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from slicecast.model.errors import BadValueError
from slicecast.model.keys import parse_boolean
from slicecast.model.wording import quote
from slicecast.sources.controlm.definitions import (
    ALL,
    AUTOMATIC,
    MONTHS,
    PARENT,
    Cycle,
    Deadline,
    Unmodelled,
    When,
)

type Attributes = dict[str, str]

DAY_KEYS = ("DAYS", "WEEKDAYS", "DAYSCAL", "WEEKSCAL", "DATE")
WHEN = (
    *(*DAY_KEYS, *MONTHS, "DAYS_AND_OR", "ACTIVE_FROM", "ACTIVE_TILL"),
    *("CONFCAL", "SHIFT", "SHIFTNUM", "RULE_BASED_CALENDAR_RELATIONSHIP", "TAG_RELATIONSHIP"),
)
SWITCHES = (
    *("CRITICAL", "CONFIRM", "CYCLIC", "TASKTYPE", "APPL_TYPE", "ADJUST_COND", "MULTY_AGENT", "RETRO", "END_FOLDER"),
    *("FROM_DAYSOFFSET", "TO_DAYSOFFSET", "REFERENCE_PATH"),
)
_UNMODELLED = {
    "MULTY_AGENT": Unmodelled.ALL_HOSTS,
    "RETRO": Unmodelled.RETROACTIVE,
    "END_FOLDER": Unmodelled.ENDS_FOLDER,
}
NO_RULE = When(month_days=ALL, included=(PARENT,), and_included=True)


class Switches(NamedTuple):
    critical: bool
    confirm: bool
    dummy: bool
    adjust_events: str
    deadline: Deadline | None
    unmodelled: tuple[str, ...]
    cyclic: bool


def read_order_method(given: Attributes) -> str:
    method = (given.get("FOLDER_ORDER_METHOD") or given.get("TABLE_USERDAILY", "")).strip()
    return {"system": AUTOMATIC, "automatic": AUTOMATIC, "manual": ""}.get(method.lower(), method)


def _flag(given: Attributes, key: str) -> bool:
    try:
        return parse_boolean(given.get(key) or "0")
    except BadValueError as error:
        raise BadValueError(f"{key} {error}") from None


def is_and(given: Attributes, key: str, usual: str) -> bool:
    if (word := given.get(key, "").strip().upper() or usual) not in ("A", "AND", "O", "OR"):
        raise BadValueError(f"{key} {quote(word)} is not allowed. Use A or O.")
    return word[0] == "A"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word in re.split(r"[,\s]+", text.upper()) if word and word != "NONE")


def _four_digits(text: str) -> tuple[str, ...]:
    """Dates and times may follow each other with nothing between."""
    return tuple(
        part
        for word in _words(text)
        for part in (re.findall("....", word) if re.fullmatch(r"(\d{4})+", word) else [word])
    )


def _given(keys: tuple[str, ...], found: tuple[str | None, ...]) -> Attributes:
    return {key: value.strip() for key, value in zip(keys, found, strict=True) if value is not None}


@cache
def read_when(found: tuple[str | None, ...], of_job: bool) -> When:
    given = _given(WHEN, found)
    if not given.keys() & {*DAY_KEYS, *MONTHS}:
        if not (given.get("CONFCAL") or given.get("ACTIVE_FROM") or given.get("ACTIVE_TILL")):
            return NO_RULE
        given |= {"DAYS": "ALL", "TAG_RELATIONSHIP": "A"}
    months = {month: _flag(given, month) for month in MONTHS if month in given}
    relationship = "RULE_BASED_CALENDAR_RELATIONSHIP" if "TAG_RELATIONSHIP" not in given else "TAG_RELATIONSHIP"
    return When(
        month_days=_words(given.get("DAYS", "")),
        week_days=_words(given.get("WEEKDAYS", "")),
        either=not is_and(given, "DAYS_AND_OR", "O"),
        months=tuple(month for month in MONTHS if months.get(month, not any(months.values()))),
        month_calendar=given.get("DAYSCAL", ""),
        week_calendar=given.get("WEEKSCAL", ""),
        dates=_four_digits(given.get("DATE", "")),
        since=given.get("ACTIVE_FROM", ""),
        until=given.get("ACTIVE_TILL", ""),
        confirmation=given.get("CONFCAL", ""),
        policy=given.get("SHIFT", ""),
        shift=given.get("SHIFTNUM", ""),
        # Exports write DAYS="ALL" on a folder whose days come from its rule-based calendars.
        and_included=is_and(given, relationship, "O" if of_job else "A"),
    )


@cache
def read_switches(found: tuple[str | None, ...]) -> Switches:
    given = _given(SWITCHES, found)
    task, plug_in, adjust = (given.get(key, "").lower() for key in ("TASKTYPE", "APPL_TYPE", "ADJUST_COND"))
    dummy = task == "dummy" or plug_in == "bim"
    unmodelled = (
        *(what for key, what in _UNMODELLED.items() if _flag(given, key)),
        *(Unmodelled.FILE_WATCH,) * (plug_in == "filewatch" and not dummy),
        *(Unmodelled.REFERENCE,) * bool(given.get("REFERENCE_PATH")),
        *(Unmodelled.DAY_OFFSET for key in ("FROM_DAYSOFFSET", "TO_DAYSOFFSET") if given.get(key, "").strip("+0 ")),
    )
    adjust = {"b": "bridge", "d": "dummy"}.get(adjust[:1]) or "drop" * _flag(given, "ADJUST_COND")
    deadline = Deadline("", "") if plug_in == "bim" else None
    cyclic = _flag(given, "CYCLIC") or "cyclic" in task
    return Switches(_flag(given, "CRITICAL"), _flag(given, "CONFIRM"), dummy, adjust, deadline, unmodelled, cyclic)


def read_cycle(given: Attributes) -> Cycle:
    """Exports write the attributes of all three kinds of cycle, whichever is in use."""
    kind = given.get("CYCLIC_TYPE", "").strip().lower().replace("_", "")
    cycle = Cycle("", (), (), *(given.get(key, "").strip() for key in ("IND_CYCLIC", "MAXRERUN", "CYCLIC_TOLERANCE")))
    if kind in ("", "c", "interval"):
        return cycle._replace(every=given.get("INTERVAL", "").strip() or "0")
    if kind in ("v", "intervalsequence") and (intervals := _words(given.get("CYCLIC_INTERVAL_SEQUENCE", ""))):
        return cycle._replace(intervals=intervals)
    if kind in ("s", "specifictimes") and (times := _four_digits(given.get("CYCLIC_TIMES_SEQUENCE", ""))):
        return cycle._replace(at=times)
    raise BadValueError(
        f"CYCLIC_TYPE {quote(given['CYCLIC_TYPE'])} gives no cycle. "
        "Use C with INTERVAL, V with CYCLIC_INTERVAL_SEQUENCE, or S with CYCLIC_TIMES_SEQUENCE."
    )


def read_calendar_rule(given: Attributes) -> When:
    when = read_when(tuple(map(given.get, WHEN)), True)
    return when._replace(days_kept=given.get("MAXWAIT", "").strip())


def read_year(year: int, marks: str, *, periodic: bool) -> dict[date, str]:
    """A character for each day of the year, or 31 for each month."""
    marks = marks.upper() if periodic and len(marks) in (365, 366, 372) else "".join(marks.upper().split())
    first = date(year, 1, 1)
    days = [first + timedelta(days=step) for step in range((date(year + 1, 1, 1) - first).days)]
    if len(marks) not in (len(days), 366, 372) or not re.fullmatch(r"[A-Z\d ]*" if periodic else "[YN]*", marks):
        raise BadValueError(
            f"the DAYS of {year} must be {len(days)} characters, each {'a period' if periodic else 'Y'} or N; "
            f"there are {len(marks):,}. Export it again."
        )
    places = ((day.month - 1) * 31 + day.day - 1 for day in days) if len(marks) == 372 else range(len(days))
    return {day: marks[place] for day, place in zip(days, places, strict=True) if marks[place] not in "N "}
