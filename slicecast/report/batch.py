"""What a report says of services, pools, runs that will not start, and the critical path."""

from typing import NamedTuple

import numpy as np

from slicecast.analysis.services import ON_TIME, ServiceDay
from slicecast.model.arrays import Ints, distinct, ints
from slicecast.model.durations import format_seconds
from slicecast.model.pools import UNLIMITED
from slicecast.model.simulated import NEVER, Status
from slicecast.model.waits import format_quantity
from slicecast.report.bars import MOST_BARS, fit
from slicecast.report.outlook import Outlook
from slicecast.report.series import Series
from slicecast.simulation.runs import Runs

_MOST_ROWS = 10
_MOST_STEPS = 16
_MOST_POOL_LINES = 4


class ServiceRow(NamedTuple):
    name: str
    order_date: str
    deadline: str
    end: str
    status: str
    at_risk: bool
    cause: str


class StuckRow(NamedTuple):
    job: str
    status: str
    runs: int
    first_due: str
    cause: str


class PoolRow(NamedTuple):
    name: str
    peak: str
    capacity: str
    when: str
    percent: int | None


class Step(NamedTuple):
    """A bar of the timeline, in per cent of its width: the wait from `ready`, then the run from `start`."""

    job: str
    times: str
    ready: float
    start: float
    end: float


class Timeline(NamedTuple):
    title: str
    steps: list[Step]
    earlier: int
    first: str
    last: str
    deadline: float | None


def _worst_first(outlook: Outlook) -> list[ServiceDay]:
    return sorted(outlook.services, key=lambda day: -NEVER if day.slack is None else day.slack)


def service_status(day: ServiceDay) -> str:
    slack = format_seconds(abs(day.slack or 0))
    return {ON_TIME: f"on time, {slack} to spare", "late": f"late by {slack}"}.get(day.status, "will not complete")


def service_rows(outlook: Outlook) -> list[ServiceRow]:
    rows, dates = list[ServiceRow](), outlook.dates
    for day in _worst_first(outlook)[:_MOST_ROWS]:
        cause = outlook.causes.root_cause(day.run) if day.status != ON_TIME else ""
        end = "" if day.end is None else dates.brief(day.end)
        repeated = cause in (row.cause for row in rows)
        rows.append(
            ServiceRow(
                day.service,
                dates.day(day.order_date),
                dates.brief(day.deadline),
                end,
                service_status(day),
                day.status != ON_TIME,
                cause * (not repeated),
            )
        )
    return rows


def stuck_rows(outlook: Outlook) -> tuple[list[StuckRow], int]:
    """The jobs with runs that will not start, blocked ones first; and how many more there are."""
    runs, window = outlook.plan.simulated, outlook.heading.window
    stuck = np.flatnonzero(
        ~runs.started & outlook.plan.shown[runs.job] & (runs.due >= window.start) & (runs.due < window.end)
    )
    kind, _ = distinct(-runs.status[stuck], runs.job[stuck])
    _, firsts, counts = np.unique(kind, return_index=True, return_counts=True)
    # One that is held is a cause, and those that only wait behind it are its effects.
    order = np.lexsort((runs.due[stuck[firsts]], runs.ready[stuck[firsts]] == NEVER, -runs.status[stuck[firsts]]))
    rows = [
        StuckRow(
            outlook.causes.name(run),
            Status(runs.status[run]).name.lower(),
            size,
            outlook.dates.brief(int(runs.due[run])),
            outlook.causes.root_cause(run),
        )
        for run, size in zip(stuck[firsts][order][:_MOST_ROWS].tolist(), counts[order].tolist(), strict=False)
    ]
    return rows, len(firsts) - len(rows)


def _capacities(outlook: Outlook, pool: str) -> Ints:
    """The most that the pool has in each slice."""
    cuts, declared = outlook.slices.cuts, [(-NEVER, outlook.network.capacity(pool))]
    at, capacity = ints([step[:2] for step in outlook.plan.timelines.resizings.get(pool, [])] or declared).T
    found, inside = capacity[np.searchsorted(at, cuts[:-1], "right") - 1], (at > cuts[0]) & (at < cuts[-1])
    np.maximum.at(found, np.searchsorted(cuts, at[inside], "right") - 1, capacity[inside])
    return ints(found)


