"""Joins the jobs of all files into one table: defaults, names, overrides, then validation."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import ints
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import PROGRAM, JobTable, Keys
from slicecast.model.keys import BOOLEAN_KEYS, JOB_KEYS, LABEL, column_of
from slicecast.model.limits import MAX_JOBS
from slicecast.model.progress import Progress
from slicecast.model.result import Remarks
from slicecast.model.secrets import redact
from slicecast.model.settings import as_text
from slicecast.model.texts import Texts
from slicecast.model.zones import parse_zone
from slicecast.schedules.engine import Schedules
from slicecast.sources import crontab, table, toml
from slicecast.sources.files import Gathered
from slicecast.sources.naming import unique_names
from slicecast.sources.settings import Override
from slicecast.sources.sheet import Sheet, SourceFile
from slicecast.sources.validate import Validation

READERS: dict[str, Callable[[SourceFile], Sheet]] = {
    "table": table.read,
    "toml": toml.read,
    "crontab": crontab.read,
    "system-crontab": crontab.read,
}
_DEFAULTS = {"dialect": "cron", "enabled": "true", "system": "false", "pinned": "false"}


@dataclass(frozen=True)
class Estate:
    """All the jobs of a project that could be read."""

    jobs: JobTable
    schedules: Schedules
    remarks: Remarks
    faults: list[Problem]  # no forecast can be made with these
    unreadable: list[Problem]  # a forecast can be made without these jobs, if the user says so


def read_estate(
    gathered: Gathered,
    inline: tuple[SourceFile, Sheet] | None,
    defaults: Mapping[str, str],
    default_duration: int,
    overrides: Sequence[tuple[Override, Problem]],
    progress: Progress,
) -> Estate:
    sheets = []
    for done, file in enumerate(gathered.files):
        progress("Reading", done / len(gathered.files))
        sheets.append((file, _read(file)))
    sheets += [inline] if inline else []
    if (total := sum(len(sheet.keys) for _, sheet in sheets)) > MAX_JOBS:
        raise InputError(
            [Problem("", 0, f"{total:,} jobs are more than the limit of {MAX_JOBS:,}. Split the project.")]
        )

    keys = _joined([_with_source(file, sheet.keys) for file, sheet in sheets])
    _fill(keys, {**_DEFAULTS, **defaults})
    keys.columns.update({column: _tidy(column, texts) for column, texts in keys.columns.items()})
    keys.columns["name"] = unique_names(keys)
    faults, warnings = list(gathered.problems), [warning for _, sheet in sheets for warning in sheet.warnings]
    for override, place in overrides:
        try:
            if not _override(keys, override):
                warnings.append(place._replace(message="this override matches no job. Check its `where`."))
        except BadValueError as error:
            faults.append(place._replace(message=f"overrides.where: {error}"))

    validation = Validation(keys, default_duration)
    skips = [file.source.on_error == "skip" for file, _ in sheets]
    skips_row = np.repeat(np.array(skips, np.bool_), ints([len(sheet.keys) for _, sheet in sheets]))
    problems = [(skip, problem) for skip, (_, sheet) in zip(skips, sheets, strict=True) for problem in sheet.problems]
    problems += [(bool(skips_row[row]), problem) for row, problem in validation.problems]
    skipped = [*gathered.skipped, *(problem for skip, problem in problems if skip)]
    remarks = Remarks(sorted(skipped), gathered.passed_over, warnings)
    unreadable = [*gathered.unreadable, *(problem for skip, problem in problems if not skip)]
    return Estate(validation.jobs, validation.schedules, remarks, faults, unreadable)


def _read(file: SourceFile) -> Sheet:
    try:
        sheet = READERS[file.format](file)
    except InputError as error:
        return Sheet(problems=error.problems)
    if not len(sheet.keys) and not sheet.problems and file.folder != "cron.d":
        sheet.warnings.append(Problem(file.name, 0, "has no jobs. If it is an export, it may have failed."))
    return sheet


def _with_source(file: SourceFile, keys: Keys) -> Keys:
    """A job's own keys beat those that its path captures, which beat its source's defaults."""
    keys = Keys(keys.columns | {"source": Texts.filled(file.name, len(keys))}, keys.line)
    _fill(keys, file.source.defaults.cells() | {column_of(key): value for key, value in file.captured.items()})
    if prefix := "".join(f"{value}/" for value in file.captured.values()):
        for column in keys.columns.keys() & {"name", PROGRAM}:
            keys.columns[column] = keys[column].map(lambda name: name and prefix + name)
    return keys


def _fill(keys: Keys, defaults: Mapping[str, str]) -> None:
    for column, value in defaults.items():
        keys.columns[column] = keys[column].put(~keys[column].given(), value)


def _joined(parts: list[Keys]) -> Keys:
    names = dict.fromkeys(name for part in parts for name in part.columns)
    columns = {name: Texts.joined([part[name] for part in parts]) for name in names}
    return Keys(columns, np.concatenate([ints([]), *(part.line for part in parts)]))


def _tidy(column: str, texts: Texts) -> Texts:
    """One spelling for each meaning, so that filters and groups find them all. Bad values stay as typed."""
    if column == "schedule":
        return texts.map(lambda cell: " ".join(cell.replace("\n", "; ").replace("–", "-").split()))
    if column == "description" or column.startswith(LABEL):
        return texts.map(redact)
    if column not in (*BOOLEAN_KEYS, "timezone", "overlap", "missed"):
        return texts

    def spelt(cell: str) -> str:
        with suppress(BadValueError):
            return cell and as_text(JOB_KEYS[column](cell) if column != "timezone" else parse_zone(cell).key)
        return cell

    return texts.map(spelt)


def _override(keys: Keys, override: Override) -> bool:
    rows = keys.matching(override.where)
    for column, value in override.set.cells().items():
        keys.columns[column] = keys[column].put(rows, _tidy(column, Texts.filled(value, 1))[0])
    return bool(rows.any())
