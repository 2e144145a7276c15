"""Checks the keys of all jobs, and works out the numbers. Each distinct text is parsed once."""

from collections.abc import Callable, Mapping
from datetime import date

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.calendars import Calendar
from slicecast.model.clock import Clock
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.jobs import EARLIEST, LATEST, NOT_FORECAST, JobTable, Keys
from slicecast.model.keys import JOB_KEYS
from slicecast.model.limits import FIRST_YEAR, LAST_YEAR
from slicecast.model.moments import Moment, parse_moment
from slicecast.model.texts import Texts
from slicecast.model.wording import quote, suggest
from slicecast.schedules.dialects import parse_dialect, parse_schedules
from slicecast.schedules.engine import Schedules
from slicecast.schedules.kinds import Schedule, Untimed


class Validation:
    """`problems` pairs each fault with the row that has it."""

    def __init__(self, keys: Keys, default_duration: int, calendars: Mapping[str, Calendar]) -> None:
        self._keys, self._calendars = keys, calendars
        self.problems: list[tuple[int, Problem]] = []
        self._valid = np.ones(len(keys), np.bool_)
        parsers = {**JOB_KEYS, "dialect": parse_dialect, "calendar": self._calendar, "except_calendar": self._calendar}
        self._parsed = {key: self._parse(key, parse) for key, parse in parsers.items() if parse is not str}
        self._check_names()
        schedules = self._schedules()
        moments = self._moments()
        seconds = {
            key: ints([value if isinstance(value, int) else default for value in self._parsed[key]])[keys[key].codes]
            for key, default in (("duration", default_duration), ("delay", 0), ("jitter", 0))
        }
        jobs = JobTable(Keys(keys.columns | {NOT_FORECAST: self._reasons(schedules)}, keys.line), **seconds, **moments)
        self.jobs, self.schedules = (
            (jobs, schedules) if self._valid.all() else (jobs.take(self._valid), schedules.take(self._valid))
        )

    def _refuse(self, rows: Flags, message: Callable[[int], str]) -> None:
        self._valid &= ~rows
        self.problems += [(row, self._keys.problem(row, message(row))) for row in np.flatnonzero(rows).tolist()]

    def _refuse_codes(self, codes: Ints, messages: dict[int, str]) -> None:
        if messages:
            self._refuse(np.isin(codes, list(messages)), lambda row: messages[int(codes[row])])

    def _parse(self, key: str, parse: Callable[[str], object]) -> list[object]:
        """What each distinct text of the column means, or None."""
        texts, messages, values = self._keys[key], {}, list[object]()
        for code, text in enumerate(texts.values):
            try:
                values.append(parse(text) if text else None)
            except BadValueError as error:
                values.append(None)
                messages[code] = f"{key} {error}"
        self._refuse_codes(texts.codes, messages)
        return values

    def _calendar(self, name: str) -> Calendar:
        if name not in self._calendars:
            advice = suggest(name, self._calendars) or f"Add a [calendars.{name}] section to the project file."
            raise BadValueError(f"{quote(name)} is not a calendar of the project. {advice}")
        return self._calendars[name]

    def _check_names(self) -> None:
        names = self._keys["name"]
        self._refuse(~names.given(), lambda _: "has no name. Give it one.")
        if np.bincount(names.codes).max(initial=0) > 1:
            first = np.full(len(names.values), len(names))
            np.minimum.at(first, names.codes, np.arange(len(names)))
            first = first[names.codes]
            self._refuse(
                names.given() & (first != np.arange(len(names))),
                lambda row: (
                    f"the job at {self._keys.problem(first[row], '').place} has this name already. "
                    "Rename one, or give one job both schedules with ; between them."
                ),
            )

    def _schedules(self) -> Schedules:
        texts, dialects = self._keys["schedule"], self._keys["dialect"]
        ways = ints([self._keys[key].given() for key in ("schedule", "at", "triggered_by")]).sum(axis=0)
        self._refuse(ways > 1, lambda _: "has more than one of `schedule`, `at` and `triggered_by`. Keep one.")
        self._refuse(
            (ways == 0) & ~self._keys[NOT_FORECAST].given(),
            lambda _: "has no `schedule`. Give it one, or `at` to run it once, or `triggered_by`.",
        )
        codes, rows = distinct(texts.codes, dialects.codes)
        parsed, messages = list[tuple[Schedule, ...]](), {}
        for text, code in zip(texts.cells(rows).tolist(), dialects.codes[rows].tolist(), strict=True):
            dialect = self._parsed["dialect"][code]
            try:
                parsed.append(parse_schedules(text, dialect) if text and isinstance(dialect, str) else ())
            except BadValueError as error:
                messages[len(parsed)] = f"schedule {error}"
                parsed.append(())
        self._refuse_codes(codes, messages)
        return Schedules(codes, parsed, self._calendars)

    def _moments(self) -> dict[str, Ints]:
        timed = self._valid.copy()
        numbers = {
            "at": self._instants("at", timed, Clock.start_of, LATEST),
            "anchor": self._instants("anchor", timed, Clock.start_of, LATEST),
            "active_from": self._instants("active_from", timed, Clock.start_of, EARLIEST),
            "active_until": self._instants("active_until", timed, Clock.end_of, LATEST),
        }
        since, until = self._keys["active_from"], self._keys["active_until"]
        self._refuse(
            numbers["active_until"] <= numbers["active_from"],
            lambda row: f"active_until {until[row]!r} is not after active_from {since[row]!r}. Correct one.",
        )
        return numbers

    def _instants(self, key: str, timed: Flags, place: Callable[[Clock, Moment], int], absent: int) -> Ints:
        instants = np.full(len(timed), absent)
        rows = np.flatnonzero(timed & self._keys[key].given())
        if len(rows):
            given = Keys({name: self._keys[name] for name in ("timezone", "day_start", key)}, self._keys.line).take(
                rows
            )
            clock, clocks = given.clocks()
            codes, examples = distinct(clock, given[key].codes)
            instants[rows] = ints(
                [place(clocks[clock[row]], _tamed(parse_moment(given[key][row]))) for row in examples]
            )[codes]
        return instants

    def _reasons(self, schedules: Schedules) -> Texts:
        reasons = self._keys[NOT_FORECAST]
        for code, members in enumerate(schedules.parsed):
            if members and type(members[0]) is Untimed:
                reasons = reasons.put((schedules.codes == code) & ~reasons.given(), members[0].reason)
        return reasons.put(self._keys["enabled"].test("false".__eq__), "disabled")


def _tamed(moment: Moment) -> Moment:
    """Exports write 9999-12-31 for 'for ever', and date arithmetic overflows there."""
    if moment.year < FIRST_YEAR:
        return date(FIRST_YEAR - 1, 1, 1)
    return date(LAST_YEAR + 20, 1, 1) if moment.year > LAST_YEAR + 20 else moment
