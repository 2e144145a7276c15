"""A stored build against what really ran."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slicecast.analysis import backtest as analysis
from slicecast.api.build import Build
from slicecast.api.inputs import history_settings, open_table
from slicecast.api.project_file import Scenarios
from slicecast.model.arrays import Ints
from slicecast.model.errors import SlicecastError
from slicecast.model.wording import quote
from slicecast.report import hindsight
from slicecast.report.study import Study
from slicecast.sources.history import read_record

if TYPE_CHECKING:
    import pandas as pd

    from slicecast.api.project import Project


class Backtest:
    def __init__(self, build: Build, found: analysis.Backtest) -> None:
        self.build, self._found, self._zone = build, found, build.heading.window.clock.zone

    @property
    def verdict(self) -> str:
        return hindsight.verdict(self._found).sentence

    @property
    def slices(self) -> pd.DataFrame:
        """An error is the forecast less what was recorded."""
        import pandas as pd

        from slicecast.api.tables import times

        (forecast, actual), cuts, figures = self._found.loads, self._found.cuts, dict[str, Ints]()
        for name in ("starts", "peak_running", "busy_seconds"):
            old, new = forecast.figure(name), actual.figure(name)
            figures |= {f"{name}_forecast": old, f"{name}_actual": new, f"{name}_error": old - new}
        return pd.DataFrame({"start": times(cuts[:-1], self._zone), "end": times(cuts[1:], self._zone), **figures})

    @property
    def missed(self) -> pd.DataFrame:
        """The runs that were forecast and did not take place."""
        runs = self._found.missed
        return self._runs(self._found.plan.jobs.names.cells(runs.job).tolist(), runs.start, runs.end)

    @property
    def unforeseen(self) -> pd.DataFrame:
        runs = self._found.unforeseen
        return self._runs(runs.name.cells().tolist(), runs.start, runs.end)

    @property
    def drift(self) -> pd.DataFrame:
        import pandas as pd

        drift = self._found.drift
        return pd.DataFrame(drift._asdict() | {"job": self._found.plan.jobs.names.cells(drift.job).tolist()})

    @property
    def unrecorded(self) -> pd.DataFrame:
        """The jobs that have forecast runs, and that the history never mentions."""
        import pandas as pd

        rows = np.flatnonzero(runs := self._found.unrecorded)
        return pd.DataFrame({"job": self._found.plan.jobs.names.cells(rows).tolist(), "runs": runs[rows]})

    def study(self, most: int) -> Study:
        """What the reports are made from."""
        return hindsight.study(self.build.outlook, self._found, most)

    def report(self, path: str | PathLike[str]) -> Path:
        from slicecast.report.study_page import MOST_ROWS, write_study

        return write_study(self.study(MOST_ROWS), Path(path))

    def _runs(self, jobs: list[str], start: Ints, end: Ints) -> pd.DataFrame:
        import pandas as pd

        from slicecast.api.tables import times

        return pd.DataFrame({"job": jobs, "start": times(start, self._zone), "end": times(end, self._zone)})


def backtest(project: Project, name: str, build: int | None, scenario: Scenarios) -> Backtest:
    settings = history_settings(project.file)
    file = open_table(settings.path, settings, project.file.folder)
    past = project.stored(name, build or _latest_past(project, name, scenario), scenario=scenario, quietly=True)
    plan, window, clock = past.outlook.plan, past.heading.window, past.heading.window.clock
    record = read_record(file, settings, plan, project.now)
    if window.start >= project.now:
        raise SlicecastError(
            f"Build {past.id} of {quote(name)} starts at {past.start:%Y-%m-%d %H:%M}. Test it once that has passed."
        )
    if not (record.job >= 0).any():
        raise SlicecastError(f"{file.name} has no run of a job of build {past.id}. Check the names in its job column.")
    # An export is taken to cover whole working days, from its first run to its last.
    first, last = (clock.order_date(int(edge)) for edge in (record.start.min(), record.start.max()))
    start, end = max(window.start, clock.start_of(first)), min(window.end, project.now, clock.end_of(last))
    if start >= end:
        raise SlicecastError(
            f"{file.name} covers {first} to {last}, and build {past.id} covers {past.start:%Y-%m-%d %H:%M} to "
            f"{past.end:%Y-%m-%d %H:%M}. Export the runs of that time, or name another build with --build."
        )
    return Backtest(past, analysis.Backtest(plan, record, np.unique(np.clip(past.outlook.slices.cuts, start, end))))


def _latest_past(project: Project, name: str, scenario: Scenarios) -> int | None:
    """The latest build that has ended or, failing that, begun."""
    keys = project.file.scenario_keys(scenario)
    begun = [
        h
        for h in project.store.headings(name)
        if h.scenarios == keys and not h.purged_at and h.window.start < project.now
    ]
    return next((each.id for each in sorted(begun, key=lambda each: each.window.end > project.now)), None)
