"""The project file."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from slicecast.api.scenarios import Definitions, Part, Scenario, scenario_part, scenarios_in
from slicecast.api.site_settings import Capacity, Members, ServiceSettings
from slicecast.api.unattended_settings import Email, MailedForecast, Purge
from slicecast.model.clock import Clock
from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError, InputError, Problem, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.keys import one_of
from slicecast.model.moments import parse_clock_time
from slicecast.model.settings import KeyPath, Section, Text, TextList, ZoneName, checked, one_or_many, parsed
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import parse_zone
from slicecast.sources.calendars import CalendarSettings
from slicecast.sources.contents import read_text
from slicecast.sources.documents import at, list_at
from slicecast.sources.history_table import HistorySettings
from slicecast.sources.settings import Override, Source
from slicecast.sources.toml import Document

type Scenarios = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


class Settings(Definitions):
    timezone: ZoneName | None = None
    day_start: Annotated[str, checked(parse_clock_time)] = "00:00"
    default_duration: Annotated[str, checked(parse_seconds)] = "1m"
    store: Text = "slicecast.db"
    reports: Text = "reports"
    pools: dict[str, Capacity] = Field(default_factory=dict)
    host_groups: dict[str, Members] = Field(default_factory=dict)
    services: dict[str, ServiceSettings] = Field(default_factory=dict)
    history: HistorySettings | None = None
    global_events: TextList = Field(default_factory=list)
    external_events: Annotated[str, parsed(one_of("assume", "block"))] = "assume"
    warm_up: Annotated[str, checked(parse_seconds)] = "2d"
    scenarios: dict[str, Scenario] = Field(default_factory=dict)
    forecasts: dict[str, MailedForecast] = Field(default_factory=dict)
    email: Email | None = None
    purge: Purge = Purge()


def machine_zone() -> str:
    import tzlocal

    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_zone(tzlocal.get_localzone_name() or "UTC").key
    except BadValueError, KeyError, ValueError:
        raise SlicecastError(
            'This machine\'s time zone has no IANA name. Set timezone = "Europe/Paris", or the like, in the '
            "project file, or pass --timezone."
        ) from None


@dataclass(frozen=True)
class ProjectFile:
    settings: Settings
    folder: Path
    document: Document
    mistakes: Sequence[Problem] = ()  # with any, the settings are only those that have none

    @classmethod
    def read(cls, path: Path) -> ProjectFile:
        """Given the file or its folder."""
        path = path / "slicecast.toml" if path.is_dir() else path
        if not path.exists():
            raise SlicecastError(
                f"There is no project file {path}. Name one with --config, write one with `slicecast init FILE...`, "
                "or do without: `slicecast preview FILE...`."
            )
        document = Document(path.name, read_text(path, str(path)))
        folder = path.absolute().parent
        try:
            return cls(Settings.read(document.data, document.place), folder, document)
        except InputError as error:
            return cls(_sound_part(document.data), folder, document, error.problems)

    @cached_property
    def timezone(self) -> str:
        return self.settings.timezone or machine_zone()

    def clock(self, forecast: Forecast) -> Clock:
        return Clock(parse_zone(forecast.timezone or self.timezone), parse_clock_time(self.settings.day_start))

    def path(self, relative: str) -> Path:
        return self.folder / Path(relative).expanduser()

    def problem(self, path: KeyPath, message: str = "") -> Problem:
        return Problem(*self.document.place(path), message)

    def scenario_keys(self, typed: Scenarios) -> tuple[str, ...]:
        """Each scenario's name, or its file's path from the project's folder. One named twice counts once."""

        def key(text: str) -> str:
            is_file = text not in self.settings.scenarios and text.lower().endswith(".toml") and Path(text).exists()
            return Path(os.path.relpath(text, self.folder)).as_posix() if is_file else text

        return tuple(dict.fromkeys(key(str(each)) for each in one_or_many(typed or ())))

    def scenarios(self, keys: Sequence[str]) -> list[Part[Scenario]]:
        parts, known = [], self.settings.scenarios
        for key in keys:
            if key in known:
                parts.append(scenario_part(key, known[key], self.document, self.folder))
            elif key.lower().endswith(".toml"):
                parts += scenarios_in(Document(key, read_text(self.path(key), key)), self.path(key).parent)
            else:
                advice = suggest(key, known) or f"Add a [scenarios.{key}] section to it."
                raise SlicecastError(f"{self.document.name} has no scenario {quote(key)}. {advice}")
        return parts

    def digest(self, name: str, scenarios: Sequence[Part[Scenario]], files_digest: str) -> str:
        """Changes when anything does that a build of this forecast depends on."""
        data = self.document.data
        apart = ("forecasts", "scenarios", "email", "purge", "store", "reports")
        shared = {key: value for key, value in data.items() if key not in apart}
        own = {
            key: value for key, value in data.get("forecasts", {}).get(name, {}).items() if not key.startswith("email_")
        }
        tried = [part.document.data for part in scenarios]
        text = json.dumps([shared, own, tried, self.timezone, files_digest], default=str, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def _sound_part(data: dict[str, Any]) -> Settings:
    """The settings that have no mistake, so that the sources can be checked too, and the failure mailed.

    A source or override with nothing sound becomes None, which keeps the others in their places.
    """

    def sound(section: type[Section], given: object) -> Section | None:
        try:
            return section.read(given)
        except InputError:
            return None

    values: dict[str, object] = {
        key: data[key]
        for key in ("timezone", "day_start", "default_duration", "email")
        if key in data and sound(Settings, {key: data[key]})
    }

    def paths_only(source: object) -> Section | None:
        return sound(Source, {"path": at(source, "path"), "on_error": "skip"})

    def where_only(override: object) -> Section | None:
        return sound(Override, {"where": at(override, "where"), "set": {}})

    lists = {
        "sources": [sound(Source, each) or paths_only(each) for each in list_at(data, "sources")],
        "overrides": [sound(Override, each) or where_only(each) for each in list_at(data, "overrides")],
    }
    forecasts = data["forecasts"] if isinstance(data.get("forecasts"), dict) else {}
    recipients = {
        name: {"email_to": keys.get("email_to", [])} for name, keys in forecasts.items() if isinstance(keys, dict)
    }
    values["forecasts"] = {name: keys for name, keys in recipients.items() if sound(MailedForecast, keys)}
    calendars = data["calendars"] if isinstance(data.get("calendars"), dict) else {}
    values["calendars"] = {name: keys if sound(CalendarSettings, keys) else {} for name, keys in calendars.items()}
    return Settings.read(values).model_copy(update=lists)
