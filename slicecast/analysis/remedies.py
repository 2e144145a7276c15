"""What an operator does about an outage: the jobs to hold beforehand, and those to run again."""

from typing import NamedTuple

import numpy as np

from slicecast.analysis.holds import Holds
from slicecast.analysis.run_changes import Fate, RunChanges
from slicecast.model.arrays import Ints, distinct, ints
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER, Status
from slicecast.simulation.network import Network


class ToHold(NamedTuple):
    """A row for each job and outage, those that it would interrupt first."""

    job: Ints
    day: Ints
    since: Ints  # when its first such run would start
    until: Ints
    interrupted: Ints


class ToRerun(NamedTuple):
    """A row for each job and order date. Those with no later run that day come first, in their usual order."""

    job: Ints
    day: Ints
    since: Ints  # when its first lost run would have started
    runs: Ints
    fate: Ints  # of that run
    made_up: Ints  # when a later run of that order date ends OK, or NEVER


def to_hold(changes: RunChanges, holds: Holds) -> ToHold:
    """The jobs that an outage interrupts, and those that it keeps from starting. A skipped run needs no holding."""
    new, cut = changes.new, changes.fate == Fate.INTERRUPTED
    first, last = np.where(cut, new.end, new.ready), np.where(cut, new.end + 1, np.minimum(new.start, new.end))
    rows = np.flatnonzero(np.isin(new.job, list(holds.outages)) & (first < last) & (new.status != Status.SKIPPED))
    since, until = np.where(cut, new.start, first), np.full(len(cut), -1)
    by_job = rows[np.argsort(new.job[rows], kind="stable")]
    for own in np.split(by_job, np.flatnonzero(np.diff(new.job[by_job])) + 1) if len(rows) else ():
        at, down = ints([turn[:2] for turn in holds.outages[int(new.job[own[0]])]]).T
        starts, ends = np.append(at[np.diff(down, prepend=0) != 0], [NEVER, NEVER]).reshape(-1, 2).T
        outage = np.searchsorted(ends, first[own], "right")
        until[own] = np.where(starts[outage] < last[own], ends[outage], -1)
        since[own] = np.where(cut[own], since[own], np.maximum(since[own], starts[outage]))
    rows = _firsts(np.flatnonzero(until >= 0), since, new.job, until)
    rows = rows[np.lexsort((since[rows], ~cut[rows], until[rows]))]
    return ToHold(new.job[rows], new.day[rows], since[rows], until[rows], ints(cut[rows]))


def to_rerun(changes: RunChanges, plan: Plan, network: Network) -> ToRerun:
    """The jobs with runs that no longer end OK, but for those that a rule skips or forces OK."""
    new, since = changes.new, changes.old.start
    lost = np.flatnonzero((changes.fate < Fate.DELAYED) & (changes.old.status == Status.OK) & (new.forgiven == NEVER))
    lost = lost[network.rulebook.skips(new.job[lost], new.day[lost]) == 0]
    rows = _firsts(lost, since, new.job, new.day)

    ok = plan.simulated.take((plan.simulated.status == Status.OK) & np.isin(plan.simulated.job, new.job[lost]))
    date, examples = distinct(np.concatenate((new.job[lost], ok.job)), np.concatenate((new.day[lost], ok.day)))
    of_lost, of_ok = date[: len(lost)], date[len(lost) :]
    last_lost, made_up = np.full(len(examples), -NEVER), np.full(len(examples), NEVER)
    np.maximum.at(last_lost, of_lost, new.due[lost])
    later = ok.due > last_lost[of_ok]
    np.minimum.at(made_up, of_ok[later], ok.end[later])
    own = of_lost[np.searchsorted(lost, rows)]
    found = ToRerun(
        new.job[rows], new.day[rows], since[rows], np.bincount(of_lost)[own], changes.fate[rows], made_up[own]
    )
    order = np.lexsort((found.since, found.made_up < NEVER))
    return ToRerun(*(column[order] for column in found))


def _firsts(rows: Ints, time: Ints, *keys: Ints) -> Ints:
    """Of these rows, the earliest of each distinct key."""
    rows = rows[np.argsort(time[rows], kind="stable")]
    return rows[np.sort(np.unique(distinct(*(key[rows] for key in keys))[0], return_index=True)[1])]
