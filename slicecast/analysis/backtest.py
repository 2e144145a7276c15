"""A build's runs against those that were recorded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.analysis.job_changes import is_notable
from slicecast.analysis.load import measure
from slicecast.model.arrays import Flags, Ints, ints, totals
from slicecast.model.durations import HOUR
from slicecast.model.errors import SlicecastError
from slicecast.model.limits import MAX_ROWS
from slicecast.model.result import Load, Plan, Record
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.runs import Runs

_FURTHEST = 12 * HOUR
_EARLY_COST = 3  # schedulers start runs late, and hardly ever early


class Drift(NamedTuple):
    """By job, over its runs that were foreseen and ended OK. The largest difference comes first."""

    job: Ints
    runs: Ints
    forecast_seconds: Ints
    actual_seconds: Ints


@dataclass(frozen=True)
class Backtest:
    """Between the first cut and the last. A job that the record never mentions is left out: it may not be logged."""

    plan: Plan
    record: Record
    cuts: Ints

    @cached_property
    def _is_recorded(self) -> Flags:
        return np.isin(self.plan.forecast_jobs, self.record.job)

    @cached_property
    def _runs(self) -> Runs:
        return Runs.of(self.plan, self.plan.forecast_jobs[self._is_recorded])

    @cached_property
    def unrecorded(self) -> Ints:
        """For each job, its forecast runs that are left out."""
        return Runs.of(self.plan, self.plan.forecast_jobs[~self._is_recorded]).starting(*self.cuts[[0, -1]].tolist())

    @cached_property
    def actual(self) -> Record:
        """Of the jobs that the build shows, and of those that it does not know."""
        record = self.record
        near = (record.start < self.cuts[-1] + _FURTHEST) & (record.end >= self.cuts[0] - _FURTHEST)
        return record.take(near & np.append(self.plan.shown, True)[record.job])

    @cached_property
    def forecast(self) -> Simulated:
        """With the runs just outside the period, which have their own claim to what was recorded there."""
        start, end = int(self.cuts[0]) - _FURTHEST, int(self.cuts[-1]) + _FURTHEST
        plan, rows = self.plan, self.plan.forecast_jobs[self._is_recorded]
        free = rows[~plan.looped[rows]]
        jobs = plan.jobs.take(free)
        due = Expansion(jobs, Schedules.of(jobs, plan.calendars), start, end).timetable().of(np.arange(len(free)))
        later = self._runs.simulated
        later = later._replace(
            start=np.where((later.status < Status.RUNNING), np.maximum(later.due, self.cuts[-1]), later.start)
        )
        wider = Runs(plan.jobs, due.owned_by(free), later)
        if (size := wider.touching(start, end)) > MAX_ROWS:
            raise SlicecastError(
                f"{size:,} runs are more than the limit of {MAX_ROWS:,} for a backtest. Use a shorter build."
            )
        runs = wider.overlapping(start, end)
        return runs.take(np.lexsort((runs.start, runs.job)))

    @cached_property
    def loads(self) -> tuple[Load, Load]:
        """As forecast, and as recorded."""
        start, zeros = self.actual.start, 0 * self.actual.start
        instants = dict.fromkeys(("scheduled", "due", "start_by", "arrival", "ready", "start"), start)
        ran = Simulated(
            zeros,
            zeros,
            **instants,
            end=self.actual.end,
            forgiven=zeros + NEVER,
            status=zeros + Status.OK,
            trigger=zeros - 1,
        )
        return measure(self._runs, self.cuts), measure(replace(Runs.of(self.plan, zeros[:0]), simulated=ran), self.cuts)

    @cached_property
    def _partner(self) -> Ints:
        """For each forecast run, the recorded one that is nearest to it and has no nearer; or -1."""
        forecast, actual, partner = self.forecast, self.actual, np.full(len(self.forecast.job), -1)
        if not len(partner):
            return partner
        after = np.searchsorted(forecast.job * NEVER + forecast.start, actual.job * NEVER + actual.start)
        options = np.clip(np.stack((after - 1, after)), 0, len(partner) - 1)
        step = actual.start - forecast.start[options]
        cost = np.where(
            (forecast.job[options] == actual.job) & (abs(step) <= _FURTHEST),
            np.maximum(step, -_EARLY_COST * step),
            NEVER,
        )
        nearest, cost = np.where(cost[0] <= cost[1], *options), cost.min(axis=0)
        claims = np.argsort(cost, kind="stable")[: int((cost < NEVER).sum())]
        claimed, firsts = np.unique(nearest[claims], return_index=True)
        partner[claimed] = claims[firsts]
        return partner

    def _inside(self, starts: Ints) -> Flags:
        return np.asarray((starts >= self.cuts[0]) & (starts < self.cuts[-1]))

    @cached_property
    def missed(self) -> Simulated:
        runs = self.forecast.take((self._partner < 0) & self._inside(self.forecast.start))
        return runs.take(np.argsort(runs.start, kind="stable"))

    @cached_property
    def unforeseen(self) -> Record:
        rows = np.flatnonzero(
            ~np.isin(np.arange(len(self.actual.job)), self._partner) & self._inside(self.actual.start)
        )
        return self.actual.take(rows[np.argsort(self.actual.start[rows], kind="stable")])

    @cached_property
    def _pairs(self) -> tuple[Simulated, Record]:
        rows = (self._partner >= 0) & self._inside(self.forecast.start)
        return self.forecast.take(rows), self.actual.take(self._partner[rows])

    @property
    def start_errors(self) -> Ints:
        """How much later than forecast each foreseen run started."""
        forecast, actual = self._pairs
        return actual.start - forecast.start

    @cached_property
    def drift(self) -> Drift:
        forecast, actual = self._pairs
        forecast, actual = forecast.take(actual.ok), actual.take(actual.ok)
        job, codes, runs = np.unique(forecast.job, return_inverse=True, return_counts=True)
        expected, real = (ints(np.round(totals(codes, r.end - r.start, len(job)) / runs)) for r in (forecast, actual))
        rows = np.flatnonzero(is_notable(expected, real))
        rows = rows[np.argsort(-abs(real - expected)[rows], kind="stable")]
        return Drift(job[rows], runs[rows], expected[rows], real[rows])
