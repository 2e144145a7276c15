"""How each service fares in two builds."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from slicecast.analysis.services import LATE, ON_TIME, WILL_NOT_COMPLETE, ServiceDay, service_day
from slicecast.analysis.upcoming import will_run
from slicecast.model.durations import DAY
from slicecast.model.simulated import Status
from slicecast.model.zones import day_number
from slicecast.report.outlook import Outlook

SEVERITY = {ON_TIME: 0, LATE: 1, WILL_NOT_COMPLETE: 2}


class ServiceChange(NamedTuple):
    before: ServiceDay | None
    after: ServiceDay | None

    @property
    def day(self) -> ServiceDay:
        return next(filter(None, (self.after, self.before)))

    @property
    def swing(self) -> int:
        """How much slack it loses."""
        was, now = (each.slack if each else None for each in self)
        return 0 if was is None or now is None else was - now

    @property
    def step(self) -> int:
        """Above 0 if its status is worse, and below if it is better."""
        was, now = (SEVERITY[each.status] if each else 0 for each in self)
        return now - was if self.after else 0


def service_changes(before: Outlook, after: Outlook, lag: int, span: tuple[int, int]) -> list[ServiceChange]:
    """Those whose status or slack differs on an order date that both builds have simulated, worst first."""
    days, clock = timedelta(days=round(lag / DAY)), after.heading.window.clock
    first, last = clock.order_date(span[0]), clock.order_date(span[1] - 1)
    old = {(each.service, each.order_date + days): each for each in before.services}
    new = {(each.service, each.order_date): each for each in after.services}
    found = []
    for name, day in old | new:
        # An earlier order date has a row only while it is at work, but the other build may have simulated it too.
        if first - timedelta(days=1) <= day <= last or ((name, day) in old and (name, day) in new):
            was, now = old.get((name, day)), new.get((name, day))
            was_known, was = (True, was) if was else _simulated(before, name, day - days)
            now_known, now = (True, now) if now else _simulated(after, name, day)
            if was and now and before.plan.site.services[name] == after.plan.site.services[name]:
                # A job that is moved past the deadline's time of day is late. It has not won another day.
                now = now._replace(deadline=was.deadline + lag) if now.deadline > was.deadline + lag + DAY // 2 else now
            if was_known and now_known and not (was and now and was.slack == now.slack):
                found.append(ServiceChange(was, now))
    return sorted(found, key=lambda each: (-each.step, -abs(each.swing), each.day.order_date, each.day.service))


def _simulated(outlook: Outlook, name: str, day: date) -> tuple[bool, ServiceDay | None]:
    """Whether the build knows how that date ends, and how it does."""
    plan, runs = outlook.plan, outlook.plan.simulated
    if name not in plan.site.services:
        return True, None
    rows = outlook.causes.index.of_all(outlook.network.service_jobs[name])
    rows = rows[runs.day[rows] == day_number(day)]
    clock, window = outlook.heading.window.clock, outlook.heading.window
    listed = len(rows) or (plan.begin <= clock.start_of(day) and clock.end_of(day) <= window.end)
    known = bool(listed and (runs.due[rows] >= plan.begin).all() and (runs.status[rows] >= Status.OK).all())
    return known, service_day(plan, name, rows, runs.ended_ok) if known else None


def lost_jobs(before: Outlook, after: Outlook) -> list[tuple[str, str]]:
    """Each service with a job that can no longer run at all. It would otherwise be judged without that job."""

    if not (names := sorted(before.plan.site.services.keys() & after.plan.site.services.keys())):
        return []

    def able(outlook: Outlook) -> list[dict[str, bool]]:
        network, members = outlook.network, [outlook.network.service_jobs[name] for name in names]
        coming = will_run(network, outlook.plan.calendars, np.concatenate(members), after.heading.window.start)
        return [
            dict(zip(network.jobs.names.cells(jobs).tolist(), coming[jobs].tolist(), strict=True)) for jobs in members
        ]

    found = []
    for service, could, can in zip(names, able(before), able(after), strict=True):
        found += [(service, job) for job in can if could.get(job) and not can[job]][:1]
    return found
