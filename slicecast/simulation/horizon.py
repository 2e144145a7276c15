"""Which jobs need the event loop, and for what period."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints
from slicecast.model.durations import DAY, parse_seconds
from slicecast.model.rules import ForceOkRule, RuntimeRule, SkipRule, TimeFrameRule
from slicecast.model.timetable import Timetable
from slicecast.model.waits import parse_time_limit
from slicecast.model.window import Window
from slicecast.simulation.gaps import gaps_of
from slicecast.simulation.network import Network
from slicecast.simulation.outages import outages
from slicecast.simulation.statistics import RunTimes
from slicecast.simulation.timelines import downtimes

_WARM_UP_DAYS = 2
_FURTHEST_CLOCKS = 2 * DAY  # how far apart two clocks' working days of one date can lie


def looped_jobs(network: Network, times: RunTimes, timetable: Timetable, window: Window) -> Flags:
    """The others start when they are due, and stay on the array path."""
    jobs, rules, looped = network.jobs, network.rulebook, network.entangled()
    longest = int(_longest(network, times).max(initial=0))
    earliest = window.start - longest - _FURTHEST_CLOCKS
    looped |= times.varying(np.arange(earliest // DAY, (window.end + _FURTHEST_CLOCKS) // DAY))
    near = downtimes(network, earliest - max(network.site.warm_up, DAY), window.end + longest)
    looped[list(outages(jobs, network.site, near))] = True
    looped |= rules.matched(TimeFrameRule) | rules.matched(SkipRule) | rules.matched(RuntimeRule, lambda r: r.calendar)
    looped |= rules.matched(ForceOkRule) & jobs.flag("fails")
    guarded = np.flatnonzero(~looped & network.guards_overlap)
    shortest, crowded = gaps_of(timetable, guarded)
    looped[guarded] = crowded | (np.maximum(jobs.duration[guarded], 1) > shortest)
    return looped & jobs.forecastable


def _longest(network: Network, times: RunTimes) -> Ints:
    return network.rulebook.duration_bounds(times.longest, np.maximum)


def _given(network: Network, key: str, looped: Flags) -> list[str]:
    return [text for text in network.jobs.keys[key].take(looped).values if text]


def beginning(network: Network, times: RunTimes, looped: Flags, window: Window) -> int:
    """When the simulation starts, empty."""
    if not looped.any():
        return window.start
    clock, look_backs = window.clock, map(parse_seconds, _given(network, "look_back", looped))
    longest = int(_longest(network, times)[looped].max()) + network.rulebook.furthest_move
    reach = max(longest, network.site.warm_up, *look_backs)
    warm_up = timedelta(days=max(_WARM_UP_DAYS, -(-reach // DAY)))
    return clock.start_of(min(clock.order_date(window.start) - warm_up, clock.order_date(window.start - reach)))


class Horizon(NamedTuple):
    """The runs scheduled in [start, end) are listed, to have whole order dates. All have ended by `last`."""

    start: int
    end: int
    last: int


def horizon(network: Network, times: RunTimes, looped: Flags, window: Window, begin: int) -> Horizon:
    keys, clock, longest = network.jobs.keys, window.clock, _longest(network, times)
    # Later runs compete with those of the window until the last of those has started, and may then replace it.
    until = window.end + 2 * network.rulebook.furthest_move
    usual_last_start = clock.start_of(clock.order_date(until - 1) + timedelta(days=2))
    limits = map(parse_time_limit, _given(network, "start_by", looped))
    last_start = max([usual_last_start, *(until + limit.seconds for limit in limits)])
    last = last_start + int(longest[looped & keys["overlap"].test("replace".__eq__)].max(initial=0))
    end = last + 1 if last == usual_last_start else clock.start_of(clock.order_date(last) + timedelta(days=1))

    codes, clocks = keys.clocks()
    margin = 0 if {clocks[code] for code in np.unique(codes[looped])} == {clock} else _FURTHEST_CLOCKS
    return Horizon(begin - margin, end + margin, end + margin + int(longest[looped].max()))
