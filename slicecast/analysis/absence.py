"""Why a job has no run on an order date, and when it has its next."""

from datetime import date

import numpy as np

from slicecast.analysis.upcoming import next_runs
from slicecast.model.arrays import ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.jobs import LATEST, NOT_FORECAST
from slicecast.model.result import Plan
from slicecast.model.timetable import Effect
from slicecast.model.wording import listed
from slicecast.model.zones import day_number
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.schedules.grids import pattern_grid
from slicecast.schedules.kinds import Days, Pattern
from slicecast.schedules.words import describe
from slicecast.simulation.network import Network
from slicecast.simulation.ordering import Ordering


def next_due(plan: Plan, network: Network, job: int, after: int) -> int | None:
    """A triggered job's is looked for a year ahead, since each job on the way may drop runs."""
    triggered = network.has("triggered_by")
    roots = ints([root for root in sorted(network.roots([job])) if not triggered[root]])
    schedules = Schedules.of(jobs := plan.jobs.take(roots), plan.calendars)
    if not triggered[job]:
        return None if (found := int(next_runs(jobs, schedules, after)[0])) == LATEST else found
    after = max(after, int(plan.jobs.active_from[job]))
    limit = min(after + 370 * DAY, int(plan.jobs.active_until[job]))
    while (start := int(next_runs(jobs, schedules, after).min())) < limit:
        after = start + 4 * DAY
        due = Expansion(jobs, schedules, start, after).timetable().of(np.arange(len(roots))).owned_by(roots)
        orders = Ordering(network, plan.calendars, plan.jobs.duration).orders(due, start, after)
        if len(own := orders.due[orders.job == job]):
            return int(own.min())
    return None


def why_no_run(plan: Plan, network: Network, job: int, day: date, clock: Clock) -> str:
    jobs, keys = plan.jobs, plan.jobs.keys
    start, end, number = clock.start_of(day), clock.end_of(day), day_number(day)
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
    members = Schedules.of(jobs.take(ints([job])), plan.calendars).parsed[0]
    fields = [_excluding_field(member, day, clock) if isinstance(member, Pattern) else "" for member in members]
    if fields and all(fields):
        return f"its schedule's {fields[0]} rules that day out ({keys['schedule'][job]}: {describe(members)})"
    for key, wanted, words in (
        ("calendar", True, "is not in its calendar"),
        ("except_calendar", False, "is in its except_calendar"),
    ):
        if keys[key][job] and plan.calendars[keys[key][job]].includes(ints([number]))[0] != wanted:
            roll = f", and `roll` asks for the {keys['roll'][job]} allowed day" * (
                keys["roll"][job] in ("next", "previous")
            )
            return f"that day {words}, {keys[key][job]}{roll}"
    hits = plan.hits
    if np.any((hits.job == job) & (hits.effect == Effect.SKIPPED) & (hits.at >= start) & (hits.at < end)):
        return "the clock change of that day skips its time"
    if triggers := network.named("triggered_by", job):
        off = [jobs.names[other] for other in network.roots(triggers) if keys["enabled"][other] == "false"]
        since = f", and `enabled` is false for {listed(off, 3)}" if off else ""
        return f"no run of {listed([jobs.names[other] for other in triggers], 3)} triggers it{since}"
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
    dates = [(day_number(day) + (time < clock.day_start)) * DAY for time in times]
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
