"""When each job's hosts and server are down."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import distinct
from slicecast.model.jobs import JobTable
from slicecast.model.site import Downtime, Site
from slicecast.model.texts import matcher


class Turn(NamedTuple):
    """From `at` on, a job's place is down or up."""

    at: int
    down: bool
    interrupts: bool


def outages(jobs: JobTable, site: Site) -> dict[int, list[Turn]]:
    if not site.downtimes:
        return {}
    matches = cache(lambda globs: matcher(globs or ["*"]))

    def rules_on(host: str, server: str) -> list[Downtime]:
        names = [host, *(group for group, members in site.host_groups.items() if host in members)]
        return [
            rule
            for rule in site.downtimes
            if any(map(matches(tuple(rule.hosts)), names)) and matches(tuple(rule.servers))(server)
        ]

    columns = [jobs.keys[key] for key in ("host", "target_host", "server")]
    codes, rows = distinct(*(column.codes for column in columns))
    turns = []
    for host, target, server in ([column[row] for column in columns] for row in rows):
        # A job needs each of its ends up, and an end that is a group is up while any member is.
        ends = [
            [rules_on(member, server) for member in site.host_groups.get(end, [end])] for end in {host, target or host}
        ]
        turns.append(_turns(ends))
    affected = np.array(list(map(bool, turns)), np.bool_)[codes] & jobs.forecastable
    return {job: turns[codes[job]] for job in np.flatnonzero(affected).tolist()}


def concerns_a_job(downtime: Downtime, jobs: JobTable, site: Site) -> bool:
    """It need not stop the job: one member of a group does not."""
    named = matcher(downtime.hosts)
    groups = [group for group, members in site.host_groups.items() if any(map(named, members))]
    widened = downtime._replace(hosts=downtime.hosts + groups, end=downtime.start + 1)
    return bool(outages(jobs, replace(site, downtimes=[widened])))


def _turns(ends: list[list[list[Downtime]]]) -> list[Turn]:
    turns = [Turn(0, down=False, interrupts=False)]
    for at in sorted({edge for end in ends for member in end for rule in member for edge in (rule.start, rule.end)}):
        in_force = [[[rule for rule in member if rule.start <= at < rule.end] for member in end] for end in ends]
        down = [end for end in in_force if all(end)]
        interrupts = any(all(any(rule.interrupts for rule in member) for member in end) for end in down)
        if (bool(down), interrupts) != turns[-1][1:]:
            turns.append(Turn(at, bool(down), interrupts))
    return turns[1:]
