"""The project's calendars, with their dates from tables and iCalendar files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import Field

from slicecast.model.calendars import Calendar, holidays_in
from slicecast.model.durations import DAY
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.moments import date_order_of, parse_moment
from slicecast.model.settings import KeyPath, Text, as_list, checked, parsed
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import date_of, day_number
from slicecast.schedules import fields, rrule
from slicecast.schedules.thinning import walls_of
from slicecast.sources import headers
from slicecast.sources.settings import FileOptions
from slicecast.sources.sheet import SourceFile
from slicecast.sources.table import read_grid

_WEEKDAYS = fields.Field("weekday", 0, 6, fields.WEEKDAY_NAMES, backwards="wrap")


def _date(text: str, order: str = "") -> date:
    return _day(parse_moment(text, order))


def _nth(text: str) -> str:
    if not re.fullmatch(r"-?(?:[1-9]|[12]\d|3[01])", text):
        raise BadValueError(f"{quote(text)} is not allowed. Use 1 to 31, or -1 to -31 to count from the month's end.")
    return text


type _Dates = Annotated[list[Annotated[str, checked(_date)]], as_list]
type _Places = Annotated[list[Annotated[str, checked(lambda place: holidays_in(place, 2000))]], as_list]


class CalendarSettings(FileOptions):
    of: Text | None = None
    weekdays: Annotated[list[Annotated[str, checked(lambda text: fields.values(text, _WEEKDAYS))]], as_list] | None = (
        None
    )
    holidays: _Places = Field(default_factory=list)
    except_holidays: _Places = Field(default_factory=list)
    except_dates: _Dates = Field(default_factory=list)
    except_path: Text | None = None
    nth_of_month: Annotated[list[Annotated[str, parsed(_nth)]], as_list] = Field(default_factory=list)
    dates: _Dates = Field(default_factory=list)
    path: Text | None = None
    valid_until: Annotated[str, checked(_date)] | None = None


def read_calendars(
    settings: Mapping[str, CalendarSettings],
    files: Mapping[tuple[str, str], SourceFile],
    place: Callable[[KeyPath, str], Problem],
) -> tuple[dict[str, Calendar], list[Problem]]:
    """`files` are by calendar and key. A calendar with a problem is still there, so that its jobs add no more."""
    problems, calendars = list[Problem](), dict[str, Calendar]()
    try:
        order = list(
            TopologicalSorter({name: [each.of] if each.of else [] for name, each in settings.items()}).static_order()
        )
    except CycleError as error:
        problems.append(
            place(("calendars", error.args[1][0], "of"), f"calendars are `of` each other: {', '.join(error.args[1])}.")
        )
        order = list(settings)
    for name in filter(settings.__contains__, order):
        given = settings[name]
        if given.of and given.of not in settings:
            message = f"calendars.{name}.of: {quote(given.of)} is not a calendar. {suggest(given.of, settings)}"
            problems.append(place(("calendars", name, "of"), message))
        listed = {"path": list(map(_date, given.dates)), "except_path": list(map(_date, given.except_dates))}
        for key, dates in listed.items():
            try:
                dates += _dates_in(files[name, key]) if (name, key) in files else []
            except InputError as error:
                problems += error.problems
        calendars[name] = _calendar(name, given, calendars.get(given.of or ""), *listed.values())
    return calendars, problems


def _calendar(
    name: str, given: CalendarSettings, of: Calendar | None, dates: list[date], excepted: list[date]
) -> Calendar:
    ruled = given.weekdays is not None or given.of or given.holidays or given.except_holidays or given.nth_of_month
    only_a_list = not ruled and (dates or not excepted)
    weekdays = ["*"] * (not only_a_list) if given.weekdays is None else given.weekdays
    last = date(max(dates).year, 12, 31) if only_a_list and dates else None
    return Calendar(
        name,
        of,
        weekdays=tuple(day for text in weekdays for day in fields.values(text, _WEEKDAYS)),
        holidays=tuple(given.holidays),
        except_holidays=tuple(given.except_holidays),
        except_dates=tuple(excepted),
        nth_of_month=tuple(map(int, given.nth_of_month)),
        dates=tuple(dates),
        valid_until=_date(given.valid_until) if given.valid_until else last,
    )


def _dates_in(file: SourceFile) -> list[date]:
    dates = list(_events(file)) if file.text.lstrip().upper().startswith("BEGIN:VCALENDAR") else _listed(file)
    if not dates:
        raise InputError([Problem(file.name, 0, "has no dates. Give it a `date` column, or one date on each line.")])
    return dates


def _is_date_header(cell: str) -> bool:
    return bool(re.fullmatch(r"(?:\w+_)?(?:dates?|datum|fecha)", headers.spelling(cell)))


def _listed(file: SourceFile) -> list[date]:
    def score(cells: Sequence[str]) -> int:
        return len(cells) * any(map(_is_date_header, cells))

    if grid := read_grid(file, score):
        column = next(texts for title, texts in zip(grid.titles, grid.columns, strict=True) if _is_date_header(title))
        cells, problems = list(zip(grid.lines.tolist(), column.cells(), strict=True)), grid.problems
    else:
        firsts = (re.split(r"[;\t#]|,(?!\s*\d{4}\b)", line)[0].strip(' "') for line in file.text.splitlines())
        cells, problems = list(enumerate(firsts, 1)), []
    order, dates = file.source.date_order or date_order_of(cell for _, cell in cells), []
    for line, cell in cells:
        try:
            dates += [_date(cell, order)] if cell else []
        except BadValueError as error:
            problems.append(Problem(file.name, line, f"date {error}"))
    if problems:
        raise InputError(problems)
    return dates


def _events(file: SourceFile) -> Iterator[date]:
    """Every day of every event, by the event's own clock."""
    import icalendar

    try:
        events: list[Any] = icalendar.Calendar.from_ical(file.text.strip()).walk("VEVENT")
        changed = {(event.get("UID"), _day(event["RECURRENCE-ID"].dt)) for event in events if "RECURRENCE-ID" in event}
        for event in events:
            if str(event.get("STATUS", "")).upper() != "CANCELLED":
                yield from _days_of(
                    event, {day for uid, day in changed if uid == event.get("UID") and "RRULE" in event}
                )
    except (ValueError, KeyError, OverflowError, AttributeError, TypeError) as error:
        # icalendar lets a property given twice through as a list, and fails on it later.
        cause = error if isinstance(error, BadValueError) else "An event's dates cannot be read."
        raise InputError([Problem(file.name, 0, f"is not a whole iCalendar file. {cause} Export it again.")]) from None


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _days_of(event: Any, changed: set[date]) -> Iterator[date]:
    first = _day(event.start)
    # An event's end is not part of it.
    last = _day(event.end - timedelta(seconds=1) if isinstance(event.end, datetime) else event.end - timedelta(days=1))
    starts = {first, *(_day(moment) for moment, _ in event.rdates)}
    for rule in event.rrules:
        text = re.sub(r"(UNTIL=\d{8})T\d{6}Z?", r"\1", rule.to_ical().decode())
        if re.search("FREQ=(?:HOUR|MINUTE|SECOND)", text):
            raise BadValueError("An event recurs more often than daily.")
        (pattern,) = rrule.parse(
            f"DTSTART:{first if first.year >= FIRST_YEAR else first.replace(1972):%Y%m%d} RRULE:{text}"
        )
        walls = walls_of(pattern, pattern.since, day_number(date(LAST_YEAR, 12, 31)) * DAY)
        starts.update(date_of(day) for piece in walls for day in (piece // DAY).tolist())
    for start in starts - changed - set(map(_day, event.exdates)):
        yield from (start + timedelta(days=step) for step in range(min(max((last - first).days, 0), 3660) + 1))
