"""Trials of a forecast, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from slicecast.analysis.load import measure
from slicecast.analysis.services import ServiceDay, service_day
from slicecast.model import VERSION
from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.durations import DAY
from slicecast.model.errors import SlicecastError
from slicecast.model.jobs import PACED_FROM_END, JobTable
from slicecast.model.limits import MAX_SIMULATED_RUNS
from slicecast.model.progress import silent
from slicecast.model.result import FIGURES, Plan, Remarks
from slicecast.model.simulated import NEVER, Simulated
from slicecast.model.site import Site
from slicecast.model.waits import parse_time_limit
from slicecast.model.window import Window
from slicecast.model.zones import day_number
from slicecast.schedules.engine import Schedules
from slicecast.simulation.conditions import RunIndex
from slicecast.simulation.drawing import DrawnTimes, with_drawn_starts
from slicecast.simulation.network import Network
from slicecast.simulation.planning import Planning
from slicecast.simulation.runs import Runs
from slicecast.simulation.statistics import period_of


class Outcomes(NamedTuple):
    """The last axis of each is the trial."""

    load: Ints  # by figure and slice
    ends: Ints  # of each service's order date: NEVER if it does not complete, and 0 if it has no run
    late: Ints

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        return cls(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))


def percentile(values: Ints, percent: int) -> Ints:
    """Over the trials: the least value that so many of them do not pass."""
    return ints(np.percentile(values, percent, axis=-1, method="inverted_cdf"))


@dataclass(frozen=True)
class Trials:
    """All that a worker needs, on this machine or another."""

    jobs: JobTable
    schedules: Schedules
    site: Site
    times: DrawnTimes
    shown: Flags
    window: Window
    services: list[ServiceDay]  # as forecast
    seed: int
    version: str = VERSION

    def run(self, numbers: range) -> Outcomes:
        if self.version != VERSION:
            raise SlicecastError(f"A worker has slicecast {VERSION}, not {self.version}. Install the same on all.")
        # The plan must allow for the longest run times, but a pace that rests on them keeps to the usual ones.
        durations = np.where(self.jobs.keys[PACED_FROM_END].given(), self.jobs.duration, self.times.longest)
        jobs, schedules = replace(self.jobs, duration=durations), self.schedules
        planning, outcomes = None, []
        for number in numbers:
            trial = self.seed << 32 | number
            if not planning or schedules.assumed_starts(jobs).any():
                drawn, fixed = with_drawn_starts(jobs, schedules, trial)
                planning = Planning(Network(drawn, self.site), drawn, fixed, self.times, self.window)
            times = replace(self.times, trial=trial)
            plan = planning.plan(times, planning.begin, self.shown, Remarks([], [], [], []), silent)
            outcomes.append(self._outcome(plan, planning.network, times))
        return Outcomes.joined(outcomes)

    def _outcome(self, plan: Plan, network: Network, times: DrawnTimes) -> Outcomes:
        window, rows = self.window, plan.forecast_jobs
        varies = (self.times.longest != self.times.shortest)[rows] & ~plan.looped[rows]
        steady, varying = Runs.of(plan, rows[~varies]), Runs.of(plan, rows[varies])
        if (size := varying.touching(window.start, window.end)) > MAX_SIMULATED_RUNS:
            raise SlicecastError(
                f"A trial would draw {size:,} run times; the limit is {MAX_SIMULATED_RUNS:,}. Shorten the window."
            )
        listed = varying.overlapping(window.start, window.end)
        seconds = times.of_runs(period_of(times.periods, listed.day), listed.job, listed.due)
        listed = listed._replace(end=listed.start + network.rulebook.durations(listed.job, listed.day, seconds))
        load = measure(replace(steady, simulated=Simulated.joined([steady.simulated, listed])), window.cuts)

        runs, ended_ok = plan.simulated, plan.simulated.ended_ok
        index, days = RunIndex(runs, len(plan.jobs)), []
        for name, order_date, *_ in self.services:
            own = index.of_all(network.service_jobs[name])
            own = own[(runs.due[own] >= plan.begin) & (runs.day[own] == day_number(order_date))]
            days.append(service_day(plan, name, own, ended_ok))
        ends = ints([0 if not day else NEVER if day.end is None else day.end for day in days])
        deadlines = ints([day.deadline if day else 0 for day in days])
        late = ends > deadlines
        # A drawn start may fall at the other end of the order date. Its end is then told as against the usual deadline.
        days_off = (deadlines - ints([usual.deadline for usual in self.services]) + DAY // 2) // DAY
        on_clock = [parse_time_limit(self.site.services[usual.service].deadline).on_clock for usual in self.services]
        ends -= DAY * days_off * ints(on_clock) * ((ends > 0) & (ends < NEVER))
        return Outcomes(ints([load.figure(name) for name in FIGURES])[..., None], ends[:, None], ints(late)[:, None])
