"""When the rules take hosts down, resize pools, and post events."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.pools import UNLIMITED, parse_capacity
from slicecast.model.rules import (
    AVERAGE_START,
    NEW_DAY,
    DowntimeRule,
    EventRule,
    PoolRule,
    Stated,
    TimedRule,
    is_dated,
    parse_time,
)
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.site import Downtime, Posting, Resizing
from slicecast.model.zones import day_number
from slicecast.simulation.network import Event, Network
from slicecast.simulation.rulebook import on_calendar, time_of_day


def order_dates[R: TimedRule](stated: Stated[R], start: int, end: int) -> Ints:
    """Those of its calendar on which a rule's time of day may fall in [start, end), or last into it."""
    days = np.arange(start // DAY - 3, end // DAY + 3) - stated.rule.days
    return days[on_calendar(stated, days)]


def spans[R: TimedRule](stated: Stated[R], until: str | None, clock: Clock, start: int, end: int) -> tuple[Ints, Ints]:
    """When a rule is in force, complete for [start, end). With no `until`: for good, or its calendar's day."""
    first, last, rule = parse_time(stated.rule.time), parse_time(until or "never"), stated.rule
    days = order_dates(stated, start, end) + rule.days
    new_days, day_ends = (clock.on_days(each, clock.day_start) for each in (days, days + 1))
    starts = (
        ints([clock.start_of(first)]) if isinstance(first, date) else clock.on_days(days, time_of_day(rule.time, clock))
    )
    if until and not isinstance(last, date):
        closing = time_of_day(until, clock)
        ends = clock.next_at(starts + 1, closing)
        if not isinstance(first, date):
            # A start that the clock skips moves forward, and may pass the end. The rule then keeps its length.
            length = (closing - time_of_day(rule.time, clock)) % DAY or DAY
            ends = np.where(ends - starts > length + DAY // 2, starts + length, ends)
    else:
        ends = np.full(len(starts), clock.end_of(last) if isinstance(last, date) else NEVER)
        ends = np.minimum(ends, day_ends) if stated.calendar and not isinstance(first, date) else ends
    if stated.calendar and isinstance(first, date):
        starts, ends = np.maximum(starts, new_days), np.minimum(ends, day_ends)
    return starts[starts < ends], ends[starts < ends]


def downtimes(network: Network, start: int, end: int) -> list[Downtime]:
    found = []
    for stated in network.rulebook.of(DowntimeRule):
        rule, (starts, ends) = stated.rule, spans(stated, stated.rule.to, network.site.clock, start, end)
        if (near := (starts < end) & (ends > start)).any():
            times = starts[near].tolist(), ends[near].tolist()
            found.append(Downtime(rule.where.host, rule.where.server, rule.interrupts, *times, stated.label))
    return found


def resizings(network: Network, start: int, end: int, window_start: int) -> dict[str, list[Resizing]]:
    """Each rule in force changes what the rules before it made of the declared capacity."""
    found, clock = {}, network.site.clock
    for pool in sorted(network.resized):
        rules = [stated for stated in network.rulebook.of(PoolRule) if stated.rule.name == pool]
        periods = list(_pool_periods(rules, clock, start, end, clock.start_of(clock.order_date(window_start))))
        edges = np.unique(np.concatenate([[-NEVER], *(edge for period in periods for edge in period)]))
        capacity, cause = np.full(len(edges), network.capacity(pool)), np.zeros(len(edges), np.int64)
        for number, (stated, (starts, ends)) in enumerate(zip(rules, periods, strict=True), 1):
            in_force = np.searchsorted(starts, edges, "right") > np.searchsorted(ends, edges, "right")
            capacity[in_force], cause[in_force] = _resized(stated.rule, capacity[in_force]), number
        labels = ["", *(stated.label for stated in rules)]
        steps = np.flatnonzero(
            (np.diff(capacity, prepend=-1) | np.diff(cause, prepend=-1)).astype(bool) & (edges < NEVER)
        )
        found[pool] = [Resizing(int(edges[n]), int(capacity[n]), labels[cause[n]]) for n in steps]
    return found


def _pool_periods(
    rules: list[Stated[PoolRule]], clock: Clock, start: int, end: int, first_day: int
) -> Iterator[tuple[Ints, Ints]]:
    periods = [spans(stated, stated.rule.until, clock, start, end) for stated in rules]

    def series(stated: Stated[PoolRule]) -> object:
        """Rules that each set the pool for good take turns, as with one for 08:00 and one for 18:00."""
        rule = stated.rule
        return (stated.scenario, is_dated(rule.at)) if rule.set and not (rule.until or rule.calendar) else id(rule)

    for stated, (starts, ends) in zip(rules, periods, strict=True):
        rule, rivals = (
            stated.rule,
            [own for other, (own, _) in zip(rules, periods, strict=True) if series(other) == series(stated)],
        )
        if len(rivals) > 1:
            turns = np.sort(np.concatenate([*rivals, [NEVER]]))
            yield starts, turns[np.searchsorted(turns, starts, "right")]
        elif stated.scenario and rule.at != NEW_DAY and not (is_dated(rule.at) or rule.until or rule.calendar):
            # Had it begun in the warm-up, its time of day would mean nothing.
            yield starts[starts >= first_day], ends[starts >= first_day]
        else:
            yield starts, ends


def _resized(rule: PoolRule, capacity: Ints) -> Ints:
    amount = parse_capacity(getattr(rule, rule.way))
    if rule.way == "set":
        return np.full_like(capacity, amount)
    changed = np.clip(capacity + (amount if rule.way == "increase" else -amount), 0, UNLIMITED)
    return np.where(capacity < UNLIMITED, changed, capacity)


def event_dates(stated: Stated[EventRule], clock: Clock, start: int, end: int) -> Ints:
    """The order dates whose event the rule posts."""
    rule, time = stated.rule, parse_time(stated.rule.at)
    if rule.order_date:
        days = ints([day_number(date.fromisoformat(rule.order_date))])
    elif isinstance(time, date):
        days = ints([day_number(clock.order_date(clock.start_of(time)))])
    else:
        days = np.arange(start // DAY - 3 - max(rule.days, 0), end // DAY + 3 - min(rule.days, 0))
    return days[on_calendar(stated, days)]


def postings(network: Network, runs: Simulated, start: int, end: int) -> list[Posting]:
    """A scenario says when an event comes instead of what the rules before it say, not as well."""
    found, clock = dict[tuple[Event, int], list[tuple[str, Posting]]](), network.site.clock
    for stated in network.rulebook.of(EventRule):
        rule, time, days = stated.rule, parse_time(stated.rule.at), event_dates(stated, clock, start, end)
        for event in network.events_of(rule):
            if time == AVERAGE_START:
                waiting = np.isin(runs.job, network.awaiting[event]) & (runs.status != Status.DORMANT)
                place = np.flatnonzero(waiting & np.isin(runs.day, days))
                instants = np.full(len(days), NEVER)
                np.minimum.at(instants, np.searchsorted(days, runs.day[place]), runs.arrival[place])
            elif isinstance(time, date):
                instants = np.full(len(days), clock.start_of(time))
            else:
                instants = clock.on_days(days + rule.days, time_of_day(rule.at, clock))
            for at, day in zip(instants[instants < NEVER].tolist(), days[instants < NEVER].tolist(), strict=True):
                new = Posting(at, *event, day, rule.action == "add", stated.label)
                kept = [
                    (origin, old)
                    for origin, old in found.get((event, day), ())
                    if origin == stated.scenario or not old.adds or not (new.adds or old.at >= at)
                ]
                found[event, day] = [*kept, (stated.scenario, new)]
    turn = {stated.label: n for n, stated in enumerate(network.site.rules)}
    return sorted(
        (posting for own in found.values() for _, posting in own), key=lambda each: (each.at, turn[each.rule])
    )
