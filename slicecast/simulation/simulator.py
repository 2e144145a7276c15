"""Sets the event loop up with arrays, and runs it."""

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints
from slicecast.model.durations import DAY
from slicecast.model.garbage import no_collection
from slicecast.model.progress import Progress
from slicecast.model.rules import SkipRule, TimeFrameRule
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.site import NO_TIMELINES, Timelines
from slicecast.model.waits import parse_repeat
from slicecast.model.window import Window
from slicecast.model.zones import day_number
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.batch import Batch, Habits
from slicecast.simulation.conditions import Conditions
from slicecast.simulation.horizon import horizon
from slicecast.simulation.loop import Loop
from slicecast.simulation.network import AFTER_KEYS, Network
from slicecast.simulation.ordering import Ordering, Orders
from slicecast.simulation.outages import outages
from slicecast.simulation.predecessors import bound_late, plain_events, run_links
from slicecast.simulation.statistics import RunTimes, period_of
from slicecast.simulation.timelines import downtimes, postings, resizings


@no_collection()
def simulate(
    network: Network,
    schedules: Schedules,
    times: RunTimes,
    looped: Flags,
    window: Window,
    begin: int,
    progress: Progress,
) -> tuple[Simulated, Timelines]:
    if not looped.any():
        return Simulated.none(), NO_TIMELINES
    setup = _Setup(network, schedules, times, looped, window, begin)
    batch = setup.batch()
    Loop(batch).run(begin, window.end, progress)
    runs = batch.runs
    # Of the runs due after the window, only those that an explanation may name are kept.
    needed = (runs.ready < NEVER) | (runs.day <= runs.day[batch.wanted].max(initial=-1))
    kept = (runs.status != Status.DORMANT) & (needed | network.has("waits_for").any())
    runs.trigger[:] = np.append(np.cumsum(kept) - 1, -1)[runs.trigger]
    return runs.take(kept), Timelines(setup.downtimes, setup.resizings, batch.postings)


