"""A list of schedules fires once at an instant that several of them name."""

import numpy as np

from slicecast.model.arrays import Ints, batches, distinct, tally, totals
from slicecast.model.errors import SlicecastError
from slicecast.model.lattice import Lattice
from slicecast.model.limits import MAX_UNION_RUNS

_RUNS_AT_ONCE = 1_000_000


def unite(strands: Lattice, series: Ints, start: Ints, end: int) -> list[Lattice]:
    """The runs of each series from its `start` to `end`, where strand i belongs to `series[i]`."""
    owner = series[strands.owner]
    sizes = totals(owner, strands.count(start[owner], end), len(start))
    if sizes.sum() > MAX_UNION_RUNS:
        raise SlicecastError(
            f"Jobs that list several schedules have {sizes.sum():,} different runs; the limit is "
            f"{MAX_UNION_RUNS:,}. Shorten the window, or give each schedule a job of its own."
        )
    first = int(start.min(initial=end))
    span = max(end - first, 1)
    parts = []
    for batch in batches(sizes, _RUNS_AT_ONCE):
        blocks = np.flatnonzero((owner >= batch.start) & (owner < batch.stop))
        strand, due = strands.take(blocks).expand(start[owner[blocks]], end)
        # One schedule can fire several times at the end of a gap, and keeps those runs.
        keys, repeats = tally(strand * span + due - first, np.ones_like(due))
        keys = series[keys // span] * span + keys % span
        codes, rows = distinct(keys)
        most = np.zeros(len(rows), np.int64)
        np.maximum.at(most, codes, repeats)
        owners, due = np.divmod(np.repeat(keys[rows], most), span)
        parts.append(Lattice.listed(*tally(owners, np.ones_like(owners)), due + first))
    return parts
