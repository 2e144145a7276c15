"""Rules that cannot be used, or that would do nothing. An idle rule must never pass for an all-clear."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from slicecast.model.arrays import Flags, Ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.rules import (
    ConfirmRule,
    DowntimeRule,
    EventRule,
    JobRule,
    PoolRule,
    Rule,
    Stated,
    TimedRule,
    is_dated,
    parse_time,
)
from slicecast.model.window import Window
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import date_of, day_number
from slicecast.simulation.network import MEASURED, Network
from slicecast.simulation.outages import concerns_a_job
from slicecast.simulation.rulebook import on_calendar
from slicecast.simulation.timelines import event_dates, spans

_DAYS_SEARCHED = 400
_MOST_DAYS_APART = 100  # between an event's date and its posting; more is likely a mistyped year


def unusable_rules(network: Network) -> tuple[list[Problem], list[Problem]]:
    """The errors, and the warnings: a standing rule may well outlive the jobs that it was for."""
    errors, warnings = list[Problem](), list[Problem]()
    for stated in network.site.rules:
        try:
            _require_order(stated.rule, network.site.clock)
            if reason := _matches_nothing(stated.rule, network):
                (errors if stated.scenario else warnings).append(stated.problem(reason))
        except BadValueError as error:
            errors.append(stated.problem(str(error)))
    return errors, warnings


def _until(rule: Rule) -> str | None:
    return rule.to if isinstance(rule, DowntimeRule) else rule.until if isinstance(rule, PoolRule) else None


def _require_order(rule: Rule, clock: Clock) -> None:
    if isinstance(rule, EventRule) and rule.order_date and isinstance(at := parse_time(rule.at), date):
        apart = abs(clock.order_date(clock.start_of(at)) - date.fromisoformat(rule.order_date)).days
        if apart > _MOST_DAYS_APART:
            raise BadValueError(
                f"its order_date is {apart:,} days from its time; the limit is {_MOST_DAYS_APART}. Correct one."
            )
    if isinstance(rule, TimedRule) and (until := _until(rule)):
        first, last = parse_time(rule.time), parse_time(until)
        if isinstance(first, date) and isinstance(last, date) and clock.end_of(last) <= clock.start_of(first):
            raise BadValueError(f"it does not end after it starts: {rule.time} to {until}. Correct one.")


def _matches_nothing(rule: Rule, network: Network) -> str:
    jobs, site = network.jobs, network.site
    match rule:
        case PoolRule():
            if rule.name not in site.pools and rule.name not in MEASURED:
                advice = f"{suggest(rule.name, site.pools)} Or declare it under [pools].".strip()
                raise BadValueError(f"there is no pool {quote(rule.name)}. {advice}")
            codes, demands = network.demands
            if not any(rule.name in demands[code] for code in np.unique(codes[jobs.forecastable])):
                return f"matches no job: none needs the pool {quote(rule.name)}."
        case EventRule() if not network.events_of(rule):
            on_server = f" on the server {quote(rule.server)}" * bool(rule.server)
            advice = "" if on_server else suggest(rule.event, sorted({name for _, name in network.awaiting}))
            return f"matches no job: none{on_server} waits for the event {quote(rule.event)}. {advice}".strip()
        case DowntimeRule() if not concerns_a_job(rule.where, jobs, site):
            key, globs = ("host", rule.where.host) if rule.where.host else ("server", rule.where.server)
            return (
                f"matches no job. Check its `where`. {suggest(globs[0], filter(None, jobs.keys[key].values))}".strip()
            )
        case JobRule() if not network.rulebook.matches(rule).any():
            if (found := jobs.keys.matching(rule.where)).any():
                lacking = (
                    "has confirm = true" if isinstance(rule, ConfirmRule) and jobs.forecastable[found].any() else ""
                )
                return f"matches no job that {lacking or 'is forecast'}. Check its `where`."
            key, globs = next(iter(rule.where.items()), ("name", [""]))
            known = filter(None, jobs.keys.lookup(key).values[:20_000])
            return f"matches no job. Check its `where`. {suggest(''.join(globs[:1]), known)}".strip()
    return ""


def rules_outside(network: Network, window: Window) -> Iterator[Problem]:
    """Of the scenarios' rules."""
    clock = network.site.clock
    for stated in network.site.rules:
        if stated.scenario and not len(_dates_in_force(stated, clock, window.start, window.end)):
            far, bounds = (
                _DAYS_SEARCHED * DAY,
                (f"{window.clock.local(edge):%Y-%m-%d %H:%M}" for edge in (window.start, window.end)),
            )
            later = _dates_in_force(stated, clock, window.end, window.end + far)
            nearest = later[:1] if len(later) else _dates_in_force(stated, clock, window.start - far, window.start)[-1:]
            advice = (
                f"Pass {_covering(stated, clock, int(nearest[0]))}, or correct it."
                if len(nearest)
                else "Correct its date or calendar."
            )
            yield stated.problem(f"lies outside the window, {' to '.join(bounds)}. {advice}")


