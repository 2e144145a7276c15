"""Which jobs levelling may move, and by how much."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slicecast.analysis.causes import Causes
from slicecast.analysis.followers import Chains, chains
from slicecast.analysis.services import ServiceDay, service_days
from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.durations import MINUTE
from slicecast.model.jobs import LATEST
from slicecast.model.result import Plan
from slicecast.model.rules import JobRule, TimeFrameRule
from slicecast.model.simulated import Simulated, Status
from slicecast.model.timetable import Effect
from slicecast.model.waits import parse_time_limit
from slicecast.model.window import Window
from slicecast.model.zones import day_number
from slicecast.schedules.engine import Schedules
from slicecast.schedules.leeway import leeway
from slicecast.simulation.conditions import RunIndex
from slicecast.simulation.network import AFTER_KEYS, Network


def all_services(plan: Plan, network: Network, window: Window) -> list[ServiceDay]:
    """Those that the forecast's filters hide too."""
    return service_days(replace(plan, shown=np.ones_like(plan.shown)), network, Causes(plan, network), window)


@dataclass(frozen=True)
class Movers:
    plan: Plan
    network: Network
    schedules: Schedules
    window: Window
    chosen: Flags
    on_shared_lines: Flags
    most: int  # minutes
    now: int

    @cached_property
    def started(self) -> Simulated:
        runs = self.plan.simulated
        return runs.take(runs.started & (runs.due >= self.plan.begin))

    @cached_property
    def chains(self) -> Chains:
        return chains(self.started, self.network)

    @cached_property
    def services(self) -> list[ServiceDay]:
        return all_services(self.plan, self.network, self.window)

    @cached_property
    def staying(self) -> dict[str, Flags]:
        """The jobs that cannot move, each under the first reason that holds."""
        reasons = self._rules | {
            "cannot be written any later": ~self._spelt[:, 1:].any(axis=1),
            "no time to spare before a deadline": ~self.allowed[:, 1:].any(axis=1),
        }
        left = self.plan.shown & self.plan.jobs.forecastable
        for reason, holds in reasons.items():
            reasons[reason], left = left & holds, left & ~holds
        return reasons

    @cached_property
    def allowed(self) -> Flags:
        """A row for each job, and a column for each shift."""
        return self._spelt & (np.arange(self.most + 1) <= self._room()[:, None])

    @cached_property
    def held(self) -> Flags:
        """The jobs with a run, or a follower, that a pool, a host or an earlier run holds."""
        return self._among(self.chains.leader[(self.chains.held > 0) & self._matter(self.started)])

    @cached_property
    def _rules(self) -> dict[str, Flags]:
        plan, jobs, runs = self.plan, self.plan.jobs, self.plan.simulated
        waiting = (runs.ready > runs.due) & (runs.due >= plan.begin) & (runs.status >= Status.OK) & self._matter(runs)
        return {
            "pinned": jobs.flag("pinned"),
            "assumed start time": plan.timetable.assumed,
            "outside the filter": ~self.chosen,
            "on a line that other hosts share": self.on_shared_lines,
            "start set by another job or an event": self.network.has("triggered_by") | self._among(runs.job[waiting]),
            "start set by a rule": self.network.rulebook.matched(TimeFrameRule),
            "a successor goes by its due time": self._picked_by_time(),
            "moved by a clock change": self._among(plan.hits.job[plan.hits.effect == Effect.MOVED]),
            "already past": jobs.at < self.now,
        }

    @cached_property
    def _spelt(self) -> Flags:
        jobs, window, reach = self.plan.jobs, self.window, self.most * MINUTE
        rows = np.flatnonzero(self.plan.shown & jobs.forecastable & ~np.any(list(self._rules.values()), axis=0))
        dated = self.network.entangled() | self.network.has("calendar") | self.network.has("except_calendar")
        dated |= self.network.rulebook.matched(JobRule, lambda rule: rule.calendar)
        own = (jobs, self.schedules) if len(rows) == len(jobs) else (jobs.take(rows), self.schedules.take(rows))
        codes, table = leeway(*own, dated[rows], window.start - reach, window.end + reach, self.most)
        spelt = np.zeros((len(jobs), self.most + 1), np.bool_)
        spelt[rows], spelt[:, 0] = table[codes], True
        return spelt

    def _among(self, rows: Ints) -> Flags:
        return np.bincount(rows, minlength=len(self.plan.jobs)) > 0

    def _matter(self, runs: Simulated) -> Flags:
        return (runs.due < self.window.end) & (runs.end >= self.window.start)

    def _picked_by_time(self) -> Flags:
        """Of several runs, `after` takes the last that is due by then, so a shift would hand over older work.

        And a triggered run has its trigger's due time, which a shift could take out of its active period.
        """
        runs, network, jobs = self.plan.simulated, self.network, self.plan.jobs
        bounds = np.stack((jobs.active_from, jobs.active_until))
        bounded = network.has("triggered_by") & ((bounds > self.plan.begin) & (bounds < LATEST)).any(axis=0)
        codes, rows = distinct(runs.job, runs.day)
        several, found = self._among(runs.job[rows[np.bincount(codes) > 1]]), np.flatnonzero(bounded).tolist()
        for job, other in (network.links[key] for key in AFTER_KEYS):
            by_time = several[other] | network.has("look_back")[job]
            found += np.unique(other[by_time]).tolist()
        return self._among(ints(network.roots(found)))

    def _room(self) -> Ints:
        """Minutes until a run that moves with the job reaches its latest start, or its service's deadline."""
        runs, keys = self.started, self.plan.jobs.keys
        # A limit that is a duration moves with the due time.
        on_clock = keys["start_by"].test(lambda text: not text or parse_time_limit(text).on_clock)
        spare = np.where(on_clock[runs.job], runs.start_by - runs.start, LATEST) + self.chains.held
        index = RunIndex(runs, len(keys))
        for each in self.services:
            rows = index.of_all(self.network.service_jobs[each.service])
            rows = rows[runs.day[rows] == day_number(each.order_date)]
            latest = max(each.deadline, each.end or LATEST)
            spare[rows] = np.minimum(spare[rows], latest - runs.end[rows] + self.chains.held[rows])
        room = np.full(len(keys), LATEST)
        np.minimum.at(room, self.chains.leader, spare)
        return ints(room // MINUTE)
