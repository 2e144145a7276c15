"""A table of past runs: its columns, and the times in them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
from pydantic import Field

from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import UNITS, parse_seconds
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.moments import date_order_of, parse_moment, parse_near_moment
from slicecast.model.settings import Text, TextList, ZoneName
from slicecast.model.texts import Texts
from slicecast.model.zones import EPOCH, SECOND, instants_at
from slicecast.sources import headers
from slicecast.sources.grid import Grid
from slicecast.sources.numbers import with_unit
from slicecast.sources.settings import FileOptions
from slicecast.sources.sheet import SourceFile
from slicecast.sources.table import read_grid

_HEADERS = {
    "job": r"job|(?:job_|task_)?name|task|dag_id",
    "host": r"host(?:_?name)?|machine|namespace",
    "start": r"start(?:ed)?(?:_(?:at|time|date))?|begin",
    "end": r"(?:end(?:ed)?|finish(?:ed)?|completed)(?:_(?:at|time|date))?",
    "duration": r"(?:duration|run_?time|elapsed)(?:_\w+)?",
    "status": r"status|state|result|outcome|exit_code",
}
_UNIX_TIME = re.compile(r"([1-7]\d{9})(?:\d{3}|\.\d+)?", re.ASCII)  # seconds or milliseconds
_MISSING = ("null", "none", "nan", "nat", "n/a", "-", "\\n")


class HistorySettings(FileOptions):
    path: Text
    timezone: ZoneName | None = None
    periods: TextList = Field(default_factory=list)
    ok_statuses: TextList = Field(default_factory=list)
    columns: dict[str, Text] = Field(default_factory=dict)


def open_history(file: SourceFile, settings: HistorySettings) -> HistoryTable:
    mapped = {headers.spelling(title): key for key, title in settings.columns.items()}

    def key_of(title: str) -> str:
        word = headers.spelling(title)
        return mapped.get(word) or next(
            (k for k, form in _HEADERS.items() if k not in settings.columns and re.fullmatch(form, word)), ""
        )

    def score(cells: Sequence[str]) -> int:
        keys = set(map(key_of, cells)) - {""}
        return len(keys) if {"job", "start"} <= keys and keys & {"end", "duration"} else 0

    if not (grid := read_grid(file, score)):
        message = (
            'needs the columns job, start, and end or duration. Map others with columns = { job = "Your header" }.'
        )
        raise InputError([Problem(file.name, 1, message)])
    places = {key_of(title): place for place, title in reversed(list(enumerate(grid.titles)))}
    return HistoryTable(file, grid, places, settings.date_order)


def _date_with_time(grid: Grid, place: int) -> Texts | None:
    """Where `Start Date` and `Start Time` are two columns."""
    titles = list(map(headers.spelling, grid.titles))
    pair = [f"{titles[place].rpartition('_')[0]}_{part}" for part in ("date", "time")]
    if titles[place] not in pair or not set(pair) <= set(titles):
        return None
    days, times = (grid.columns[titles.index(title)] for title in pair)
    codes, rows = distinct(days.codes, times.codes)
    joined = [f"{days[row]} {times[row]}" if re.match(r"\d\d?:", times[row]) else times[row] for row in rows]
    return Texts.of(joined).take(codes)


class HistoryTable:
    def __init__(self, file: SourceFile, grid: Grid, places: dict[str, int], date_order: str | None) -> None:
        self._file, self._grid = file, grid
        self._columns = {key: self._column(key, places.get(key)) for key in _HEADERS}
        self.ended = self["end"].given() | self["duration"].given()
        moments = [*self["start"].values, *self["end"].values]
        self._order = date_order or date_order_of(moments)
        # A workbook shows midnight as a plain date, so one time of day is enough.
        self.is_timed = any(_has_time(text, self._order) for text in moments)

    def __getitem__(self, key: str) -> Texts:
        return self._columns[key]

    def _column(self, key: str, place: int | None) -> Texts:
        if place is None:
            return Texts.filled("", len(self._grid.lines))
        texts, unit = self._grid.columns[place], headers.spelling(self._grid.titles[place]).rpartition("_")[2]
        if key in ("start", "end"):
            texts = _date_with_time(self._grid, place) or texts
        if key in ("start", "end", "duration"):
            texts = texts.map(lambda cell: "" if len(cell) < 5 and cell.lower() in _MISSING else cell)
        return with_unit(texts, unit, self._grid.decimal_mark) if key == "duration" and unit in UNITS else texts

    def times(self, rows: Flags, codes: Ints, clocks: list[Clock]) -> tuple[Ints, Ints]:
        """Each row is on the clock that its code names. With no end and no duration, a run ends as it starts."""

        def instants(key: str, wanted: Flags) -> Ints:
            seconds, naive = self._parsed(key, wanted, lambda text: _seconds(text, self._order)).T
            for code in np.unique(codes[wanted]):
                local = (naive > 0) & (codes[wanted] == code)
                new_day = 0 if self.is_timed else clocks[code].day_start
                seconds[local] = instants_at(clocks[code].zone, seconds[local] + new_day)
            return ints(seconds)

        ended, start = self["end"].given(), instants("start", rows)
        end = start.copy()
        end[ended[rows]] = instants("end", rows & ended)
        lengths = self._parsed("duration", rows & ~ended, lambda text: (parse_seconds(text or "0s"), 0))
        end[~ended[rows]] += lengths[:, 0]
        # A run that began before the clocks went back and ended after may seem to end before it starts.
        back = np.flatnonzero((end < start) & (start - end < 3600))
        end[back] += [3600 * clocks[codes[rows][n]].is_repeated(int(end[n])) for n in back.tolist()] or 0
        if not self._grid.problems:
            self.require_times(rows & ended)
        if not self._grid.problems:
            self._refuse(self._grid.lines[rows][end < start], "ends before it starts. Correct or remove the row.")
        if self._grid.problems:
            raise InputError(self._grid.problems)
        return start, end

    def require_times(self, rows: Flags) -> None:
        if rows.any() and not self.is_timed:
            message = "the runs have dates with no time of day. Write them like 2027-03-07 14:30."
            raise InputError([Problem(self._file.name, int(self._grid.lines[rows][0]), message)])

    def _parsed(self, key: str, rows: Flags, parse: Callable[[str], tuple[int, int]]) -> Ints:
        texts, values = self[key].take(rows), []
        for code, text in enumerate(texts.values):
            try:
                values.append(parse(text))
            except BadValueError as error:
                values.append((0, 0))
                if len(self._grid.problems) < 1000:
                    self._refuse(self._grid.lines[rows][texts.codes == code], f"{key} {error}")
        return ints(values).reshape(-1, 2)[texts.codes]

    def _refuse(self, lines: Ints, message: str) -> None:
        self._grid.problems += [Problem(self._file.name, line, message) for line in lines.tolist()]


def _has_time(text: str, date_order: str) -> bool:
    with suppress(BadValueError):
        return bool(text) and bool(_UNIX_TIME.fullmatch(text) or isinstance(parse_moment(text, date_order), datetime))
    return False


def _seconds(text: str, date_order: str) -> tuple[int, int]:
    """Since 1970, and whether that is on the job's own clock."""
    if unix := _UNIX_TIME.fullmatch(text):
        return int(unix[1]), 0
    moment = parse_near_moment(text, date_order)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, datetime.min.time())
    return (int(moment.timestamp()), 0) if moment.tzinfo else ((moment - EPOCH) // SECOND, 1)
