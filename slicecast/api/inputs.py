"""Reads all that a build is made from: the project's files, and those of some scenarios."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from slicecast.api.project_file import ProjectFile
from slicecast.api.scenarios import Definitions, Part, Scenario
from slicecast.model.calendars import Calendar
from slicecast.model.durations import parse_seconds
from slicecast.model.errors import InputError, Problem, SlicecastError
from slicecast.model.garbage import no_collection
from slicecast.model.moments import parse_clock_time
from slicecast.model.pools import parse_capacity
from slicecast.model.progress import Progress, silent
from slicecast.model.rules import Stated
from slicecast.model.settings import KeyPath
from slicecast.model.site import Service, Site
from slicecast.model.wording import quote, suggest
from slicecast.simulation.network import Network
from slicecast.sources.calendars import read_calendars
from slicecast.sources.estate import Estate, Layer, read_estate
from slicecast.sources.files import Gathered, gather, open_file
from slicecast.sources.history import read_history
from slicecast.sources.history_table import HistorySettings
from slicecast.sources.settings import FileOptions, Source
from slicecast.sources.sheet import SourceFile
from slicecast.sources.toml import read_jobs

type _AnyPart = Part[Definitions] | Part[Scenario]


@dataclass(frozen=True)
class Inputs:
    file: ProjectFile
    scenarios: Sequence[Part[Scenario]]
    estate: Estate
    files_digest: str

    @classmethod
    def read(cls, file: ProjectFile, scenarios: Sequence[Part[Scenario]] = (), progress: Progress = silent) -> Inputs:
        gathered = _gather(file, scenarios)
        return cls(file, scenarios, _estate(file, scenarios, gathered, progress), _digest(scenarios, gathered))

    def under(self, scenarios: Sequence[Part[Scenario]], progress: Progress = silent) -> Inputs:
        """For the project's own inputs. Rules change no job, so the sources are read again only for a draft."""
        if any(part.settings.is_draft for part in scenarios):
            return Inputs.read(self.file, scenarios, progress)
        return replace(self, scenarios=scenarios)

    def digest(self, name: str) -> str:
        return self.file.digest(name, self.scenarios, self.files_digest)

    @cached_property
    def network(self) -> Network:
        settings, calendars = self.file.settings, self.estate.schedules.calendars
        services = {name: Service(each.jobs, each.deadline, each.days) for name, each in settings.services.items()}
        rules = [
            Stated(rule, part.scenario, n + 1, *part.document.place(("rules", n)), calendars.get(rule.calendar or ""))
            for part in _parts(self.file, self.scenarios)
            for n, rule in enumerate(part.settings.rules)
            if rule.enabled
        ]
        site = Site(
            {name: parse_capacity(text) for name, text in settings.pools.items()},
            settings.host_groups,
            {**self.estate.services, **services},
            rules,
            settings.global_events,
            settings.external_events,
            parse_seconds(settings.warm_up) if "warm_up" in settings.model_fields_set else 0,
            self.file.timezone,
            parse_clock_time(settings.day_start),
        )
        return Network(self.estate.jobs, site)


def require_sound(file: ProjectFile) -> None:
    """Raises the project file's mistakes, and with them those of the sources that it names."""
    if file.mistakes:
        estate = Inputs.read(file).estate
        raise InputError([*file.mistakes, *estate.faults, *estate.unreadable])


def files_digest(file: ProjectFile, scenarios: Sequence[Part[Scenario]]) -> str:
    """As that of `Inputs`, without parsing anything."""
    return _digest(scenarios, _gather(file, scenarios))


def history_settings(file: ProjectFile) -> HistorySettings:
    if not file.settings.history:
        raise SlicecastError(f'{file.document.name} has no history. Add [history] with path = "runs.csv".')
    return file.settings.history


def open_table(path: str, options: FileOptions, folder: Path) -> SourceFile:
    source = Source(path="", **{key: getattr(options, key) for key in FileOptions.model_fields})
    return open_file(folder / Path(path).expanduser(), path, source, "table")


def _digest(scenarios: Sequence[Part[Scenario]], gathered: list[Gathered]) -> str:
    own = [each for part, each in zip(scenarios, gathered[1:], strict=True) if part.settings.is_draft]
    return hashlib.sha256(json.dumps([each.digest() for each in (gathered[0], *own)]).encode()).hexdigest()


