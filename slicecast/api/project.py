"""A project: its jobs, its forecasts and their builds."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slicecast.api import cron_lines
from slicecast.api.build import Build, WhereLike, globs
from slicecast.api.forecasting import Result, forecast, timed
from slicecast.api.inputs import Inputs, files_digest, history_settings
from slicecast.api.project_file import ProjectFile, Scenarios
from slicecast.api.resolving import Request, readable, requests_for
from slicecast.api.unattended_settings import MailedForecast
from slicecast.model.durations import Span, parse_span
from slicecast.model.errors import SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.progress import Notify, Progress
from slicecast.model.result import Heading, command
from slicecast.model.settings import one_or_many
from slicecast.model.wording import count, quote, suggest
from slicecast.simulation.statistics import Statistics, statistics
from slicecast.sources.estate import Estate
from slicecast.store.builds import Store

if TYPE_CHECKING:
    import pandas as pd

    from slicecast.analysis.checks import Finding
    from slicecast.api.backtesting import Backtest
    from slicecast.api.comparison import Comparison
    from slicecast.api.levelling import Levelling
    from slicecast.api.risk import Risk


def _left_out(entries: int) -> str:
    return f"Left out: {count(entries, 'entry', 'entries')} that could not be read. `slicecast check` lists them."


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

    def build(self, name: str, *, scenario: Scenarios = None, keep_going: bool = False, **changes: object) -> Build:
        """Builds and stores a forecast. `changes` replace its keys for this build, such as `start` or `slice`."""
        return next(self.build_each([name], scenario=scenario, keep_going=keep_going, **changes))

    def build_each(
        self,
        names: str | Iterable[str] = (),
        *,
        scenario: Scenarios = None,
        keep_going: bool = False,
        **changes: object,
    ) -> Iterator[Build]:
        """As `build`, for these forecasts or for all, on one reading of the sources."""
        wanted = {name: self.settings(name).changed(changes) for name in one_or_many(names) or self.names}
        if not wanted:
            raise SlicecastError(f"{self.file.document.name} has no forecast. Add a [forecasts.daily] section to it.")
        return map(self._saved, requests_for(self.inputs(scenario), wanted, self.now, keep_going=keep_going))

    def stored(
        self, name: str, build: int | None = None, *, scenario: Scenarios = None, quietly: bool = False
    ) -> Build:
        """The latest stored build of a forecast with that scenario, or the one with this id. Nothing is rebuilt."""
        keys, headings = self.file.scenario_keys(scenario), self._headings(name)
        fitting = [each for each in headings if each.scenarios == keys or (build is not None and not keys)]
        tried = f" with the scenario {' and '.join(keys)}" * bool(keys)
        if not fitting:
            self.file.scenarios(keys)
            step = command("build", name, scenario=keys)
            raise SlicecastError(f"The forecast {quote(name)} has never been built{tried}. Run `{step}`.")
        heading = next((each for each in fitting if build in (None, each.id)), None)
        if heading is None:
            raise SlicecastError(
                f"{quote(name)} has no build {build}{tried}. `{command('list', name)}` shows its builds."
            )
        found = self.opened(heading)
        if not quietly and self._is_stale()(heading):
            self.notify(
                f"Build {heading.id} of {quote(name)} is stale: its inputs have changed. "
                f"Run `{heading.command('build')}`."
            )
        if not quietly and heading.unreadable:
            self.notify(_left_out(heading.unreadable))
        return found

    def whatif(self, name: str, scenario: Scenarios, *, keep_going: bool = False, **changes: object) -> Comparison:
        """Builds a forecast without and with one or more scenarios, and stores nothing."""
        from slicecast.api import comparing

        if not (parts := self.file.scenarios(self.file.scenario_keys(scenario))):
            raise SlicecastError("Name a scenario to try.")
        return comparing.whatif(self, name, parts, changes, keep_going=keep_going)

    def level(self, name: str, **options: Any) -> Levelling:
        """Later starts that flatten the peak. Takes `max_shift`, `metric`, `where`, `keep_going` and forecast keys."""
        from slicecast.api.levelling import level

        return level(self, name, **options)

    def diff(
        self,
        name: str,
        against: int | Build | str | PathLike[str] | None = None,
        *,
        build: int | None = None,
        scenario: Scenarios = None,
        keep_going: bool = False,
        **changes: object,
    ) -> Comparison:
        """A stored build against the one before it or one with that id; or this project against another file."""
        from slicecast.api import comparing

        against = against.id if isinstance(against, Build) else against
        if against is None or re.fullmatch(r"[0-9]{1,18}", str(against)):
            if given := [key for key, value in changes.items() if value is not None]:
                raise SlicecastError(
                    f"A stored build's {given[0]} cannot be changed. That goes with another project file."
                )
            after = self.stored(name, build, scenario=scenario)
            return comparing.against_build(self, after, None if against is None else int(str(against)))
        if build is not None or scenario:
            raise SlicecastError(
                "Another project file is compared with this one as it is, not with a build or scenario."
            )
        return comparing.against_project(self, name, Path(str(against)), changes, keep_going=keep_going)

    def risk(
        self,
        name: str,
        *,
        trials: int = 200,
        seed: int = 0,
        cluster: str | None = None,
        scenario: Scenarios = None,
        keep_going: bool = False,
        **changes: object,
    ) -> Risk:
        """Many simulations with drawn run times and start times, here or on a Dask cluster. Nothing is stored."""
        from slicecast.api.risk import risk

        return risk(self, name, trials, seed, cluster, scenario, changes, keep_going=keep_going)

    def backtest(self, name: str, build: int | None = None, *, scenario: Scenarios = None) -> Backtest:
        """The latest build whose time has passed, or the one with this id, against the history."""
        from slicecast.api.backtesting import backtest

        return backtest(self, name, build, scenario)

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

    def jobs(
        self, where: WhereLike | None = None, *, scenario: Scenarios = None, keep_going: bool = False
    ) -> pd.DataFrame:
        """The jobs as they are read now, with each schedule in words and its next run."""
        from slicecast.api import tables

        estate = self._estate(scenario, keep_going=keep_going)
        rows = np.flatnonzero(estate.jobs.keys.matching(globs(where)))
        zone = self.file.clock(Forecast()).zone
        return tables.jobs(
            timed(estate, self.now, "average")[0].take(rows), estate.schedules.take(rows), self.now, zone
        )

    def stats(self, where: WhereLike | None = None) -> pd.DataFrame:
        """Run-time statistics from the history, for each job and period."""
        from slicecast.api import tables

        settings = history_settings(self.file)
        estate = self._estate(None, keep_going=False)
        for warning in estate.remarks.warnings:
            if warning.file == settings.path:
                self.notify(str(warning))
        found = statistics(estate.jobs, estate.history, self.now)
        wanted = estate.jobs.keys.matching(globs(where))[found.job]
        return tables.stats(
            estate.jobs, Statistics(*(column[wanted] for column in found)), list(estate.history.periods)
        )

    def _estate(self, scenario: Scenarios, *, keep_going: bool) -> Estate:
        estate = readable(self.inputs(scenario).estate, keep_going=keep_going)
        if unreadable := estate.remarks.unreadable:
            self.notify(_left_out(len(unreadable)))
        return estate

    def check(self) -> list[Finding]:
        """Every problem in the sources and forecasts, errors first."""
        from slicecast.api.checking import check

        return check(self.file, self.now, self.progress)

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

    def inputs(self, scenario: Scenarios = None) -> Inputs:
        """The sources as they are read now."""
        return Inputs.read(self.file, self.file.scenarios(self.file.scenario_keys(scenario)), self.progress)

    def unstored(self, requests: Sequence[Request]) -> list[Build]:
        """Builds whose simulations begin together, so that they can be compared."""
        return [self._made(result) for result in forecast(requests, self.now, self.progress)]

    def opened(self, heading: Heading) -> Build:
        self.store.require_kept(heading)
        return Build(self, heading, partial(self.store.slices, heading), partial(self.store.plan, heading))

    def _saved(self, request: Request) -> Build:
        [result] = forecast([request], self.now, self.progress)
        self.progress("Storing", 0)
        return self._made(result._replace(heading=self.store.save(result.heading, result.slices, result.plan)))

    def _made(self, result: Result) -> Build:
        return Build(self, result.heading, lambda: result.slices, lambda: result.plan, result.network)

    def _headings(self, name: str) -> list[Heading]:
        if not (headings := self.store.headings(name)):
            self.settings(name)
        return headings

    def _is_stale(self) -> Callable[[Heading], bool]:
        @cache
        def files(keys: tuple[str, ...]) -> str:
            return files_digest(self.file, self.file.scenarios(keys))

        def is_stale(heading: Heading) -> bool:
            try:
                parts = self.file.scenarios(heading.scenarios)
            except SlicecastError:
                return True
            return heading.name not in self.names or heading.inputs != self.file.digest(
                heading.name, parts, files(heading.scenarios)
            )

        return is_stale
