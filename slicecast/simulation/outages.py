"""When each job's hosts and server are down."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import distinct
from slicecast.model.jobs import JobTable
from slicecast.model.rules import Place
from slicecast.model.site import Downtime, Site
from slicecast.model.texts import matcher

type _Ends = tuple[tuple[tuple[int, ...], ...], ...]  # for each end of a job and each member of it, its downtimes


class Turn(NamedTuple):
    """From `at` on, a job's place is down or up."""

    at: int
    down: bool
    interrupts: bool
    rule: str


def outages(jobs: JobTable, site: Site, downtimes: Sequence[Downtime]) -> dict[int, list[Turn]]:
    if not downtimes:
        return {}
    matches = [(matcher(each.hosts or ["*"]), matcher(each.servers or ["*"])) for each in downtimes]

    @cache
    def downtimes_of(host: str, server: str) -> tuple[int, ...]:
        names = [host, *(group for group, members in site.host_groups.items() if host in members)]
        return tuple(n for n, (hosts, servers) in enumerate(matches) if any(map(hosts, names)) and servers(server))

    columns = [jobs.keys[key] for key in ("host", "target_host", "server")]
    codes, rows = distinct(*(column.codes for column in columns))
    turns, turns_of = [], cache(lambda ends: _turns(ends, downtimes))
    for host, target, server in ([column[row] for column in columns] for row in rows):
        # A job needs each of its ends up, and an end that is a group is up while any member is.
        ends = (site.host_groups.get(end, [end]) for end in (host, target or host))
        turns.append(turns_of(tuple(tuple(downtimes_of(member, server) for member in end) for end in ends)))
    affected = np.array(list(map(bool, turns)), np.bool_)[codes] & jobs.forecastable
    return {job: turns[codes[job]] for job in np.flatnonzero(affected).tolist()}


def concerns_a_job(place: Place, jobs: JobTable, site: Site) -> bool:
    """It need not stop the job: one member of a group does not."""
    named = matcher(place.host)
    groups = [group for group, members in site.host_groups.items() if any(map(named, members))]
    return bool(outages(jobs, site, [Downtime(place.host + groups, place.server, False, [0], [1], "")]))


def turn_at(turns: Sequence[Turn], instant: int) -> Turn | None:
    """The outage that is in force then."""
    turn = next((turn for turn in reversed(turns) if turn.at <= instant), None)
    return turn if turn and turn.down else None


def _turns(ends: _Ends, downtimes: Sequence[Downtime]) -> list[Turn]:
    turns, own = [Turn(0, False, False, "")], [downtimes[n] for end in ends for member in end for n in member]
    for at in sorted({edge for each in own for edge in (*each.starts, *each.ends)}):
        in_force = [[[downtimes[n] for n in member if downtimes[n].in_force(at)] for member in end] for end in ends]
        down = [end for end in in_force if all(end)]
        interrupts = any(all(any(each.interrupts for each in member) for member in end) for end in down)
        causes = [each for end in down for member in end for each in member if each.interrupts or not interrupts]
        if (turn := Turn(at, bool(down), interrupts, causes[-1].rule if down else ""))[1:] != turns[-1][1:]:
            turns.append(turn)
    return turns[1:]
