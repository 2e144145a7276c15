"""Chooses the jobs that need the event loop, sets it up with arrays, and runs it."""

from datetime import timedelta

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, spread
from slicecast.model.durations import DAY, parse_seconds
from slicecast.model.progress import Progress
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.timetable import Timetable
from slicecast.model.waits import parse_priority, parse_repeat
from slicecast.model.window import Window
from slicecast.model.zones import EPOCH, instants_at
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.conditions import Conditions
from slicecast.simulation.gaps import shortest_gaps
from slicecast.simulation.loop import Batch, Habits, Loop
from slicecast.simulation.network import AFTER_KEYS, Network
from slicecast.simulation.ordering import Ordering, Orders
from slicecast.simulation.outages import outages
from slicecast.simulation.statistics import RunTimes, period_of

_WARM_UP_DAYS = 2


def looped_jobs(network: Network, times: RunTimes, timetable: Timetable, window: Window) -> Flags:
    """The others start when they are due, and stay on the array path."""
    jobs, looped = network.jobs, network.entangled()
    looped |= times.varying(np.arange((window.start - times.duration.max(initial=0)) // DAY - 2, window.end // DAY + 2))
    looped[list(outages(jobs, network.site))] = True
    guarded = np.flatnonzero(~looped & jobs.keys["overlap"].test(lambda policy: policy not in ("", "allow")))
    looped[guarded] = np.maximum(jobs.duration[guarded], 1) > shortest_gaps(timetable, guarded)
    return looped & jobs.forecastable


def beginning(network: Network, longest_run: int, looped: Flags, window: Window) -> int:
    """The New Day at which the simulation starts empty."""
    look_backs = [parse_seconds(text) for text in network.jobs.keys["look_back"].take(looped).values if text]
    reach = max(longest_run, network.site.warm_up, *look_backs)
    days = max(_WARM_UP_DAYS, -(-reach // DAY))
    first_day = min(
        window.clock.order_date(window.start) - timedelta(days=days), window.clock.order_date(window.start - reach)
    )
    return window.clock.start_of(first_day)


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
    # Runs due after the window are kept only as far as an explanation may need them.
    kept = (runs.status != Status.DORMANT) & (runs.day <= runs.day[batch.wanted].max(initial=-1))
    runs.trigger[:] = np.append(np.cumsum(kept) - 1, -1)[runs.trigger]
    return runs.take(kept), setup.begin


class _Setup:
    def __init__(self, network: Network, schedules: Schedules, times: RunTimes, looped: Flags, window: Window) -> None:
        self._network, self._jobs, self._times, self._looped, self._window = (
            network,
            network.jobs,
            times,
            looped,
            window,
        )
        self._outages = outages(self._jobs, network.site)
        self.begin = beginning(network, int(times.duration[:, looped].max()), looped, window)
        replaces = self._jobs.keys["overlap"].test("replace".__eq__)
        cut_short = replaces.copy()
        cut_short[list(self._outages)] = True
        ordering = Ordering(network, schedules.calendars, times.duration.min(axis=0) * ~cut_short)
        self._deadlines = ordering.deadlines

        # Later runs still compete with those of the window, until the last of them has started or been replaced.
        rows, clock = np.flatnonzero(looped), window.clock
        codes, clocks = self._jobs.keys.clocks()
        margin = 0 if {clocks[code] for code in np.unique(codes[rows])} == {clock} else 2 * DAY
        last_start = max(
            clock.start_of(clock.order_date(window.end - 1) + timedelta(days=2)),
            window.end + int(self._deadlines.seconds[rows].max()),
        )
        start, end = (
            self.begin - margin,
            last_start + margin + int(times.duration[:, looped & replaces].max(initial=0)) + 1,
        )
        end = clock.start_of(clock.order_date(end - 1) + timedelta(days=1)) if end > last_start + 1 else end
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
        bound_late = self._bound_late()
        before, after = self._links(runs, bound_late)
        before, after = (ends[(before < 0) | ~early[before]] for ends in (before, after))
        # No run ends before it is due, so a run that waits for one due no earlier need not watch the clock.
        timed = np.ones(len(job), np.bool_)
        timed[after[(before < 0) | (orders.due[before] >= orders.due[after])]] = False
        unmet = np.bincount(after, minlength=len(job)) + (timed | dormant)
        before, after = before[before >= 0], after[before >= 0]

        repeated_by = np.full(len(job) + 1, -1)
        repeated_by[self._number[orders.previous]] = np.arange(len(job))
        critical, (queue, needs, capacities) = jobs.flag("critical"), self._queues()
        priority = ints([parse_priority(text or "0") for text in jobs.keys["priority"].values])[
            jobs.keys["priority"].codes
        ]
        tier = distinct(-ints(critical), -priority)[0]
        per_second, first_due = int(self._rank.max()) + 1, int(orders.due.min(initial=self.begin))
        span = int(orders.start_by.max(initial=self.begin)) - first_due + 1
        first_day = (self._window.clock.order_date(self.begin) - EPOCH.date()).days
        return Batch(
            runs=runs,
            duration=times.duration[period, job],
            order=(tier[job] * span + orders.due - first_due) * per_second + self._rank[job],
            order_per_second=per_second,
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
            habits=self._habits(bound_late, critical),
            outages=self._outages,
            conditions=Conditions(self._network, runs, set(np.flatnonzero(bound_late).tolist()), self.begin, first_day),
            latest_start=lambda run: int(self._deadlines.of(job[[run]], runs.day[[run]], runs.due[[run]])[0]),
            wanted=self._wanted(),
        )

    def _wanted(self) -> Ints:
        """The runs due in the window, and the rest of each service's last order date."""
        orders, wanted = self._orders, self._orders.due < self._window.end
        for name in self._network.site.services:
            own = np.isin(orders.job, self._network.service_jobs(name))
            wanted |= own & (orders.day <= orders.day[own & wanted].max(initial=-1))
        return np.flatnonzero(wanted)

    def _arrivals(self, average_start: Ints) -> Ints:
        """The job's average start time within the run's working day, or its due time if that is later."""
        orders, arrivals = self._orders, self._orders.due.copy()
        rows = np.flatnonzero(
            (average_start >= 0) & (self._jobs.flag("confirm") | self._network.has("waits_for"))[orders.job]
        )
        codes, clocks = self._jobs.keys.clocks()
        for code in np.unique(codes[orders.job[rows]]):
            own, clock = rows[codes[orders.job[rows]] == code], clocks[code]
            wall = orders.day[own] * DAY + clock.day_start + (average_start[own] - clock.day_start) % DAY
            arrivals[own] = np.maximum(arrivals[own], instants_at(clock.zone, wall))
        return arrivals

    def _bound_late(self) -> Flags:
        """The jobs whose predecessors' runs are not known beforehand."""
        network = self._network
        repeating, late = network.inherited(network.has("repeat")), np.zeros(len(self._jobs), np.bool_)
        for key in AFTER_KEYS:
            job, other = network.links[key]
            late[job[repeating[job] | repeating[other] | network.has("look_back")[job]]] = True
        return late

    def _links(self, runs: Simulated, bound_late: Flags) -> tuple[Ints, Ints]:
        """Each run that must end OK, or -1 where there is none, and the run that waits for it."""
        triggered = np.flatnonzero(runs.trigger >= 0)
        pairs = [(runs.trigger[triggered], triggered)]
        if any(len(self._network.links[key].job) for key in AFTER_KEYS):
            job, day = runs.job, runs.day - runs.day.min(initial=NEVER)
            days, size = int(day.max(initial=0)) + 1, len(job)
            # Runs are in order of due time already, so this puts each job's and date's in that order.
            keys = np.sort((job * days + day) * size + np.arange(size))
            dates, in_order = np.divmod(keys, max(size, 1))
            job_starts = edges(np.bincount(job, minlength=len(self._jobs)))
            last_due = np.searchsorted(runs.due, runs.due, "right") - 1
        for key in AFTER_KEYS:
            links = self._network.links[key]
            waiting, other = (column[~bound_late[links.job]] for column in links)
            if len(waiting) and size:
                link, place = spread(job_starts[waiting], job_starts[waiting + 1])
                run = in_order[place]
                date = other[link] * days + day[run]
                last = np.searchsorted(keys, date * size + last_due[run], "right") - 1
                chosen = np.minimum(np.where((last >= 0) & (dates[last] == date), last, last + 1), size - 1)
                found = dates[chosen] == date
                kept = found | (key != "after_if_scheduled")
                pairs.append((np.where(found, in_order[chosen], -1)[kept], run[kept]))
        before, after = map(np.concatenate, zip(*pairs, strict=True))
        return before, after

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

    def _habits(self, bound_late: Flags, critical: Flags) -> dict[int, Habits]:
        network, keys = self._network, self._jobs.keys
        checked, fails = bound_late | network.has("waits_for") | self._jobs.flag("confirm"), self._jobs.flag("fails")
        watched = checked | fails | critical | network.has("repeat") | network.has("adds") | network.has("deletes")
        watched |= keys["overlap"].test(lambda policy: policy not in ("", "allow"))
        watched[list(self._outages)] = True
        for key in AFTER_KEYS:
            watched[network.links[key].other[bound_late[network.links[key].job]]] = True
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