def _parts(file: ProjectFile, scenarios: Sequence[Part[Scenario]]) -> list[_AnyPart]:
    return [Part[Definitions]("", file.settings, file.document, file.folder), *scenarios]


def _gather(file: ProjectFile, scenarios: Sequence[Part[Scenario]]) -> list[Gathered]:
    found = []
    for part in _parts(file, scenarios):
        sources = [(each, part.problem(("sources", n, "path"))) for n, each in enumerate(part.settings.sources) if each]
        found.append(gathered := gather(sources, part.folder))
        for name, calendar in part.settings.calendars.items():
            files = {key: _table(getattr(calendar, key), calendar, part, gathered) for key in ("path", "except_path")}
            gathered.date_lists |= {(name, key): each for key, each in files.items() if each}
        if not part.scenario and (history := file.settings.history):
            gathered.history = _table(history.path, history, part, gathered)
    return found


def _table(path: str | None, options: FileOptions, part: _AnyPart, gathered: Gathered) -> SourceFile | None:
    try:
        return open_table(path, options, part.folder) if path else None
    except InputError as error:
        gathered.problems += error.problems
        return None


@no_collection()
def _estate(
    file: ProjectFile, scenarios: Sequence[Part[Scenario]], gathered: list[Gathered], progress: Progress
) -> Estate:
    settings, parts = file.settings, _parts(file, scenarios)
    calendars, problems = _calendars(parts, gathered)
    project, *drafts = map(_layer, parts, gathered, strict=True)
    drafts = [layer for layer, part in zip(drafts, scenarios, strict=True) if part.settings.is_draft]
    defaults = {"timezone": file.timezone, "day_start": settings.day_start}
    estate = read_estate(project, drafts, defaults, parse_seconds(settings.default_duration), calendars, progress)
    estate.remarks.warnings.extend(_unstated_new_day(file, gathered[0]))
    if (past := settings.history) and gathered[0].history:
        # The past ran by the project's calendars, whatever a scenario makes of them.
        calendars = {**estate.schedules.calendars, **(_calendars(parts[:1], gathered[:1])[0] if drafts else {})}
        for name in set(past.periods) - calendars.keys():
            message = f"history.periods: {quote(name)} is not a calendar. {suggest(name, calendars)}"
            problems.append(file.problem(("history", "periods"), message))
        try:
            history, notes = read_history(gathered[0].history, past, estate.jobs, calendars)
            estate.remarks.warnings.extend(notes)
            estate = replace(estate, history=history)
        except InputError as error:
            problems += error.problems
    return replace(estate, faults=[*estate.faults, *problems])


def _unstated_new_day(file: ProjectFile, gathered: Gathered) -> list[Problem]:
    exports = [each for each in gathered.files if each.format == "controlm" and not each.source.defaults.day_start]
    stated = "day_start" in file.settings.model_fields_set or any(
        each and each.set.day_start for each in file.settings.overrides
    )
    message = (
        "does not say when the server's New Day is, so it is taken to be 00:00. Set `day_start` in the project file."
    )
    return [] if stated else [Problem(each.name, 0, message) for each in exports[:1]]


def _calendars(parts: list[_AnyPart], gathered: list[Gathered]) -> tuple[Mapping[str, Calendar], list[Problem]]:
    """A scenario's calendar replaces its namesake whole, also in the calendars that are made of it."""
    owner = {name: place for place, part in enumerate(parts) for name in part.settings.calendars}
    date_lists = {
        key: file for n, each in enumerate(gathered) for key, file in each.date_lists.items() if owner[key[0]] == n
    }

    def problem(path: KeyPath, message: str) -> Problem:
        return parts[owner.get(str(path[1]), 0)].problem(path, message)

    return read_calendars({name: parts[n].settings.calendars[name] for name, n in owner.items()}, date_lists, problem)


def _layer(part: _AnyPart, gathered: Gathered) -> Layer:
    inline = SourceFile(part.document.name, "", "toml", Source(path="")), read_jobs(part.document)
    overrides = [
        (each, part.problem(("overrides", n, "where"))) for n, each in enumerate(part.settings.overrides) if each
    ]
    removed = part.settings.remove if isinstance(part.settings, Scenario) else []
    return Layer(gathered, inline, overrides, [(glob, part.problem(("remove",))) for glob in removed])
