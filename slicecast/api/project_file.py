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

from slicecast.api.site_settings import Capacity, Members, Rule, ServiceSettings, parse_capacity
from slicecast.api.unattended_settings import Email, MailedForecast, Purge
from slicecast.model.clock import Clock
from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError, InputError, Problem, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.keys import one_of
from slicecast.model.moments import parse_clock_time
from slicecast.model.progress import Progress, silent
from slicecast.model.settings import KeyPath, Section, Text, TextList, ZoneName, checked, parsed
from slicecast.model.site import Service, Site
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import parse_zone
from slicecast.simulation.outages import concerns_a_job
from slicecast.sources.calendars import CalendarSettings, read_calendars
from slicecast.sources.contents import read_text
from slicecast.sources.documents import at, list_at
from slicecast.sources.estate import Estate, Layer, read_estate
from slicecast.sources.files import Gathered, gather, open_file
from slicecast.sources.history import HistorySettings, read_history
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
    pools: dict[str, Capacity] = Field(default_factory=dict)
    host_groups: dict[str, Members] = Field(default_factory=dict)
    services: dict[str, ServiceSettings] = Field(default_factory=dict)
    rules: list[Rule] = Field(default_factory=list)
    history: HistorySettings | None = None
    global_events: TextList = Field(default_factory=list)
    external_events: Annotated[str, parsed(one_of("assume", "block"))] = "assume"
    warm_up: Annotated[str, checked(parse_seconds)] = "2d"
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

        def opened(path: str | None, options: FileOptions) -> SourceFile | None:
            source = Source(path="", **{key: getattr(options, key) for key in FileOptions.model_fields})
            try:
                return open_file(self.path(path), path, source, "table") if path else None
            except InputError as error:
                gathered.problems += error.problems
                return None

        for name, calendar in self.settings.calendars.items():
            files = {key: opened(getattr(calendar, key), calendar) for key in ("path", "except_path")}
            gathered.date_lists |= {(name, key): file for key, file in files.items() if file}
        if history := self.settings.history:
            gathered.history = opened(history.path, history)
        return gathered

    def site(self, estate: Estate) -> Site:
        settings = self.settings
        return Site(
            {name: parse_capacity(text) for name, text in settings.pools.items()},
            settings.host_groups,
            {**estate.services, **{name: Service(s.jobs, s.deadline, s.days) for name, s in settings.services.items()}},
            [rule.downtime(self.clock(Forecast())) for rule in settings.rules if rule.enabled],
            settings.global_events,
            settings.external_events,
            parse_seconds(settings.warm_up) if "warm_up" in settings.model_fields_set else 0,
            self.timezone,
        )

    def estate(self, gathered: Gathered, progress: Progress = silent) -> Estate:
        inline = SourceFile(self.document.name, "", "toml", Source(path=""))
        overrides = enumerate(self.settings.overrides)
        calendars, problems = read_calendars(self.settings.calendars, gathered.date_lists, self.problem)
        estate = read_estate(
            Layer(
                gathered,
                (inline, read_jobs(self.document)),
                [(override, self.problem(("overrides", n, "where"))) for n, override in overrides if override],
            ),
            [],
            {"timezone": self.timezone, "day_start": self.settings.day_start},
            parse_seconds(self.settings.default_duration),
            calendars,
            progress,
        )
        for place, rule in enumerate(self.settings.rules):
            if rule.enabled and not concerns_a_job(
                rule.downtime(self.clock(Forecast())), estate.jobs, self.site(estate)
            ):
                estate.remarks.warnings.append(self.problem(("rules", place, "where"), "this downtime matches no job."))
        if (settings := self.settings.history) and gathered.history:
            for name in set(settings.periods) - calendars.keys():
                message = f"history.periods: {quote(name)} is not a calendar. {suggest(name, calendars)}"
                problems.append(self.problem(("history", "periods"), message))
            periods = {name: calendars[name] for name in settings.periods if name in calendars}
            try:
                history, notes = read_history(gathered.history, settings, estate.jobs, periods)
                estate.remarks.warnings.extend(notes)
                estate = replace(estate, history=history)
            except InputError as error:
                problems += error.problems
        return replace(estate, faults=[*estate.faults, *problems])

    def digest(self, name: str, sources_digest: str) -> str:
        """Changes when anything does that a build of this forecast depends on."""
        data = self.document.data
        shared = {
            key: value for key, value in data.items() if key not in ("forecasts", "email", "purge", "store", "reports")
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
