"""Checks a build with the moves against the one without, and finds the moves that are at fault."""

import numpy as np

from slicecast.analysis.followers import waits_on
from slicecast.analysis.movers import Movers, all_services
from slicecast.model.arrays import Flags, Ints, batches, distinct, ints, scatter, totals
from slicecast.model.durations import MINUTE
from slicecast.model.lattice import Lattice
from slicecast.model.result import Plan
from slicecast.model.simulated import Status
from slicecast.model.timetable import Timetable
from slicecast.model.window import Window
from slicecast.simulation.network import Network

_RUNS_AT_ONCE = 1_000_000
_LOST = (Status.INTERRUPTED, Status.REPLACED, Status.SKIPPED, Status.BLOCKED)


def misspelt(old: Timetable, new: Timetable, minutes: Ints, window: Window) -> Flags:
    """The jobs whose new schedule, as the engine reads it, does not give the old due times plus the shift."""
    moved, wrong = np.flatnonzero(minutes), np.zeros(len(minutes), np.bool_)
    codes, rows = distinct(old.series[moved], new.series[moved], old.delay[moved], new.delay[moved], minutes[moved])
    jobs = moved[rows]
    expected = old.of(jobs)
    expected = expected.moved(minutes[jobs][expected.owner] * MINUTE)
    wrong[moved] = (_digests(expected, len(jobs), window) != _digests(new.of(jobs), len(jobs), window))[codes]
    return wrong


def _digests(due: Lattice, owners: int, window: Window) -> Ints:
    digests = np.zeros(owners, np.int64)
    for batch in batches(due.sizes, _RUNS_AT_ONCE):
        owner, times = due.take(batch).expand(window.start, window.end)
        digests += totals(owner, scatter(times + 1).view(np.int64), owners)
    return digests


def harmed(before: Movers, after: Plan) -> Flags:
    """The jobs that lose a run, and those of a service that ends later than both its deadline and its old end.

    The old deadline counts, since the new one may have moved with the service's first job.
    """
    network, window = before.network, before.window
    found = np.zeros(len(after.jobs), np.bool_)
    if not after.looped.any():
        return found
    jobs, days, losses = [], [], []
    for plan, sign in ((before.plan, -1), (after, 1)):
        runs = plan.simulated.take((plan.simulated.due >= plan.begin) & (plan.simulated.due < window.end))
        lost = np.isin(runs.status, _LOST)
        # A repeat that no longer fits leaves no trace, so there the runs that remain are counted.
        losses.append(sign * np.where(network.has("repeat")[runs.job], -ints(~lost), lost))
        jobs.append(runs.job)
        days.append(runs.day)
    codes, rows = distinct(job := np.concatenate(jobs), np.concatenate(days))
    found[job[rows[totals(codes, np.concatenate(losses), len(rows)) > 0]]] = True

    old = {(each.service, each.order_date): each for each in before.services}
    for new in all_services(after, Network(after.jobs, after.site), window) if after.site.services else ():
        was = old.get((new.service, new.order_date), new._replace(end=new.deadline))
        if was.end is not None and (new.end is None or new.end > max(min(was.deadline, new.deadline), was.end)):
            found[network.service_jobs[new.service]] = True
    return found


def blamed(network: Network, victims: Flags, moved: Flags) -> Flags:
    """The nearest moved jobs: victims and what they wait for, or else what shares a pool with those, and so on."""
    links, (codes, demands) = waits_on(network), network.demands
    limited = [{pool for pool in demand if network.is_limited(pool)} for demand in demands]
    reached = victims.copy()
    while True:
        size = reached.sum()
        while len(upstream := links.other[reached[links.job] & ~reached[links.other]]):
            reached[upstream] = True
        if (reached & moved).any():
            return reached & moved
        pools = set[str]().union(*(limited[code] for code in np.unique(codes[reached])))
        reached |= np.array([not pools.isdisjoint(each) for each in limited], np.bool_)[codes]
        if reached.sum() == size:
            return moved
