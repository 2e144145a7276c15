"""What a build consists of."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.calendars import Calendar
from slicecast.model.errors import Problem
from slicecast.model.forecast import Forecast
from slicecast.model.jobs import JobTable
from slicecast.model.settings import as_text, one_or_many
from slicecast.model.simulated import Simulated
from slicecast.model.site import Site, Timelines
from slicecast.model.texts import Texts
from slicecast.model.timetable import Hits, Timetable
from slicecast.model.window import Window

# From Python any forecast key can be changed, but the commands take only the window's.
_NOT_OPTIONS = Forecast.model_fields.keys() - {"slice", "start", "duration", "end"}
FIGURES = ("starts", "peak_running", "busy_seconds", "peak_waiting")


class Load(NamedTuple):
    """One value for each slice."""

    starts: Ints
    peak_running: Ints
    peak_at: Ints  # the first instant at which the peak is reached
    busy_seconds: Ints
    peak_waiting: Ints

    def figure(self, name: str) -> Ints:
        return self[self._fields.index(name)]


@dataclass(frozen=True)
class Slices:
    window: Window
    bounds: Ints  # where each slice starts, and where the last ends
    load: Load
    pools: dict[str, Ints]  # the peak use of each, in millionths

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def cuts(self) -> Ints:
        return self.window.cut(self.bounds)

    @property
    def partial(self) -> Flags:
        return np.diff(self.bounds) != np.diff(self.cuts)


class History(NamedTuple):
    """Past runs that ended OK, and the calendars whose days have statistics of their own."""

    job: Ints
    start: Ints
    end: Ints
    periods: Mapping[str, Calendar]
    is_timed: bool = True  # else only the order dates are known, and each run stands at its New Day


NO_HISTORY = History(ints([]), ints([]), ints([]), {})


class Record(NamedTuple):
    """Past runs, however they ended. `job` is -1 where no job has the name."""

    name: Texts
    job: Ints
    start: Ints
    end: Ints
    ok: Flags

    def take(self, rows: Ints | Flags) -> Record:
        return Record(self.name.take(rows), self.job[rows], self.start[rows], self.end[rows], self.ok[rows])


class Remarks(NamedTuple):
    """What reading the sources has to tell, beside the jobs."""

    unreadable: list[Problem]  # left out, since errors were to be skipped
    passed_over: list[Problem]  # files in a folder that hold no jobs
    warnings: list[Problem]
    notes: list[Problem]


@dataclass(frozen=True)
class Heading:
    """What is known of a build without opening it."""

    name: str
    forecast: Forecast
    window: Window
    built_at: int
    version: str
    inputs: str  # a digest of all that the build was made from
    unreadable: int
    scenarios: tuple[str, ...] = ()
    adjusted: bool = False  # made with other settings than the project file's
    id: int | None = None  # None until it is stored
    purged_at: int | None = None
    mailed_at: int | None = None

    @property
    def title(self) -> str:
        return f"{self.name}, with the scenario {' and '.join(self.scenarios)}" if self.scenarios else self.name

    def command(self, verb: str, **options: object) -> str:
        return command(verb, self.name, scenario=self.scenarios, **options)


def command(*words: str, **options: object) -> str:
    """As a user would type it. An option is repeated for each of several values, and left out for None."""
    given = {key: value for key, value in options.items() if value is not None and key not in _NOT_OPTIONS}
    pairs = (
        (f"--{key.replace('_', '-')}", str(each) if isinstance(each, PathLike) else as_text(each))
        for key, value in given.items()
        for each in one_or_many(value)
    )
    return shlex.join(["slicecast", *words, *chain.from_iterable(pairs)])


@dataclass(frozen=True)
class Plan:
    """The jobs and their due times, from which the members of any slice follow."""

    jobs: JobTable
    shown: Flags
    timetable: Timetable
    hits: Hits
    remarks: Remarks
    site: Site
    calendars: Mapping[str, Calendar]
    looped: Flags  # the jobs whose runs are in `simulated`, and not in the timetable
    simulated: Simulated  # with those of hidden jobs and of the warm-up
    begin: int  # of the warm-up
    timelines: Timelines

    @property
    def forecast_jobs(self) -> Ints:
        """The rows of the jobs whose runs the build counts."""
        return np.flatnonzero(self.shown & self.jobs.forecastable)
