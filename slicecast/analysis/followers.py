"""Which simulated runs would move with which job: its own, and those that start when one of those ends."""

from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints, distinct, ints, join
from slicecast.model.simulated import Simulated
from slicecast.simulation.network import Links, Network


class Chains(NamedTuple):
    """For each run, the job at the head of its chain, and how long it and the runs before it were held."""

    leader: Ints
    held: Ints


def waits_on(network: Network) -> Links:
    """Every job that can wait for another, by name or through an event that the other adds or deletes."""
    pairs = [
        (job, other)
        for job in np.flatnonzero(network.has("waits_for")).tolist()
        for event in {event for entry in network.awaited[job] for event, _ in entry}
        for posters in network.posters.values()
        for other in posters.get(event, ())
    ]
    job, other = map(np.concatenate, zip(*network.links.values(), ints(pairs).reshape(-1, 2).T, strict=True))
    rows = distinct(job, other)[1]
    return Links(job[rows], other[rows])


def chains(runs: Simulated, network: Network) -> Chains:
    """Of runs that started. One follows the run at whose end it became ready."""
    links, rank = waits_on(network), network.jobs.names.ranks()
    waited = np.flatnonzero(runs.ready > runs.due)
    row, link = join(runs.job[waited], links.job)
    keys, _ = distinct(np.append(runs.job, links.other[link]), np.append(runs.end, runs.ready[waited[row]]))
    ending = np.full(len(keys), -1)
    ending[keys[: len(runs.job)]] = np.arange(len(runs.job))
    run, cause = waited[row], ending[keys[len(runs.job) :]]
    # Two runs of no duration can each end as the other becomes ready.
    found = (cause >= 0) & (runs.ready[cause] < runs.ready[run])
    run, cause = run[found], cause[found]
    by_name = np.lexsort((rank[runs.job[cause]], run))
    firsts = by_name[np.diff(run[by_name], prepend=-1) > 0]

    head = np.arange(len(runs.job))
    head[run[firsts]] = cause[firsts]
    own_hold = runs.start - runs.ready
    held = np.where(head == np.arange(len(head)), 0, own_hold)
    while (head != head[head]).any():
        held, head = held + held[head], head[head]
    return Chains(runs.job[head], held + own_hold[head])
