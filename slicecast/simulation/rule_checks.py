"""Rules that cannot be used, or that would do nothing. An idle rule must never pass for an all-clear."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from slicecast.model.arrays import Ints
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
            far = _DAYS_SEARCHED * DAY
            later = _dates_in_force(stated, clock, window.end, window.end + far)
            nearest = later[:1] if len(later) else _dates_in_force(stated, clock, window.start - far, window.start)[-1:]
            bounds = " to ".join(f"{window.clock.local(edge):%Y-%m-%d %H:%M}" for edge in (window.start, window.end))
            advice = (
                f"Pass --start {date_of(nearest[0])}, or correct it."
                if len(nearest)
                else "Correct its date or calendar."
            )
            yield stated.problem(f"lies outside the window, {bounds}. {advice}")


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
