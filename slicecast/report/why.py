"""A job's simulated log, and the root cause in plain words."""

from collections.abc import Iterator
from datetime import date
from itertools import chain
from typing import NamedTuple

import numpy as np

from slicecast.analysis.absence import next_due, why_no_run
from slicecast.analysis.holds import Wait, citing
from slicecast.model.arrays import Ints, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import format_seconds
from slicecast.model.errors import SlicecastError
from slicecast.model.rules import ForceOkRule, JobRule, RuntimeRule, SkipRule
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import date_of, day_number
from slicecast.report.outlook import Outlook
from slicecast.simulation.runs import Runs

MOST_RUNS = 20
_RUNS_AT_ONCE = 1_000_000


class LogLine(NamedTuple):
    order_date: date
    due: int
    time: int
    text: str


class Why(NamedTuple):
    job: str
    cause: str
    log: list[LogLine]  # of the runs that fare worst, in order of due time
    runs: int  # how many it has in all


def why(outlook: Outlook, name: str, day: date | None) -> Why:
    plan, window, job = outlook.plan, outlook.heading.window, _find(outlook, name)
    name, (codes, clocks) = plan.jobs.names[job], plan.jobs.keys.clocks()
    clock = clocks[codes[job]]
    first, last = clock.order_date(window.start), clock.order_date(window.end - 1)
    runs, rows = _runs_of(outlook, job, day, clock)
    if day and not len(rows) and not first <= day <= last:
        raise SlicecastError(
            f"The build covers only the order dates {first} to {last}. "
            f"Run `{outlook.heading.command('build')} --start {day}`."
        )
    hidden = f"The forecast's filters hide {name}, so it is in no slice. " * (not plan.shown[job])
    if not len(rows):
        after, day = clock.end_of(day) if day else window.end, day or first
        following = next_due(plan, outlook.network, job, after)
        none = "It has none in the year after." if outlook.network.has("triggered_by")[job] else "It has no later run."
        outcome = f"It is next due at {outlook.dates.moment(following)}." if following else none
        reason = why_no_run(plan, outlook.network, job, day, clock)
        return Why(name, f"{hidden}{name} has no run on the order date {day}: {reason}. {outcome}", [], 0)

    harm = np.where(
        runs.status[rows] == Status.OK, runs.start[rows] - runs.due[rows], NEVER + (runs.status[rows] == Status.BLOCKED)
    )
    worst = rows[np.argsort(-harm, kind="stable")[:MOST_RUNS]]
    log = [
        line for run in worst[np.argsort(runs.due[worst], kind="stable")].tolist() for line in _log(outlook, runs, run)
    ]
    return Why(name, hidden + _cause(outlook, runs, int(worst[0])), log, len(rows))


def _find(outlook: Outlook, name: str) -> int:
    rows = outlook.network.rows
    alike = [each for each in rows if each.rpartition("/")[2] == name] if name not in rows else [name]
    if len(alike) != 1:
        raise SlicecastError(f"The build has no job {quote(name)}. {suggest(name, alike or rows)}")
    return rows[alike[0]]


def _runs_of(outlook: Outlook, job: int, day: date | None, clock: Clock) -> tuple[Simulated, Ints]:
    """A table of runs, and the rows of those asked for."""
    plan, window = outlook.plan, outlook.heading.window
    if plan.looped[job]:
        runs, rows = plan.simulated, outlook.causes.index.of(job)
        rows = rows[runs.due[rows] >= plan.begin]
    else:
        start, end = window.start, window.end
        if day:
            start, end = max(clock.start_of(day), start), min(clock.end_of(day), end)
        free = Runs.of(plan, ints([job]))
        starting = free.in_pieces(start, end, _RUNS_AT_ONCE) if start < end else ()
        pieces = chain(starting, free.begun_before(window.start, _RUNS_AT_ONCE))
        runs = next((piece for piece in pieces if len(piece.job)), Simulated.none())
        rows = np.arange(len(runs.job))
    rows = rows[runs.due[rows] < window.end]
    if day:
        rows = rows[runs.day[rows] == day_number(day)]
    inside = (runs.due[rows] >= window.start) | (runs.start[rows] >= window.start) & runs.started[rows]
    # Failing those, the runs that are under way or still waiting as the window begins.
    return runs, rows[inside if inside.any() else runs.end[rows] > window.start]


def _cause(outlook: Outlook, runs: Simulated, run: int) -> str:
    name, dates = outlook.plan.jobs.names[runs.job[run]], outlook.dates
    cause = (
        outlook.causes.root_cause(run)
        if runs is outlook.plan.simulated
        else f"{name} is expected to fail." * bool(runs.status[run] != Status.OK)
    )
    due = f"Its run due at {dates.brief(int(runs.due[run]))}"
    if not runs.started[run]:
        limit = f" by its latest start, {dates.brief(int(runs.end[run]))}" * bool(runs.status[run] == Status.BLOCKED)
        return f"{cause} {due} does not start{limit}."
    if wait := int(runs.start[run] - runs.due[run]):
        return f"{cause} {due} starts {format_seconds(wait)} later, at {dates.brief(int(runs.start[run]))}."
    needs = runs is outlook.plan.simulated and outlook.causes.prerequisites(run)
    return (
        cause
        or f"{name} starts when it is due, and {'has all that it needs by then' if needs else 'waits for nothing'}."
    )


def _until(outlook: Outlook, wait: Wait) -> str:
    return f"{wait.text}, until {outlook.dates.brief(wait.until)}" if wait.until < NEVER else f"{wait.text}, in vain"


def _log(outlook: Outlook, runs: Simulated, run: int) -> Iterator[LogLine]:
    due, ready, start, end = (int(column[run]) for column in (runs.due, runs.ready, runs.start, runs.end))
    entries = [(due, f"ordered for {date_of(runs.day[run])}, and due")]
    if runs is outlook.plan.simulated:
        entries += [(due, moved)] if (moved := outlook.causes.moved(run)) else []
        entries += [(due, _until(outlook, wait)) for wait in outlook.causes.prerequisites(run) if wait.until > due]
        if holds := outlook.causes.holds(run):
            entries.append(
                (ready, "; then it ".join([*(wait.text for wait in holds[:-1]), _until(outlook, holds[-1])]))
            )
    status = Status(runs.status[run]).name.lower()
    entries += [(ready, "ready")] * (due < ready < NEVER)
    one = runs.take(ints([run]))

    def rules(kind: type[JobRule]) -> list[str]:
        return [stated.label for stated, _ in outlook.network.rulebook.applying(kind, one.job, one.day)]

    if start < NEVER:
        ending = {"ok": "ended OK", "failed": "ended Not OK"}.get(status, status)
        entries += [(start, "started"), (end, ending + citing(*rules(RuntimeRule)))]
    else:
        entries.append((end, status + citing(*rules(SkipRule)[-1:])))
    if (forgiven := int(runs.forgiven[run])) < NEVER:
        entries.append(
            (forgiven, f"forced OK{citing(*rules(ForceOkRule)[-1:])}" if start < NEVER else "counts as ended OK")
        )
    for time, text in sorted(
        entries, key=lambda entry: (entry[0], entry[1] != "ready" and not entry[1].startswith("ordered"))
    ):
        yield LogLine(date_of(runs.day[run]), due, time, text)
