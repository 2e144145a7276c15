"""A project: its jobs, its forecasts and their builds."""

import shlex
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.analysis.checks import Finding, check_batch, check_jobs
from slicecast.api import cron_lines
from slicecast.api.build import Build, WhereLike, globs
from slicecast.api.forecasting import forecast, readable, resolve, timed
from slicecast.api.project_file import ProjectFile, Settings
from slicecast.api.unattended_settings import MailedForecast
from slicecast.model.durations import Span, parse_span
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.forecast import MATCHES_NOTHING, Forecast
from slicecast.model.moments import parse_near_moment
from slicecast.model.progress import Notify, Progress, silent
from slicecast.model.result import Heading, Plan, Slices
from slicecast.model.settings import as_text, one_or_many
from slicecast.model.wording import count, quote, suggest
from slicecast.report.bars import unreadable_chart
from slicecast.simulation.network import Network
from slicecast.simulation.statistics import Statistics, statistics
from slicecast.sources.estate import Estate
from slicecast.sources.toml import Document
from slicecast.store.builds import Store

if TYPE_CHECKING:
    import pandas as pd


def warn(message: str) -> None:
    warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parents[1]),), stacklevel=2)


def load(
    path: str | PathLike[str] = "slicecast.toml",
    *,
    now: str | date | None = None,
    notify: Notify = warn,
    progress: Progress = silent,
) -> Project:
    """Reads a project file. `now` fixes the clock; `notify` hears of stale builds and the like."""
    project = open_project(path, now, notify, progress)
    project.file.require_sound()
    return project


def open_project(path: str | PathLike[str], now: str | date | None, notify: Notify, progress: Progress) -> Project:
    """As `load`, though the project file may have mistakes."""
    file = ProjectFile.read(Path(path) / "slicecast.toml" if Path(path).is_dir() else Path(path))
    return Project(file, _read_clock(file, now), notify, progress)


def preview(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    now: str | date | None = None,
    timezone: str | ZoneInfo | None = None,
    source: Mapping[str, object] | None = None,
    keep_going: bool = False,
    notify: Notify = warn,
    progress: Progress = silent,
    **settings: object,
) -> Build:
    """Forecasts these files with no project file, and stores nothing.

    `source` takes the keys of a source, and `settings` those of a forecast.
    """
    names = [fspath(path) for path in one_or_many(paths)]
    options = {key: value for key, value in (source or {}).items() if value is not None}
    described = ", ".join("standard input" if name == "-" else Path(name).name or name for name in names[:3])
    wanted = Forecast().changed({"description": described + ", ..." * (len(names) > 3), **settings})
    given = {"timezone": timezone, "sources": [{"path": name, **options} for name in names]}
    file = ProjectFile(Settings.read(given), Path.cwd(), Document("", ""))
    project = Project(file, _read_clock(file, now), notify, progress)
    return next(project._forecast({"preview": wanted}, keep_going=keep_going, store=None))


def _left_out(entries: int) -> str:
    return f"Left out: {count(entries, 'entry', 'entries')} that could not be read. `slicecast check` lists them."


def _read_clock(file: ProjectFile, now: str | date | None) -> int:
    if now is None:
        return int(time.time())
    try:
        return file.clock(Forecast()).start_of(parse_near_moment(as_text(now)))
    except BadValueError as error:
        raise SlicecastError(f"now: {error}") from None


class Purged(NamedTuple):
    builds: list[tuple[Heading, int]]  # each with its number of slices
    freed_bytes: int


