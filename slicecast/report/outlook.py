"""A build as every report sees it: its peak, what causes it, and the verdict."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.analysis.causes import Causes
from slicecast.analysis.groups import telling_key
from slicecast.analysis.services import LATE, WILL_NOT_COMPLETE, ServiceDay, service_days
from slicecast.model.arrays import Ints, totals
from slicecast.model.durations import DAY
from slicecast.model.forecast import MATCHES_NOTHING
from slicecast.model.jobs import PROGRAM
from slicecast.model.result import Heading, Plan, Slices, command
from slicecast.model.simulated import Status
from slicecast.model.wording import count, short
from slicecast.report.dates import Dates
from slicecast.simulation.network import Network
from slicecast.simulation.runs import Runs


class Breach(NamedTuple):
    figure: str
    limit: int
    worst: int  # the slice
    slices: int  # how many are over


class Verdict(NamedTuple):
    status: str  # one of those that have a word, or unjudged: neither in trouble nor all clear
    sentence: str

    @property
    def word(self) -> str:
        words = {
            "over": "Over the limit",
            "late": "Service at risk",
            "blocked": "Runs will not start",
            "incomplete": "Incomplete",
            "clear": "All clear",
            "failed": "Forecast failed",
            "worse": "Worse",
            "better": "Better",
            "changed": "Changed",
            "same": "No change",
            "risky": "At risk",
            "tried": "Risk",
            "tested": "Backtest",
        }
        return words.get(self.status, "Forecast")

    @property
    def in_full(self) -> str:
        """For places that show no status beside the sentence."""
        return f"All clear. {self.sentence}" if self.status == "clear" else self.sentence


@dataclass(frozen=True)
class Outlook:
    heading: Heading
    open_slices: Callable[[], Slices]
    plan: Plan
    runs: Runs
    dates: Dates
    known_network: Network | None

    @property
    def slices(self) -> Slices:
        return self.open_slices()

    @cached_property
    def network(self) -> Network:
        return self.known_network or Network(self.plan.jobs, self.plan.site)

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.plan, self.network)

    @cached_property
    def services(self) -> list[ServiceDay]:
        return (
            service_days(self.plan, self.network, self.causes, self.heading.window) if self.plan.site.services else []
        )

    @cached_property
    def group_key(self) -> str:
        return self.heading.forecast.group_by or telling_key(self.plan.jobs.keys, self.plan.forecast_jobs)

    @property
    def peak(self) -> int:
        return int(self.slices.load.peak_running.max())

    @property
    def peak_at(self) -> int:
        return int(self.slices.load.peak_at[self.slices.load.peak_running.argmax()])

    @cached_property
    def at_peak(self) -> Ints:
        """Each job's runs under way at the peak."""
        return self.runs.under_way(self.peak_at)

    @cached_property
    def in_window(self) -> Ints:
        """Each job's starts in the window."""
        return self.runs.starting(self.heading.window.start, self.heading.window.end)

    def in_slice(self, index: int) -> Ints:
        return self.runs.starting(*self.slices.cuts[index : index + 2].tolist())

    def by_group(self, runs: Ints, most: int) -> list[tuple[str, int]]:
        """The groups with the most of these runs of each job."""
        if not self.group_key:
            return []
        groups = self.plan.jobs.keys.lookup(self.group_key)
        sums = totals(groups.codes, runs, len(groups.values))
        leaders = np.flatnonzero(sums >= max(int(np.sort(sums)[-most:].min()), 1))
        found = ((groups.values[code], int(sums[code])) for code in leaders.tolist())
        return sorted(found, key=lambda pair: (-pair[1], pair[0]))[:most]

    @cached_property
    def breaches(self) -> list[Breach]:
        limits = self.heading.forecast.limits.given()
        figures = ((name, limit, self.slices.load.figure(name)) for name, limit in limits.items())
        found = [
            Breach(n, limit, int(v.argmax()), int((v > limit).sum())) for n, limit, v in figures if v.max() > limit
        ]
        return sorted(found, key=lambda breach: breach.figure != "peak_running")

    @cached_property
    def verdict(self) -> Verdict:
        if not self.plan.shown.any() and self.heading.forecast.where_fails(self.plan.jobs):
            return Verdict("incomplete", MATCHES_NOTHING)
        limits = self.heading.forecast.limits.given()
        sentences = [self.breach_sentence(breach) for breach in self.breaches]
        if all(breach.figure != "peak_running" for breach in self.breaches):
            sentences.append(self._peak(limits.get("peak_running")))
        troubles = self._service_troubles() + self._stranded_services()
        stuck = self.runs.never_starting(self.heading.window.start, self.heading.window.end)
        blocked = int((stuck.status == Status.BLOCKED).sum())
        sentences += troubles + [f"{count(blocked, 'run')} will not start."] * bool(blocked)
        if failing := self._failing():
            sentences.append(f"{count(failing, 'run')} will fail or be interrupted.")
        if unreadable := self.heading.unreadable:
            sentences.append(f"{count(unreadable, 'entry', 'entries')} could not be read, so the load may be higher.")
        found = {
            "over": self.breaches,
            "late": troubles,
            "incomplete": unreadable,
            "blocked": blocked,
            "clear": (limits or self.services) and not failing,
        }
        return Verdict(next((status for status, holds in found.items() if holds), "unjudged"), " ".join(sentences))

    def _failing(self) -> int:
        runs, window = self.runs.simulated, self.heading.window
        bad = np.isin(runs.status, (Status.FAILED, Status.INTERRUPTED))
        inside = (runs.start < window.end) & ((runs.start >= window.start) | (runs.end > window.start))
        free = self.plan.jobs.flag("fails") & ~self.plan.looped
        return int((bad & inside).sum() + (self.in_window[free].sum() if free.any() else 0))

    def _service_troubles(self) -> list[str]:
        sentences = []
        for status, one, several in (
            (WILL_NOT_COMPLETE, "will not complete", "will not complete"),
            (LATE, "is late", "are late"),
        ):
            days = [day for day in self.services if day.status == status]
            if len(names := {day.service for day in days}) > 1:
                sentences.append(f"{len(names):,} services {several}.")
            elif days:
                sentences.append(
                    f"The service {short(days[0].service)} {one}{f' on {len(days):,} days' * (len(days) > 1)}."
                )
        return sentences

    def _stranded_services(self) -> list[str]:
        idle = {name: self.network.idle_members(name) for name in self.plan.site.services}
        found = [(name, jobs[0]) for name, jobs in idle.items() if self.plan.shown[jobs].any()]
        others = f"; the same goes for {count(len(found) - 1, 'more service')}" * (len(found) > 1)
        return [
            f"The service {short(name)} needs {short(self.plan.jobs.names[job])}, which can never run{others}."
            for name, job in found[:1]
        ]

    def runs_command(self, start: int | str, end: int | str) -> str:
        """The command that lists a frame's runs; empty for a build that is not stored."""
        if self.heading.id is None:
            return ""
        local = self.heading.window.clock.local
        start, end = (edge if isinstance(edge, str) else local(edge).isoformat() for edge in (start, end))
        return f"{command('runs', self.heading.name)} --build {self.heading.id} --from {start} --to {end}"

    def slice_phrase(self, index: int) -> str:
        """'in the hour from Tue 02:00', 'on Tue 5 Jan'."""
        size, name = self.heading.window.size, self.dates.brief_slice(int(self.slices.bounds[index]))
        return (
            f"on {name}"
            if size.seconds == DAY
            else f"in {name}"
            if size.word == "month"
            else f"in the {size.noun} from {name}"
        )

    def _peak(self, limit: int | None) -> str:
        if not self.peak:
            starts = int(self.slices.load.starts.sum())
            return (
                f"{count(starts, 'run')} in this window, taking no time." if starts else "Nothing runs in this window."
            )
        judged = "" if limit is None else f", {'over' if self.peak > limit else 'within'} the limit of {limit:,}"
        return f"Peak of {self.peak:,} running at {self.dates.brief(self.peak_at)}{judged}{self._cause(self.at_peak)}."

    def breach_sentence(self, breach: Breach) -> str:
        if breach.figure == "peak_running":
            return self._peak(breach.limit)
        value = int(self.slices.load.figure(breach.figure)[breach.worst])
        cause = self._cause(self.in_slice(breach.worst)) if breach.figure == "starts" else ""
        amount = count(
            value, {"starts": "start", "busy_seconds": "busy second", "peak_waiting": "waiting run"}[breach.figure]
        )
        return f"{amount} {self.slice_phrase(breach.worst)}, over the limit of {breach.limit:,}{cause}."

    def _cause(self, runs: Ints) -> str:
        """The group with most of these runs or, if that is no great part, a program that runs on many hosts."""
        prepositions = {"application": "", "host": "on ", "server": "on ", "source": "from "}
        before, total = prepositions.get(self.group_key, self.group_key + " "), int(runs.sum())
        found = [(part, before + short(name)) for name, part in self.by_group(runs, 2) if name][:1]
        if not found or found[0][0] < total / 3:
            rows, programs = np.flatnonzero(runs * self.plan.jobs.keys[PROGRAM].given()), Counter[str]()
            for program, size in zip(
                self.plan.jobs.keys[PROGRAM].cells(rows).tolist(), runs[rows].tolist(), strict=True
            ):
                programs[program.rpartition("/")[2]] += size
            found += [
                (part, short(name)) for name, part in sorted(programs.items(), key=lambda pair: (-pair[1], pair[0]))[:1]
            ]
        part, what = max(found, key=lambda pair: pair[0], default=(0, ""))
        return f"; {'all' if part == total else f'{part:,}'} of them are {what}" if part >= max(2, total / 10) else ""
