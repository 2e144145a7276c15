"""The job table: every job of a project, as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, ints
from slicecast.model.clock import Clock
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.keys import BOOLEAN_KEYS, JOB_KEYS, LABEL, column_of, parse_boolean
from slicecast.model.moments import parse_clock_time
from slicecast.model.texts import Texts, matcher
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import parse_zone

type Where = Mapping[str, Sequence[str]]

# Stand for an instant that is not given. They leave room for arithmetic.
EARLIEST, LATEST = -(1 << 40), 1 << 40

# Columns beside the job keys: the name before it was made unique, and why a job has no forecast.
PROGRAM, NOT_FORECAST = "program", "not_forecast"
DURATION_FROM = "duration_from"  # override, scenario or history, where the job's own duration is not used
DUMMY = "dummy"  # as that: the job is never submitted, so only an override of its exact name gives it a run time
NOT_MODELLED = "not_modelled"  # what may change its timing and is not in the forecast, parted by "; "
SCHEDULE_PLACE = "schedule_place"  # file:line, where the schedule is not in the job's own file
PACED_FROM_END = "paced_from_end"  # its interval begins when its last run ends
FORMER_ADDS = "former_adds"  # the events that the job added before a scenario changed it


@dataclass(frozen=True)
class Keys:
    """The keys and labels of some jobs, as text. A key that no job has may be absent."""

    columns: dict[str, Texts]
    line: Ints

    @classmethod
    def joined(cls, parts: Sequence[Keys]) -> Keys:
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {name: Texts.joined([part[name] for part in parts]) for name in names}
        return cls(columns, np.concatenate([ints([]), *(part.line for part in parts)]))

    def __len__(self) -> int:
        return len(self.line)

    def __getitem__(self, column: str) -> Texts:
        return self.columns.get(column, self._blank)

    @cached_property
    def _blank(self) -> Texts:
        return Texts.filled("", len(self))

    @property
    def labels(self) -> list[str]:
        return [column for column in self.columns if column.startswith(LABEL)]

    def take(self, rows: Ints | Flags) -> Keys:
        return Keys({name: texts.take(rows) for name, texts in self.columns.items()}, self.line[rows])

    def lookup(self, key: str) -> Texts:
        """The column that a user means by a job key or label."""
        column = column_of(key)
        if column.startswith(LABEL) and column not in self.columns:
            known = [*(label.removeprefix(LABEL) for label in self.labels), "source", *JOB_KEYS]
            raise BadValueError(f"No job has the key or label {quote(key)}. {suggest(key, known)}")
        return self[column]

    def matching(self, where: Where) -> Flags:
        """All keys must match; any glob of a key may."""
        found = np.ones(len(self), np.bool_)
        for key, globs in where.items():
            if key in BOOLEAN_KEYS:
                globs = [str(parse_boolean(glob)).lower() for glob in globs]
            matches = self.lookup(key).test(matcher(globs))
            if key == "name":
                matches |= self[PROGRAM].test(matcher(globs)) & self[PROGRAM].given()
            found &= matches
        return found

    def problem(self, row: int | np.integer, message: str) -> Problem:
        return Problem(self["source"][row], int(self.line[row]), message, self["name"][row])

    def clocks(self) -> tuple[Ints, list[Clock]]:
        """The distinct clocks, after the number of each job's."""
        return self._clocks

    @cached_property
    def _clocks(self) -> tuple[Ints, list[Clock]]:
        zone, day_start = self["timezone"], self["day_start"]
        codes, rows = distinct(zone.codes, day_start.codes)
        return codes, [Clock(parse_zone(zone[row]), parse_clock_time(day_start[row])) for row in rows]


@dataclass(frozen=True)
class JobTable:
    """Valid jobs: their keys as text, and as numbers those that decide when and how long they run."""

    keys: Keys
    duration: Ints
    at: Ints  # LATEST for a recurring job
    anchor: Ints  # LATEST if not given
    active_from: Ints
    active_until: Ints
    delay: Ints
    jitter: Ints

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def names(self) -> Texts:
        return self.keys["name"]

    @property
    def one_time(self) -> Flags:
        return self.at != LATEST

    @cached_property
    def forecastable(self) -> Flags:
        return ~self.keys[NOT_FORECAST].given()

    @cached_property
    def assumed_duration(self) -> Flags:
        return ~self.keys["duration"].given() & ~self.keys[DURATION_FROM].given()

    def flag(self, key: str) -> Flags:
        return self.keys[key].test("true".__eq__)

    def numbers(self) -> dict[str, Ints]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "keys"}

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(self.keys.take(rows), **{name: column[rows] for name, column in self.numbers().items()})
