"""What each simulated run waited for. The loop keeps no log, so this is worked out from the stored runs."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

import numpy as np

from slicecast.analysis.event_waits import EventWaits
from slicecast.analysis.holds import Holds, Wait, citing
from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import format_seconds, parse_seconds
from slicecast.model.jobs import NOT_FORECAST
from slicecast.model.result import Plan
from slicecast.model.rules import ConfirmRule, ForceOkRule, RuntimeRule, SkipRule, TimeFrameRule
from slicecast.model.simulated import NEVER, Status
from slicecast.simulation.conditions import RunIndex
from slicecast.simulation.network import AFTER_KEYS, Network
from slicecast.sources.drafts import REMOVED

_LONGEST_CHAIN = 8
_ENDINGS = {
    Status.FAILED: "is expected to fail",
    Status.INTERRUPTED: "is interrupted when its host goes down",
    Status.REPLACED: "is replaced by its own next run",
}


class Causes:
    def __init__(self, plan: Plan, network: Network) -> None:
        self._plan, self._network, self._runs, self._keys = plan, network, plan.simulated, plan.jobs.keys
        self.holding = Holds(plan, network)

    @cached_property
    def index(self) -> RunIndex:
        return RunIndex(self._runs, len(self._plan.jobs))

    @cached_property
    def _ok_at(self) -> Ints:
        return self._runs.ended_ok

    @cached_property
    def _events(self) -> EventWaits:
        return EventWaits(self._plan, self._network, self.index, self._ok_at)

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
        rules, one = self._network.rulebook, self._runs.take(ints([run]))
        if (confirmed := int(rules.confirmations(one.job, one.day, one.due, one.arrival)[0])) > -NEVER:
            waits.append(
                Wait(
                    f"waits for a person to confirm it{citing(*self.holding.rules(ConfirmRule, [run])[-1:])}", confirmed
                )
            )
        if (opens := int(rules.openings(one.job, one.day, one.due)[0])) > -NEVER:
            waits.append(Wait(f"waits for its time frame to open{self._frame_rule(run)}", opens))
        for entry in self._network.awaited.get(job, ()):
            waits.append(
                min((self._events.of(event, suffix, run) for event, suffix in entry), key=lambda wait: wait.until)
            )
        return waits

    def holds(self, run: int) -> list[Wait]:
        """What kept a ready run from starting: as it became ready, half-way, and last of all."""
        ready, until = int(self._runs.ready[run]), int(min(self._runs.start[run], self._runs.end[run]))
        if ready == NEVER or (until == ready and self._runs.status[run] != Status.BLOCKED):
            return []
        texts = [self.holding.at(run, instant) for instant in (ready, (ready + until) // 2, max(until - 1, ready))]
        return [Wait(text, until) for text, _ in groupby(texts)]

    def root_cause(self, run: int, *, of_start: bool = False) -> str:
        """Why a run does not start, starts late or, unless only `of_start`, does not end OK. Else empty."""
        subject, clauses, seen = self.name(run), list[str](), set[int]()
        first, holds = run, self.holds(run)
        while (
            run >= 0
            and run not in seen
            and (cause := self._wait(run) if of_start and run == first else self._cause(run))
        ):
            seen.add(run)
            slowed = (
                citing(*self.holding.rules(RuntimeRule, [run])) if clauses and self._runs.start[run] < NEVER else ""
            )
            clauses.append(f"has another run time{slowed} and " * bool(slowed) + cause.text)
            run = cause.run
        if run in seen:
            clauses.append("waits in turn, so that they wait for each other")
        elif run >= 0 and clauses and self._runs.start[run] < NEVER:
            length = format_seconds(int(self._runs.end[run] - self._runs.start[run]))
            clauses.append(f"starts when it is due and takes {length}{citing(*self.holding.rules(RuntimeRule, [run]))}")
        if len(clauses) > _LONGEST_CHAIN:
            clauses[2:-3] = [f"is held up, through {len(clauses) - 5:,} more, by a job"]
        waited = (
            holds
            and self._runs.start[first] - self._runs.ready[first] < self._runs.ready[first] - self._runs.due[first]
        )
        then = (
            f" Then {subject} {holds[-1].text}."
            if waited and (of_start or self._runs.status[first] == Status.OK)
            else ""
        )
        return f"{subject} {', which '.join(clauses)}.{then}" if clauses else ""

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
        if status in _ENDINGS or status == Status.SKIPPED:
            if (
                status == Status.SKIPPED
                and runs.due[run] < runs.forgiven[run] < NEVER
                and (last := self._last_prerequisite(run))
            ):
                return last._replace(text=f"{self._ending(run)}, but first {last.text}")
            return Wait(self._ending(run), NEVER)
        return self._wait(run)

    def _wait(self, run: int) -> Wait | None:
        runs, status = self._runs, self._runs.status[run]
        last, holds = self._last_prerequisite(run), self.holds(run)
        if holds and status == Status.BLOCKED:
            closing = self._frame_rule(run)
            return holds[-1]._replace(text=holds[-1].text + f", until its time frame closes{closing}" * bool(closing))
        if holds and runs.start[run] - runs.ready[run] >= runs.ready[run] - runs.due[run]:
            # Whatever held it for most of the time did so half-way.
            return Wait(self.holding.at(run, int(runs.ready[run] + holds[-1].until) // 2), holds[-1].until)
        if last and status == Status.BLOCKED and last.until < NEVER:
            return last._replace(
                text=last.text.replace("waits", f"waits past its latest start{self._frame_rule(run)}", 1)
            )
        if last and last.until > runs.due[run] and runs.ready[run] > runs.due[run]:
            return last
        return Wait(moved, int(runs.due[run])) if (moved := self.moved(run)) else None

    def _ending(self, run: int) -> str:
        """Of a run that is skipped, or starts and does not end OK."""
        job, status, keys = int(self._runs.job[run]), self._runs.status[run], self._keys
        outage = self.holding.outage(job, int(self._runs.end[run]))
        if status != Status.SKIPPED:
            text = _ENDINGS[Status(status)] + citing(outage.rule if outage and status == Status.INTERRUPTED else "")
            forced = self._runs.forgiven[run] < NEVER
            return text + f", and is forced OK{citing(*self.holding.rules(ForceOkRule, [run])[-1:])}" * bool(forced)
        if rules := self.holding.rules(SkipRule, [run]):
            return f"is skipped{citing(rules[-1])}"
        if outage and keys["missed"][job] in ("skip", "latest"):
            return f"is skipped, since its host is down{citing(outage.rule)} and `missed` is {keys['missed'][job]}"
        return f"is skipped for another of its own runs, since `overlap` is {keys['overlap'][job]}"

    def moved(self, run: int) -> str:
        """How far rules moved its due time, if they did."""
        runs = self._runs
        rules = self.holding.rules(TimeFrameRule, [run], lambda rule: not rule.between)
        step = int(runs.due[run] - runs.scheduled[run])
        moved = rules and step and self._is_first(run)
        return (
            f"is made due {format_seconds(abs(step))} {'later' if step > 0 else 'earlier'}{citing(*rules)}"
            if moved
            else ""
        )

    def _is_first(self, run: int) -> bool:
        """Not a repeat, nor triggered by one."""
        runs = self._runs
        while runs.trigger[run] >= 0:
            run = int(runs.trigger[run])
        own = self.index.of(int(runs.job[run]))
        return bool(own[runs.scheduled[own] == runs.scheduled[run]][0] == run)

    def _frame_rule(self, run: int) -> str:
        return citing(*self.holding.rules(TimeFrameRule, [run], lambda rule: rule.between)[-1:])

    def _ended_ok(self, run: int) -> int:
        return int(self._ok_at[run])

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
            reason = self._keys[NOT_FORECAST][other]
            absent = f"is {reason}" if reason in ("disabled", REMOVED) else "has no run on that order date"
            yield Wait(f"{text}, which {absent}", NEVER)
