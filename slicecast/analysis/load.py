"""The load in each slice: starts, the exact peak of runs under way, and busy time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from slicecast.analysis.pulses import Pulses
from slicecast.model.arrays import Ints, edges, ints, tally
from slicecast.model.progress import Progress, silent
from slicecast.model.result import Load
from slicecast.simulation.runs import Runs

_VALUES_AT_ONCE = 600_000


def measure(runs: Runs, cuts: Ints, progress: Progress = silent) -> Load:
    """The load between each cut and the next."""
    together = measure_groups(runs, cuts, np.zeros_like(runs.duration), 1, progress)
    return Load(*(figure[0] for figure in together))


def measure_groups(runs: Runs, cuts: Ints, group: Ints, groups: int, progress: Progress = silent) -> Load:
    """As `measure`, with a row of figures for each group of jobs."""
    start, end = int(cuts[0]), int(cuts[-1])
    starts, ends = Pulses(runs.starts, group), Pulses(runs.ends, group)
    running = starts.before(start, groups) - ends.before(start, groups)
    load = Load(*(np.zeros((groups, len(cuts) - 1), np.int64) for _ in Load._fields))
    load.peak_at[:] = cuts[:-1]
    for marks, slices in _pieces(cuts, starts.size(start, end) + ends.size(start, end) + load.starts.size):
        progress("Counting", (int(marks[0]) - start) / (end - start))
        piece, running = _measure_piece(starts, ends, marks, running)
        higher = piece.peak_running > load.peak_running[:, slices]
        np.copyto(load.peak_at[:, slices], piece.peak_at, where=higher)
        np.copyto(load.peak_running[:, slices], piece.peak_running, where=higher)
        load.starts[:, slices] += piece.starts
        load.busy_seconds[:, slices] += piece.busy_seconds
    return load


def _pieces(cuts: Ints, work: int) -> Iterator[tuple[Ints, slice]]:
    """Cuts the window into pieces that fit in memory: the marks within each, and the slices that they part."""
    start, end = int(cuts[0]), int(cuts[-1])
    pieces = min(work // _VALUES_AT_ONCE + 1, end - start)
    for lo, hi in pairwise(start + (end - start) * piece // pieces for piece in range(pieces + 1)):
        first, last = int(np.searchsorted(cuts, lo, "right")), int(np.searchsorted(cuts, hi))
        yield np.concatenate(([lo], cuts[first:last], [hi])), slice(first - 1, last)


def _measure_piece(starts: Pulses, ends: Pulses, marks: Ints, running: Ints) -> tuple[Load, Ints]:
    """The load between the marks, and the runs under way after the last, given those before the first."""
    start, end = int(marks[0]), int(marks[-1])
    # The groups' time lines lie end to end, so one running sum serves them all.
    line = np.arange(len(running))[:, None] * (end - start) - start
    bounds = line + marks
    started_at, started = tally(*starts.between(start, end))
    ended_at, ended = ends.between(start, end)
    at, change = tally(np.concatenate((started_at, ended_at)), np.concatenate((started, -ended)))

    level = edges(change)
    before = np.searchsorted(at, bounds)
    base = running[:, None] - level[before[:, :1]]
    # These products may wrap around, but their differences are exact.
    area = bounds * level[before] - edges(change * at)[before]
    opening = np.searchsorted(at, bounds[:, :-1], "right")
    highest = _first_highest(level, opening, before[:, 1:] + 1)
    load = Load(
        starts=np.diff(edges(started)[np.searchsorted(started_at, bounds)]),
        peak_running=level[highest] + base,
        peak_at=np.where(highest == opening, marks[:-1], np.concatenate(([0], at))[highest] - line),
        busy_seconds=np.diff(area) + base * np.diff(marks),
    )
    return load, level[before[:, -1]] + base[:, 0]


def _first_highest(values: Ints, lo: Ints, hi: Ints) -> Ints:
    """The index of the first maximum of each values[lo:hi]."""
    bits = len(values).bit_length()
    ranked = np.append((values << bits) - np.arange(len(values)), 0)
    best = np.maximum.reduceat(ranked, np.stack((lo, hi), axis=-1).ravel())[::2]
    return ints(-best & ((1 << bits) - 1)).reshape(lo.shape)
