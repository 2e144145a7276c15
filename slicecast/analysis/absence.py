"""Why a job has no run on an order date, and when it has its next."""

from datetime import date, timedelta

import numpy as np

from slicecast.analysis.upcoming import next_runs
from slicecast.model.arrays import ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.jobs import LATEST, NOT_FORECAST
from slicecast.model.result import Plan
from slicecast.model.timetable import Effect
from slicecast.model.wording import listed
from slicecast.model.zones import EPOCH
from slicecast.schedules.dialects import parse_schedules
from slicecast.schedules.engine import Schedules
from slicecast.schedules.grids import pattern_grid
from slicecast.schedules.kinds import Days, Pattern
from slicecast.schedules.words import describe
from slicecast.simulation.network import Network


def _schedules(plan: Plan, job: int) -> Schedules:
    text = plan.jobs.keys["schedule"][job]
    return Schedules(ints([0]), [parse_schedules(text, plan.jobs.keys["dialect"][job]) if text else ()], plan.calendars)


def next_due(plan: Plan, network: Network, job: int, after: int) -> int | None:
    """For a triggered job, that of the earliest job that leads to it."""
    roots = network.roots([job])
    found = min(int(next_runs(plan.jobs.take(ints([root])), _schedules(plan, root), after)[0]) for root in roots)
    return None if found == LATEST or found >= plan.jobs.active_until[job] else found


def why_no_run(plan: Plan, network: Network, job: int, day: date, clock: Clock) -> str:
    jobs, keys = plan.jobs, plan.jobs.keys
    start, end, number = clock.start_of(day), clock.end_of(day), (day - EPOCH.date()).days
    if keys[NOT_FORECAST][job]:
        return (
            "`enabled` is false"
            if keys["enabled"][job] == "false"
            else f"it is not forecast: {keys[NOT_FORECAST][job]}"
        )
    if keys["at"][job] and not start <= jobs.at[job] < end:
        return f"it runs only once, at {keys['at'][job]}"
    if jobs.active_from[job] >= end or jobs.active_until[job] <= start:
        key = "active_from" if jobs.active_from[job] >= end else "active_until"
        return f"that is outside its active period: {key} is {keys[key][job]}"
    members = _schedules(plan, job).parsed[0]
    fields = [_excluding_field(member, day, clock) if isinstance(member, Pattern) else "" for member in members]
    if fields and all(fields):
        return f"its schedule's {fields[0]} rules that day out ({keys['schedule'][job]}: {describe(members)})"
    for key, wanted, words in (
        ("calendar", True, "is not in its calendar"),
        ("except_calendar", False, "is in its except_calendar"),
    ):
        if keys[key][job] and plan.calendars[keys[key][job]].includes(ints([number]))[0] != wanted:
            roll = f", so its run rolls to the {keys['roll'][job]} allowed day" * (
                keys["roll"][job] in ("next", "previous")
            )
            return f"that day {words}, {keys[key][job]}{roll}"
    hits = plan.hits
    if np.any((hits.job == job) & (hits.effect == Effect.SKIPPED) & (hits.at >= start) & (hits.at < end)):
        return "the clock change of that day skips its time"
    if triggers := network.named("triggered_by", job):
        return f"no run of {listed([jobs.names[other] for other in triggers], 3)} triggers it"
    if jobs.active_from[job] > start or jobs.active_until[job] < end:
        return "its time on that day is outside its active period"
    return f"it is due at no time of that day that the window covers ({describe(members) or keys['at'][job]})"


def _excluding_field(pattern: Pattern, day: date, clock: Clock) -> str:
    """Empty if the pattern's days allow a run in that working day."""
    for name, values in zip(("hour", "minute", "second"), pattern.times, strict=True):
        if not values:
            return name
    hours, minutes, _ = pattern.times
    times = {hours[0] * 3600 + minutes[0] * 60, hours[-1] * 3600 + minutes[-1] * 60}
    dates = [(day + timedelta(days=time < clock.day_start) - EPOCH.date()).days * DAY for time in times]
    days = pattern.days
    parts = {
        "year": Days(years=days.years),
        "month": Days(months=days.months),
        "weekday": Days() if days.either else Days(week_days=days.week_days),
        "day of month": Days() if days.either else Days(month_days=days.month_days),
        "day of month and weekday": days,
    }
    for name, part in parts.items():
        if not any(
            pattern_grid([pattern._replace(days=part)], start, start).count(start, start + DAY).any() for start in dates
        ):
            return name
    return ""
