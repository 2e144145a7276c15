"""Turns the definitions of Control-M exports into ordinary job keys."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain

from slicecast.model.arrays import ints
from slicecast.model.calendars import Calendar
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import DUMMY, DURATION_FROM, NOT_FORECAST, NOT_MODELLED, Keys
from slicecast.model.keys import LABEL
from slicecast.model.moments import parse_clock_time
from slicecast.model.site import Service
from slicecast.model.texts import Texts
from slicecast.model.wording import count, quote
from slicecast.sources.controlm import json_export, values, xml_export
from slicecast.sources.controlm.adjusting import adjust_events
from slicecast.sources.controlm.calendars import Library
from slicecast.sources.controlm.definitions import Export, Unmodelled, everything
from slicecast.sources.controlm.events import EventUse, consumed, plain
from slicecast.sources.controlm.folders import Job, Walk, named
from slicecast.sources.controlm.timing import Times, Timing, service_of, times_of
from slicecast.sources.sheet import Sheet, SourceFile

type DayStarts = Callable[[SourceFile, Keys], Texts]  # each job's New Day, once defaults and overrides apply

_UNREADABLE = "it could not be read"
_WEEK_START = (
    "numbers its weekdays or counts in weeks, and Monday is taken to be day 1. "
    'To settle that, give the source first_weekday = "mon" or "sun".'
)
_LOCK_MODES = {"": "exclusive", "e": "exclusive", "exclusive": "exclusive", "s": "shared", "shared": "shared"}
_PAIR_MARKS = re.compile("[,;=]")


class Exports:
    """Read together, since one's jobs may need another's calendars and events."""

    def __init__(self, files: Sequence[SourceFile], calendars: Mapping[str, Calendar], day_starts: DayStarts) -> None:
        self._exports, self._day_starts = {id(file): _parsed(file) for file in files}, day_starts
        exports = self._exports.values()
        self._library = Library(calendars, {key: days for each in exports for key, days in each.calendars.items()})
        self._use = EventUse(everything([top for each in exports for top in each.top]))
        self._servers = defaultdict[str, set[str]](set)  # of each folder's name
        for file in files:
            for top in self._exports[id(file)].top:
                self._servers[file.prefix + top.name] |= {top.server or _given_server(file)} - {""}
        self._all_servers = set[str]().union(*self._servers.values())

    @property
    def calendars(self) -> Mapping[str, Calendar]:
        """The project's, the listed ones of the exports, and the date rules of the jobs read so far."""
        return self._library.calendars

    def read(self, file: SourceFile) -> Sheet:
        export, walk = self._exports.pop(id(file)), Walk(file.source, self._library, self._use)
        # Where a folder names no server, Control-M has only one.
        usual = _given_server(file) or (min(self._all_servers) if len(self._all_servers) == 1 else "")
        jobs = []
        for top in export.top:
            ((_, name),), server = named([top]), top.server or usual
            on_several = len(self._servers[file.prefix + top.name]) > 1
            jobs += walk.jobs(top, server, f"{server}/{name}" if on_several else name)
        adjust_events(jobs)
        sheet = Sheet(Keys(_identities(jobs), ints([job.own.line for job in jobs])), export.problems, export.warnings)
        day_starts = self._day_starts(file, sheet.keys).cells().tolist()
        cells = _Cells(file, by_server=len(self._all_servers) > 1)
        rows = list(chain.from_iterable(map(cells.of, jobs, day_starts, strict=True)))
        columns = [rows[place :: len(_Cells.COLUMNS)] for place in range(len(_Cells.COLUMNS))]
        sheet.keys.columns.update(_given(dict(zip(_Cells.COLUMNS, columns, strict=True))))
        sheet.keys.columns["dialect"] = Texts.filled("cron", len(jobs))
        sheet.problems += _problems(file, jobs)
        sheet.warnings += [Problem(file.name, 0, _WEEK_START)] * (
            walk.counts_weekdays and not file.source.first_weekday
        )
        sheet.services, sheet.shared = cells.services, bool(export.calendars or export.warnings)
        return sheet


def _parsed(file: SourceFile) -> Export:
    try:
        return xml_export.read(file) if re.match(r"\s*<", file.text) else json_export.read(file)
    except InputError as error:
        return Export(problems=error.problems)


def _given_server(file: SourceFile) -> str:
    return file.captured.get("server") or str(file.source.defaults.server)


def _identities(jobs: list[Job]) -> dict[str, Texts]:
    columns = {
        "name": [job.name for job in jobs],
        "folder": [job.scope.folder for job in jobs],
        "server": [job.scope.server for job in jobs],
        "host": [job.own.host or job.scope.defaults.host for job in jobs],
        "application": [job.own.application or job.scope.defaults.application for job in jobs],
        "owner": [job.own.owner or job.scope.defaults.owner for job in jobs],
        "description": [job.own.description for job in jobs],
        LABEL + "sub_application": [job.own.sub_application or job.scope.defaults.sub_application for job in jobs],
        LABEL + "user_daily": [job.scope.user_daily for job in jobs],
    }
    return _given(columns)


def _given(columns: Mapping[str, list[str]]) -> dict[str, Texts]:
    return {column: Texts.of(cells) for column, cells in columns.items() if any(cells)}


