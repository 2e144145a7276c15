"""The load in each slice: starts, the exact peak of runs under way, and busy time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from slicecast.analysis.pulses import Points, Pulses
from slicecast.model.arrays import Ints, edges, ints, join, tally
from slicecast.model.errors import SlicecastError
from slicecast.model.limits import MAX_ROWS
from slicecast.model.progress import Progress, silent
from slicecast.model.result import Load
from slicecast.simulation.network import LOCK, Network
from slicecast.simulation.runs import Runs

type Instants = Sequence[Pulses | Points]

_VALUES_AT_ONCE = 600_000


def measure(runs: Runs, cuts: Ints, progress: Progress = silent) -> Load:
    """The load between each cut and the next."""
    together = measure_groups(runs, cuts, np.zeros(len(runs.jobs), np.int64), 1, progress)
    return Load(*(figure[0] for figure in together))


def measure_groups(runs: Runs, cuts: Ints, group: Ints, groups: int, progress: Progress = silent) -> Load:
    """As `measure`, with a row of figures for each group of jobs."""
    ones, done = np.ones_like(group), runs.simulated.take(runs.simulated.started)
    starts = (Pulses(runs.free, group, ones), Points(done.start, group[done.job], ones[done.job]))
    ends = (Pulses(runs.free_ends, group, ones), Points(done.end, group[done.job], ones[done.job]))
    load = _measure(starts, ends, cuts, groups, progress)
    waits = runs.simulated.take(runs.simulated.ready < np.minimum(runs.simulated.start, runs.simulated.end))
    if not len(waits.job):
        return load
    held, freed = (
        Points(at, group[waits.job], ones[waits.job]) for at in (waits.ready, np.minimum(waits.start, waits.end))
    )
    return load._replace(peak_waiting=_measure([held], [freed], cuts, groups, silent).peak_running)


def measure_pools(runs: Runs, cuts: Ints, network: Network) -> dict[str, Ints]:
    """The peak use of each pool between each cut and the next."""
    codes, demands = network.demands
    names = sorted({pool for demand in demands for pool in demand if not pool.startswith(LOCK)})
    if not names:
        return {}
    if len(names) * len(cuts) > MAX_ROWS:
        raise SlicecastError(
            f"{len(names):,} pools in each slice pass the limit of {MAX_ROWS:,} figures. Use a larger slice."
        )
    places = {name: place for place, name in enumerate(names)}
    uses = [
        (code, places[pool], n) for code, demand in enumerate(demands) for pool, n in demand.items() if pool in places
    ]
    demand, pool, amount = ints(uses).T
    block, free_use = join(codes[runs.free.owner], demand)
    done = runs.simulated.take(runs.simulated.started)
    run, use = join(codes[done.job], demand)
    starts, ends = (
        (Pulses(replace(free.take(block), owner=free_use), pool, amount), Points(instants[run], pool[use], amount[use]))
        for free, instants in ((runs.free, done.start), (runs.free_ends, done.end))
    )
    return dict(zip(names, _measure(starts, ends, cuts, len(names), silent).peak_running, strict=True))


def _measure(starts: Instants, ends: Instants, cuts: Ints, groups: int, progress: Progress) -> Load:
    start, end = int(cuts[0]), int(cuts[-1])
    running = np.sum([each.before(start, groups) for each in starts], axis=0) - np.sum(
        [each.before(start, groups) for each in ends], axis=0
    )
    load = Load(*(np.zeros((groups, len(cuts) - 1), np.int64) for _ in Load._fields))
    load.peak_at[:] = cuts[:-1]
    for marks, slices in _pieces(cuts, sum(each.size(start, end) for each in (*starts, *ends)) + load.starts.size):
        progress("Counting", (int(marks[0]) - start) / (end - start))
        piece, running = _measure_piece(starts, ends, marks, running)
        higher = piece.peak_running > load.peak_running[:, slices]
        np.copyto(load.peak_at[:, slices], piece.peak_at, where=higher)
        np.copyto(load.peak_running[:, slices], piece.peak_running, where=higher)
        load.starts[:, slices] += piece.starts
        load.busy_seconds[:, slices] += piece.busy_seconds
    return load


def _between(parts: Instants, start: int, end: int) -> tuple[Ints, Ints]:
    found = [each.between(start, end) for each in parts]
    filled = [pair for pair in found if len(pair[0])] or found[:1]
    keys, weights = filled[0] if len(filled) == 1 else map(np.concatenate, zip(*filled, strict=True))
    return keys, weights


def _pieces(cuts: Ints, work: int) -> Iterator[tuple[Ints, slice]]:
    """Cuts the window into pieces that fit in memory: the marks within each, and the slices that they part."""
    start, end = int(cuts[0]), int(cuts[-1])
    pieces = min(work // _VALUES_AT_ONCE + 1, end - start)
    for lo, hi in pairwise(start + (end - start) * piece // pieces for piece in range(pieces + 1)):
        first, last = int(np.searchsorted(cuts, lo, "right")), int(np.searchsorted(cuts, hi))
        yield np.concatenate(([lo], cuts[first:last], [hi])), slice(first - 1, last)


def _measure_piece(starts: Instants, ends: Instants, marks: Ints, running: Ints) -> tuple[Load, Ints]:
    """The load between the marks, and the runs under way after the last, given those before the first."""
    start, end = int(marks[0]), int(marks[-1])
    # The groups' time lines lie end to end, so one running sum serves them all.
    line = np.arange(len(running))[:, None] * (end - start) - start
    bounds = line + marks
    started_at, started = tally(*_between(starts, start, end))
    ended_at, ended = _between(ends, start, end)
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
        peak_waiting=np.zeros_like(opening),
    )
    return load, level[before[:, -1]] + base[:, 0]


def _first_highest(values: Ints, lo: Ints, hi: Ints) -> Ints:
    """The index of the first maximum of each values[lo:hi]."""
    bits = len(values).bit_length()
    if int(np.abs(values).max()).bit_length() + bits > 62:
        values = np.unique(values, return_inverse=True)[1]
    ranked = np.append((values << bits) - np.arange(len(values)), 0)
    best = np.maximum.reduceat(ranked, np.stack((lo, hi), axis=-1).ravel())[::2]
    return ints(-best & ((1 << bits) - 1)).reshape(lo.shape)
