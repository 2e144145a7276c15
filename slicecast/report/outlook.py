"""A build as every report sees it: its peak, what causes it, and the verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.analysis.groups import telling_key
from slicecast.model.arrays import Ints, totals
from slicecast.model.durations import DAY
from slicecast.model.forecast import MATCHES_NOTHING
from slicecast.model.result import Heading, Plan, Slices
from slicecast.model.wording import count, short
from slicecast.report.dates import Dates
from slicecast.simulation.runs import Runs


class Breach(NamedTuple):
    figure: str
    limit: int
    worst: int  # the slice
    slices: int  # how many are over


class Verdict(NamedTuple):
    status: str  # over, incomplete, clear, failed, or unjudged where there are no limits
    sentence: str

    @property
    def word(self) -> str:
        words = {
            "over": "Over the limit",
            "incomplete": "Incomplete",
            "clear": "All clear",
            "failed": "Forecast failed",
        }
        return words.get(self.status, "Forecast")

    @property
    def in_full(self) -> str:
        """For places that show no status beside the sentence."""
        return f"All clear. {self.sentence}" if self.status == "clear" else self.sentence


@dataclass(frozen=True)
class Outlook:
    heading: Heading
    slices: Slices
    plan: Plan
    runs: Runs
    dates: Dates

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
        sentences = [self._breach(breach) for breach in self.breaches]
        if all(breach.figure != "peak_running" for breach in self.breaches):
            sentences.append(self._peak(limits.get("peak_running")))
        if unreadable := self.heading.unreadable:
            sentences.append(f"{count(unreadable, 'entry', 'entries')} could not be read, so the load may be higher.")
        status = "over" if self.breaches else "incomplete" if unreadable else "clear" if limits else "unjudged"
        return Verdict(status, " ".join(sentences))

    def runs_command(self, start: int | str, end: int | str) -> str:
        """The command that lists a frame's runs; empty for a build that is not stored."""
        if self.heading.id is None:
            return ""
        local = self.heading.window.clock.local
        start, end = (edge if isinstance(edge, str) else local(edge).isoformat() for edge in (start, end))
        return f"{self.heading.command('runs')} --build {self.heading.id} --from {start} --to {end}"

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

    def _breach(self, breach: Breach) -> str:
        if breach.figure == "peak_running":
            return self._peak(breach.limit)
        value = int(self.slices.load.figure(breach.figure)[breach.worst])
        cause = self._cause(self.in_slice(breach.worst)) if breach.figure == "starts" else ""
        amount = count(value, "start" if breach.figure == "starts" else "busy second")
        return f"{amount} {self.slice_phrase(breach.worst)}, over the limit of {breach.limit:,}{cause}."

    def _cause(self, runs: Ints) -> str:
        named = [(name, part) for name, part in self.by_group(runs, 2) if name]
        if not named or named[0][1] < 2:
            return ""
        name, part = named[0]
        prepositions = {"application": "", "host": "on ", "server": "on ", "source": "from "}
        share = "all" if part == runs.sum() else f"{part:,}"
        return f"; {share} of them are {prepositions.get(self.group_key, self.group_key + ' ')}{short(name)}"
