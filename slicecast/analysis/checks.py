"""What is valid in a project but probably not what its owner meant."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeGuard

import numpy as np

from slicecast.analysis.services import deadline_of
from slicecast.analysis.upcoming import next_runs
from slicecast.model.arrays import Flags, Ints, distinct
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY, HOUR, MINUTE, format_seconds
from slicecast.model.errors import Problem
from slicecast.model.jobs import LATEST, NOT_FORECAST, NOT_MODELLED, JobTable
from slicecast.model.limits import MAX_YEARS
from slicecast.model.timetable import Effect
from slicecast.model.waits import format_quantity
from slicecast.model.zones import parse_zone
from slicecast.schedules import cron
from slicecast.schedules.dialects import members, own_dialect
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.schedules.kinds import LIKE_DATE_TIME, SKIP_OR_FIRST, Pattern, Schedule
from slicecast.schedules.words import describe
from slicecast.simulation.gaps import gaps_of
from slicecast.simulation.network import Network

_LONG_STEP = re.compile(r"\*/(?:6[1-9]|[7-9]\d|\d{3,}) |\S+ \*/(?:2[5-9]|[3-9]\d|\d{3,})(?: \S+){3}$")
_OVERLAP_WORDS = {
    **dict.fromkeys(("", "allow"), "it overlaps itself"),
    "skip": "runs that would overlap are skipped",
    "queue": "runs that would overlap queue up",
    "latest": "runs that would overlap wait, and only the latest is kept",
    "replace": "a run that would overlap replaces the one under way",
}
EFFECT_WORDS = {Effect.SKIPPED: "skips", Effect.MOVED: "moves", Effect.TWICE: "repeats"}


class Finding(NamedTuple):
    severity: str  # error, warning or note
    kind: str
    problem: Problem


def check_jobs(jobs: JobTable, schedules: Schedules, now: int) -> Iterator[Finding]:
    def each(severity: str, kind: str, rows: Flags, message: Callable[[int], str]) -> Iterator[Finding]:
        for row in np.flatnonzero(rows).tolist():
            yield Finding(severity, kind, jobs.keys.problem(row, message(row)))

    live, schedule = jobs.forecastable, jobs.keys["schedule"]
    backwards = live & jobs.keys["dialect"].test("cron".__eq__)
    backwards[backwards] = schedule.take(backwards).test(_reversed)
    idle = live & ~jobs.keys["triggered_by"].given() & (next_runs(jobs, schedules, now) == LATEST)
    yield from each(
        "warning",
        "never-fires",
        idle,
        lambda row: f"never fires: {_reversed_advice(schedule[row])}" if backwards[row] else _why_idle(jobs, row, now),
    )
    yield from each(
        "warning",
        "reversed-range",
        backwards & ~idle,
        lambda row: _reversed_advice(schedule[row]),
    )

    yield from each(
        "warning",
        "long-step",
        live & schedule.test(_LONG_STEP.match),
        lambda row: (
            "has a step longer than its field, which starts afresh each time round: "
            f"{describe(schedules.parsed[schedules.codes[row]])}."
        ),
    )
    both = np.array([next((m.days.either for m in each if _has_both_day_fields(m)), -1) for each in schedules.parsed])
    yield from each(
        "warning",
        "both-day-fields",
        live & (both[schedules.codes] >= 0) if len(jobs) else live,
        lambda row: (
            f"sets both the day of month and the weekday. In the dialect {jobs.keys['dialect'][row]} it fires when "
            f"{'either matches' if both[schedules.codes[row]] else 'both match'}: "
            f"{describe(schedules.parsed[schedules.codes[row]])}."
        ),
    )

    gaps = gaps_of(Expansion(jobs, schedules, now, now + 70 * DAY).timetable(), np.arange(len(jobs))).shortest
    overlap = jobs.keys["overlap"]
    yield from each(
        "warning",
        "overlaps-itself",
        (jobs.duration > gaps) & (gaps > 0) & ~idle,
        lambda row: (
            f"takes {format_seconds(int(jobs.duration[row]))}{' (assumed)' * bool(jobs.assumed_duration[row])}, "
            f"but is due again after {format_seconds(int(gaps[row]))}, so {_OVERLAP_WORDS[overlap[row]]}."
        ),
    )

    clock, clocks = jobs.keys.clocks()
    yield from each(
        "warning",
        "before-day-start",
        live & _before_day_start(schedules, clock, clocks),
        lambda row: (
            f"fires before the New Day at {jobs.keys['day_start'][row]}, so those runs belong to the day before "
            "the weekday that its schedule names."
        ),
    )

    hits = Expansion(jobs, schedules, now, now + 366 * DAY).hits(now)
    for row, at, effect in zip(hits.job.tolist(), hits.at.tolist(), hits.effect.tolist(), strict=True):
        local = clocks[clock[row]].local(at)
        message = f"the clock change of {local:%Y-%m-%d} {EFFECT_WORDS[effect]} a run."
        yield Finding("warning", "clock-change", jobs.keys.problem(row, message))
    omitted = jobs.keys[NOT_MODELLED]
    yield from each("warning", "not-modelled", live & omitted.given(), lambda row: f"not modelled: {omitted[row]}.")
    yield from each("note", "not-forecast", ~live, lambda row: f"not forecast: {jobs.keys[NOT_FORECAST][row]}.")


def check_batch(network: Network, schedules: Schedules, now: int) -> Iterator[Finding]:
    """For a network with no problems."""
    jobs, (codes, demands) = network.jobs, network.demands
    for code, demand in enumerate(demands):
        for pool in (pool for pool in demand if demand[pool] > network.capacity(pool) and pool not in network.resized):
            message = (
                f"can never start: it needs {format_quantity(demand[pool])} of pool {pool}, "
                f"which has {format_quantity(network.capacity(pool))}."
            )
            for job in np.flatnonzero((codes == code) & jobs.forecastable):
                yield Finding("warning", "never-starts", jobs.keys.problem(job, message))
    yield from _outside_events(network)
    if not network.site.services:
        return
    upcoming, clock = next_runs(jobs, schedules, now), Clock(parse_zone(network.site.timezone))
    will_run = network.inherited(upcoming < LATEST)
    for name, service in network.site.services.items():
        members = network.service_jobs[name]
        for job in members[~will_run[members]]:
            message = f"has no run to come, so the service {name} is judged without it."
            yield Finding("warning", "never-starts", jobs.keys.problem(job, message))
        roots = network.roots(members.tolist())
        if (due := int(upcoming[roots].min())) < LATEST:
            times = (
                f"{clock.local(at):%a %Y-%m-%d %H:%M}" for at in (due, deadline_of(service, network.site.timezone, due))
            )
            yield Finding(
                "note",
                "deadline",
                Problem("", 0, "service {}: for a first run due {}, the deadline is {}.".format(name, *times)),
            )


def _outside_events(network: Network) -> Iterator[Finding]:
    keys = network.jobs.keys
    adders = {name: jobs[0] for (_, name), jobs in network.posters["adds"].items()} if network.outside_events else {}
    for (_, event), (waiting, *_) in network.outside_events.items():
        if event in adders:
            message = (
                f"waits for {event}, which only a job of another server adds, {keys['name'][adders[event]]}. "
                "It is taken to come from outside. If the servers share it, list it in `global_events`."
            )
            yield Finding("warning", "outside-event", keys.problem(waiting, message))
        else:
            yield Finding("note", "outside-event", keys.problem(waiting, f"waits for {event}, which no job adds."))


def _why_idle(jobs: JobTable, row: int, now: int) -> str:
    keys = jobs.keys
    if jobs.at[row] < now:
        return f"will not fire again: its time, {keys['at'][row]}, has passed."
    if jobs.active_until[row] <= now:
        return f"will not fire again: it was active until {keys['active_until'][row]}."
    period = " within its active period" * bool(keys["active_from"][row] or keys["active_until"][row])
    period += " that its calendar allows" * bool(keys["calendar"][row] or keys["except_calendar"][row])
    when = keys["schedule"][row] or keys["at"][row]
    return f"never fires: {when!r} gives no run{period} in the next {MAX_YEARS} years."


def _has_both_day_fields(member: Schedule) -> TypeGuard[Pattern]:
    """Only a row of cron fields can mislead so: the other forms have one way of combining the two."""
    if not isinstance(member, Pattern) or member.rule in (SKIP_OR_FIRST, LIKE_DATE_TIME):
        return False
    partial = (len(member.days.month_days.days) < 31, len(member.days.week_days.days) < 7)
    return any(partial) if member.days.either else all(partial)


def _reversed(schedule: str) -> list[str]:
    return (
        [item for member in members(schedule) if not own_dialect(member) for item in cron.reversed_ranges(member)]
        if "-" in schedule
        else []
    )


def _reversed_advice(schedule: str) -> str:
    return f"the range {_reversed(schedule)[0]!r} runs backwards, so cron matches nothing in it. Split it in two."


def _before_day_start(schedules: Schedules, clock: Ints, clocks: list[Clock]) -> Flags:
    def is_early(member: Schedule, day_start: int) -> bool:
        if not isinstance(member, Pattern) or len(member.days.week_days.days) == 7 or not all(member.times):
            return False
        return member.times.hours[0] * HOUR + member.times.minutes[0] * MINUTE < day_start

    codes, rows = distinct(schedules.codes, clock)
    early = [
        any(is_early(member, clocks[clock[row]].day_start) for member in schedules.parsed[schedules.codes[row]])
        for row in rows
    ]
    return np.array(early, np.bool_)[codes]
