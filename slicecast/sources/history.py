"""Past runs, from tables."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from unicodedata import normalize

import numpy as np
from pydantic import Field

from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.calendars import Calendar
from slicecast.model.clock import Clock
from slicecast.model.durations import UNITS, parse_seconds
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import JobTable
from slicecast.model.moments import date_order_of, parse_moment, parse_near_moment
from slicecast.model.result import History, Record
from slicecast.model.settings import Text, TextList
from slicecast.model.texts import Texts
from slicecast.model.wording import count, quote
from slicecast.model.zones import EPOCH, SECOND, instants_at
from slicecast.sources import headers
from slicecast.sources.grid import Grid
from slicecast.sources.numbers import with_unit
from slicecast.sources.settings import FileOptions
from slicecast.sources.sheet import SourceFile
from slicecast.sources.table import read_grid

_HEADERS = {
    "job": r"job|(?:job_|task_)?name|task|dag_id",
    "start": r"start(?:ed)?(?:_(?:at|time|date))?|begin",
    "end": r"(?:end(?:ed)?|finish(?:ed)?|completed)(?:_(?:at|time|date))?",
    "duration": r"(?:duration|run_?time|elapsed)(?:_\w+)?",
    "status": r"status|state|result|outcome|exit_code",
}
_OK = frozenset(("", "ok", "ended ok", "success", "succeeded", "successful", "complete", "completed", "done", "0"))


class HistorySettings(FileOptions):
    path: Text
    periods: TextList = Field(default_factory=list)
    ok_statuses: TextList = Field(default_factory=list)
    columns: dict[str, Text] = Field(default_factory=dict)


def read_history(
    file: SourceFile, settings: HistorySettings, jobs: JobTable, periods: Mapping[str, Calendar]
) -> tuple[History, list[Problem]]:
    """The successful runs, and what there is to tell of the others."""
    table = _opened(file, settings)
    job, notes = _matched(table["job"], jobs), []
    listed = table["job"].given()
    if (unknown := listed & (job < 0)).any():
        example = quote(table["job"][np.flatnonzero(unknown)[0]])
        notes.append(f"no job matches {count(int(unknown.sum()), 'row')} of history, such as {example}.")
    succeeded = _succeeded(table, settings)
    if listed.any() and not (succeeded & listed).any():
        notes.append(f"no run counts as successful. If {quote(table['status'][0])} is, list it in ok_statuses.")
    # A run with neither an end nor a duration is still going.
    rows = (job >= 0) & succeeded & (table["end"].given() | table["duration"].given())
    codes, clocks = jobs.keys.clocks()
    start, end = table.times(rows, np.append(codes, 0)[job], clocks, settings.date_order)
    _, once = distinct(job[rows], start, end)
    return History(job[rows][once], start[once], end[once], periods), [Problem(file.name, 0, note) for note in notes]


def read_record(file: SourceFile, settings: HistorySettings, jobs: JobTable, clock: Clock, now: int) -> Record:
    """Every run that had started by now. One of an unknown job is on this clock, and one still going ends now."""
    table = _opened(file, settings)
    job, rows = _matched(table["job"], jobs), table["job"].given() & table["start"].given()
    codes, clocks = jobs.keys.clocks()
    start, end = table.times(rows, np.append(codes, len(clocks))[job], [*clocks, clock], settings.date_order)
    names, ended = table["job"].take(rows), (table["end"].given() | table["duration"].given())[rows]
    ok = _succeeded(table, settings)[rows] & ended & (end <= now)
    record = Record(names, job[rows], start, np.where(ended, np.minimum(end, now), now), ok)
    once = distinct(np.where(record.job < 0, -1 - names.codes, record.job), start, end)[1]
    return record.take(once[start[once] < now])


def _opened(file: SourceFile, settings: HistorySettings) -> _Table:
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
    return _Table(file, grid, {key_of(title): place for place, title in reversed(list(enumerate(grid.titles)))})


def _succeeded(table: _Table, settings: HistorySettings) -> Flags:
    usual = _OK | set(map(_plain, settings.ok_statuses))
    return table["status"].test(lambda word: _plain(word) in usual)


def _plain(status: str) -> str:
    return normalize("NFKC", status).lower().rstrip(".")


def _matched(names: Texts, jobs: JobTable) -> Ints:
    """By a job's name, or by its last part where no other job shares that."""
    full = jobs.names.cells().tolist()
    parts = [name.rpartition("/")[2] for name in full]
    uses = Counter(parts)
    rows = {part: row for row, part in enumerate(parts) if uses[part] == 1} | {
        name: row for row, name in enumerate(full)
    }
    return ints([rows.get(name, -1) for name in names.values])[names.codes]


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


class _Table:
    def __init__(self, file: SourceFile, grid: Grid, places: dict[str, int]) -> None:
        self._file, self._grid, self._places = file, grid, places
        self._joined = {
            key: joined for key in ("start", "end") if key in places and (joined := _date_with_time(grid, places[key]))
        }

    def __getitem__(self, key: str) -> Texts:
        if key not in self._places:
            return Texts.filled("", len(self._grid.lines))
        if key in self._joined:
            return self._joined[key]
        texts, unit = (
            self._grid.columns[self._places[key]],
            headers.spelling(self._grid.titles[self._places[key]]).rpartition("_")[2],
        )
        return with_unit(texts, unit, self._grid.decimal_mark) if key == "duration" and unit in UNITS else texts

    def times(self, rows: Flags, codes: Ints, clocks: list[Clock], date_order: str | None) -> tuple[Ints, Ints]:
        """Each row is on the clock that its code names. With no end and no duration, a run ends as it starts."""
        order = date_order or date_order_of([*self["start"].values, *self["end"].values])

        def instants(key: str, wanted: Flags) -> Ints:
            seconds, naive = self._parsed(key, wanted, lambda text: _seconds(text, order)).T
            for code in np.unique(codes[wanted]):
                local = (naive > 0) & (codes[wanted] == code)
                seconds[local] = instants_at(clocks[code].zone, seconds[local])
            return ints(seconds)

        ended, start = self["end"].given(), instants("start", rows)
        end = start.copy()
        end[ended[rows]] = instants("end", rows & ended)
        end[~ended[rows]] += self._parsed("duration", rows & ~ended, lambda text: (parse_seconds(text or "0s"), 0))[
            :, 0
        ]
        # A run that began before the clocks went back and ended after may seem to end before it starts.
        back = np.flatnonzero((end < start) & (start - end < 3600))
        end[back] += [3600 * clocks[codes[rows][n]].is_repeated(int(end[n])) for n in back.tolist()] or 0
        ends = [*self["start"].take(rows & ended).values, *self["end"].take(rows & ended).values]
        if not self._grid.problems and ends and not any(isinstance(parse_moment(t, order), datetime) for t in ends):
            message = "start and end are dates with no time of day. Write them like 2027-03-07 14:30."
            self._refuse(self._grid.lines[rows & ended][:1], message)
        if not self._grid.problems:
            self._refuse(self._grid.lines[rows][end < start], "ends before it starts. Correct or remove the row.")
        if self._grid.problems:
            raise InputError(self._grid.problems)
        return start, end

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


def _seconds(text: str, date_order: str) -> tuple[int, int]:
    """Since 1970, and whether that is on the job's own clock."""
    moment = parse_near_moment(text, date_order)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, datetime.min.time())
    return (int(moment.timestamp()), 0) if moment.tzinfo else ((moment - EPOCH) // SECOND, 1)
