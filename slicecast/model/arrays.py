"""The few array operations that stand in for loops over runs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]


def ints(values: ArrayLike) -> Ints:
    return np.asarray(values, dtype=np.int64)


def edges(sizes: ArrayLike) -> Ints:
    """Where each of these runs of items starts when they are laid end to end, and where the last ends."""
    found = np.zeros(len(sizes := ints(sizes)) + 1, np.int64)
    np.cumsum(sizes, out=found[1:])
    return found


def ranges(lo: Ints, hi: Ints) -> Ints:
    """Every integer of every range [lo, hi), in order."""
    starts = edges(hi - lo)
    values = np.repeat(lo - starts[:-1], hi - lo)
    values += np.arange(starts[-1])
    return values


def spread(lo: Ints, hi: Ints) -> tuple[Ints, Ints]:
    """As `ranges`, after the number of the range that each integer came from."""
    return np.repeat(np.arange(len(lo)), hi - lo), ranges(lo, hi)


def join(codes: Ints, sorted_codes: Ints) -> tuple[Ints, Ints]:
    """Every pair of a row of the first and a row of the second that have the same code."""
    starts = edges(np.bincount(sorted_codes, minlength=int(codes.max(initial=0)) + 1))
    return spread(starts[codes], starts[codes + 1])


def bisect(values: Ints, lo: Ints, hi: Ints, target: Ints) -> Ints:
    """In each sorted stretch values[lo:hi], the first index whose value is at least that row's target."""
    left = hi - lo
    for _ in range(int(left.max(initial=0)).bit_length()):
        half = left >> 1
        below = (values.take(lo + half, mode="clip") < target) & (left > 0)
        lo = lo + below * (half + 1)
        left = np.where(below, left - half - 1, half)
    return lo


def totals(codes: Ints, weights: Ints, size: int) -> Ints:
    """The sum of the weights of each code."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, codes, weights)
    return sums


def tally(keys: Ints, weights: Ints) -> tuple[Ints, Ints]:
    """The distinct keys whose weights do not cancel, in order, and the sum for each."""
    if not len(keys):
        return keys, weights
    least, lightest = int(keys.min()), int(weights.min())
    span, bits = int(keys.max()) - least + 1, (int(weights.max()) - lightest).bit_length()
    if span <= 6 * len(keys):
        sums = totals(keys - least, weights, span)
        found = np.flatnonzero(sums)
        return found + least, sums[found]
    if span.bit_length() + bits < 63:
        # NumPy sorts values several times faster than it finds their order.
        packed = np.sort((keys - least) << bits | (weights - lightest))
        keys, weights = (packed >> bits) + least, (packed & ((1 << bits) - 1)) + lightest
    else:
        order = np.argsort(keys)
        keys, weights = keys[order], weights[order]
    firsts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
    sums = np.add.reduceat(weights, firsts)
    return keys[firsts[sums != 0]], sums[sums != 0]


def distinct(*columns: Ints) -> tuple[Ints, Ints]:
    """Numbers the distinct rows in sorted order: each row's number, and a row for each number."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    if not len(key):
        return key, key
    for column in columns:
        least = int(column.min())
        span = int(column.max()) - least + 1
        if size * span >= 1 << 62:
            key, size = _renumber(key, size)
        if size * span >= 1 << 62:
            (column, span), least = _renumber(column - least, span), 0
        if span > 1:
            key, size = key * span + (column - least), size * span
    key, size = _renumber(key, size)
    rows = np.empty(size, np.int64)
    rows[key] = np.arange(len(key))
    return key, rows


def _renumber(key: Ints, size: int) -> tuple[Ints, int]:
    if size > 4 * len(key):
        values, codes = np.unique(key, return_inverse=True)
        return codes, len(values)
    used = np.zeros(size, np.bool_)
    used[key] = True
    numbers = np.cumsum(used) - 1
    return numbers[key], int(numbers[-1]) + 1


def places_within(codes: Ints) -> Ints:
    """For each item, how many before it have the same code."""
    order, places = np.argsort(codes, kind="stable"), np.empty_like(codes)
    places[order] = np.arange(len(codes)) - edges(np.bincount(codes))[codes[order]]
    return places


def nth_in_period(period: Ints, wanted: tuple[int, ...]) -> Flags:
    """Of items sorted by period, those at a wanted place in theirs: from 1, or back from -1."""
    place = np.arange(len(period))
    from_start, from_end = place - np.searchsorted(period, period) + 1, place - np.searchsorted(period, period, "right")
    return np.isin(from_start, wanted) | np.isin(from_end, wanted)


def scatter(values: ArrayLike) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: values that are alike get results that are not."""
    mixed = np.asarray(values).astype(np.uint64)
    for bits, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(bits))) * np.uint64(factor)
    return mixed


def batches(sizes: Ints, budget: int) -> Iterator[slice]:
    """Cuts items into consecutive batches whose sizes add up to about the budget."""
    batch = edges(sizes)[:-1] // budget
    cuts = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(sizes)]
    return (slice(lo, hi) for lo, hi in pairwise(cuts))
