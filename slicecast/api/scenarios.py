"""What the project and each of its scenarios say about jobs, calendars and rules."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, override

from pydantic import Field

from slicecast.model.errors import Problem
from slicecast.model.rules import AnyRule
from slicecast.model.settings import KeyPath, Section, Text, TextList
from slicecast.sources.calendars import CalendarSettings
from slicecast.sources.settings import Override, Source
from slicecast.sources.toml import Document


class Definitions(Section):
    sources: list[Source] = Field(default_factory=list)
    overrides: list[Override] = Field(default_factory=list)
    jobs: Any = None  # read with the sources, so that one bad job does not hide the stored builds
    calendars: dict[str, CalendarSettings] = Field(default_factory=dict)
    rules: list[AnyRule] = Field(default_factory=list)


class Scenario(Definitions):
    description: Text = ""
    remove: TextList = Field(default_factory=list)

    @property
    def is_draft(self) -> bool:
        return bool(self.sources or self.overrides or self.jobs is not None or self.calendars or self.remove)


class _ScenarioFile(Section):
    scenarios: dict[str, Scenario] = Field(min_length=1)


class Part[D: Definitions](NamedTuple):
    """The project's own definitions, or a scenario's."""

    scenario: str
    settings: D
    document: Document
    folder: Path
    key: str = ""  # what picks the scenario: its name, or the path of its own file

    def problem(self, path: KeyPath, message: str = "") -> Problem:
        return Problem(*self.document.place(path), message)


class _Within(Document):
    """One scenario's table, as a document of its own."""

    def __init__(self, whole: Document, scenario: str) -> None:
        self.name, self.data = whole.name, whole.data["scenarios"][scenario]
        self._whole, self._scenario = whole, scenario

    @override
    def place(self, path: KeyPath) -> tuple[str, int]:
        return self._whole.place(("scenarios", self._scenario, *path))


def scenario_part(name: str, settings: Scenario, document: Document, folder: Path) -> Part[Scenario]:
    return Part(name, settings, _Within(document, name), folder, name)


def scenarios_in(document: Document, folder: Path) -> Iterator[Part[Scenario]]:
    """Of a file that holds nothing else."""
    for name, settings in _ScenarioFile.read(document.data, document.place).scenarios.items():
        yield scenario_part(name, settings, document, folder)._replace(key=document.name)
