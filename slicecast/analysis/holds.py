"""What kept a ready run from starting, and which rules bear on a run."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.result import Plan
from slicecast.model.rules import JobRule, PriorityRule, RuntimeRule
from slicecast.model.site import Resizing
from slicecast.model.waits import format_quantity
from slicecast.model.wording import listed
from slicecast.simulation.network import LOCK, Network
from slicecast.simulation.outages import Turn, outages, turn_at


def citing(*rules: str) -> str:
    """To stand after what these rules cause."""
    return f" ({'; '.join(named)})" if (named := list(dict.fromkeys(filter(None, rules)))) else ""


class Holds:
    def __init__(self, plan: Plan, network: Network) -> None:
        self._plan, self._network, self._runs = plan, network, plan.simulated

    @cached_property
    def outages(self) -> dict[int, list[Turn]]:
        return outages(self._plan.jobs, self._plan.site, self._plan.timelines.downtimes)

    def outage(self, job: int, instant: int) -> Turn | None:
        return turn_at(self.outages.get(job, []), instant)

    def rules[R: JobRule](
        self, kind: type[R], runs: Ints | list[int], holds: Callable[[R], object] = bool
    ) -> list[str]:
        """The names of those that apply to any of these runs."""
        applying = self._network.rulebook.applying(kind, self._runs.job[runs], self._runs.day[runs])
        return [stated.label for stated, _ in applying if holds(stated.rule)]

    def _size(self, pool: str, instant: int) -> Resizing:
        steps = reversed(self._plan.timelines.resizings.get(pool, []))
        return next((step for step in steps if step.at <= instant), Resizing(0, self._network.capacity(pool), ""))

    def at(self, run: int, instant: int) -> str:
        """To go on from the job's name."""
        runs, job = self._runs, int(self._runs.job[run])
        demand = self._network.limited_demand(job)
        for pool, amount in demand.items():
            if amount > (size := self._size(pool, instant)).capacity:
                has = format_quantity(size.capacity) + citing(size.rule)
                return f"needs {format_quantity(amount)} of pool {pool}; the pool has {has}"
        if outage := self.outage(job, instant):
            return f"is held while its host is down{citing(outage.rule)}"
        running = np.flatnonzero((runs.start <= instant) & (runs.end > instant))
        if len(own := running[runs.job[running] == job]) and self._plan.jobs.keys["overlap"][job] in (
            "queue",
            "latest",
        ):
            return f"is held by its own previous run{citing(*self.rules(RuntimeRule, own))}"
        codes, demands = self._network.demands
        for pool, amount in demand.items():
            held = ints([each.get(pool, 0) for each in demands])[codes[runs.job[running]]]
            if held.sum() + amount > (size := self._size(pool, instant)).capacity:
                holding = running[held > 0]
                holders = listed(sorted(set(self._plan.jobs.names.cells(runs.job[holding]))), 3)
                rules = citing(size.rule, *self.rules(RuntimeRule, holding), *self.rules(PriorityRule, [run, *holding]))
                if pool.startswith(LOCK):
                    return f"is held by the {pool}, which {holders} {'have' if len(holding) > 1 else 'has'}{rules}"
                used = f"{format_quantity(int(held.sum()))} of its {format_quantity(size.capacity)}"
                return f"waits for {format_quantity(amount)} of pool {pool}, while {used} is taken by {holders}{rules}"
        return self._reserved(job, instant)

    def _reserved(self, job: int, instant: int) -> str:
        runs, demand = self._runs, self._network.limited_demand(job)
        held = np.flatnonzero(
            (runs.ready <= instant) & (np.minimum(runs.start, runs.end) > instant) & (runs.job != job)
        )
        critical, _ = self._network.rulebook.precedence(runs.job[held], runs.day[held])
        for run in held[critical].tolist():
            wanted = self._network.limited_demand(other := int(runs.job[run]))
            fits = all(amount <= self._size(pool, instant).capacity for pool, amount in wanted.items())
            if fits and not self.outage(other, instant) and (shared := sorted(wanted.keys() & demand.keys())):
                rules = citing(*self.rules(PriorityRule, [run]))
                return (
                    f"is held while the critical job {self._plan.jobs.names[other]} reserves {listed(shared, 3)}{rules}"
                )
        return "is held"
