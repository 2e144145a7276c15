"""Which jobs need the event loop, and for what period."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags
from slicecast.model.durations import DAY, parse_seconds
from slicecast.model.timetable import Timetable
from slicecast.model.waits import parse_time_limit
from slicecast.model.window import Window
from slicecast.simulation.gaps import shortest_gaps
from slicecast.simulation.network import Network
from slicecast.simulation.outages import outages
from slicecast.simulation.statistics import RunTimes

_WARM_UP_DAYS = 2
_FURTHEST_CLOCKS = 2 * DAY  # how far apart two clocks' working days of one date can lie


def looped_jobs(network: Network, times: RunTimes, timetable: Timetable, window: Window) -> Flags:
    """The others start when they are due, and stay on the array path."""
    jobs, looped = network.jobs, network.entangled()
    earliest = window.start - int(times.duration.max(initial=0)) - _FURTHEST_CLOCKS
    looped |= times.varying(np.arange(earliest // DAY, (window.end + _FURTHEST_CLOCKS) // DAY))
    looped[list(outages(jobs, network.site))] = True
    guarded = np.flatnonzero(~looped & network.guards_overlap)
    looped[guarded] = np.maximum(jobs.duration[guarded], 1) > shortest_gaps(timetable, guarded)
    return looped & jobs.forecastable


class Horizon(NamedTuple):
    """The simulation starts empty at `begin`. The runs due in [start, end) are listed, to have whole order dates."""

    begin: int
    start: int
    end: int


def horizon(network: Network, times: RunTimes, looped: Flags, window: Window) -> Horizon:
    keys, clock = network.jobs.keys, window.clock

    def given(key: str) -> list[str]:
        return [text for text in keys[key].take(looped).values if text]

    reach = max(int(times.duration[:, looped].max()), network.site.warm_up, *map(parse_seconds, given("look_back")))
    warm_up = timedelta(days=max(_WARM_UP_DAYS, -(-reach // DAY)))
    begin = clock.start_of(min(clock.order_date(window.start) - warm_up, clock.order_date(window.start - reach)))

    # Later runs compete with those of the window until the last of those has started, and may then replace it.
    usual_last_start = clock.start_of(clock.order_date(window.end - 1) + timedelta(days=2))
    last_start = max([usual_last_start, *(window.end + parse_time_limit(text).seconds for text in given("start_by"))])
    last = last_start + int(times.duration[:, looped & keys["overlap"].test("replace".__eq__)].max(initial=0))
    end = last + 1 if last == usual_last_start else clock.start_of(clock.order_date(last) + timedelta(days=1))

    codes, clocks = keys.clocks()
    margin = 0 if {clocks[code] for code in np.unique(codes[looped])} == {clock} else _FURTHEST_CLOCKS
    return Horizon(begin, begin - margin, end + margin)
