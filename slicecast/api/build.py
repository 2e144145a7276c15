"""One result of a forecast."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slicecast.analysis.load import measure_groups
from slicecast.analysis.windows import touched
from slicecast.api import quiet
from slicecast.api.columns import RunTable, Table, gap_table
from slicecast.api.frame import When, covered_frame
from slicecast.model.arrays import Ints, distinct
from slicecast.model.errors import Problem, SlicecastError
from slicecast.model.jobs import Where
from slicecast.model.limits import MAX_ROWS
from slicecast.model.moments import parse_near_moment
from slicecast.model.result import Heading, Plan, Slices
from slicecast.model.settings import as_text, one_or_many, whole_number
from slicecast.report.dates import Dates
from slicecast.report.files import file_name, report_format, write_whole
from slicecast.report.outlook import Outlook
from slicecast.report.pdf import pdf
from slicecast.report.why import Why, why
from slicecast.simulation.network import Network
from slicecast.simulation.runs import Runs

if TYPE_CHECKING:
    import pandas as pd

    from slicecast.api.project import Project
    from slicecast.report.impact import News
    from slicecast.report.page import Page

type WhereLike = Mapping[str, str | bool | Iterable[str]]

REPORT_FORMATS = ("html", "pdf", "xlsx")
_ROWS_AT_ONCE = 100_000


def globs(where: WhereLike | None) -> Where:
    if not isinstance(where, Mapping | None):
        raise SlicecastError('`where` maps keys to globs, like {"host": "db*"}.')
    return {key: list(map(as_text, one_or_many(value))) for key, value in (where or {}).items()}


class Build:
    def __init__(
        self,
        project: Project,
        heading: Heading,
        open_slices: Callable[[], Slices],
        open_plan: Callable[[], Plan],
        network: Network | None = None,
    ) -> None:
        """A stored build is read only as far as it is used."""
        self._project, self.heading, self._slices, self._open_plan = project, heading, cache(open_slices), open_plan
        self._network = network
        self._now, self._notify = project.now, project.notify
        self._pages: dict[tuple[str, str, bool], Page] = {}
        clock = heading.window.clock
        self.name, self.id, self.scenarios = heading.name, heading.id, heading.scenarios
        self.start, self.end = clock.local(heading.window.start), clock.local(heading.window.end)
        self.built_at = clock.local(heading.built_at)

    def __repr__(self) -> str:
        return f"<Build {self.id} of {self.name!r}, {self.start.isoformat()} to {self.end.isoformat()}>"

    @cached_property
    def _plan(self) -> Plan:
        return self._open_plan()

    @cached_property
    def _runs(self) -> Runs:
        return Runs.of(self._plan, self._plan.forecast_jobs)

    @cached_property
    def outlook(self) -> Outlook:
        """What the reports are made from."""
        return self._outlook(self.heading.forecast.date_format)

    @property
    def verdict(self) -> str:
        return self.outlook.verdict.in_full

    @property
    def ok(self) -> bool:
        """No limit is passed, every service is on time, and every job could be read."""
        return self.outlook.verdict.status in ("clear", "blocked", "unjudged")

    @property
    def unreadable(self) -> list[Problem]:
        """What was left out because it could not be read."""
        return self._plan.remarks.unreadable

    @property
    def slices(self) -> pd.DataFrame:
        from slicecast.api import tables

        return tables.slices(self._slices())

    @property
    def services(self) -> pd.DataFrame:
        from slicecast.api import tables

        return tables.services(self.outlook)

    def why(self, job: str, order_date: str | date | None = None) -> Why:
        """The root cause in a sentence, and the simulated log."""
        moment = parse_near_moment(as_text(order_date)) if order_date else None
        return why(self.outlook, job, moment.date() if isinstance(moment, datetime) else moment)

    def slices_by(self, key: str) -> pd.DataFrame:
        """A row for each slice and each value of a job key or label. Each group's peak is its own."""
        from slicecast.api import tables

        texts, jobs = self._plan.jobs.keys.lookup(key), self._plan.forecast_jobs
        codes, rows = distinct(texts.ranks()[jobs])
        if (size := len(rows) * len(self._slices())) > MAX_ROWS:
            raise SlicecastError(
                f"Splitting by {key} gives {size:,} rows; the limit is {MAX_ROWS:,}. Use a key with fewer values, "
                "or a build with fewer slices."
            )
        group = np.zeros(len(texts), np.int64)
        group[jobs] = codes
        load = measure_groups(self._runs, self._slices().cuts, group, len(rows))
        return tables.slices_by(self._slices(), key, texts.cells(jobs[rows]), load)

    def runs(
        self,
        start: When = None,
        end: When = None,
        *,
        where: WhereLike | None = None,
        running: bool = False,
        due: bool = False,
    ) -> pd.DataFrame:
        """The runs that start in [start, end), by start and then job. `running` adds those under way at `start`."""
        import pandas as pd

        from slicecast.api.tables import frame

        runs, lo, hi = self._selected(where), *covered_frame(self.heading, start, end, self._now, self._notify)
        size = (
            runs.touching(lo, hi)
            if running
            else int(runs.starting(lo, hi).sum()) + len(runs.never_starting(lo, hi).job)
        )
        if size > MAX_ROWS:
            raise SlicecastError(
                f"{size:,} runs are more than the limit of {MAX_ROWS:,} for one table. Narrow them with start, end "
                "or where, or take them in pieces from iter_runs."
            )
        return pd.concat(map(frame, self._run_tables(runs, lo, hi, running=running, due=due)), ignore_index=True)

    def iter_runs(
        self,
        start: When = None,
        end: When = None,
        *,
        where: WhereLike | None = None,
        running: bool = False,
        due: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """As `runs`, in pieces, so that any number of them fits in memory."""
        from slicecast.api.tables import frame

        return map(frame, self.run_tables(start, end, where, running=running, due=due))

    def run_tables(
        self, start: When, end: When, where: WhereLike | None, *, running: bool, due: bool
    ) -> Iterator[Table]:
        """As `iter_runs`, for the command."""
        covered = covered_frame(self.heading, start, end, self._now, self._notify)
        return self._run_tables(self._selected(where), *covered, running=running, due=due)

    def windows(
        self,
        length: str | timedelta,
        *,
        where: WhereLike | None = None,
        hosts: str | Iterable[str] = (),
        between: str | None = None,
        top: int = 5,
        start: When = None,
        end: When = None,
    ) -> pd.DataFrame:
        """The quietest gaps of that length, best first and not overlapping, with the jobs that each would touch."""
        from slicecast.api.tables import frame

        hours, names = "-".join(map(as_text, one_or_many(between or ()))), list(map(as_text, one_or_many(hosts)))
        return frame(self.gap_table(as_text(length), where, names, hours, top, start, end))

    def gap_table(
        self,
        length: str,
        where: WhereLike | None,
        hosts: Sequence[str],
        between: str | None,
        top: int,
        start: When,
        end: When,
    ) -> Table:
        """As `windows`, for the command."""
        covered = covered_frame(self.heading, start, end, self._now, self._notify)
        found = quiet.candidates(covered, self.heading.window.clock, length, between)
        jobs = quiet.needing(self._plan, self._matching(where), hosts)
        gaps = found.quietest(runs := Runs.of(self._plan, jobs), whole_number("top", top, 1, quiet.MOST_GAPS))
        if gaps[0].start < self._now < covered[1]:
            self._notify("The best of these has begun already. `--from now` leaves out the past.")
        names = [sorted(runs.jobs.names.cells(np.flatnonzero(touched(runs, gap))).tolist()) for gap in gaps]
        return gap_table(gaps, names, self.heading.window.clock.zone)

    def report(
        self,
        path: str | PathLike[str] | None = None,
        *,
        format: str | None = None,
        chart: str | None = None,
        date_format: str | None = None,
    ) -> Path:
        """Writes a report, by default as HTML in the project's reports folder, and gives its path."""
        stem = file_name("-".join((self.name, *(Path(each).stem for each in self.scenarios))))
        file = self._project.file
        target = Path(path) if path else file.path(file.settings.reports) / f"{stem}.{(format or 'html').lower()}"
        kind = report_format(target, format, REPORT_FORMATS)
        if kind == "xlsx":
            content = self._workbook()
        elif kind == "pdf":
            content = pdf(self.page(chart, date_format))
        else:
            content = self.page(chart, date_format).html().encode()
        write_whole(target, content)
        return target

    def _workbook(self) -> bytes:
        import pandas as pd

        from slicecast.report.workbook import MOST_RUNS, workbook

        pieces, listed = [], 0
        for piece in self.iter_runs():
            pieces.append(piece)
            if (listed := listed + len(piece)) >= MOST_RUNS:
                break
        return workbook(self.outlook, self.slices, self.services, pd.concat(pieces))

    def page(self, chart: str | None = None, date_format: str | None = None, *, mailed: bool = False) -> Page:
        """What the HTML, the PDF and the mail say."""
        from slicecast.report.page import Page

        settings = self.heading.forecast.changed({"chart": chart, "date_format": date_format})
        if (key := (settings.chart, settings.date_format, mailed)) not in self._pages:
            usual = settings.date_format == self.heading.forecast.date_format
            outlook = self.outlook if usual else self._outlook(settings.date_format)
            self._pages[key] = Page(outlook, settings.chart, self._news(mailed=mailed))
        return self._pages[key]

    def _news(self, *, mailed: bool) -> News | None:
        from slicecast.api.comparing import since_last
        from slicecast.report.impact import news

        try:
            found = since_last(self._project, self, mailed=mailed) if self.id else None
            return news(found.difference, found.command) if found else None
        except SlicecastError as error:
            # A fault in an old build must not stop today's report.
            self._notify(f"The report does not say what changed. {error}")
            return None

    def _outlook(self, date_format: str) -> Outlook:
        dates = Dates(self.heading.window, date_format, self.heading.forecast.locale)
        return Outlook(self.heading, self._slices, self._plan, self._runs, dates, self._network)

    def _selected(self, where: WhereLike | None) -> Runs:
        if not where:
            return self._runs
        if not len(jobs := self._matching(where)):
            self._notify("No job that this build forecasts matches the filter.")
        return Runs.of(self._plan, jobs)

    def _matching(self, where: WhereLike | None) -> Ints:
        jobs = self._plan.forecast_jobs
        return jobs[self._plan.jobs.keys.matching(globs(where))[jobs]]

    def _run_tables(self, runs: Runs, start: int, end: int, *, running: bool, due: bool) -> Iterator[Table]:
        table = RunTable(self._plan.jobs, self.heading.window.clock.zone, by_due=due)
        if running:
            yield from map(table.of, runs.begun_before(start, _ROWS_AT_ONCE))
        yield from map(table.of, runs.in_pieces(start, end, _ROWS_AT_ONCE, by_due=due))
