"""When an event that a run waits for came, and from what; or why it never did."""

from collections.abc import Iterator
from typing import NamedTuple

from slicecast.analysis.holds import Wait, citing
from slicecast.model.arrays import Ints
from slicecast.model.jobs import NOT_FORECAST
from slicecast.model.result import Plan
from slicecast.model.simulated import NEVER
from slicecast.model.wording import listed
from slicecast.model.zones import day_number
from slicecast.simulation.conditions import ANY_DAY, RunIndex, left_from_before
from slicecast.simulation.network import Event, Network


class _Post(NamedTuple):
    """In the order in which they happen: at one instant, runs by name and then rules."""

    at: int
    place: int  # among the rules' postings, or 0 for a run
    source: str
    deletes: bool
    day: int
    run: int


class EventWaits:
    def __init__(self, plan: Plan, network: Network, index: RunIndex, ended_ok: Ints) -> None:
        self._plan, self._network, self._index, self._ended_ok = plan, network, index, ended_ok
        self._runs, self._first_day = plan.simulated, day_number(plan.site.clock.order_date(plan.begin))

    def of(self, event: Event, suffix: str, run: int) -> Wait:
        text, day = f"waits for the event {event[1]}{f'@{suffix}' * bool(suffix)}", self._index.event_day(run, suffix)
        ready, begin = int(self._runs.ready[run]), self._plan.begin
        posts = sorted(p for p in self._posts(event, day) if p.place or p.at >= begin or p.day >= self._first_day)
        by_then = min(ready, int(self._runs.start_by[run]))
        adds, deletes = [p for p in posts if not p.deletes], [p for p in posts if p.deletes and p.at <= by_then]
        if event in self._network.outside_events:
            if not (adds or any(post.place for post in deletes)):
                if self._plan.site.external_events == "assume":
                    return Wait(f"{text}, which is assumed to come from outside", int(self._runs.arrival[run]))
                return Wait(f"{text}, which no job adds", NEVER)
        elif self._is_from_before(event, day):
            return Wait(text, int(self._runs.due[run]))

        def stands(add: _Post) -> bool:
            # What was deleted in the very second that the run became ready had served by then.
            return not any(add < post and post.day in (add.day, ANY_DAY) and post.at < ready for post in deletes)

        if add := next(filter(stands, adds), None):
            return Wait(text + (citing(add.source) if add.place else f" from {add.source}"), add.at, add.run)
        if deletes and (adds or deletes[-1].place):
            last = deletes[-1]
            return Wait(
                f"{text}, which {f'is deleted{citing(last.source)}' if last.place else f'{last.source} deletes'}", NEVER
            )
        jobs, reasons = self._network.posters["adds"].get(event, []), self._plan.jobs.keys[NOT_FORECAST]
        adders = listed([self._plan.jobs.names[job] + f" ({reasons[job]})" * bool(reasons[job]) for job in jobs], 3)
        lacking = f"no run of {adders} adds{' for that date' * (day != ANY_DAY)}" if jobs else "no job adds any more"
        return Wait(f"{text}, which {lacking}", NEVER)

    def _is_from_before(self, event: Event, day: int) -> bool:
        if day == ANY_DAY:
            return left_from_before(self._network, self._index, event, self._plan.begin)
        return day < self._first_day

    def _posts(self, event: Event, day: int) -> Iterator[_Post]:
        """Of that order date. A run that does not end OK posts at NEVER."""
        for place, each in enumerate(self._plan.timelines.postings, 1):
            if (each.server, each.event) == event and day in (each.day, ANY_DAY):
                yield _Post(each.at, place, each.rule, not each.adds, each.day, -1)
        for key in ("adds", "deletes"):
            for job in self._network.posters[key].get(event, []):
                name, by_day = self._plan.jobs.names[job], self._index.by_day(job)
                for suffix in (suffix for each, suffix in self._network.posted[key][job] if each == event):
                    if (key, suffix) == ("adds", "next") and by_day and day in (first := next(iter(by_day)), ANY_DAY):
                        yield _Post(self._plan.begin, 0, name, False, first, -1)
                    dated = suffix.replace("any", "") if key == "adds" else suffix
                    for runs in by_day.values() if dated or day == ANY_DAY else [by_day.get(day, [])]:
                        if runs and (
                            (own := self._index.event_day(runs[0], dated)) in (day, ANY_DAY) or day == ANY_DAY
                        ):
                            yield from (_Post(int(self._ended_ok[r]), 0, name, key == "deletes", own, r) for r in runs)
