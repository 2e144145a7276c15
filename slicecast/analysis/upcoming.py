"""Each job's next run, and the shortest time between two of its runs."""

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import DAY
from slicecast.model.jobs import LATEST, JobTable
from slicecast.model.limits import MAX_SECONDS
from slicecast.model.timetable import Timetable
from slicecast.schedules.engine import Expansion, Schedules


def next_runs(jobs: JobTable, schedules: Schedules, now: int) -> Ints:
    """LATEST for a job with no run in the longest window that can be forecast."""
    found = np.full(len(jobs), LATEST)
    rows = np.flatnonzero(jobs.forecastable)
    # Most jobs run within days, so only the others pay for a longer look.
    for horizon in (2 * DAY, 35 * DAY, 400 * DAY, MAX_SECONDS):
        due = Expansion(jobs.take(rows), schedules.take(rows), now, now + horizon).timetable().of(np.arange(len(rows)))
        passed = due.rank(now)
        blocks = np.flatnonzero(passed < due.rank(now + horizon))
        np.minimum.at(found, rows[due.owner[blocks]], due.at(blocks, passed[blocks]))
        rows = rows[found[rows] == LATEST]
    return found


def shortest_gaps(timetable: Timetable) -> Ints:
    """For each job; LATEST if it has fewer than two runs."""
    blocks = timetable.lattice.take(np.lexsort((timetable.lattice.first, timetable.lattice.owner)))
    days_length = blocks.times[blocks.time_hi - 1] - blocks.times[blocks.time_lo]
    overnight = _least_step(blocks.days, blocks.day_lo, blocks.day_hi)
    overnight = np.where(overnight == LATEST, LATEST, overnight - days_length)
    gaps = np.full(int(timetable.series.max(initial=0)) + 1, LATEST)
    np.minimum.at(gaps, blocks.owner, np.minimum(overnight, _least_step(blocks.times, blocks.time_lo, blocks.time_hi)))
    followed = np.flatnonzero(blocks.owner[1:] == blocks.owner[:-1])
    np.minimum.at(gaps, blocks.owner[followed], np.abs(blocks.first[followed + 1] - blocks.last[followed]))
    return ints(gaps[timetable.series])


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
