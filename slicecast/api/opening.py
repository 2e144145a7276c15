"""Opens a project, or makes do without one. The clock is read here, once."""

import time
import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from zoneinfo import ZoneInfo

from slicecast.api.build import Build
from slicecast.api.inputs import Inputs, require_sound
from slicecast.api.project import Project
from slicecast.api.project_file import ProjectFile, Settings
from slicecast.api.resolving import requests_for
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.moments import parse_near_moment
from slicecast.model.progress import Notify, Progress, silent
from slicecast.model.settings import as_text, one_or_many
from slicecast.sources.toml import Document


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
    require_sound(project.file)
    return project


def open_project(path: str | PathLike[str], now: str | date | None, notify: Notify, progress: Progress) -> Project:
    """As `load`, though the project file may have mistakes."""
    file = ProjectFile.read(Path(path))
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
    return project.unstored(
        requests_for(Inputs.read(file, (), progress), {"preview": wanted}, project.now, keep_going=keep_going)
    )[0]


def _read_clock(file: ProjectFile, now: str | date | None) -> int:
    if now is None:
        return int(time.time())
    try:
        return file.clock(Forecast()).start_of(parse_near_moment(as_text(now)))
    except BadValueError as error:
        raise SlicecastError(f"now: {error}") from None
