"""What a run waits for that cannot be settled beforehand: events, look-backs, and jobs that repeat."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from functools import cache, cached_property

import numpy as np

from slicecast.model.arrays import Ints, edges, ranges
from slicecast.model.durations import DAY, parse_seconds
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.site import Posting
from slicecast.simulation.network import AFTER_KEYS, Event, Network

ANY_DAY = -1


class RunIndex:
    """Looks runs up by job and order date."""

    def __init__(self, runs: Simulated, jobs: int) -> None:
        self._runs = runs
        self._order = np.argsort(runs.job, kind="stable")
        self._starts = edges(np.bincount(runs.job, minlength=jobs))
        self._by_day: dict[int, dict[int, list[int]]] = {}

    def of(self, job: int) -> Ints:
        return self._order[self._starts[job] : self._starts[job + 1]]

    def of_all(self, jobs: Ints) -> Ints:
        return np.sort(self._order[ranges(self._starts[jobs], self._starts[jobs + 1])])

    def first_due(self, job: int, since: int) -> int:
        due = self._runs.due[self.of(job)]
        return int(due[due >= since].min(initial=NEVER))

    def by_day(self, job: int) -> dict[int, list[int]]:
        if job not in self._by_day:
            found = defaultdict[int, list[int]](list)
            for run, day in zip(self.of(job).tolist(), self._runs.day[self.of(job)].tolist(), strict=True):
                found[day].append(run)
            self._by_day[job] = dict(sorted(found.items()))
        return self._by_day[job]

    def predecessor(self, job: int, run: int) -> int | None:
        """The job's run on that run's order date: the last due by its due time, or else the first."""
        candidates = self.by_day(job).get(int(self._runs.day[run]), [])
        dues = list(zip(self._runs.due[candidates].tolist(), candidates, strict=True))
        due = self._runs.due[run]
        return max((pair for pair in dues if pair[0] <= due), default=min(dues))[1] if dues else None

    def event_day(self, run: int, suffix: str) -> int:
        """A neighbouring order date that was not listed is taken to be as far off as can be."""
        day = int(self._runs.day[run])
        if suffix in ("", "any"):
            return ANY_DAY if suffix else day
        days = list(self.by_day(int(self._runs.job[run])))
        place = bisect_left(days, day) + (1 if suffix == "next" else -1)
        return -NEVER if place < 0 else NEVER if place == len(days) else days[place]


def left_from_before(network: Network, index: RunIndex, event: Event, begin: int) -> bool:
    """Whether `@any` is met by a job too rare to run in the warm-up. If a job deletes the event, it is not."""
    jobs = network.jobs

    def ran_before(job: int) -> bool:
        once_later = bool(jobs.keys["at"][job]) and jobs.at[job] >= begin
        return bool(jobs.forecastable[job] and jobs.active_from[job] < begin and not once_later)

    return event not in network.posters["deletes"] and any(
        ran_before(job)
        and jobs.keys["fails"][job] != "true"
        and index.first_due(job, begin) >= begin + 2 * DAY
        and any(ran_before(root) and not jobs.keys["triggered_by"][root] for root in network.roots([job]))
        for job in network.posters["adds"].get(event, [])
    )


class Conditions:
    """Reads the runs' table as the loop fills it."""

    def __init__(
        self,
        network: Network,
        runs: Simulated,
        bound_late: set[int],
        plain: Container[Event],
        not_before: Ints,
        postings: Sequence[Posting],
        begin: int,
        first_day: int,
    ) -> None:
        """The jobs in `bound_late` have their predecessors found here. The `plain` events are links between runs.

        The simulation begins on `first_day`. A run is not ready before it is confirmed and its time frame is open:
        `not_before`.
        """
        self._not_before, self._forgiven = not_before.data, set[int]()
        # Where a rule says when an event comes, or has deleted it, it is not assumed to come from outside.
        self._ruled = {((p.server, p.event), day) for p in postings if p.adds for day in (p.day, ANY_DAY)}
        self._network, self._runs, self._bound_late = network, runs, bound_late
        self._begin, self._first_day = begin, first_day
        self._posted = defaultdict[Event, set[int]](set)
        self._left = cache(lambda event: left_from_before(network, self._index, event, begin))
        self._last_ok: dict[int, int] = {}
        self._watchers = defaultdict[Hashable, list[int]](list)
        self._assumed = network.outside_events if network.site.external_events == "assume" else {}
        # These are read for each run, and NumPy is slow to give single values.
        self._day, self._arrival, self._status = runs.day.data, runs.arrival.data, runs.status.data
        watched = {event for event in network.awaiting if event not in plain}
        self._adds, self._deletes = (
            {job: own for job, events in network.posted[key].items() if (own := [e for e in events if e[0] in watched])}
            if watched
            else {}
            for key in ("adds", "deletes")
        )
        self._awaited = {
            job: kept
            for job, entries in (network.awaited if watched else {}).items()
            if (kept := [entry for entry in entries if entry[0][0] in watched])
        }
        self.waiting, self.posting = list(self._awaited), [*self._adds, *self._deletes]
        for job, events in self._adds.items():
            # What a run from before the simulation added for its next order date is there.
            for event in (event for event, suffix in events if suffix == "next"):
                self._posted[event].update(list(self._index.by_day(job))[:1])

    @cached_property
    def _index(self) -> RunIndex:
        return RunIndex(self._runs, len(self._network.jobs))

    def hold(self, run: int, job: int, now: int) -> bool:
        """If not, the run is given back by `ended` once what it lacks has changed."""
        if (lacking := self._lacking(run, job, now)) is None:
            return True
        for cause in lacking:
            self._watchers[cause].append(run)
        return False

    def next_chance(self, run: int, now: int) -> int:
        """When a run that lacks something may be ready just because time has passed."""
        arrival, not_before = self._arrival[run], self._not_before[run]
        return min(arrival if arrival > now else NEVER, not_before if not_before > now else NEVER)

    def post(self, posting: Posting) -> list[int]:
        event = posting.server, posting.event
        if posting.adds:
            return self._add(event, posting.day)
        self._posted[event].discard(posting.day)
        self._ruled |= {(event, posting.day), (event, ANY_DAY)}
        return []

    def _add(self, event: Event, day: int) -> list[int]:
        self._posted[event].add(day)
        return self._watchers.pop((event, day), []) + self._watchers.pop((event, ANY_DAY), [])

    def ended(self, run: int, job: int, now: int) -> list[int]:
        """A run has ended OK, or counts as if it had: posts its events, and gives the runs that may now be ready."""
        self._last_ok[job] = now
        if self._status[run] != Status.OK:
            self._forgiven.add(run)
        woken = self._watchers.pop(job, [])
        for event, suffix in self._adds.get(job, ()):
            day = self._day[run] if suffix in ("", "any") else self._index.event_day(run, suffix)
            # Earlier runs are listed only where clocks differ, so they must not decide what `@any` finds.
            if day >= self._first_day or now >= self._begin:
                woken += self._add(event, day)
        for event, suffix in self._deletes.get(job, ()):
            if suffix == "any":
                self._posted[event].clear()
            self._posted[event].discard(self._index.event_day(run, suffix) if suffix else self._day[run])
        return woken

    def _lacking(self, run: int, job: int, now: int) -> Sequence[Hashable] | None:
        """The first thing that the run lacks, as the jobs or events of which any would do."""
        if now < self._not_before[run]:
            return ()
        for key in AFTER_KEYS if job in self._bound_late else ():
            for other in self._network.named(key, job):
                if not self._has_run(key, other, run, job):
                    return (other,)
        for entry in self._awaited.get(job, ()):
            wanted = []
            for event, suffix in entry:
                dated = event, self._index.event_day(run, suffix) if suffix else self._day[run]
                is_assumed = event in self._assumed and dated not in self._ruled
                if now >= self._arrival[run] if is_assumed else self._is_posted(*dated):
                    break
                wanted.append(dated)
            else:
                return wanted
        return None

    def _is_posted(self, event: Event, day: int) -> bool:
        if day == ANY_DAY:
            return bool(self._posted[event]) or self._left(event)
        return day in self._posted[event] or (day < self._first_day and event not in self._network.outside_events)

    def _has_run(self, key: str, other: int, run: int, job: int) -> bool:
        if key == "after_if_scheduled" and self._runs.day[run] not in self._index.by_day(other):
            return True
        if key != "ordered_by" and (look_back := self._network.jobs.keys["look_back"][job]):
            since = self._runs.due[run] - parse_seconds(look_back)
            return bool(since < self._begin or self._last_ok.get(other, -NEVER) >= since)
        chosen = self._index.predecessor(other, run)
        return chosen is not None and (self._runs.status[chosen] == Status.OK or chosen in self._forgiven)