def _percent(outlook: Outlook, pool: str) -> Ints:
    """Runs that outlast a pool's shrinking to nothing count as filling it."""
    peaks, capacities = outlook.slices.pools[pool], _capacities(outlook, pool)
    return np.where(capacities > 0, 100 * peaks // np.maximum(capacities, 1), 100 * (peaks > 0))


def pool_rows(outlook: Outlook) -> list[PoolRow]:
    """Fullest first."""
    rows = []
    for name, peaks in outlook.slices.pools.items():
        if peak := int(peaks.max()):
            capacities = _capacities(outlook, name)
            sizes = [
                format_quantity(int(n)) if n < UNLIMITED else "no limit" for n in (capacities.min(), capacities.max())
            ]
            percent = int(_percent(outlook, name).max()) if capacities.min() < UNLIMITED else None
            when = outlook.slice_phrase(int(peaks.argmax()))
            rows.append(PoolRow(name, format_quantity(peak), " to ".join(dict.fromkeys(sizes)), when, percent))
    return sorted(rows, key=lambda row: (-(row.percent or 0), row.name))[:_MOST_ROWS]


def pool_series(outlook: Outlook, rows: list[PoolRow]) -> tuple[list[str], Series] | None:
    """The fullest pools' peak use, in per cent of their capacity."""
    if not (names := [row.name for row in rows if row.percent is not None][:_MOST_POOL_LINES]):
        return None
    percent = ints([_percent(outlook, name) for name in names])
    bars = fit(percent.max(axis=0), outlook.heading.window, MOST_BARS)
    return names, Series(bars, np.maximum.reduceat(percent, bars.edges[:-1], axis=1), 100)


def timeline(outlook: Outlook) -> Timeline | None:
    """The critical path of the service that fares worst or, with none, the longest runs."""
    runs, jobs = outlook.plan.simulated, outlook.plan.jobs
    for day in _worst_first(outlook)[:_MOST_ROWS]:
        if path := [run for run in outlook.causes.critical_path(day.run) if runs.start[run] < NEVER]:
            steps = [
                (outlook.causes.name(run), int(runs.ready[run]), int(runs.start[run]), int(runs.end[run]))
                for run in path[-_MOST_STEPS:]
            ]
            title = f"Critical path of {day.service}, {outlook.dates.day(day.order_date)}"
            return _timeline(outlook, title, steps, len(path) - len(steps), day.deadline)
    window, rows = outlook.heading.window, np.flatnonzero((outlook.in_window > 0) & ~jobs.assumed_duration)
    if len(rows) < 2:
        return None
    longest = rows[np.argsort(-jobs.duration[rows], kind="stable")[: _MOST_ROWS - 2]]
    blocks, lengths = Runs.of(outlook.plan, longest).blocks()
    passed = blocks.rank(window.start)
    inside = np.flatnonzero(passed < blocks.rank(window.end))
    firsts = sorted(
        zip(
            blocks.at(inside, passed[inside]).tolist(),
            blocks.owner[inside].tolist(),
            lengths[inside].tolist(),
            strict=True,
        ),
        reverse=True,
    )
    steps = sorted(
        {job: (jobs.names[job], start, start, start + length) for start, job, length in firsts}.values(),
        key=lambda step: step[1:],
    )
    return _timeline(outlook, "The longest jobs: each one's first run", steps, 0, None)


def _timeline(
    outlook: Outlook, title: str, steps: list[tuple[str, int, int, int]], earlier: int, deadline: int | None
) -> Timeline:
    instants = [instant for step in steps for instant in step[1:]] + [deadline] * (deadline is not None)
    first, last = min(filter(None, instants)), max(filter(None, instants))

    def place(instant: int) -> float:
        return round(100 * (instant - first) / max(last - first, 1), 2)

    bars = [
        Step(
            job, f"{outlook.dates.brief(start)}, {format_seconds(end - start)}", place(ready), place(start), place(end)
        )
        for job, ready, start, end in steps
    ]
    return Timeline(
        title, bars, earlier, outlook.dates.brief(first), outlook.dates.brief(last), deadline and place(deadline)
    )
