"""Sets the event loop up with arrays, and runs it."""

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints
from slicecast.model.durations import DAY
from slicecast.model.progress import Progress
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.waits import parse_priority, parse_repeat
from slicecast.model.window import Window
from slicecast.model.zones import day_number, instants_at
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.conditions import Conditions
from slicecast.simulation.horizon import horizon
from slicecast.simulation.loop import Batch, Habits, Loop
from slicecast.simulation.network import AFTER_KEYS, Network
from slicecast.simulation.ordering import Ordering, Orders
from slicecast.simulation.outages import outages
from slicecast.simulation.predecessors import bound_late, run_links
from slicecast.simulation.statistics import RunTimes, period_of


def simulate(
    network: Network, schedules: Schedules, times: RunTimes, looped: Flags, window: Window, progress: Progress
) -> tuple[Simulated, int]:
    """The runs, and when the simulation began."""
    if not looped.any():
        return Simulated.none(), window.start
    setup = _Setup(network, schedules, times, looped, window)
    batch = setup.batch()
    Loop(batch).run(setup.begin, window.end, progress)
    runs = batch.runs
    # Of the runs due after the window, only those that an explanation may name are kept.
    needed = (runs.ready < NEVER) | (runs.day <= runs.day[batch.wanted].max(initial=-1))
    kept = (runs.status != Status.DORMANT) & (needed | network.has("waits_for").any())
    runs.trigger[:] = np.append(np.cumsum(kept) - 1, -1)[runs.trigger]
    return runs.take(kept), setup.begin


