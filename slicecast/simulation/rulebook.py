"""What the rules do to each run. The simulator and Why both ask here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import cast

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY
from slicecast.model.jobs import DUMMY, DURATION_FROM, JobTable, Keys
from slicecast.model.limits import MAX_SECONDS
from slicecast.model.moments import parse_clock_time
from slicecast.model.rules import (
    AVERAGE_START,
    NEW_DAY,
    ConfirmRule,
    ForceOkRule,
    JobRule,
    PriorityRule,
    Rule,
    RuntimeRule,
    SkipRule,
    Stated,
    TimedRule,
    TimeFrameRule,
    parse_change,
    parse_shift,
    parse_time,
)
from slicecast.model.simulated import NEVER
from slicecast.model.site import Site
from slicecast.model.waits import parse_priority

KEPT, SKIPPED_ONLY, SKIPPED_AS_OK = range(3)


def on_calendar[R: Rule](stated: Stated[R], days: Ints) -> Flags:
    if not stated.calendar or not len(days):
        return np.ones(len(days), np.bool_)
    return stated.calendar.includes(np.arange(days.min(), days.max() + 1))[days - days.min()]


def time_of_day(text: str, clock: Clock) -> int:
    return clock.day_start if text == NEW_DAY else parse_clock_time(text)


class Rulebook:
    """Runs are given as arrays of their jobs and order dates. Where several rules set a thing, the last one holds."""

    def __init__(self, jobs: JobTable, site: Site) -> None:
        self._jobs, self._site = jobs, site
        self._matches: dict[int, Flags] = {}
        self._confirmed = jobs.flag("confirm")

    def of[R: Rule](self, kind: type[R]) -> list[Stated[R]]:
        return [cast("Stated[R]", stated) for stated in self._site.rules if isinstance(stated.rule, kind)]

    def matches(self, rule: JobRule) -> Flags:
        if id(rule) not in self._matches:
            found = self._jobs.keys.matching(rule.where) & self._jobs.forecastable
            if isinstance(rule, RuntimeRule):
                found &= ~self._jobs.keys[DURATION_FROM].test(DUMMY.__eq__)
            self._matches[id(rule)] = found & self._confirmed if isinstance(rule, ConfirmRule) else found
        return self._matches[id(rule)]

    def matched[R: JobRule](self, kind: type[R], holds: Callable[[R], object] = lambda _: True) -> Flags:
        found = np.zeros(len(self._jobs), np.bool_)
        for stated in self.of(kind):
            if holds(stated.rule):
                found |= self.matches(stated.rule)
        return found

    def applying[R: JobRule](self, kind: type[R], job: Ints, day: Ints) -> Iterator[tuple[Stated[R], Ints]]:
        """Each rule of a kind, with the places of the runs that it applies to, if there are any."""
        for stated in self.of(kind):
            rows = np.flatnonzero(self.matches(stated.rule)[job])
            if len(rows := rows[on_calendar(stated, day[rows])]):
                yield stated, rows

    def durations(self, job: Ints, day: Ints, seconds: Ints) -> Ints:
        for stated, rows in self.applying(RuntimeRule, job, day):
            seconds = seconds.copy()
            seconds[rows] = _changed(stated.rule, seconds[rows])
        return seconds

    def duration_bounds(self, seconds: Ints, pick: Callable[[Ints, Ints], Ints]) -> Ints:
        """For each job. Where a rule holds only on some days, `pick` chooses between without and with."""
        for stated in self.of(RuntimeRule):
            changed = _changed(stated.rule, seconds)
            seconds = np.where(
                self.matches(stated.rule), pick(seconds, changed) if stated.calendar else changed, seconds
            )
        return seconds

    def with_durations(self) -> JobTable:
        """The jobs with their run times on a day that no rule's calendar has."""
        jobs = self._jobs
        if not self.of(RuntimeRule):
            return jobs
        known = self.matched(RuntimeRule, lambda rule: rule.set and "%" not in rule.set and not rule.calendar)
        keys = Keys(jobs.keys.columns | {DURATION_FROM: jobs.keys[DURATION_FROM].put(known, "rule")}, jobs.keys.line)
        return replace(jobs, keys=keys, duration=self.duration_bounds(jobs.duration, lambda without, _: without))

    @property
    def furthest_move(self) -> int:
        """How far the rules can move a due time, either way."""
        rules = [stated.rule for stated in self.of(TimeFrameRule)]
        return sum(abs(parse_shift(rule.shift)) if rule.shift else DAY * rule.immediately for rule in rules)

    def moved(self, job: Ints, day: Ints, scheduled: Ints, otherwise: Ints) -> Ints:
        """The due times. A run that no rule moves is due at `otherwise`."""
        due, is_moved = scheduled.copy(), np.zeros(len(job), np.bool_)
        for stated, rows in self.applying(TimeFrameRule, job, day):
            is_moved[rows] |= not stated.rule.between
            due[rows] += parse_shift(stated.rule.shift or "0s")
            for clock, own in self._by_clock(job, rows) if stated.rule.immediately else ():
                due[own] = clock.on_days(day[own], clock.day_start)
        return np.where(is_moved, due, otherwise)

    def frames(self, job: Ints, day: Ints, due: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Runs, and the bounds of the frame that each is held to: the first that has not closed when it is due."""
        for stated, rows in self.applying(TimeFrameRule, job, day):
            for clock, own in self._by_clock(job, rows) if stated.rule.between else ():
                opening, closing = map(parse_clock_time, stated.rule.between or ())
                yield own, *clock.frames(due[own], opening, closing)

    def openings(self, job: Ints, day: Ints, due: Ints) -> Ints:
        found = np.full(len(job), -NEVER)
        for rows, opens, _ in self.frames(job, day, due):
            found[rows] = opens
        return found

    def confirmations(self, job: Ints, day: Ints, due: Ints, average_start: Ints) -> Ints:
        found = np.where(self._confirmed[job], average_start, -NEVER)
        for stated, rows in self.applying(ConfirmRule, job, day):
            named: dict[str, Ints | int] = {AVERAGE_START: average_start[rows], "due": due[rows], "never": NEVER}
            found[rows] = named[at] if (at := stated.rule.at) in named else self._instants(stated.rule, job, day, rows)
        return found

    def forcings(self, job: Ints, day: Ints) -> Ints:
        """From when each run counts as OK, should it end Not OK."""
        found = np.full(len(job), NEVER)
        for stated, rows in self.applying(ForceOkRule, job, day):
            found[rows] = self._instants(stated.rule, job, day, rows)
        return found

    def skips(self, job: Ints, day: Ints) -> Ints:
        found = np.full(len(job), KEPT)
        for stated, rows in self.applying(SkipRule, job, day):
            found[rows] = SKIPPED_AS_OK if stated.rule.successors == "continue" else SKIPPED_ONLY
        return found

    def precedence(self, job: Ints, day: Ints) -> tuple[Flags, Ints]:
        """Whether each run is critical, and its priority."""
        texts = self._jobs.keys["priority"]
        priority = ints([parse_priority(text or "0") for text in texts.values])[texts.codes][job]
        critical = self._jobs.flag("critical")[job]
        for stated, rows in self.applying(PriorityRule, job, day):
            if stated.rule.priority is not None:
                priority[rows] = parse_priority(stated.rule.priority)
            if stated.rule.critical is not None:
                critical[rows] = stated.rule.critical
        return critical, priority

    def _instants(self, rule: TimedRule, job: Ints, day: Ints, rows: Ints) -> Ints:
        """A time of day is on the job's own clock, like its order date."""
        if not isinstance(time := parse_time(rule.time), str | int):
            return np.full(len(rows), self._site.clock.start_of(time))
        found = np.zeros(len(job), np.int64)
        for clock, own in self._by_clock(job, rows):
            found[own] = clock.on_days(day[own] + rule.days, time_of_day(rule.time, clock))
        return found[rows]

    def _by_clock(self, job: Ints, rows: Ints) -> Iterator[tuple[Clock, Ints]]:
        codes, clocks = self._jobs.keys.clocks()
        return ((clocks[code], rows[codes[job[rows]] == code]) for code in np.unique(codes[job[rows]]))


def _changed(rule: RuntimeRule, seconds: Ints) -> Ints:
    change = parse_change(getattr(rule, rule.way))
    amount = (seconds * int(change * 10**6) + 10**6 // 2) // 10**6 if isinstance(change, Decimal) else change
    changed = {"set": seconds * 0 + amount, "increase": seconds + amount, "decrease": seconds - amount}
    return ints(np.clip(changed[rule.way], 0, MAX_SECONDS))
