"""Two builds side by side. What-If, `diff` and the daily report all read this one comparison."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.analysis.job_changes import JobChanges
from slicecast.analysis.load import measure, measure_pools
from slicecast.analysis.remedies import ToHold, ToRerun, to_hold, to_rerun
from slicecast.analysis.run_changes import RunChanges, run_changes
from slicecast.analysis.services import ServiceDay
from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY
from slicecast.model.result import Load
from slicecast.model.window import Window
from slicecast.report.outlook import Outlook
from slicecast.report.service_changes import SEVERITY, ServiceChange, service_changes

PEAKS = ("peak_running", "starts", "peak_waiting")


def lag_between(before: Window, after: Window) -> int | None:
    """What to add to a time of `before` to compare it: nothing if they share enough, or else whole weeks."""
    clock = after.clock
    first = clock.order_date(after.start)
    weeks = round((after.start - before.start) / (7 * DAY))
    for lag in (0, clock.start_of(first) - clock.start_of(first - timedelta(weeks=weeks))):
        shared = min(before.end + lag, after.end) - max(before.start + lag, after.start)
        # Two daily builds overlap by the seconds that one began late. On another weekday, a sliver says even less.
        half = min(before.end - before.start, after.end - after.start) / 2
        if shared >= (half if lag else min(after.size.seconds, half)):
            return lag
    return None


class Peak(NamedTuple):
    figure: str
    before: int
    after: int
    before_slice: int  # among the shared ones
    after_slice: int


class Mover(NamedTuple):
    """A job's runs at the higher of the two peaks."""

    job: str
    before: int
    after: int


@dataclass(frozen=True)
class Shared:
    """The part of time that two builds both cover, on the later one's slices."""

    before: Outlook
    after: Outlook
    lag: int

    @cached_property
    def span(self) -> tuple[int, int]:
        old, new = self.before.heading.window, self.after.heading.window
        return max(old.start + self.lag, new.start), min(old.end + self.lag, new.end)

    @cached_property
    def cuts(self) -> Ints:
        return np.unique(np.clip(self.after.slices.cuts, *self.span))

    @property
    def first_slice(self) -> int:
        return int(np.searchsorted(self.after.slices.cuts, self.span[0], "right")) - 1

    @property
    def _sides(self) -> Iterator[tuple[Outlook, Ints, slice | None]]:
        """Each build, its cuts, and its stored slices for them if it has those."""
        for outlook, cuts in ((self.before, self.cuts - self.lag), (self.after, self.cuts)):
            first = int(np.searchsorted(outlook.slices.cuts, cuts[0]))
            stored = np.array_equal(outlook.slices.cuts[first : first + len(cuts)], cuts)
            yield outlook, cuts, slice(first, first + len(cuts) - 1) if stored else None

    @cached_property
    def loads(self) -> list[Load]:
        return [
            Load(*(figure[stored] for figure in outlook.slices.load)) if stored else measure(outlook.runs, cuts)
            for outlook, cuts, stored in self._sides
        ]

    @cached_property
    def peaks(self) -> dict[str, Peak]:
        pairs = {figure: [load.figure(figure) for load in self.loads] for figure in PEAKS}
        return {f: Peak(f, int(a.max()), int(b.max()), int(a.argmax()), int(b.argmax())) for f, (a, b) in pairs.items()}

    @cached_property
    def pool_peaks(self) -> dict[str, tuple[int, int]]:
        old, new = (
            {pool: int(use[stored].max()) for pool, use in outlook.slices.pools.items()}
            if stored
            else {
                pool: int(use[0]) for pool, use in measure_pools(outlook.runs, cuts[[0, -1]], outlook.network).items()
            }
            for outlook, cuts, stored in self._sides
        )
        return {pool: (old.get(pool, 0), new.get(pool, 0)) for pool in sorted(old | new)}

    def peak_time(self, figure: str) -> tuple[int, int]:
        """The slice of the higher peak and, for runs under way, its instant; else the slice's start."""
        peak = self.peaks[figure]
        rose = peak.after >= peak.before
        index = peak.after_slice if rose else peak.before_slice
        at = int(self.loads[rose].peak_at[index]) + self.lag * (not rose)
        return index, at if figure == "peak_running" else int(self.cuts[index])

    def movers(self, figure: str) -> list[Mover]:
        """Those that did most to move the peak come first."""
        peak, (index, at) = self.peaks[figure], self.peak_time(figure)
        if peak.before == peak.after:
            return []
        counts: list[dict[str, int]] = []
        for outlook, lag in ((self.before, self.lag), (self.after, 0)):
            frame = (self.cuts[index : index + 2] - lag).tolist()
            runs = outlook.runs.under_way(at - lag) if figure == "peak_running" else outlook.runs.starting(*frame)
            rows = np.flatnonzero(runs)
            counts.append(dict(zip(outlook.plan.jobs.names.cells(rows).tolist(), runs[rows].tolist(), strict=True)))
        old, new = counts
        way = 1 if peak.after > peak.before else -1
        found = (Mover(job, old.get(job, 0), new.get(job, 0)) for job, _ in old.items() ^ new.items())
        return sorted(set(found), key=lambda mover: (way * (mover.before - mover.after), mover.job))

    @cached_property
    def services(self) -> list[ServiceChange]:
        return service_changes(self.before, self.after, self.lag, self.span)