class _Setup:
    def __init__(self, network: Network, schedules: Schedules, times: RunTimes, looped: Flags, window: Window) -> None:
        self._network, self._jobs, self._times = network, network.jobs, times
        self._looped, self._window = looped, window
        self._outages = outages(self._jobs, network.site)
        self.begin, start, end = horizon(network, times, looped, window)

        cut_short = self._jobs.keys["overlap"].test("replace".__eq__)
        cut_short[list(self._outages)] = True
        paced = self._jobs.keys["repeat"].test(lambda text: bool(text and parse_repeat(text).every))
        cut_short |= paced & network.guards_overlap
        ordering = Ordering(network, schedules.calendars, shortest=times.duration.min(axis=0) * ~cut_short)
        self._deadlines, rows = ordering.deadlines, np.flatnonzero(looped)
        timetable = Expansion(self._jobs.take(rows), schedules.take(rows), start, end).timetable()
        orders = ordering.orders(timetable.of(np.arange(len(rows))).owned_by(rows), start, end)

        self._rank = np.zeros(len(self._jobs), np.int64)
        self._rank[rows] = self._jobs.names.take(rows).ranks()
        # Runs are numbered by due time, so that the loop moves through memory as it moves through time.
        place = np.where(orders.dormant > 0, end - start, orders.due - start) * len(rows) + self._rank[orders.job]
        order = np.argsort(place, kind="stable")
        self._number = np.full(len(order) + 1, -1)
        self._number[order] = np.arange(len(order))
        self._orders = Orders(*(column[order] for column in orders))

    def batch(self) -> Batch:
        jobs, orders, times = self._jobs, self._orders, self._times
        job, dormant = orders.job, orders.dormant > 0
        period = period_of(times.periods, orders.day)
        early = ~dormant & (orders.due < self.begin)
        runs = Simulated(
            job=job,
            day=orders.day,
            due=np.where(dormant, NEVER, orders.due),
            start_by=orders.start_by,
            arrival=np.where(dormant, orders.due, self._arrivals(times.average_start[period, job])),
            **{column: np.full(len(job), NEVER) for column in ("ready", "start", "end")},
            # A prerequisite from before the beginning counts as met.
            status=np.select([dormant, early], [Status.DORMANT, Status.OK], Status.WAITING),
            trigger=self._number[orders.trigger],
        )
        late = bound_late(self._network)
        before, after = run_links(self._network, runs, late)
        before, after = (ends[(before < 0) | ~early[before]] for ends in (before, after))
        # No run ends before it is due, so a run that waits for one due no earlier need not watch the clock.
        timed = np.ones(len(job), np.bool_)
        timed[after[(before < 0) | (orders.due[before] >= orders.due[after])]] = False
        unmet = np.bincount(after, minlength=len(job)) + (timed | dormant)
        before, after = before[before >= 0], after[before >= 0]

        repeated_by = np.full(len(job) + 1, -1)
        repeated_by[self._number[orders.previous]] = np.arange(len(job))
        critical, (queue, needs, capacities) = jobs.flag("critical"), self._queues()
        order, order_per_second = self._trial_order(critical)
        first_day = day_number(self._window.clock.order_date(self.begin))
        conditions = Conditions(self._network, runs, set(np.flatnonzero(late).tolist()), self.begin, first_day)
        for run in np.flatnonzero(early & self._network.has("adds")[job]).tolist():
            conditions.ended(run, int(job[run]), int(runs.due[run]))
        return Batch(
            runs=runs,
            duration=times.duration[period, job],
            order=order,
            order_per_second=order_per_second,
            critical=critical[job],
            name_rank=self._rank,
            unmet=unmet,
            timed=timed & ~dormant & ~early,
            followers=after[np.argsort(before, kind="stable")],
            follower_starts=edges(np.bincount(before, minlength=len(job))),
            repeated_by=repeated_by,
            queue=queue[job],
            needs=needs,
            capacities=capacities,
            habits=self._habits(late, critical),
            outages=self._outages,
            conditions=conditions,
            latest_start=lambda run: int(self._deadlines.of(job[[run]], runs.day[[run]], runs.due[[run]])[0]),
            wanted=self._wanted(),
        )

    def _trial_order(self, critical: Flags) -> tuple[Ints, int]:
        """A number for each run that sorts by critical, priority, due time and name; and a second's worth of it."""
        orders, texts = self._orders, self._jobs.keys["priority"]
        tier, _ = distinct(-ints(critical), -ints([parse_priority(text or "0") for text in texts.values])[texts.codes])
        names, first_due = int(self._rank.max()) + 1, int(orders.due.min(initial=self.begin))
        span = int(orders.start_by.max(initial=self.begin)) - first_due + 1
        return (tier[orders.job] * span + orders.due - first_due) * names + self._rank[orders.job], names

    def _wanted(self) -> Ints:
        """The runs due in the window, and the rest of each service's last order date."""
        orders, wanted = self._orders, self._orders.due < self._window.end
        for name in self._network.site.services:
            own = np.isin(orders.job, self._network.service_jobs(name))
            wanted |= own & (orders.day <= orders.day[own & wanted].max(initial=-1))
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
            wall = orders.day[own] * DAY + clock.day_start + (average_start[own] - clock.day_start) % DAY
            date, _ = distinct(orders.job[own], orders.day[own])
            first_due = np.full(int(date.max()) + 1, NEVER)
            np.minimum.at(first_due, date, orders.due[own])
            # A job due at 23:00 that usually starts at 00:30 starts late, not most of a day early.
            wall += DAY * (instants_at(clock.zone, wall) < first_due[date] - DAY // 2)
            arrivals[own] = np.maximum(arrivals[own], instants_at(clock.zone, wall))
        return arrivals

    def _queues(self) -> tuple[Ints, list[list[tuple[int, int]]], list[int]]:
        """Each job's queue, each queue's needs, and each pool's capacity. Unlimited pools stop nothing."""
        codes, _ = self._network.demands
        pools, queues, rows = dict[str, int](), dict[tuple[tuple[int, int], ...], int](), np.flatnonzero(self._looped)
        used, examples = np.unique(codes[rows], return_index=True)
        queue = np.zeros(int(codes.max()) + 1, np.int64)
        for code, job in zip(used.tolist(), rows[examples].tolist(), strict=True):
            needs = sorted(
                (pools.setdefault(pool, len(pools)), n) for pool, n in self._network.limited_demand(job).items()
            )
            queue[code] = queues.setdefault(tuple(needs), len(queues))
        return queue[codes], list(map(list, queues)), list(map(self._network.capacity, pools))

    def _habits(self, late: Flags, critical: Flags) -> dict[int, Habits]:
        network, keys = self._network, self._jobs.keys
        checked, fails = late | network.has("waits_for") | self._jobs.flag("confirm"), self._jobs.flag("fails")
        watched = checked | fails | critical | network.has("repeat") | network.has("adds") | network.has("deletes")
        watched |= network.guards_overlap
        watched[list(self._outages)] = True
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
