"""Many seeded simulations of a forecast."""

from collections.abc import Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slicecast.analysis.risk import Outcomes, Trials, percentile
from slicecast.api.build import Build
from slicecast.api.forecasting import timed
from slicecast.api.project_file import Scenarios
from slicecast.api.resolving import requests_for
from slicecast.api.workers import workers
from slicecast.model.arrays import ints
from slicecast.model.errors import SlicecastError
from slicecast.model.limits import MAX_ROWS
from slicecast.model.result import FIGURES
from slicecast.model.settings import as_text, whole_number
from slicecast.model.simulated import NEVER
from slicecast.model.wording import count
from slicecast.report import odds
from slicecast.report.study import Study
from slicecast.simulation.drawing import DrawnTimes

if TYPE_CHECKING:
    import pandas as pd

    from slicecast.api.project import Project

MOST_TRIALS, MOST_SEED = 100_000, 2**32 - 1
_BATCHES_PER_WORKER = 4


class Risk:
    """`build` is the forecast as it is made with no draws."""

    def __init__(self, build: Build, outcomes: Outcomes, basis: str, command: str) -> None:
        self.build, self._outcomes, self._basis, self._command = build, outcomes, basis, command

    @property
    def verdict(self) -> str:
        return odds.verdict(self.build.outlook, self._outcomes).sentence

    @property
    def slices(self) -> pd.DataFrame:
        """P50 and P90 of each figure."""
        pairs = zip(FIGURES, self._outcomes.load, strict=True)
        figures = {f"{name}_p{percent}": percentile(values, percent) for name, values in pairs for percent in (50, 90)}
        return self.build.slices[["start", "end", "partial"]].assign(**figures)

    @property
    def services(self) -> pd.DataFrame:
        """A trial in which a service does not complete counts as late."""
        from slicecast.api.tables import times

        zone, outcomes = self.build.heading.window.clock.zone, self._outcomes
        ends = {f"end_p{percent}": percentile(outcomes.ends, percent) for percent in (50, 90)}
        return self.build.services[["service", "order_date", "deadline"]].assign(
            chance_late=outcomes.late.mean(axis=-1),
            **{name: times(np.where(end > 0, end, NEVER), zone) for name, end in ends.items()},
        )

    def study(self, most: int) -> Study:
        """What the reports are made from."""
        return odds.study(self.build.outlook, self._outcomes, self._basis, self._command, most)

    def report(self, path: str | PathLike[str]) -> Path:
        from slicecast.report.study_page import MOST_ROWS, write_study

        return write_study(self.study(MOST_ROWS), Path(path))


def risk(
    project: Project,
    name: str,
    trials: int,
    seed: int,
    cluster: str | None,
    scenario: Scenarios,
    changes: Mapping[str, object],
    *,
    keep_going: bool,
) -> Risk:
    trials, seed = whole_number("trials", trials, 1, MOST_TRIALS), whole_number("seed", seed, 0, MOST_SEED)
    wanted = {name: project.settings(name).changed(changes)}
    [request] = requests_for(project.inputs(scenario), wanted, project.now, keep_going=keep_going)
    estate, window = request.estate, request.window
    if trials * len(window) > MAX_ROWS:
        raise SlicecastError(
            f"{trials:,} trials of {len(window):,} slices pass the limit of {MAX_ROWS:,} in all. "
            "Use fewer, or a larger slice."
        )
    [build] = project.unstored([request])
    jobs, usual = timed(estate, project.now, request.settings.runtime)
    times = DrawnTimes.around(usual, estate.jobs, estate.history, project.now)
    days = build.outlook.services
    work = Trials(jobs, estate.schedules, request.inputs.network.site, times, request.shown, window, days, seed)
    with workers(as_text(cluster or "")) as (executor, size):
        bounds = np.unique(ints(np.linspace(0, trials, _BATCHES_PER_WORKER * size + 1))).tolist()
        project.progress("Running trials", 0)
        parts = []
        for part in executor.map(work.run, [range(lo, hi) for lo, hi in pairwise(bounds)]):
            parts.append(part)
            project.progress("Running trials", bounds[len(parts)] / trials)

    live = jobs.forecastable
    spread, assumed = (
        int((live & (times.longest != times.shortest)).sum()),
        int(estate.schedules.assumed_starts(jobs).sum()),
    )
    total = count(int(live.sum()), "job")
    basis = (
        f"{count(trials, 'trial')}, seed {seed}. Run times vary for {spread:,} of {total}, start times for {assumed:,}."
    )
    if not (spread or assumed):
        project.notify(
            "Every trial is the same: no job has recorded runs of different lengths. Add a [history] section."
        )
    command = build.heading.command("risk", **changes, trials=trials, seed=seed)
    return Risk(build, Outcomes.joined(parts), basis, command)