@dataclass(frozen=True)
class Difference:
    """The jobs are compared with `before`, and the load with the build that `shared` names, which may be older."""

    before: Outlook
    after: Outlook
    shared: Shared | None

    @classmethod
    def of(cls, before: Outlook, after: Outlook, alike: Outlook | None = None) -> Difference:
        lag = lag_between((alike or before).heading.window, after.heading.window)
        return cls(before, after, None if lag is None else Shared(alike or before, after, lag))

    @cached_property
    def jobs(self) -> JobChanges:
        return JobChanges(
            self.before.plan,
            self.after.plan,
            self.after.heading.window,
            (self.before.heading.forecast, self.after.heading.forecast),
        )

    @cached_property
    def _runs(self) -> tuple[RunChanges, int]:
        start = self.after.heading.window.start
        return run_changes(self.jobs, *(self.shared.span if self.shared and not self.shared.lag else (start, start)))

    @property
    def runs(self) -> RunChanges:
        """None, unless the builds cover the very same time."""
        changes = self._runs[0]
        return changes if self.shared and not self.shared.lag else changes.take(np.arange(0))

    @property
    def unlisted_jobs(self) -> int:
        return self._runs[1]

    @cached_property
    def hold(self) -> ToHold:
        return to_hold(self.runs, self.after.causes.holding)

    @cached_property
    def rerun(self) -> ToRerun:
        return to_rerun(self.runs, self.after.plan, self.after.network)

    def names(self, runs: RunChanges) -> list[str]:
        old, new = self.before.plan.jobs.names.cells(runs.old.job), self.after.plan.jobs.names.cells(runs.new.job)
        names: list[str] = np.where(runs.new.job >= 0, new, old).tolist()
        return names

    @cached_property
    def services(self) -> list[ServiceChange]:
        """With those that, on a date that only the later build has, fare worse than they ever did before."""
        shared = self.shared.services if self.shared else []
        compared = {each.day[:2] for each in shared}
        worst = dict[str, ServiceDay]()
        for day in sorted(
            [*self.before.services, *(self.shared.before.services if self.shared else ())],
            key=lambda d: SEVERITY[d.status],
        ):
            worst[day.service] = day
        others = (ServiceChange(worst.get(day.service), day) for day in self.after.services if day[:2] not in compared)
        return sorted([*shared, *(each for each in others if each.step > 0)], key=lambda each: -each.step)
