"""What each simulated run waited for. The loop keeps no log, so this is worked out from the stored runs."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import format_seconds, parse_seconds
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER, Status
from slicecast.model.waits import format_quantity
from slicecast.model.wording import listed
from slicecast.simulation.conditions import ANY_DAY, RunIndex, left_from_before
from slicecast.simulation.network import AFTER_KEYS, LOCK, Event, Network
from slicecast.simulation.outages import Turn, outages

_LONGEST_CHAIN = 8
_ENDINGS = {
    Status.FAILED: "is expected to fail",
    Status.INTERRUPTED: "is interrupted when its host goes down",
    Status.REPLACED: "is replaced by its own next run",
}


class Wait(NamedTuple):
    """`text` goes on from a job's name, and may itself be continued by what happens to `run`."""

    text: str
    until: int  # NEVER if it is not met
    run: int = -1


class Causes:
    def __init__(self, plan: Plan, network: Network) -> None:
        self._plan, self._network, self._runs, self._keys = plan, network, plan.simulated, plan.jobs.keys

    @cached_property
    def index(self) -> RunIndex:
        return RunIndex(self._runs, len(self._plan.jobs))

    @cached_property
    def _outages(self) -> dict[int, list[Turn]]:
        return outages(self._plan.jobs, self._plan.site)

    @cached_property
    def _by_end(self) -> tuple[Ints, Ints]:
        ends = np.where(self._runs.started, self._runs.end, NEVER)
        order = np.argsort(ends, kind="stable")
        return order, ends[order]

    def name(self, run: int) -> str:
        return self._plan.jobs.names[self._runs.job[run]]

    def prerequisites(self, run: int) -> list[Wait]:
        job, waits = int(self._runs.job[run]), []
        if (trigger := int(self._runs.trigger[run])) >= 0:
            waits.append(Wait(f"waits for its trigger {self.name(trigger)}", self._ended_ok(trigger), trigger))
        waits += [
            wait
            for key in AFTER_KEYS
            for other in self._network.named(key, job)
            for wait in self._after(key, other, run)
        ]
        if self._keys["confirm"][job] == "true":
            waits.append(Wait("waits for a person to confirm it", int(self._runs.arrival[run])))
        for entry in self._network.awaited(job):
            waits.append(min((self._event(event, suffix, run) for event, suffix in entry), key=lambda wait: wait.until))
        return waits

    def holds(self, run: int) -> list[Wait]:
        """What kept a ready run from starting: as it became ready, half-way, and last of all."""
        ready, until = int(self._runs.ready[run]), int(min(self._runs.start[run], self._runs.end[run]))
        if ready == NEVER or (until == ready and self._runs.status[run] != Status.BLOCKED):
            return []
        texts = [self._hold(run, instant) for instant in (ready, (ready + until) // 2, max(until - 1, ready))]
        return [Wait(text, until) for text, _ in groupby(texts)]

    def root_cause(self, run: int) -> str:
        """One sentence on why a run does not start, does not end OK, or starts late. Empty if none of those."""
        subject, clauses, seen = self.name(run), [], set[int]()
        while run >= 0 and run not in seen and (cause := self._cause(run)):
            seen.add(run)
            clauses.append(cause.text)
            run = cause.run
        if run in seen:
            clauses.append("waits in turn, so that they wait for each other")
        elif run >= 0 and clauses and self._runs.start[run] < NEVER:
            clauses.append(
                f"starts when it is due and takes {format_seconds(int(self._runs.end[run] - self._runs.start[run]))}"
            )
        if len(clauses) > _LONGEST_CHAIN:
            clauses[2:-3] = [f"is held up, through {len(clauses) - 5:,} more, by a job"]
        return f"{subject} {', which '.join(clauses)}." if clauses else ""

    def critical_path(self, run: int) -> list[int]:
        """The runs that set this one's end, first to last: each ended just as the next was ready, or got its pool."""
        path = {run: None}
        while (run := self._made_way_for(run)) >= 0 and run not in path:
            path[run] = None
        return list(path)[::-1]

    def _made_way_for(self, run: int) -> int:
        runs, job = self._runs, int(self._runs.job[run])
        if runs.ready[run] < runs.start[run] < NEVER:
            order, ends = self._by_end
            pools = self._network.limited_demand(job).keys()
            for other in order[slice(*np.searchsorted(ends, (runs.start[run], runs.start[run] + 1)))].tolist():
                if other != run and (
                    runs.job[other] == job or pools & self._network.limited_demand(runs.job[other]).keys()
                ):
                    return int(other)
        last = self._last_prerequisite(run)
        return last.run if last and last.until >= runs.due[run] else -1

    def _last_prerequisite(self, run: int) -> Wait | None:
        return max(self.prerequisites(run), key=lambda wait: wait.until, default=None)

    def _cause(self, run: int) -> Wait | None:
        runs, status = self._runs, Status(self._runs.status[run])
        if status in _ENDINGS:
            return Wait(_ENDINGS[status], NEVER)
        if status == Status.SKIPPED:
            job = int(runs.job[run])
            if self._is_down(job, int(runs.end[run])) and self._keys["missed"][job] in ("skip", "latest"):
                return Wait(f"is skipped, since its host is down and `missed` is {self._keys['missed'][job]}", NEVER)
            return Wait(
                f"is skipped for another of its own runs, since `overlap` is {self._keys['overlap'][job]}", NEVER
            )
        last, holds = self._last_prerequisite(run), self.holds(run)
        if holds and status == Status.BLOCKED:
            return holds[-1]
        if holds and runs.start[run] - runs.ready[run] >= runs.ready[run] - runs.due[run]:
            # Whatever held it for most of the time did so half-way.
            return Wait(self._hold(run, int(runs.ready[run] + holds[-1].until) // 2), holds[-1].until)
        if last and status == Status.BLOCKED and last.until < NEVER:
            return last._replace(text=last.text.replace("waits", "waits past its latest start", 1))
        return last if last and last.until > runs.due[run] else None

    def _ended_ok(self, run: int) -> int:
        """A run from before the simulation has no end, and counts as met."""
        if self._runs.status[run] != Status.OK:
            return NEVER
        return int(self._runs.end[run] if self._runs.start[run] < NEVER else self._runs.due[run])

    def _after(self, key: str, other: int, run: int) -> Iterator[Wait]:
        name, chosen = self._plan.jobs.names[other], self.index.predecessor(other, run)
        text = (
            f"is not yet ordered, and waits for the User Daily {name}" if key == "ordered_by" else f"waits for {name}"
        )
        if chosen is None and key == "after_if_scheduled":
            return
        if key != "ordered_by" and (look_back := self._keys["look_back"][self._runs.job[run]]):
            since = int(self._runs.due[run]) - parse_seconds(look_back)
            ends = [
                (end, each) for each in self.index.of(other).tolist() if since <= (end := self._ended_ok(each)) < NEVER
            ]
            missing = Wait(f"{text}, which has not ended OK within its look-back of {look_back}", NEVER)
            yield Wait(text, since) if since < self._plan.begin else Wait(text, *min(ends)) if ends else missing
        elif chosen is not None:
            yield Wait(text, self._ended_ok(chosen), chosen)
        else:
            disabled = self._keys["enabled"][other] == "false"
            yield Wait(f"{text}, which {'is disabled' if disabled else 'has no run on that order date'}", NEVER)

    def _event(self, event: Event, suffix: str, run: int) -> Wait:
        text, day = f"waits for the event {event[1]}{f'@{suffix}' * bool(suffix)}", self.index.event_day(run, suffix)
        if event in self._network.outside_events:
            if self._plan.site.external_events == "assume":
                return Wait(f"{text}, which is assumed to come from outside", int(self._runs.arrival[run]))
            return Wait(f"{text}, which no job adds", NEVER)
        if day == ANY_DAY and left_from_before(self._network, self.index, event, self._plan.begin):
            return Wait(text, int(self._runs.due[run]))
        by_then = min(int(self._runs.ready[run]), int(self._runs.start_by[run]))
        adds, deletes = (
            sorted((self._ended_ok(each), each) for each in self._posting(key, event, day))
            for key in ("adds", "deletes")
        )
        deleted = max((pair for pair in deletes if pair[0] <= by_then), default=(-NEVER, -1))
        if standing := [pair for pair in adds if pair[0] > deleted[0]]:
            return Wait(f"{text} from {self.name(standing[0][1])}", *standing[0])
        if self._runs.ready[run] < NEVER:
            return Wait(text, int(self._runs.due[run]))
        if adds:
            return Wait(f"{text}, which {self.name(deleted[1])} deletes", NEVER)
        adders = listed([self._plan.jobs.names[job] for job in self._network.posters["adds"][event]], 3)
        return Wait(f"{text}, which no run of {adders} adds{' for that date' * (day != ANY_DAY)}", NEVER)

    def _posting(self, key: str, event: Event, day: int) -> Iterator[int]:
        """The runs that add, or delete, the event of that order date if they end OK."""
        for job in self._network.posters[key].get(event, []):
            for suffix in (suffix for each, suffix in self._network.posted(key, job) if each == event):
                suffix = suffix.replace("any", "") if key == "adds" else suffix
                days = (
                    self.index.by_day(job).values()
                    if suffix or day == ANY_DAY
                    else [self.index.by_day(job).get(day, [])]
                )
                yield from (
                    r
                    for runs in days
                    for r in runs
                    if day == ANY_DAY or self.index.event_day(r, suffix) in (day, ANY_DAY)
                )

    def _is_down(self, job: int, instant: int) -> bool:
        return next((turn.down for turn in reversed(self._outages.get(job, [])) if turn.at <= instant), False)

    def _hold(self, run: int, instant: int) -> str:
        runs, job = self._runs, int(self._runs.job[run])
        demand = self._network.limited_demand(job)
        for pool, amount in demand.items():
            if amount > (capacity := self._network.capacity(pool)):
                return f"needs {format_quantity(amount)} of pool {pool}; the pool has {format_quantity(capacity)}"
        if self._is_down(job, instant):
            return "is held while its host is down"
        running = runs.job[(runs.start <= instant) & (runs.end > instant)]
        if job in running and self._keys["overlap"][job] in ("queue", "latest"):
            return "is held by its own previous run"
        codes, demands = self._network.demands
        for pool, amount in demand.items():
            held = ints([each.get(pool, 0) for each in demands])[codes[running]]
            if held.sum() + amount > (capacity := self._network.capacity(pool)):
                holders = listed(sorted(set(self._plan.jobs.names.cells(running[held > 0]))), 3)
                if pool.startswith(LOCK):
                    return f"is held by the {pool}, which {holders} {'have' if (held > 0).sum() > 1 else 'has'}"
                used = f"{format_quantity(int(held.sum()))} of its {format_quantity(capacity)}"
                return f"waits for {format_quantity(amount)} of pool {pool}, while {used} is taken by {holders}"
        held_jobs = runs.job[(runs.ready <= instant) & (np.minimum(runs.start, runs.end) > instant)]
        for other in np.unique(held_jobs[self._plan.jobs.flag("critical")[held_jobs] & (held_jobs != job)]).tolist():
            wanted = self._network.limited_demand(other)
            fits = all(amount <= self._network.capacity(pool) for pool, amount in wanted.items())
            if fits and not self._is_down(other, instant) and (shared := sorted(wanted.keys() & demand.keys())):
                return f"is held while the critical job {self._plan.jobs.names[other]} reserves {listed(shared, 3)}"
        return "is held"
