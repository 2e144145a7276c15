"""The labels of a chart's time axis."""

from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY, HOUR, MINUTE
from slicecast.model.zones import offsets_at
from slicecast.report.outlook import Outlook

_CLOCK_STEPS = (*(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 3, 4, 6, 12)))


class Tick(NamedTuple):
    slice: int
    label: str
    context: str


def ticks(outlook: Outlook, most: int) -> list[Tick]:
    """Slices that start at round times."""
    window, bounds = outlook.heading.window, outlook.slices.bounds[:-1]
    walls = bounds + offsets_at(window.clock.zone, bounds)

    def labelled(found: Ints, label: str, context: str) -> list[Tick]:
        times = [window.clock.local(bounds[index]) for index in found]
        labels, contexts = ([outlook.dates.pattern(time, form) for time in times] for form in (label, context))
        if context != "EEE":
            contexts = [each * (each != before) for before, each in zip(["", *contexts], contexts, strict=False)]
        return list(map(Tick, found.tolist(), labels, contexts, strict=True))

    whole_days = window.size.seconds >= DAY
    for step in () if whole_days else _CLOCK_STEPS:
        if len(found := np.flatnonzero(walls % step == 0)) <= most:
            return labelled(found, "HH:mm", "EEE d MMM")
    days = walls // DAY
    if window.slice == "1mo" or days[-1] - days[0] > 15 * most:
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        found = np.flatnonzero(np.diff(months, prepend=months[0] - (window.slice == "1mo")))
        return labelled(_thinned(found, most, (1, 2, 3, 6, 12, 24, 36)), "MMM", "y")
    found = np.flatnonzero(np.diff(days, prepend=days[0] - (whole_days or walls[0] % DAY == 0)))
    return labelled(_thinned(found, most, (1, 2, 3, 7, 14, 21)), "d MMM", "EEE")


def _thinned(found: Ints, most: int, strides: tuple[int, ...]) -> Ints:
    return found[:: next((stride for stride in strides if len(found) <= most * stride), strides[-1])]
