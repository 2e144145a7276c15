"""Joins the jobs of all files into one table: defaults, names, overrides, then validation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, ints
from slicecast.model.calendars import Calendar
from slicecast.model.errors import InputError, Problem
from slicecast.model.jobs import PROGRAM, JobTable, Keys
from slicecast.model.keys import column_of
from slicecast.model.limits import MAX_JOBS
from slicecast.model.progress import Progress
from slicecast.model.result import NO_HISTORY, History, Remarks
from slicecast.model.site import Service
from slicecast.model.texts import Texts
from slicecast.schedules.dialects import own_dialect
from slicecast.schedules.engine import Schedules
from slicecast.sources import airflow, crontab, github, kubernetes, table, timers, toml
from slicecast.sources.controlm.translation import Exports
from slicecast.sources.drafts import remove, with_draft
from slicecast.sources.files import Gathered
from slicecast.sources.naming import unique_names
from slicecast.sources.overrides import Overrides, apply_overrides
from slicecast.sources.sheet import Sheet, SourceFile
from slicecast.sources.tidying import tidy
from slicecast.sources.validate import Validation

type Readers = Mapping[str, Callable[[SourceFile], Sheet]]

READERS: Readers = {
    "table": table.read,
    "toml": toml.read,
    "crontab": crontab.read,
    "system-crontab": crontab.read,
    "kubernetes": kubernetes.read,
    "systemd": timers.read,
    "github": github.read,
    "airflow": airflow.read,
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
    services: Mapping[str, Service] = field(default_factory=dict)  # that the sources declare
    history: History = NO_HISTORY


class Layer(NamedTuple):
    """What the project, or one scenario, says about jobs. Each override and removal has its place."""

    gathered: Gathered
    inline: tuple[SourceFile, Sheet]
    overrides: Overrides
    removals: Sequence[tuple[str, Problem]] = ()


def read_estate(
    project: Layer,
    drafts: Sequence[Layer],
    defaults: Mapping[str, str],
    default_duration: int,
    calendars: Mapping[str, Calendar],
    progress: Progress,
) -> Estate:
    layers = [project, *drafts]
    passed_over = [problem for layer in layers for problem in layer.gathered.passed_over]
    exported = [file for layer in layers for file in layer.gathered.files if file.format == "controlm"]
    overrides = [override for layer in layers for override in layer.overrides]
    progress("Reading", 0)
    exports = Exports(exported, calendars, partial(_day_starts, defaults, overrides))
    readers = {**READERS, "controlm": exports.read}
    by_layer = [[*_sheets(layer.gathered, readers, passed_over, progress), layer.inline] for layer in layers]
    sheets = [pair for own in by_layer for pair in own]
    if (total := sum(len(sheet.keys) for _, sheet in sheets)) > MAX_JOBS:
        raise InputError(
            [Problem("", 0, f"{total:,} jobs are more than the limit of {MAX_JOBS:,}. Split the project.")]
        )

    keys, skips_row = _named(by_layer[0], defaults)
    warnings = [*(warning for _, sheet in sheets for warning in sheet.warnings), *_defined_twice(keys)]
    idle, faults = apply_overrides(keys, project.overrides)
    warnings += idle
    faults += [problem for layer in layers for problem in layer.gathered.problems]
    for layer, own in zip(drafts, by_layer[1:], strict=True):
        draft, draft_skips = _named(own, defaults)
        faults += remove(keys, layer.removals)
        keys, staying = with_draft(keys, draft, layer.inline[1].keys, project.overrides)
        skips_row = np.concatenate((skips_row[staying], draft_skips))
        faults += chain(*apply_overrides(keys, layer.overrides))

    shown = keys["schedule"].map(own_dialect)
    for dialect in set(shown.values) - {""}:
        keys.columns["dialect"] = keys["dialect"].put(shown.test(dialect.__eq__), dialect)
    validation = Validation(keys, default_duration, exports.calendars)
    problems = [(file.source.on_error == "skip", problem) for file, sheet in sheets for problem in sheet.problems]
    problems += [(bool(skips_row[row]), problem) for row, problem in validation.problems]
    problems += [(True, problem) for layer in layers for problem in layer.gathered.skipped]
    problems += [(False, problem) for layer in layers for problem in layer.gathered.unreadable]
    notes = [note for _, sheet in sheets for note in sheet.notes]
    remarks = Remarks(sorted(problem for skip, problem in problems if skip), passed_over, warnings, notes)
    unreadable = [problem for skip, problem in problems if not skip]
    return Estate(
        validation.jobs, validation.schedules, remarks, faults, unreadable, _services(by_layer, validation.jobs)
    )


def _day_starts(defaults: Mapping[str, str], overrides: Overrides, file: SourceFile, jobs: Keys) -> Texts:
    """For a reader whose times count from the New Day."""
    keys = _with_source(file, Sheet(jobs))
    _fill(keys, defaults)
    apply_overrides(keys, [(override, place) for override, place in overrides if override.set.day_start])
    return keys["day_start"]


def _services(by_layer: Sequence[Sequence[tuple[SourceFile, Sheet]]], jobs: JobTable) -> dict[str, Service]:
    """A later layer's service of a job replaces an earlier one's. Names need not differ, so a second adds its job's."""
    declared = {each.jobs[0]: (name, each) for own in by_layer for _, sheet in own for name, each in sheet.services}
    valid, services = set(jobs.names.values if declared else ()), dict[str, Service]()
    for job, (name, service) in sorted(declared.items()):
        if job in valid:
            services[f"{name} ({job})" if name in services else name] = service
    return services


