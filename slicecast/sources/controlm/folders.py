"""Passes each folder's rules and prerequisites down, and gives every job its name, days and waits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.sources.controlm import events, values
from slicecast.sources.controlm.calendars import ALWAYS, NEVER, Context, Library, shifts_first
from slicecast.sources.controlm.definitions import (
    AUTOMATIC,
    MANUAL,
    Cycle,
    Definition,
    Kind,
    Unmodelled,
    When,
)
from slicecast.sources.controlm.events import EventUse, Waits
from slicecast.sources.controlm.timing import LIFTED
from slicecast.sources.controlm.tokens import WEEKDAYS, rests_on_week_start
from slicecast.sources.settings import Source, is_time

_INCLUDE = "to forecast it, give the source include_manual = true, or `preview` --include-manual"
_MANUAL_FOLDER = f"its folder is ordered by hand; {_INCLUDE}"
_NO_DATES = f"no date rule orders it; {_INCLUDE}"
_CONDITIONAL = "it waits for an event that is added only on a condition, such as a failure"
_REFERENCE = "a sub-folder that takes its jobs from another folder by reference"
_PASSED_DOWN = ("host", "application", "sub_application", "owner", "zone", "priority")


class Scope(NamedTuple):
    """What the folders around a job, and then the job itself, have settled."""

    context: int  # its number among the walk's contexts
    server: str
    folder: str = ""
    calendar: str = ""
    user_daily: str = ""
    ordered_at: int | None = None
    ordered_by: str = ""
    windows: tuple[tuple[str, str], ...] = ()
    days_kept: int = 0
    cycle: Cycle | None = None
    confirm: bool = False
    waits: Waits = ()
    after: str = ""
    adjusted: tuple[str, str] = ("", "")  # the outermost folder that adjusts events, and how
    defaults: Definition = Definition(Kind.FOLDER, "", 0)
    unmodelled: tuple[str, ...] = ()
    not_forecast: str = ""
    fault: BadValueError | None = None


@dataclass(slots=True)
class Job:
    name: str
    own: Definition
    scope: Scope  # its folder's
    not_forecast: str = ""
    fault: BadValueError | None = None
    calendar: str = ""
    waits: Waits = ()
    adds: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    after_if_scheduled: tuple[str, ...] = ()
    unmodelled: tuple[str, ...] = ()

    @property
    def cycle(self) -> Cycle | None:
        return self.own.cycle or self.scope.cycle


class _Days(NamedTuple):
    context: int  # for what it holds
    calendar: str
    by_hand: bool
    unmodelled: tuple[str, ...]


class Walk:
    """Through the folders of one export."""

    def __init__(self, source: Source, library: Library, use: EventUse) -> None:
        self._source, self._library, self._use = source, library, use
        self._contexts: list[Context] = []
        self._numbers: dict[Context, int] = {}
        self._days: dict[tuple[When, int, object], _Days | BadValueError] = {}
        self.counts_weekdays = False

    def jobs(self, top: Definition, server: str, name: str) -> list[Job]:
        first_weekday = WEEKDAYS.index((self._source.first_weekday or "mon").upper())
        scope = Scope(self._number(Context(server, first_weekday, self._source.date_order)), server)
        try:
            scope = self._ordered(scope, top.order_method)
        except BadValueError as error:
            scope = scope._replace(fault=error)
        return [self._job(top, name, scope)] if top.kind is Kind.JOB else self._folder(top, name, scope)

    def _number(self, context: Context) -> int:
        if (number := self._numbers.setdefault(context, len(self._contexts))) == len(self._contexts):
            self._contexts.append(context)
        return number

    def _ordered(self, scope: Scope, method: str) -> Scope:
        if method in (AUTOMATIC, MANUAL):
            return scope._replace(not_forecast=_MANUAL_FOLDER * (method == MANUAL and not self._source.include_manual))
        if not (how := self._source.user_dailies.get(method)):
            raise values.MissingError(
                f"is ordered by the User Daily {quote(method)}. Add its time, or the job that runs it, to the source:\n"
                f'user_dailies.{values.toml_key(method)} = "12:00"  # or "folder/job"'
            )
        if is_time(how):
            return scope._replace(user_daily=method, ordered_at=values.time_of_day(how, "the User Daily's time"))
        return scope._replace(user_daily=method, ordered_by=how)

    def _folder(self, folder: Definition, path: str, outer: Scope) -> list[Job]:
        scope, jobs, smart = outer._replace(folder=path), [], folder.kind is Kind.SMART_FOLDER
        try:
            if folder.fault:
                raise BadValueError(folder.fault)
            if smart and not scope.not_forecast and not scope.fault:
                scope = self._entered(folder, scope)
        except BadValueError as error:
            scope = scope._replace(fault=error if isinstance(error, values.MissingError) else _of_folder(folder, error))
        if not folder.children and (folder.fault or Unmodelled.REFERENCE in folder.unmodelled):
            jobs.append(Job(path, _marker(folder), scope, not_forecast=_REFERENCE, fault=scope.fault))
        elif smart and not scope.not_forecast and self._needs_a_start(folder):
            jobs.append(self._job(_marker(folder), f"{path} (start)", scope._replace(cycle=None)))
            scope = scope._replace(waits=(), confirm=False, after=jobs[0].name)
        for child, name in named(folder.children):
            if child.kind is Kind.JOB:
                jobs.append(self._job(child, f"{path}/{name}", scope))
            else:
                jobs += self._folder(child, f"{path}/{name}", scope)
        if smart and (folder.adds or self._use.others_await(folder)):
            jobs.append(self._end(folder, jobs, scope))
        return jobs

    def _entered(self, folder: Definition, scope: Scope) -> Scope:
        days = self._order_dates(folder, scope)
        waits, unsure = events.waits_of(folder.waits)
        unmodelled = (
            *(scope.unmodelled + folder.unmodelled + days.unmodelled + unsure),
            *events.unmodelled_dates(folder.waits),
            *(Unmodelled.FOLDER_RESOURCE,) * bool(folder.pools or folder.locks),
            *(Unmodelled.FOLDER_CYCLE,) * bool(folder.cycle),
        )
        kept = [folder.days_kept, *(when.days_kept for name, when in folder.calendars if name in folder.when.included)]
        passed = {key: getattr(folder, key) or getattr(scope.defaults, key) for key in _PASSED_DOWN}
        return scope._replace(
            context=days.context,
            calendar=days.calendar,
            windows=scope.windows + (folder.window,) * any(folder.window),
            days_kept=max(scope.days_kept, *map(values.days_kept, kept)),
            cycle=folder.cycle or scope.cycle,
            confirm=folder.confirm or scope.confirm,
            waits=scope.waits + waits,
            adjusted=scope.adjusted if scope.adjusted[1] else (scope.folder, folder.adjust_events),
            defaults=Definition(Kind.FOLDER, "", 0, **passed),
            unmodelled=unmodelled,
            not_forecast=_NO_DATES * ((days.by_hand or folder.by_hand) and not self._source.include_manual),
        )

    def _needs_a_start(self, folder: Definition) -> bool:
        """A folder waits once. Its jobs can wait in its place, unless the events may go, or are dated from its days."""
        dated = any(date not in events.ORDER_DATE for _, date in events.awaited(folder))
        return dated or self._use.others_delete(folder)

    def _end(self, folder: Definition, jobs: list[Job], scope: Scope) -> Job:
        """A job of no duration that posts the folder's events once all its jobs have ended, however late."""
        lifted = tuple((since, LIFTED) for since, _ in scope.windows)
        kept = max([scope.days_kept, *(int(job.own.days_kept) for job in jobs if job.own.days_kept.isdecimal())])
        scope = scope._replace(windows=lifted, days_kept=min(kept + 1, values.FOREVER), cycle=None, unmodelled=())
        end = self._job(
            replace(_marker(folder), adds=folder.adds, deletes=folder.deletes), f"{scope.folder} (end)", scope
        )
        end.after_if_scheduled = tuple(job.name for job in jobs)
        end.unmodelled += (Unmodelled.CYCLE_IN_FOLDER,) * any(job.cycle for job in jobs)
        return end

    def _job(self, own: Definition, name: str, scope: Scope) -> Job:
        job = Job(name, own, scope, scope.not_forecast, scope.fault)
        try:
            # A job that is never ordered still shows that its events do not come from outside.
            if own.adds:
                job.adds = tuple([events.spelt(event).removesuffix("@any") for event in own.adds])
            if own.fault:
                raise BadValueError(own.fault)
            if not job.not_forecast and not job.fault:
                self._settle(job, own, scope)
        except BadValueError as error:
            job.fault = error
        return job

    def _settle(self, job: Job, own: Definition, scope: Scope) -> None:
        days = self._order_dates(own, scope)
        if (days.by_hand or own.by_hand) and not self._source.include_manual:
            job.not_forecast = _NO_DATES
            return
        job.calendar, job.waits = days.calendar, scope.waits
        job.unmodelled = scope.unmodelled + own.unmodelled + days.unmodelled
        if own.waits or own.adds or own.deletes:
            waits, unsure = events.waits_of(own.waits)
            job.waits += waits
            job.deletes = tuple(map(events.spelt, own.deletes))
            job.unmodelled += unsure + events.unmodelled_dates(own.waits + own.adds + own.deletes)
        if job.cycle and not events.consumed(own) <= self._use.added:
            job.unmodelled += (Unmodelled.CYCLE_EVENT,)
        if job.waits:
            job.waits = self._use.expected(job.waits)
            job.not_forecast = "" if all(job.waits) else _CONDITIONAL

    def _order_dates(self, own: Definition, scope: Scope) -> _Days:
        key = own.when, scope.context, own.calendars
        if (found := self._days.get(key)) is None:
            try:
                found = self._worked_out(own, self._contexts[scope.context])
            except BadValueError as error:
                found = error
            self._days[key] = found
        if isinstance(found, BadValueError):
            raise found.with_traceback(None)
        return found

    def _worked_out(self, own: Definition, context: Context) -> _Days:
        context = context._replace(rule_based=context.rule_based + own.calendars)
        rules = [own.when, *(when for _, when in own.calendars)]
        self.counts_weekdays |= any(rests_on_week_start(text) for when in rules for text in when.week_days)
        days = self._library.days(own.when, context)
        by_hand, days = days is NEVER, (context.parent or ALWAYS) if days is NEVER else days
        unmodelled = (Unmodelled.SHIFT_FIRST,) * any(map(shifts_first, rules))
        return _Days(self._number(context._replace(parent=days)), self._library.name_of(days), by_hand, unmodelled)


def named(definitions: list[Definition]) -> Iterator[tuple[Definition, str]]:
    """Names may repeat in a folder. A comma would part a name in a list of jobs."""
    seen: dict[str, int] = {}
    for each in definitions:
        number = seen[each.name] = seen.get(each.name, 0) + 1
        name = events.plain(each.name, re.compile("[,()]")) if "," in each.name else each.name
        yield each, name if number == 1 else f"{name} #{number}"


def _of_folder(folder: Definition, error: BadValueError) -> BadValueError:
    return BadValueError(f"in its folder, on line {folder.line}: {error}")


def _marker(folder: Definition) -> Definition:
    return Definition(Kind.JOB, folder.name, folder.line, dummy=True)
