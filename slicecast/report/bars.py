"""Fits slices to the number of bars that a chart can show."""

from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY, HOUR, WEEK
from slicecast.model.window import SLICE_SIZES, Window
from slicecast.model.wording import count

MOST_BARS = 400


@dataclass(frozen=True)
class Bars:
    """Bar i covers the slices `edges[i]:edges[i + 1]` and shows `slices[i]`, the highest: a mean hides peaks."""

    edges: Ints
    slices: Ints
    merged: int


def fit(values: Ints, window: Window, most: int) -> Bars:
    merged, size = -(-len(values) // most), window.size.seconds
    # A bar that is a whole part of an hour or a day, or whole days, lines up with the jobs' rhythm.
    while merged > 1 and size < WEEK and not _is_round(merged * size):
        merged += 1
    starts = np.arange(0, len(values), merged)
    padded = np.pad(values, (0, -len(values) % merged), constant_values=-1)
    return Bars(np.append(starts, len(values)), starts + padded.reshape(-1, merged).argmax(axis=1), merged)


def _is_round(seconds: int) -> bool:
    return all(unit % seconds == 0 or seconds % unit == 0 for unit in (HOUR, DAY))


def unreadable_chart(window: Window) -> str:
    """Advice, if this slice size and duration give too many bars or too few."""
    slices = len(window)
    counts = {key: (window.end - window.start) / size.seconds for key, size in SLICE_SIZES.items()}
    if slices > MOST_BARS:
        fitting = next(key for key, bars in counts.items() if bars <= MOST_BARS - 1)
        return (
            f"{slices:,} slices of {window.slice} are too many for a readable chart, so each bar shows the highest "
            f"of several. A slice of {fitting}, or a shorter duration, shows every one."
        )
    finer = [key for key, bars in counts.items() if bars >= 12]
    if slices < 3 and finer:
        return f"A chart of {count(slices, 'slice')} of {window.slice} shows no shape. Try a slice of {finer[-1]}."
    return ""
