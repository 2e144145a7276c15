"""Which run each run waits for, worked out with arrays before the loop."""

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, spread
from slicecast.model.rules import EventRule
from slicecast.model.simulated import Simulated
from slicecast.simulation.network import AFTER_KEYS, Event, Network


def bound_late(network: Network) -> Flags:
    """The jobs whose predecessors' runs cannot be known beforehand, because of a repeat or a look-back."""
    repeating, late = network.inherited(network.has("repeat")), np.zeros(len(network.jobs), np.bool_)
    for key in AFTER_KEYS:
        job, other = network.links[key]
        late[job[repeating[job] | repeating[other] | network.has("look_back")[job]]] = True
    return late


def plain_events(network: Network, runs: Simulated) -> dict[Event, int]:
    """Those that do no more than `after` would, each with the job that adds it. Most of a Control-M site's are such.

    One run a day adds the event, for its own date, and nothing deletes it before all that wait for it are ready.
    """
    if not network.awaiting:
        return {}
    repeating, (codes, rows) = network.inherited(network.has("repeat")), distinct(runs.job, runs.day)
    several = set(runs.job[rows[np.bincount(codes) > 1]].tolist()) | (
        repeats := set(np.flatnonzero(repeating).tolist())
    )
    intricate = {event for stated in network.rulebook.of(EventRule) for event in network.events_of(stated.rule)}
    intricate.update(e for own in network.awaited.values() for entry in own for e, date in entry if date or entry[1:])
    intricate.update(e for posted in network.posted.values() for own in posted.values() for e, date in own if date)
    found = {}
    for event, waiting in network.awaiting.items():
        adding, deleting = network.posters["adds"].get(event, ()), network.posters["deletes"].get(event)
        stays = not deleting or (deleting == waiting and len(waiting) == 1 and waiting[0] not in several)
        if (
            len(adding) == 1
            and adding[0] not in several
            and stays
            and event not in intricate
            and repeats.isdisjoint(waiting)
        ):
            found[event] = adding[0]
    return found


def run_links(
    network: Network, runs: Simulated, late: Flags, plain: dict[Event, int], first_day: int
) -> tuple[Ints, Ints]:
    """Each run that must end OK, or -1 where there is none, and the run that waits for it."""
    triggered = np.flatnonzero(runs.trigger >= 0)
    pairs = [(runs.trigger[triggered], triggered)]
    if len(runs.job) and (plain or any(len(network.links[key].job) for key in AFTER_KEYS)):
        by_date = _ByDate(runs, len(network.jobs))
        for key in AFTER_KEYS:
            links = network.links[key]
            before, after = by_date.predecessors(*(column[~late[links.job]] for column in links))
            kept = (before >= 0) | (key != "after_if_scheduled")
            pairs.append((before[kept], after[kept]))
        waits = ints([(job, other) for event, other in plain.items() for job in network.awaiting[event]])
        before, after = by_date.predecessors(*waits.reshape(-1, 2).T)
        # The events of order dates before the simulation's first count as added.
        pairs.append((before[runs.day[after] >= first_day], after[runs.day[after] >= first_day]))
    before, after = map(np.concatenate, zip(*pairs, strict=True))
    return before, after


class _ByDate:
    """Runs, which are numbered by due time, sorted by job, order date and number."""

    def __init__(self, runs: Simulated, jobs: int) -> None:
        self._day, self._size = runs.day - runs.day.min(), len(runs.job)
        self._days = int(self._day.max()) + 1
        self._keys = np.sort((runs.job * self._days + self._day) * self._size + np.arange(self._size))
        self._dates, self._runs = np.divmod(self._keys, self._size)
        self._job_starts = edges(np.bincount(runs.job, minlength=jobs))
        self._last_as_early = np.searchsorted(runs.due, runs.due, "right") - 1

    def predecessors(self, job: Ints, other: Ints) -> tuple[Ints, Ints]:
        """For each run of each job, the other's run on its order date: the last due by then, or else the first."""
        link, place = spread(self._job_starts[job], self._job_starts[job + 1])
        run = self._runs[place]
        date = other[link] * self._days + self._day[run]
        last = np.searchsorted(self._keys, date * self._size + self._last_as_early[run], "right") - 1
        chosen = np.minimum(np.where((last >= 0) & (self._dates[last] == date), last, last + 1), self._size - 1)
        return np.where(self._dates[chosen] == date, self._runs[chosen], -1), run
