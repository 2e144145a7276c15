"""Which runs fare differently in two builds of one period."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from slicecast.analysis.job_changes import JobChanges
from slicecast.model.arrays import Flags, Ints, distinct, ints, places_within
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.simulation.runs import Runs

MOST_FREE_RUNS = 1_000_000


class Fate(IntEnum):
    """Worst first."""

    INTERRUPTED = 0
    BLOCKED = 1
    SKIPPED = 2
    FAILED = 3
    REPLACED = 4
    DELAYED = 5
    REMOVED = 6
    ADDED = 7
    EARLIER = 8
    RECOVERED = 9
    LONGER = 10
    SHORTER = 11

    @property
    def word(self) -> str:
        return self.name.lower()


class RunChanges(NamedTuple):
    """Sorted by fate and time. Where a build lacks the run, its instants are NEVER and its job is -1."""

    fate: Ints
    old: Simulated
    new: Simulated
    row: Ints  # of the new run among the simulated ones, or -1

    @property
    def due(self) -> Ints:
        return np.where(self.old.job >= 0, self.old.due, self.new.due)

    @property
    def day(self) -> Ints:
        return np.where(self.new.job >= 0, self.new.day, self.old.day)

    @property
    def delay(self) -> Ints:
        return np.where(self.old.started & self.new.started, self.new.start - self.old.start, 0)

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(self.fate[rows], self.old.take(rows), self.new.take(rows), self.row[rows])


def run_changes(jobs: JobChanges, start: int, end: int) -> tuple[RunChanges, int]:
    """With the number of changed jobs whose runs wait for nothing and are too many to list."""
    before, after, former = jobs.before, jobs.after, jobs.former
    waiting = after.looped | (before.looped[former] & (former >= 0))
    edited = np.zeros(len(after.jobs), np.bool_)
    edited[jobs.added] = edited[jobs.changed] = True
    for key in ("calendar", "except_calendar"):
        edited |= after.jobs.keys[key].test(jobs.calendars.__contains__)
    edited &= after.shown & ~waiting

    def sides(chosen: Flags, removed: Ints) -> tuple[Runs, Runs]:
        old = np.union1d(former[chosen & (former >= 0)], removed)
        return Runs.of(before, old[before.jobs.forecastable[old]]), Runs.of(
            after, np.flatnonzero(chosen & after.jobs.forecastable)
        )

    too_many = max(each.touching(start, end) for each in sides(edited, jobs.removed)) > MOST_FREE_RUNS
    shown = waiting & after.shown
    old_runs, new_runs = sides(shown, jobs.removed[:0]) if too_many else sides(shown | edited, jobs.removed)
    (old, _), (new, row) = _listed(before, old_runs, start, end), _listed(after, new_runs, start, end)

    number = len(after.jobs) + np.arange(len(before.jobs))
    number[former[former >= 0]] = np.flatnonzero(former >= 0)
    old_place, new_place = _paired(old._replace(job=number[old.job]), new, start, end)
    old, new = _padded(old).take(old_place), _padded(new).take(new_place)
    changes = RunChanges(_fates(old, new), old, new, np.append(row, -1)[new_place])
    changes = changes.take(changes.fate >= 0)
    unlisted = int(edited.sum() + len(jobs.removed)) * too_many
    return changes.take(np.lexsort((after.jobs.names.ranks()[changes.new.job], changes.due, changes.fate))), unlisted


def _listed(plan: Plan, runs: Runs, start: int, end: int) -> tuple[Simulated, Ints]:
    """The free runs that touch the period and all the simulated ones, with each one's row among those."""
    free = Runs(runs.jobs, runs.free, Simulated.none()).overlapping(start, end)
    rows = np.flatnonzero(np.isin(plan.simulated.job, runs.simulated.job) & (plan.simulated.due >= plan.begin))
    # The simulation stops before the runs that are due after the window have ended.
    simulated = plan.simulated.take(rows)
    unsettled = simulated.status < Status.OK
    simulated = simulated._replace(
        start=np.where(unsettled & ~simulated.started, np.maximum(simulated.due, end), simulated.start),
        status=np.where(unsettled, Status.OK, simulated.status),
    )
    return Simulated.joined([free, simulated]), np.concatenate((np.full(len(free.job), -1), rows))


def _paired(old: Simulated, new: Simulated, start: int, end: int) -> tuple[Ints, Ints]:
    """The places of each run that bears on the period, in both tables or with -1 for one.

    Runs pair off by their scheduled times. The rest of a job's order date do so in order, if as many are left on
    each side: then its schedule has moved them. At the period's edges, one may have been moved in or out.
    """
    both, is_new = Simulated.joined([old, new]), np.arange(len(old.job) + len(new.job)) >= len(old.job)
    due_inside = ((both.scheduled >= start) & (both.scheduled < end)) | ((both.due >= start) & (both.due < end))
    bearing = due_inside | ((both.start < end) & (both.end > start))

    def in_order(group: Ints, rows: Ints, backwards: Flags | bool = False) -> Ints:
        """A number for each of these runs, shared by the nth old and the nth new one of a group."""
        order, nth = np.argsort(np.where(backwards, -1, 1) * both.scheduled[rows], kind="stable"), np.empty_like(group)
        nth[order] = places_within((2 * group + is_new[rows])[order])
        return distinct(group, nth)[0]

    pair = in_order(distinct(both.job, both.scheduled)[0], np.arange(len(is_new)))
    single = np.bincount(pair)[pair] == 1
    left = np.flatnonzero(single & due_inside)
    date, _ = distinct(both.job[left], both.day[left])
    day, days = both.day[left], both.day[due_inside]
    first, last = day == days.min(initial=NEVER), day == days.max(initial=0)
    surplus = abs(np.bincount(date, is_new[left]) * 2 - np.bincount(date))[date]
    even = surplus <= (first | last)
    pair[left[even]] = len(pair) + in_order(date[even], left[even], (first & (surplus > 0))[even])

    wanted = np.zeros(2 * len(pair) + 1, np.bool_)
    wanted[pair[np.where(single, due_inside, bearing)]] = True
    places = np.full((2, int(wanted.sum())), -1)
    kept = np.flatnonzero(wanted[pair])
    places[ints(is_new[kept]), (np.cumsum(wanted) - 1)[pair[kept]]] = kept - len(old.job) * is_new[kept]
    return places[0], places[1]


def _padded(runs: Simulated) -> Simulated:
    absent = {"job": -1, "day": 0, "status": Status.DORMANT, "trigger": -1}
    return Simulated(*(np.append(column, absent.get(name, NEVER)) for name, column in runs._asdict().items()))


def _fates(old: Simulated, new: Simulated) -> Ints:
    """-1 where nothing changes."""
    lost = {
        fate: (new.status == Status[fate.name]) & (old.status != new.status) for fate in Fate if fate < Fate.DELAYED
    }
    ran = (old.status == Status.OK) & (new.status == Status.OK) & (np.maximum(old.end, new.end) < NEVER)
    tests = {
        Fate.REMOVED: new.job < 0,
        **lost,
        Fate.ADDED: old.job < 0,
        Fate.RECOVERED: (old.status != Status.OK) & (old.forgiven == NEVER) & (new.ended_ok < NEVER),
        Fate.DELAYED: old.started & new.started & (new.start > old.start),
        Fate.EARLIER: old.started & new.started & (new.start < old.start),
        Fate.LONGER: ran & (new.end > old.end),
        Fate.SHORTER: ran & (new.end < old.end),
    }
    return ints(np.select(list(tests.values()), list(tests), -1))
