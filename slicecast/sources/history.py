"""Past runs, from tables."""

from collections.abc import Mapping
from unicodedata import normalize

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct
from slicecast.model.calendars import Calendar
from slicecast.model.clock import Clock
from slicecast.model.errors import Problem
from slicecast.model.jobs import JobTable
from slicecast.model.result import History, Plan, Record
from slicecast.model.wording import count, quote
from slicecast.model.zones import parse_zone
from slicecast.sources.attribution import Attribution
from slicecast.sources.history_table import HistorySettings, HistoryTable, open_history
from slicecast.sources.sheet import SourceFile

_OK = frozenset(("", "ok", "ended ok", "success", "succeeded", "successful", "complete", "completed", "done", "0"))
_GOING = frozenset(("", "running", "executing", "started", "in progress", "active"))
_NOT_RUN = frozenset(("skipped", "upstream_failed", "blocked", "not run"))


def read_history(
    file: SourceFile, settings: HistorySettings, jobs: JobTable, calendars: Mapping[str, Calendar]
) -> tuple[History, list[Problem]]:
    """The successful runs, and what there is to tell of the others."""
    table = open_history(file, settings)
    attribution, listed = Attribution(table["job"], table["host"], jobs), table["job"].given()
    succeeded, notes = _succeeded(table, settings), []
    # A run with neither an end nor a duration is still going.
    rows = (attribution.job >= 0) & succeeded & table.ended
    start, end = table.times(rows, *_clocks(settings, jobs, attribution.job, []))
    job = attribution.job.copy()
    job[rows] = attribution.settled(np.flatnonzero(rows), start, calendars)
    if (unknown := listed & (job < 0)).any():
        example = quote(table["job"][np.flatnonzero(unknown)[0]])
        advice = "Name jobs as `slicecast jobs` does, or add a host column."
        notes.append(f"no job matches {count(int(unknown.sum()), 'row')} of history, such as {example}. {advice}")
    if listed.any() and not (succeeded & listed).any():
        notes.append(f"no run counts as successful. If {quote(table['status'][0])} is, list it in ok_statuses.")
    # Exports that overlap list a run twice. With dates alone, two such rows may well be two runs.
    once = distinct(job := job[rows], start, end, np.arange(len(job)) * (not table.is_timed))[1]
    once, periods = once[job[once] >= 0], {name: calendars[name] for name in settings.periods if name in calendars}
    history = History(job[once], start[once], end[once], periods, table.is_timed)
    return history, [Problem(file.name, 0, note) for note in notes]


def read_record(file: SourceFile, settings: HistorySettings, plan: Plan, now: int) -> Record:
    """Every run that had started by now. A job's last one may still be going; any other with no end takes no time."""
    table = open_history(file, settings)
    attribution, status = Attribution(table["job"], table["host"], plan.jobs), table["status"].map(_plain)
    rows = table["job"].given() & table["start"].given() & ~status.test(_NOT_RUN.__contains__)
    start, end = table.times(rows, *_clocks(settings, plan.jobs, attribution.job, [plan.site.clock]))
    table.require_times(rows)
    job, names = attribution.settled(np.flatnonzero(rows), start, plan.calendars), table["job"].take(rows)
    unknown = (job < 0) * (1 + distinct(names.codes, table["host"].codes[rows])[0])
    whose, examples = distinct(job, unknown)
    last = np.full(len(examples), -1)
    np.maximum.at(last, whose, start)
    going = (~table.ended & status.test(_GOING.__contains__))[rows] & (start == last[whose])
    ok = (_succeeded(table, settings) & table.ended)[rows] & (end <= now)
    once = distinct(whose, start, end)[1]
    return Record(names, job, start, np.where(going, now, np.minimum(end, now)), ok).take(once[start[once] < now])


def _clocks(settings: HistorySettings, jobs: JobTable, job: Ints, other: list[Clock]) -> tuple[Ints, list[Clock]]:
    """The log's own clock if it has one; else each job's, and the other for rows of no job."""
    if settings.timezone:
        return 0 * job, [Clock(parse_zone(settings.timezone))]
    codes, clocks = jobs.keys.clocks()
    return np.append(codes, len(clocks))[job], [*clocks, *other]


def _succeeded(table: HistoryTable, settings: HistorySettings) -> Flags:
    usual = _OK | set(map(_plain, settings.ok_statuses))
    return table["status"].test(lambda word: _plain(word) in usual)


def _plain(status: str) -> str:
    return normalize("NFKC", status).lower().rstrip(".")
