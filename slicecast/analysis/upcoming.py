"""Each job's next run."""

from collections.abc import Mapping

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.calendars import Calendar
from slicecast.model.durations import DAY
from slicecast.model.jobs import LATEST, JobTable
from slicecast.model.limits import MAX_SECONDS
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.network import Network


def next_runs(jobs: JobTable, schedules: Schedules, now: int) -> Ints:
    """LATEST for a job with no run in the longest window that can be forecast."""
    found = np.full(len(jobs), LATEST)
    rows = np.flatnonzero(jobs.forecastable & ~jobs.keys["triggered_by"].given())
    # Most jobs run within days, so only the others pay for a longer look.
    for horizon in (2 * DAY, 35 * DAY, 400 * DAY, MAX_SECONDS):
        due = Expansion(jobs.take(rows), schedules.take(rows), now, now + horizon).timetable().of(np.arange(len(rows)))
        passed = due.rank(now)
        blocks = np.flatnonzero(passed < due.rank(now + horizon))
        np.minimum.at(found, rows[due.owner[blocks]], due.at(blocks, passed[blocks]))
        rows = rows[found[rows] == LATEST]
    return found


def will_run(network: Network, calendars: Mapping[str, Calendar], wanted: Ints, now: int) -> Flags:
    """By job, and true only of these and their triggers: whether it, or a job that triggers it, has a run to come."""
    roots, found = ints(sorted(network.roots(wanted.tolist()))), np.zeros(len(network.jobs), np.bool_)
    jobs = network.jobs.take(roots)
    found[roots] = next_runs(jobs, Schedules.of(jobs, calendars), now) < LATEST
    return network.inherited(found) & network.can_run
