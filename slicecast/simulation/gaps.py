"""The shortest time between two runs of a job."""

from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints, batches, distinct, ints, spread, totals
from slicecast.model.jobs import LATEST
from slicecast.model.timetable import Timetable

_DAYS_AT_ONCE = 1_000_000


class Gaps(NamedTuple):
    shortest: Ints  # LATEST if the job has fewer than two runs
    crowded: Flags  # a clock change moves a run onto another, or between two others


def gaps_of(timetable: Timetable, jobs: Ints) -> Gaps:
    series, codes = np.unique(timetable.series[jobs], return_inverse=True)
    gaps, lattice = np.full(len(series), LATEST), timetable.lattice.lent(series)
    np.minimum.at(gaps, lattice.owner, _least_step(lattice.times, lattice.time_lo, lattice.time_hi))
    crowded = np.zeros(len(series), np.bool_)
    days = totals(lattice.owner, lattice.day_hi - lattice.day_lo, len(series))
    for batch in batches(days, _DAYS_AT_ONCE):
        blocks = lattice.take(slice(*np.searchsorted(lattice.owner, (batch.start, batch.stop))))
        block, day = spread(blocks.day_lo, blocks.day_hi)
        ahead = blocks.days[day] - blocks.days[blocks.day_lo[block]]
        first, length = (
            blocks.first[block] + ahead,
            (blocks.times[blocks.time_hi - 1] - blocks.times[blocks.time_lo])[block],
        )
        order = distinct(blocks.owner[block], first, block)[1]
        owner, first, last = blocks.owner[block[order]], first[order], (first + length)[order]
        followed = np.flatnonzero(owner[1:] == owner[:-1])
        owner, gap = owner[followed], first[followed + 1] - last[followed]
        np.minimum.at(gaps, owner[gap > 0], gap[gap > 0])
        crowded[owner[gap <= 0]] = True
    return Gaps(ints(gaps[codes]), crowded[codes])


def _least_step(values: Ints, lo: Ints, hi: Ints) -> Ints:
    """The least difference between neighbours in each values[lo:hi]."""
    least = np.full(len(lo), LATEST)
    rows = np.flatnonzero(hi - lo > 1)
    # reduceat also reduces what lies between one stretch and the next, which is little only if they are in order.
    rows = rows[np.argsort(lo[rows])]
    if len(rows):
        stretches = np.stack((lo[rows], hi[rows] - 1), axis=-1).ravel()
        least[rows] = np.minimum.reduceat(np.diff(values, append=0), stretches)[::2]
    return least