class _Cells:
    """The keys that decide when a job runs."""

    COLUMNS = (
        *(NOT_FORECAST, "adds", "schedule", "start_by", "repeat", "overlap", "calendar", "timezone", "duration"),
        *(
            DURATION_FROM,
            "ordered_by",
            "after",
            "after_if_scheduled",
            "waits_for",
            "deletes",
            "confirm",
            "needs",
            "locks",
        ),
        *("priority", "critical", NOT_MODELLED),
    )

    def __init__(self, file: SourceFile, *, by_server: bool) -> None:
        self._prefix, self._zones, self._by_server = file.prefix, file.source.time_zones, by_server
        self._times = cache(lambda timing, day_start: times_of(Timing(*timing), parse_clock_time(day_start)))
        self._needs, self._locks = cache(_needs), cache(_locks)
        self._stuck: set[str] = set()
        self.services: list[tuple[str, Service]] = []

    def of(self, job: Job, day_start: str) -> tuple[str, ...]:
        if not job.not_forecast and not job.fault:
            try:
                return self._forecast(job, day_start)
            except BadValueError as error:
                job.fault = error
        return _UNREADABLE if job.fault else job.not_forecast, ", ".join(job.adds), *[""] * (len(self.COLUMNS) - 2)

    def _forecast(self, job: Job, day_start: str) -> tuple[str, ...]:
        own, scope = job.own, job.scope
        confirm, zone = own.confirm or scope.confirm, own.zone or scope.defaults.zone
        linked = job.waits or job.after_if_scheduled or scope.after or scope.ordered_by
        timing = (
            (*scope.windows, own.window),
            scope.ordered_at,
            max(scope.days_kept, values.days_kept(own.days_kept)),
            own.cycle or scope.cycle,
            bool(linked or own.pools or own.locks or confirm),
            own.dummy,
            bool(own.deletes and job.cycle and consumed(own)),
            bool(scope.ordered_by),
        )
        times: Times = self._times(timing, day_start)
        needs, patterns = self._needs(own.pools)
        unmodelled = job.unmodelled + times.unmodelled + patterns
        if zone and scope.ordered_at is not None:
            unmodelled += (Unmodelled.DAILY_ZONE,)
        if times.not_forecast:
            self._stuck.add(job.name)
        elif self._stuck and not self._stuck.isdisjoint(job.after_if_scheduled):
            unmodelled += (Unmodelled.STUCK,)
        if (deadline := own.deadline) and deadline.from_ordering and scope.ordered_by:
            deadline, unmodelled = None, (*unmodelled, Unmodelled.DAILY_DEADLINE)
        cells = (
            times.not_forecast,
            ", ".join(job.adds),
            times.schedule,
            times.start_by,
            times.repeat,
            times.overlap,
            job.calendar,
            zone and self._zone(zone),
            "0s" if own.dummy else "",
            DUMMY if own.dummy else "",
            scope.ordered_by,
            scope.after and self._prefix + scope.after,
            ", ".join([self._prefix + name for name in job.after_if_scheduled]) if job.after_if_scheduled else "",
            ", ".join(map("|".join, job.waits)) if job.waits else "",
            ", ".join(job.deletes),
            "true" if confirm else "",
            needs,
            self._locks(own.locks, scope.server * self._by_server) if own.locks else "",
            values.priority(own.priority or scope.defaults.priority),
            "true" if own.critical else "",
            "; ".join(dict.fromkeys(unmodelled)) if unmodelled else "",
        )
        if deadline and not times.not_forecast:
            service = service_of(self._prefix + job.name, deadline, Timing(*timing), parse_clock_time(day_start))
            self.services.append((self._prefix + (deadline.service or job.name), service))
        return cells

    def _zone(self, code: str) -> str:
        """A code of three letters means what the site's table says, even where IANA has one like it."""
        if code in self._zones or "/" in code or code in ("UTC", "GMT"):
            return self._zones.get(code, code)
        raise values.MissingError(
            f"has the time zone {quote(code)}, which is the site's own code. Add its IANA name to the source:\n"
            f'time_zones.{values.toml_key(code)} = "America/New_York"'
        )


def _needs(pools: tuple[tuple[str, str], ...]) -> tuple[str, tuple[str, ...]]:
    amounts = Counter[str]()
    for name, quantity in pools:
        amounts[_resource(name)] += values.whole(quantity or "1", f"the quantity of {quote(name)},", 0, 9999)
    patterns = any("$" in name or name.endswith("@") for name in amounts)
    return ", ".join(f"{name}={amount}" for name, amount in amounts.items()), (Unmodelled.POOL_PATTERN,) * patterns


def _locks(locks: tuple[tuple[str, str], ...], server: str) -> str:
    """Each server has its own."""
    modes: dict[str, str] = {}
    for name, kind in locks:
        if not (mode := _LOCK_MODES.get(kind.lower())):
            raise BadValueError(f"the lock {quote(name)} cannot be {quote(kind)}. Use Exclusive or Shared.")
        name = "/".join(filter(None, (plain(server, _PAIR_MARKS), _resource(name))))
        modes[name] = min(mode, modes.get(name, mode))
    return ", ".join(f"{name}={mode}" for name, mode in modes.items())


def _resource(name: str) -> str:
    if not name:
        raise BadValueError("has a pool or lock with no name. Give it one.")
    return plain(name, _PAIR_MARKS)


def _problems(file: SourceFile, jobs: list[Job]) -> list[Problem]:
    problems, lacking = list[Problem](), defaultdict[str, list[Problem]](list)
    for job in jobs:
        if job.fault:
            problem = Problem(file.name, job.own.line, str(job.fault), file.prefix + job.name)
            is_shared = isinstance(job.fault, values.MissingError) or job.fault is job.scope.fault
            (lacking[problem.message] if is_shared else problems).append(problem)
    for first, *others in lacking.values():
        problems.append(first._replace(job=first.job + f" and {count(len(others), 'more job')}" * bool(others)))
    return problems