@dataclass(frozen=True)
class Project:
    file: ProjectFile = field(repr=False)
    now: int
    notify: Notify = field(repr=False)
    progress: Progress = field(repr=False)

    @property
    def names(self) -> list[str]:
        """Of the forecasts in the project file."""
        return list(self.file.settings.forecasts)

    @property
    def store(self) -> Store:
        return Store(self.file.path(self.file.settings.store))

    def settings(self, name: str) -> MailedForecast:
        if name not in self.names:
            advice = suggest(name, self.names) or "Add a [forecasts.daily] section to it."
            raise SlicecastError(f"{self.file.document.name} has no forecast {quote(name)}. {advice}")
        return self.file.settings.forecasts[name]

    def build(self, name: str, *, keep_going: bool = False, **changes: object) -> Build:
        """Builds and stores a forecast. `changes` replace its keys for this build, such as `start` or `slice`."""
        return next(self.build_each([name], keep_going=keep_going, **changes))

    def build_each(
        self, names: str | Iterable[str] = (), *, keep_going: bool = False, **changes: object
    ) -> Iterator[Build]:
        """As `build`, for these forecasts or for all, on one reading of the sources."""
        wanted = {name: self.settings(name).changed(changes) for name in one_or_many(names) or self.names}
        if not wanted:
            raise SlicecastError(f"{self.file.document.name} has no forecast. Add a [forecasts.daily] section to it.")
        return self._forecast(wanted, keep_going=keep_going, store=self.store)

    def stored(self, name: str, build: int | None = None) -> Build:
        """The latest stored build of a forecast, or the one with this id. Nothing is rebuilt."""
        headings = self._headings(name)
        if not headings:
            command = f"slicecast build {shlex.quote(name)}"
            raise SlicecastError(f"The forecast {quote(name)} has never been built. Run `{command}`.")
        heading = next((each for each in headings if build in (None, each.id)), None)
        if heading is None:
            raise SlicecastError(
                f"{quote(name)} has no build {build}. `{headings[0].command('list')}` shows its builds."
            )
        found = self._build(heading, self.store.slices(heading), None)
        if self._is_stale()(heading):
            self.notify(
                f"Build {heading.id} of {quote(name)} is stale: its inputs have changed. "
                f"Run `{heading.command('build')}`."
            )
        if heading.unreadable:
            self.notify(_left_out(heading.unreadable))
        return found

    def forecasts(self) -> pd.DataFrame:
        """Each forecast with its latest build."""
        from slicecast.api import tables

        latest = self.store.latest()
        descriptions = {name: heading.forecast.description for name, heading in latest.items()}
        configured = {name: each.description for name, each in self.file.settings.forecasts.items()}
        descriptions = configured | {name: text for name, text in descriptions.items() if name not in configured}
        return tables.forecasts(descriptions, latest, self.store.slice_count, self._is_stale())

    def builds(self, name: str) -> pd.DataFrame:
        """The stored builds of a forecast, latest first."""
        from slicecast.api import tables

        return tables.builds(self._headings(name), self.store.slice_count, self._is_stale())

    def jobs(self, where: WhereLike | None = None, *, keep_going: bool = False) -> pd.DataFrame:
        """The jobs as they are read now, with each schedule in words and its next run."""
        from slicecast.api import tables

        estate = self._estate(keep_going=keep_going)
        rows = np.flatnonzero(estate.jobs.keys.matching(globs(where)))
        zone = self.file.clock(Forecast()).zone
        return tables.jobs(
            timed(estate, self.now, "average")[0].take(rows), estate.schedules.take(rows), self.now, zone
        )

    def stats(self, where: WhereLike | None = None) -> pd.DataFrame:
        """Run-time statistics from the history, for each job and period."""
        from slicecast.api import tables

        if not self.file.settings.history:
            raise SlicecastError(f'{self.file.document.name} has no history. Add [history] with path = "runs.csv".')
        estate = self._estate(keep_going=False)
        for warning in estate.remarks.warnings:
            if warning.file == self.file.settings.history.path:
                self.notify(str(warning))
        found = statistics(estate.jobs, estate.history, self.now)
        wanted = estate.jobs.keys.matching(globs(where))[found.job]
        return tables.stats(
            estate.jobs, Statistics(*(column[wanted] for column in found)), list(estate.history.periods)
        )

    def _estate(self, *, keep_going: bool) -> Estate:
        estate = readable(self.file.estate(self.file.gather(), self.progress), keep_going=keep_going)
        if unreadable := estate.remarks.unreadable:
            self.notify(_left_out(len(unreadable)))
        return estate

    def check(self) -> list[Finding]:
        """Every problem in the sources and forecasts, errors first."""
        estate = self.file.estate(self.file.gather(), self.progress)
        requests, faults = resolve(self.file, self.file.settings.forecasts, estate, self.now)
        errors = [*estate.faults, *estate.unreadable, *faults]
        notes = [
            self.file.problem(("forecasts", request.name, "slice"), advice)
            for request in requests
            if (advice := unreadable_chart(request.window))
        ]
        remarks = estate.remarks
        return [
            *(Finding("error", "invalid", problem) for problem in sorted(set(errors))),
            *(Finding("warning", "left-out", problem) for problem in remarks.unreadable),
            *(Finding("warning", "source", problem) for problem in remarks.warnings),
            *(
                Finding("warning", "filter", self.file.problem(("forecasts", each.name, "where"), MATCHES_NOTHING))
                for each in requests
                if each.settings.where_fails(estate.jobs)
            ),
            *check_jobs(timed(estate, self.now, "average")[0], estate.schedules, self.now),
            *(
                check_batch(Network(estate.jobs, self.file.site(estate)), estate.schedules, self.now)
                if not errors
                else ()
            ),
            *(
                Finding("note", "passed-over", p._replace(message=f"passed over: {p.message}."))
                for p in remarks.passed_over
            ),
            *(Finding("note", "withheld", problem) for problem in remarks.notes),
            *(Finding("note", "chart", problem) for problem in notes),
        ]

    def purge(self, *, dry_run: bool = False) -> Purged:
        """Deletes the slices and members of the builds that ended longer ago than the project's `purge.after`."""
        clock, age = self.file.clock(Forecast()), parse_span(self.file.settings.purge.after)
        cutoff = clock.start_of(clock.after(clock.local(self.now), Span(*(-part for part in age))))
        builds = [(heading, self.store.slice_count(heading)) for heading in self.store.expired(cutoff)]
        return Purged(builds, 0 if dry_run else sum(self.store.purge(heading, self.now) for heading, _ in builds))

    def cron_lines(self) -> list[str]:
        """For each forecast's e-mail, and for the purge."""
        if (email := self.file.settings.email) and email.password_env:
            self.notify("cron will not have the variable that email.password_env names. Use password_file.")
        return cron_lines.cron_lines(self.file)

    def install_cron_lines(self) -> bool:
        """Merges them into the user's crontab, and tells whether that changed it."""
        return cron_lines.install(self.file)

    def _forecast(self, wanted: Mapping[str, Forecast], *, keep_going: bool, store: Store | None) -> Iterator[Build]:
        gathered = self.file.gather()
        estate, digest = self.file.estate(gathered, self.progress), gathered.digest()
        del gathered
        requests, faults = resolve(self.file, wanted, estate, self.now, keep_going=keep_going)
        estate = readable(replace(estate, faults=[*estate.faults, *faults]), keep_going=keep_going)
        for request in requests:
            heading, slices, plan = forecast(
                request, estate, self.now, self.file.digest(request.name, digest), self.progress
            )
            if store:
                self.progress("Storing", 0)
                heading = store.save(heading, slices, plan)
            yield self._build(heading, slices, plan)

    def _build(self, heading: Heading, slices: Slices, plan: Plan | None) -> Build:
        def open_plan() -> Plan:
            return plan or self.store.plan(heading)

        return Build(heading, slices, open_plan, self.file.path(self.file.settings.reports), self.now, self.notify)

    def _headings(self, name: str) -> list[Heading]:
        if not (headings := self.store.headings(name)):
            self.settings(name)
        return headings

    def _is_stale(self) -> Callable[[Heading], bool]:
        sources = cache(lambda: self.file.gather().digest())
        return lambda heading: (
            heading.name not in self.names or heading.inputs != self.file.digest(heading.name, sources())
        )