def _covering(stated: Stated[Rule], clock: Clock, day: int) -> str:
    """The options for whole working days around that one, which hold all of an outage in it."""
    start, end = clock.start_of(date_of(day)), clock.end_of(date_of(day))
    if isinstance(rule := stated.rule, DowntimeRule):
        starts, ends = spans(Stated(rule, *stated[1:]), rule.to, clock, start, end)
        own = (starts < end) & (ends > start)
        start, end = int(starts[own].min(initial=start)), int(ends[own].max(initial=end))
    first, last = clock.order_date(start), clock.order_date(end - 1)
    return f"--start {first} --duration {(last - first).days + 1}d"


def outages_cut(network: Network, window: Window) -> Iterator[str]:
    """A sentence for each outage of a scenario that the window holds only a part of, unless it recurs each day."""
    clock = network.site.clock
    for stated in network.rulebook.of(DowntimeRule):
        if stated.scenario and (stated.calendar or is_dated(stated.rule.start)):
            starts, ends = spans(stated, stated.rule.to, clock, window.start, window.end)
            for edge in (edge for edge in (window.start, window.end) if ((starts < edge) & (ends > edge)).any()):
                options = _covering(Stated(*stated), clock, day_number(clock.order_date(edge - (edge == window.end))))
                yield f"The window holds only a part of the outage; for all of it, pass {options}."


def rules_without_runs(network: Network, has_runs: Flags) -> Iterator[Problem]:
    """Of the scenarios' rules for jobs, given the jobs that have a run in the window."""
    for stated in network.rulebook.of(JobRule):
        if stated.scenario and not (network.rulebook.matches(stated.rule) & has_runs).any():
            yield stated.problem("matches no job that has a run in the window. Correct it, or pass another --start.")


def _dates_in_force(stated: Stated[Rule], clock: Clock, start: int, end: int) -> Ints:
    """The order dates on which the rule bears on [start, end)."""
    rule = stated.rule
    first, last = (day_number(clock.order_date(edge)) for edge in (start, end - 1))
    days = np.arange(first, last + 1)
    if isinstance(rule, PoolRule | DowntimeRule):
        starts, ends = spans(Stated(rule, *stated[1:]), _until(rule), clock, start, end)
        inside = np.maximum(starts, start)[(starts < end) & (ends > start)]
        return clock.order_dates(inside).astype(np.int64) if len(inside) else inside
    if isinstance(rule, TimedRule) and isinstance(time := parse_time(rule.time), date):
        at = clock.start_of(time)
        days = days[(days == day_number(clock.order_date(at))) & (at < end)]
    elif isinstance(rule, EventRule):
        days = np.intersect1d(days, event_dates(Stated(rule, *stated[1:]), clock, start, end))
    return days[on_calendar(stated, days)]
