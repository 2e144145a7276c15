"""Series whose runs must be looked at one by one: lists of schedules, and jobs with calendars.

Their runs are listed a batch at a time, merged and sieved, and folded back into blocks.
"""

from collections.abc import Callable, Iterator

import numpy as np

from slicecast.model.arrays import Ints, batches, distinct, edges, ints, ranges, scatter, tally, totals
from slicecast.model.durations import DAY
from slicecast.model.errors import SlicecastError
from slicecast.model.lattice import Lattice
from slicecast.model.limits import MAX_LISTED_RUNS

type Sieve = Callable[[Ints, Ints], tuple[Ints, Ints]]  # takes and gives series and due times, in that order

_RUNS_AT_ONCE = 1_000_000


def relist(strands: Lattice, series: Ints, start: Ints, end: Ints, sieve: Sieve) -> Iterator[Lattice]:
    """The runs of each series in its [start, end), where strand i belongs to `series[i]`."""
    owner = series[strands.owner]
    sizes = totals(owner, strands.count(start[owner], end[owner]), len(start))
    if sizes.sum() > MAX_LISTED_RUNS:
        raise SlicecastError(
            f"Jobs with calendars or lists of schedules have {sizes.sum():,} different runs; the limit is "
            f"{MAX_LISTED_RUNS:,}. Shorten the window."
        )
    for batch in batches(sizes, _RUNS_AT_ONCE):
        blocks = np.flatnonzero((owner >= batch.start) & (owner < batch.stop))
        strand, due = strands.take(blocks).expand(start[owner[blocks]], end[owner[blocks]])
        if len(due) and len((kept := sieve(*_united(strand, due, series)))[0]):
            yield _folded(*kept)


def _united(strand: Ints, due: Ints, series: Ints) -> tuple[Ints, Ints]:
    """An instant that several strands name is one run. But cron can fire one several times as a gap ends."""
    first, span = int(due.min()), int(np.ptp(due)) + 1
    keys, repeats = tally(strand * span + due - first, np.ones_like(due))
    most = int(repeats.max())
    turns = np.repeat((series[keys // span] * span + keys % span) * most, repeats) + ranges(0 * repeats, repeats)
    owner, due = np.divmod(tally(turns, np.ones_like(turns))[0] // most, span)
    return owner, due + first


def _folded(owner: Ints, due: Ints) -> Lattice:
    """Days on which an owner has the same times of day become one block."""
    day, time = np.divmod(due, DAY)
    firsts = np.flatnonzero((np.diff(day, prepend=day[0] - 1) != 0) | (np.diff(owner, prepend=-1) != 0))
    times, time_lo, time_hi = _shared(time, np.diff(firsts, append=len(due)))
    block, rows = distinct(owner[firsts], time_lo)
    days, day_lo, day_hi = _shared(day[firsts][np.argsort(block, kind="stable")] * DAY, np.bincount(block))
    return Lattice(days, times, owner[firsts[rows]], day_lo, day_hi, time_lo[rows], time_hi[rows], np.zeros_like(rows))


def _shared(values: Ints, sizes: Ints) -> tuple[Ints, Ints, Ints]:
    """Keeps one of each distinct stretch of sorted values, told by a 64-bit sum, and says where each now lies."""
    starts = edges(sizes)[:-1]
    _, rows, codes = np.unique(np.add.reduceat(scatter(values + 1), starts), return_index=True, return_inverse=True)
    kept = edges(sizes[rows])
    return values[ranges(starts[rows], starts[rows] + sizes[rows])], kept[codes], ints(kept[codes + 1])
