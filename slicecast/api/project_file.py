"""The project file."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from slicecast.api.unattended_settings import Email, MailedForecast, Purge
from slicecast.model.clock import Clock
from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError, InputError, Problem, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.moments import parse_clock_time
from slicecast.model.progress import Progress, silent
from slicecast.model.settings import KeyPath, Section, Text, ZoneName, checked
from slicecast.model.zones import parse_zone
from slicecast.sources.calendars import CalendarSettings, read_calendars
from slicecast.sources.contents import read_text
from slicecast.sources.documents import at, list_at
from slicecast.sources.estate import Estate, read_estate
from slicecast.sources.files import Gathered, gather, open_file
from slicecast.sources.settings import FileOptions, Override, Source
from slicecast.sources.sheet import SourceFile
from slicecast.sources.toml import Document, read_jobs


class Settings(Section):
    timezone: ZoneName | None = None
    day_start: Annotated[str, checked(parse_clock_time)] = "00:00"
    default_duration: Annotated[str, checked(parse_seconds)] = "1m"
    store: Text = "slicecast.db"
    reports: Text = "reports"
    sources: list[Source] = Field(default_factory=list)
    overrides: list[Override] = Field(default_factory=list)
    jobs: Any = None  # read with the sources, so that one bad job does not hide the stored builds
    calendars: dict[str, CalendarSettings] = Field(default_factory=dict)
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

    def require_sound(self) -> None:
        """Raises the file's mistakes, and with them those of the sources that it names."""
        if self.mistakes:
            estate = self.estate(self.gather())
            raise InputError([*self.mistakes, *estate.faults, *estate.unreadable])

    @cached_property
    def timezone(self) -> str:
        return self.settings.timezone or machine_zone()

    def clock(self, forecast: Forecast) -> Clock:
        return Clock(parse_zone(forecast.timezone or self.timezone), parse_clock_time(self.settings.day_start))

    def path(self, relative: str) -> Path:
        return self.folder / Path(relative).expanduser()

    def problem(self, path: KeyPath, message: str = "") -> Problem:
        return Problem(*self.document.place(path), message)

    def gather(self) -> Gathered:
        sources = enumerate(self.settings.sources)
        gathered = gather([(each, self.problem(("sources", n, "path"))) for n, each in sources if each], self.folder)
        for name, calendar in self.settings.calendars.items():
            for key, path in (("path", calendar.path), ("except_path", calendar.except_path)):
                try:
                    if path:
                        options = {key: getattr(calendar, key) for key in FileOptions.model_fields}
                        gathered.date_lists[name, key] = open_file(
                            self.path(path), path, Source(path=path, **options), "table"
                        )
                except InputError as error:
                    gathered.problems += error.problems
        return gathered

    def estate(self, gathered: Gathered, progress: Progress = silent) -> Estate:
        inline = SourceFile(self.document.name, "", "toml", Source(path=""))
        overrides = enumerate(self.settings.overrides)
        calendars, problems = read_calendars(self.settings.calendars, gathered.date_lists, self.problem)
        estate = read_estate(
            gathered,
            (inline, read_jobs(self.document)),
            {"timezone": self.timezone, "day_start": self.settings.day_start},
            parse_seconds(self.settings.default_duration),
            calendars,
            [(override, self.problem(("overrides", n, "where"))) for n, override in overrides if override],
            progress,
        )
        return replace(estate, faults=[*estate.faults, *problems])

    def digest(self, name: str, sources_digest: str) -> str:
        """Changes when anything does that a build of this forecast depends on."""
        data = self.document.data
        shared = {
            key: data.get(key) for key in ("day_start", "default_duration", "sources", "overrides", "jobs", "calendars")
        }
        own = {
            key: value for key, value in data.get("forecasts", {}).get(name, {}).items() if not key.startswith("email_")
        }
        text = json.dumps([shared, own, self.timezone, sources_digest], default=str, sort_keys=True)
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
