"""When each service ends, against its deadline."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np

from slicecast.analysis.causes import Causes
from slicecast.model.arrays import Ints
from slicecast.model.clock import Clock
from slicecast.model.durations import Span
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER, Status
from slicecast.model.site import Service
from slicecast.model.waits import parse_time_limit
from slicecast.model.window import Window
from slicecast.model.zones import date_of, parse_zone
from slicecast.simulation.network import Network

ON_TIME, LATE, WILL_NOT_COMPLETE = "on-time", "late", "will-not-complete"


class ServiceDay(NamedTuple):
    service: str
    order_date: date
    deadline: int
    end: int | None
    run: int  # the one that ends last, or the first that does not end OK

    @property
    def slack(self) -> int | None:
        return None if self.end is None else self.deadline - self.end

    @property
    def status(self) -> str:
        return WILL_NOT_COMPLETE if self.end is None else LATE if self.end > self.deadline else ON_TIME


def deadline_of(service: Service, zone: str, first_due: int) -> int:
    clock, limit = Clock(parse_zone(zone)), parse_time_limit(service.deadline)
    if not limit.on_clock:
        return clock.start_of(clock.after(clock.local(first_due + limit.seconds), Span(days=service.days)))
    wall = datetime.combine(clock.local(first_due).date(), time()) + timedelta(seconds=limit.seconds)
    return clock.start_of(wall + timedelta(days=service.days + (clock.start_of(wall) <= first_due)))


def service_day(plan: Plan, name: str, rows: Ints, ended_ok: Ints) -> ServiceDay | None:
    """From the service's simulated runs of one order date."""
    if not len(rows):
        return None
    runs, ok = plan.simulated, rows[ended_ok[rows] < NEVER]
    # Neither a rule that moves the runs, nor a delay that takes one past the deadline, moves the deadline.
    first, service = int(rows[runs.scheduled[rows].argmin()]), plan.site.services[name]
    while runs.trigger[first] >= 0:
        first = int(runs.trigger[first])
    delay = plan.timetable.delay[runs.job[first]] * parse_time_limit(service.deadline).on_clock
    deadline = deadline_of(service, plan.site.timezone, int(runs.scheduled[first] - delay))
    # A run that gave way to another of its job is made up for by that one.
    if len(missing := rows[ended_ok[rows] == NEVER]):
        gave_way = np.isin(runs.status[missing], (Status.SKIPPED, Status.REPLACED))
        missing = missing[~(gave_way & np.isin(runs.job[missing], runs.job[ok]))]
    run = int(missing[0] if len(missing) else ok[ended_ok[ok].argmax()])
    return ServiceDay(name, date_of(runs.day[run]), deadline, None if len(missing) else int(ended_ok[run]), run)


def service_days(plan: Plan, network: Network, causes: Causes, window: Window) -> list[ServiceDay]:
    """For each service with a job that is shown, each order date that is due or being worked on in the window."""
    runs, ended_ok, found = plan.simulated, plan.simulated.ended_ok, []
    inside = (runs.end >= window.start) & (np.minimum(runs.due, runs.scheduled) < window.end)
    for name, jobs in network.service_jobs.items():
        if not plan.shown[jobs].any():
            continue
        own = causes.index.of_all(jobs)
        own = own[runs.due[own] >= plan.begin]
        for day in np.unique(runs.day[own[inside[own]]]):
            rows = own[runs.day[own] == day]
            if not (each := service_day(plan, name, rows, ended_ok)):
                continue
            path = causes.critical_path(each.run) if runs.due[rows].max() < window.start else []
            if not path or ((runs.start[path] < NEVER) & (runs.end[path] > window.start)).any():
                found.append(each)
    return sorted(found, key=lambda each: (each.order_date, each.service))