def _sheets(
    gathered: Gathered, readers: Readers, passed_over: list[Problem], progress: Progress
) -> Iterator[tuple[SourceFile, Sheet]]:
    files = timers.with_drop_ins(gathered.files)
    for done, file in enumerate(files):
        progress("Reading", done / len(files))
        sheet = _read(file, readers)
        if len(sheet.keys) or sheet.problems or sheet.shared:
            yield file, sheet
        elif file.named or file.format == "table":
            yield file, Sheet(warnings=[Problem(file.name, 0, "has no jobs. If it is an export, it may have failed.")])
        else:
            passed_over.append(Problem(file.name, 0, "holds no jobs"))


def _named(sheets: Sequence[tuple[SourceFile, Sheet]], defaults: Mapping[str, str]) -> tuple[Keys, Flags]:
    """The jobs with their defaults and names, and those that are left out if they cannot be read."""
    keys = Keys.joined([_with_source(file, sheet) for file, sheet in sheets])
    _fill(keys, {**_DEFAULTS, **defaults})
    keys.columns.update({column: tidy(column, texts) for column, texts in keys.columns.items()})
    keys.columns["name"] = unique_names(keys)
    skips = np.array([file.source.on_error == "skip" for file, _ in sheets], np.bool_)
    return keys, np.repeat(skips, ints([len(sheet.keys) for _, sheet in sheets]))


def _read(file: SourceFile, readers: Readers) -> Sheet:
    try:
        return readers[file.format](file)
    except InputError as error:
        return Sheet(problems=error.problems)


def _with_source(file: SourceFile, sheet: Sheet) -> Keys:
    """A job's own keys beat those that its path captures, which beat its source's defaults."""
    keys = Keys(sheet.keys.columns | {"source": Texts.filled(file.name, len(sheet.keys))}, sheet.keys.line)
    _fill(
        keys,
        sheet.defaults | file.source.defaults.cells() | {column_of(key): value for key, value in file.captured.items()},
    )
    if prefix := file.prefix:
        for column in keys.columns.keys() & {"name", PROGRAM}:
            keys.columns[column] = keys[column].map(lambda name: name and prefix + name)
    return keys


def _fill(keys: Keys, defaults: Mapping[str, str]) -> None:
    for column, value in defaults.items():
        keys.columns[column] = keys[column].put(~keys[column].given(), value)


def _defined_twice(keys: Keys) -> list[Problem]:
    """A cluster has one CronJob of a name, so a second is an overlay of the first, or belongs to another cluster."""
    rows = np.flatnonzero(keys["dialect"].test("kubernetes".__eq__) & keys[PROGRAM].given())
    repeated = rows[np.bincount(keys[PROGRAM].codes[rows])[keys[PROGRAM].codes[rows]] > 1]
    advice = "is defined more than once, and each is counted. If one patches another, read `kustomize build`'s output."
    return [keys.problem(row, advice) for row in repeated]