class _Setup:
    def __init__(
        self, network: Network, schedules: Schedules, times: RunTimes, looped: Flags, window: Window, begin: int
    ) -> None:
        self._network, self._jobs, self._rules, self._times = network, network.jobs, network.rulebook, times
        self._looped, self._window, self._begin = looped, window, begin
        start, end, last = self._horizon = horizon(network, times, looped, window, begin)
        self.downtimes, self.resizings = downtimes(network, start, last), resizings(network, start, last, window.start)
        self._outages = {
            job: turns for job, turns in outages(self._jobs, network.site, self.downtimes).items() if looped[job]
        }

        ordering = Ordering(network, schedules.calendars, *self._pace())
        self._deadlines, rows = ordering.deadlines, np.flatnonzero(looped)
        timetable = Expansion(self._jobs.take(rows), schedules.take(rows), start, end).timetable()
        orders = ordering.orders(timetable.of(np.arange(len(rows))).owned_by(rows), start, end)

        self._rank = np.zeros(len(self._jobs), np.int64)
        self._rank[rows] = self._jobs.names.take(rows).ranks()
        # Runs are numbered by due time, so that the loop moves through memory as it moves through time.
        due = np.where(orders.dormant > 0, end + self._rules.furthest_move + DAY, orders.due)
        place = (due - start) * len(rows) + self._rank[orders.job]
        order = np.argsort(place, kind="stable")
        self._number = np.full(len(order) + 1, -1)
        self._number[order] = np.arange(len(order))
        self._orders = Orders(*(column[order] for column in orders))

    def _pace(self) -> tuple[Ints, Ints]:
        """What bounds the repeats of each job: the least time that a run takes, and how often one is interrupted."""
        keys, interruptions = self._jobs.keys, np.zeros(len(self._jobs), np.int64)
        may_skip = self._network.guards_overlap | self._rules.matched(SkipRule)
        may_skip[list(self._outages)] = True
        for job in self._outages.keys() & set(np.flatnonzero(self._network.has("repeat")).tolist()):
            interruptions[job] = sum(turn.interrupts for turn in self._outages[job])
        paced = keys["repeat"].test(lambda text: bool(text and parse_repeat(text).every))
        cut_short = keys["overlap"].test("replace".__eq__) | (paced & may_skip)
        return self._rules.duration_bounds(self._times.shortest, np.minimum) * ~cut_short, interruptions

    def batch(self) -> Batch:
        orders, times, rules = self._orders, self._times, self._rules
        job, dormant = orders.job, orders.dormant > 0
        period = period_of(times.periods, orders.day)
        early = ~dormant & (orders.due < self._begin)
        runs = Simulated(
            job=job,
            day=orders.day,
            scheduled=orders.scheduled,
            due=np.where(dormant, NEVER, orders.due),
            start_by=orders.start_by,
            arrival=np.where(dormant, orders.due, self._arrivals(times.average_start[period, job])),
            **{column: np.full(len(job), NEVER) for column in ("ready", "start", "end", "forgiven")},
            # A prerequisite from before the beginning counts as met.
            status=np.select([dormant, early], [Status.DORMANT, Status.OK], Status.WAITING),
            trigger=self._number[orders.trigger],
        )
        late, plain = bound_late(self._network), plain_events(self._network, runs)
        first_day = day_number(self._window.clock.order_date(self._begin))
        before, after = run_links(self._network, runs, late, plain, first_day)
        before, after = (ends[(before < 0) | ~early[before]] for ends in (before, after))
        # No run ends before it is due, so a run that waits for one due no earlier need not watch the clock.
        timed = np.ones(len(job), np.bool_)
        timed[after[(before < 0) | (orders.due[before] >= orders.due[after])]] = False
        unmet = np.bincount(after, minlength=len(job)) + (timed | dormant)
        before, after = before[before >= 0], after[before >= 0]

        repeated_by = np.full(len(job) + 1, -1)
        repeated_by[self._number[orders.previous]] = np.arange(len(job))
        (critical, priority), (queue, needs, pools) = rules.precedence(job, orders.day), self._queues()
        order, order_per_second = self._trial_order(critical, priority)
        not_before = np.where(dormant, -NEVER, self._not_before(runs, slice(None)))
        posted = postings(self._network, runs, self._horizon.start, self._horizon.last)
        late_jobs = set(np.flatnonzero(late).tolist())
        conditions = Conditions(self._network, runs, late_jobs, plain, not_before, posted, self._begin, first_day)

        def settle(run: int) -> None:
            one = slice(run, run + 1)
            runs.start_by[one] = self._deadlines.of(job[one], runs.day[one], runs.due[one])
            if self._network.site.rules:
                not_before[one] = self._not_before(runs, one)

        for run in np.flatnonzero(early & self._network.has("adds")[job] & np.isin(job, conditions.posting)).tolist():
            conditions.ended(run, int(job[run]), int(runs.due[run]))
        return Batch(
            runs=runs,
            duration=rules.durations(job, orders.day, times.of_runs(period, job, orders.scheduled)),
            order=order,
            order_per_second=order_per_second,
            critical=critical,
            name_rank=self._rank,
            unmet=unmet,
            timed=timed & ~dormant & ~early,
            followers=after[np.argsort(before, kind="stable")],
            follower_starts=edges(np.bincount(before, minlength=len(job))),
            repeated_by=repeated_by,
            queue=queue[job],
            needs=needs,
            capacities=list(map(self._network.capacity, pools)),
            habits=self._habits(late, job[critical], conditions),
            outages=self._outages,
            resizings=[(r.at, n, r.capacity) for n, pool in enumerate(pools) for r in self.resizings.get(pool, ())],
            postings=posted,
            forcings=rules.forcings(job, orders.day),
            skips=rules.skips(job, orders.day),
            conditions=conditions,
            settle=settle,
            wanted=self._wanted(),
        )

    def _not_before(self, runs: Simulated, rows: slice) -> Ints:
        job, day, due = runs.job[rows], runs.day[rows], np.minimum(runs.due[rows], runs.start_by[rows])
        return np.maximum(
            self._rules.confirmations(job, day, due, runs.arrival[rows]), self._rules.openings(job, day, due)
        )

    def _trial_order(self, critical: Flags, priority: Ints) -> tuple[Ints, int]:
        """A number for each run that sorts by critical, priority, due time and name; and a second's worth of it."""
        orders, (tier, _) = self._orders, distinct(-ints(critical), -priority)
        names, first_due = int(self._rank.max()) + 1, int(orders.due.min(initial=self._begin))
        span = int(orders.start_by.max(initial=self._begin)) - first_due + 1
        return (tier * span + orders.due - first_due) * names + self._rank[orders.job], names

    def _wanted(self) -> Ints:
        """The runs due or scheduled in the window, and the rest of each service's last order date."""
        orders = self._orders
        wanted = np.minimum(orders.due, orders.scheduled) < self._window.end
        if self._network.site.services:
            last_wanted, last_needed = np.full((2, len(self._jobs)), -1)
            np.maximum.at(last_wanted, orders.job[wanted], orders.day[wanted])
            for own in self._network.service_jobs.values():
                last_needed[own] = np.maximum(last_needed[own], last_wanted[own].max(initial=-1))
            wanted |= orders.day <= last_needed[orders.job]
        return np.flatnonzero(wanted)

    def _arrivals(self, average_start: Ints) -> Ints:
        """The job's average start time on the run's order date, or its due time if that is later."""
        orders, arrivals = self._orders, self._orders.due.copy()
        rows = np.flatnonzero(
            (average_start >= 0) & (self._jobs.flag("confirm") | self._network.has("waits_for"))[orders.job]
        )
        codes, clocks = self._jobs.keys.clocks()
        for code in np.unique(codes[orders.job[rows]]):
            own, clock = rows[codes[orders.job[rows]] == code], clocks[code]
            date, _ = distinct(orders.job[own], orders.day[own])
            first_due = np.full(int(date.max()) + 1, NEVER)
            np.minimum.at(first_due, date, orders.due[own])
            # A job due at 23:00 that usually starts at 00:30 starts late, not most of a day early.
            next_day = clock.on_days(orders.day[own], average_start[own]) < first_due[date] - DAY // 2
            arrivals[own] = np.maximum(arrivals[own], clock.on_days(orders.day[own] + next_day, average_start[own]))
        return arrivals

    def _queues(self) -> tuple[Ints, list[list[tuple[int, int]]], list[str]]:
        """Each job's queue, each queue's needs, and the pools by number. Unlimited pools stop nothing."""
        codes, _ = self._network.demands
        pools, queues, rows = dict[str, int](), dict[tuple[tuple[int, int], ...], int](), np.flatnonzero(self._looped)
        used, examples = np.unique(codes[rows], return_index=True)
        queue = np.zeros(int(codes.max()) + 1, np.int64)
        for code, job in zip(used.tolist(), rows[examples].tolist(), strict=True):
            needs = sorted(
                (pools.setdefault(pool, len(pools)), n) for pool, n in self._network.limited_demand(job).items()
            )
            queue[code] = queues.setdefault(tuple(needs), len(queues))
        return queue[codes], list(map(list, queues)), list(pools)

    def _habits(self, late: Flags, critical: Ints, conditions: Conditions) -> dict[int, Habits]:
        network, keys = self._network, self._jobs.keys
        checked, fails = late | self._jobs.flag("confirm"), self._jobs.flag("fails")
        checked[conditions.waiting] = True
        checked |= self._rules.matched(TimeFrameRule, lambda rule: rule.between)
        watched = checked | fails | network.has("repeat")
        watched |= network.guards_overlap | self._rules.matched(SkipRule)
        watched[list(self._outages)] = watched[critical] = watched[conditions.posting] = True
        for key in AFTER_KEYS:
            watched[network.links[key].other[late[network.links[key].job]]] = True
        return {
            job: Habits(
                keys["overlap"][job],
                keys["missed"][job],
                bool(fails[job]),
                bool(checked[job]),
                parse_repeat(keys["repeat"][job]) if keys["repeat"][job] else None,
            )
            for job in np.flatnonzero(watched & self._looped).tolist()
        }
