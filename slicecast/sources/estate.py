"""Joins the jobs of all files into one table: defaults, names, overrides, then validation."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import ints
from slicecast.model.calendars import Calendar
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import DURATION_FROM, PROGRAM, JobTable, Keys
from slicecast.model.keys import BOOLEAN_KEYS, JOB_KEYS, LABEL, column_of
from slicecast.model.limits import MAX_JOBS
from slicecast.model.progress import Progress
from slicecast.model.result import NO_HISTORY, History, Remarks
from slicecast.model.secrets import withheld
from slicecast.model.settings import as_text
from slicecast.model.texts import Texts
from slicecast.model.zones import parse_zone
from slicecast.schedules.dialects import own_dialect
from slicecast.schedules.engine import Schedules
from slicecast.sources import airflow, crontab, github, kubernetes, table, timers, toml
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
    "kubernetes": kubernetes.read,
    "systemd": timers.read,
    "github": github.read,
    "airflow": airflow.read,
}
_FREE_TEXT = ("description", "host", "target_host", "server", "application", "folder", "owner")
_DEFAULTS = {"dialect": "cron", "enabled": "true", "system": "false", "pinned": "false"}


@dataclass(frozen=True)
class Estate:
    """All the jobs of a project that could be read."""

    jobs: JobTable
    schedules: Schedules
    remarks: Remarks
    faults: list[Problem]  # no forecast can be made with these
    unreadable: list[Problem]  # a forecast can be made without these jobs, if the user says so
    history: History = NO_HISTORY


def read_estate(
    gathered: Gathered,
    inline: tuple[SourceFile, Sheet] | None,
    defaults: Mapping[str, str],
    default_duration: int,
    calendars: Mapping[str, Calendar],
    overrides: Sequence[tuple[Override, Problem]],
    progress: Progress,
) -> Estate:
    sheets, files, passed_over = [], timers.with_drop_ins(gathered.files), list(gathered.passed_over)
    for done, file in enumerate(files):
        progress("Reading", done / len(files))
        sheet = _read(file)
        if len(sheet.keys) or sheet.problems:
            sheets.append((file, sheet))
        elif file.named or file.format == "table":
            warning = Problem(file.name, 0, "has no jobs. If it is an export, it may have failed.")
            sheets.append((file, Sheet(warnings=[warning])))
        else:
            passed_over.append(Problem(file.name, 0, "holds no jobs"))
    sheets += [inline] if inline else []
    if (total := sum(len(sheet.keys) for _, sheet in sheets)) > MAX_JOBS:
        raise InputError(
            [Problem("", 0, f"{total:,} jobs are more than the limit of {MAX_JOBS:,}. Split the project.")]
        )

    keys = _joined([_with_source(file, sheet) for file, sheet in sheets])
    _fill(keys, {**_DEFAULTS, **defaults})
    keys.columns.update({column: _tidy(column, texts) for column, texts in keys.columns.items()})
    keys.columns["name"] = unique_names(keys)
    faults, warnings = list(gathered.problems), [warning for _, sheet in sheets for warning in sheet.warnings]
    warnings += _defined_twice(keys)
    for override, place in overrides:
        try:
            if not _override(keys, override):
                warnings.append(place._replace(message="this override matches no job. Check its `where`."))
        except BadValueError as error:
            faults.append(place._replace(message=f"overrides.where: {error}"))

    shown = keys["schedule"].map(own_dialect)
    for dialect in set(shown.values) - {""}:
        keys.columns["dialect"] = keys["dialect"].put(shown.test(dialect.__eq__), dialect)
    validation = Validation(keys, default_duration, calendars)
    skips = [file.source.on_error == "skip" for file, _ in sheets]
    skips_row = np.repeat(np.array(skips, np.bool_), ints([len(sheet.keys) for _, sheet in sheets]))
    problems = [(skip, problem) for skip, (_, sheet) in zip(skips, sheets, strict=True) for problem in sheet.problems]
    problems += [(bool(skips_row[row]), problem) for row, problem in validation.problems]
    skipped = [*gathered.skipped, *(problem for skip, problem in problems if skip)]
    remarks = Remarks(sorted(skipped), passed_over, warnings, [note for _, sheet in sheets for note in sheet.notes])
    unreadable = [*gathered.unreadable, *(problem for skip, problem in problems if not skip)]
    return Estate(validation.jobs, validation.schedules, remarks, faults, unreadable)


def _read(file: SourceFile) -> Sheet:
    try:
        return READERS[file.format](file)
    except InputError as error:
        return Sheet(problems=error.problems)


def _with_source(file: SourceFile, sheet: Sheet) -> Keys:
    """A job's own keys beat those that its path captures, which beat its source's defaults."""
    keys = Keys(sheet.keys.columns | {"source": Texts.filled(file.name, len(sheet.keys))}, sheet.keys.line)
    _fill(
        keys,
        sheet.defaults | file.source.defaults.cells() | {column_of(key): value for key, value in file.captured.items()},
    )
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
    if column.startswith(LABEL) and re.search(r"(?i)passw|secret|token|credential", column):
        return texts.map(lambda cell: cell and "***")
    if column in _FREE_TEXT or column.startswith(LABEL):
        return texts.map(withheld)
    if column not in (*BOOLEAN_KEYS, "timezone", "overlap", "missed", "roll", "dialect"):
        return texts

    def spelt(cell: str) -> str:
        with suppress(BadValueError):
            return cell and (parse_zone(cell).key if column == "timezone" else as_text(JOB_KEYS[column](cell)).lower())
        return cell

    return texts.map(spelt)


def _defined_twice(keys: Keys) -> list[Problem]:
    """A cluster has one CronJob of a name, so a second is an overlay of the first, or belongs to another cluster."""
    rows = np.flatnonzero(keys["dialect"].test("kubernetes".__eq__) & keys[PROGRAM].given())
    repeated = rows[np.bincount(keys[PROGRAM].codes[rows])[keys[PROGRAM].codes[rows]] > 1]
    advice = "is defined more than once, and each is counted. If one patches another, read `kustomize build`'s output."
    return [keys.problem(row, advice) for row in repeated]


def _override(keys: Keys, override: Override) -> bool:
    rows = keys.matching(override.where)
    for column, value in override.set.cells().items():
        keys.columns[column] = keys[column].put(rows, _tidy(column, Texts.filled(value, 1))[0])
    if override.set.duration:
        keys.columns[DURATION_FROM] = keys[DURATION_FROM].put(rows, "override")
    return bool(rows.any())
