"""Tables that the commands can print without pandas, which takes longer to import than a slice's runs to list."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.analysis.windows import Gap
from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.jobs import JobTable, Keys
from slicecast.model.keys import JOB_KEYS, LABEL
from slicecast.model.simulated import NEVER, Simulated, Status
from slicecast.model.texts import Texts

_RUN_ATTRIBUTES = ("application", "host", "target_host", "server", "folder", "owner", "source")


class Times(NamedTuple):
    instants: Ints  # NEVER where missing
    zone: ZoneInfo


class Dates(NamedTuple):
    days: Ints


class Counts(NamedTuple):
    values: Ints
    missing: Flags


type Column = Texts | Times | Dates | Counts | Ints | Flags | Sequence[object]
type Table = dict[str, Column]


def label_fields(keys: Keys, taken: Collection[str]) -> dict[str, str]:
    """A label goes by its own name, unless a field has that name."""
    bare = {label: label.removeprefix(LABEL) for label in keys.labels}
    return {label if name in taken or name in JOB_KEYS else name: label for label, name in bare.items()}


class RunTable:
    """Makes tables of the runs of one set of jobs."""

    def __init__(self, jobs: JobTable, zone: ZoneInfo, *, by_due: bool) -> None:
        self._keys, self._zone, self._by_due = jobs.keys, zone, by_due
        own = ("job", "order_date", "due", "start", "end", "status", "wait_seconds", "forced_ok", "source")
        self._attributes = {key: key for key in _RUN_ATTRIBUTES} | label_fields(jobs.keys, own)
        self._rank, self._system = jobs.names.ranks(), jobs.flag("system")

    def of(self, runs: Simulated) -> Table:
        instants = runs.due if self._by_due else np.where(runs.started, runs.start, runs.due)
        runs = runs.take(np.lexsort((runs.due, self._rank[runs.job], instants)))
        return {
            "job": self._keys["name"].take(runs.job),
            "order_date": Dates(runs.day),
            "due": Times(runs.due, self._zone),
            "start": Times(runs.start, self._zone),
            "end": Times(np.where(runs.started, runs.end, NEVER), self._zone),
            "status": Texts(runs.status, [status.name.lower() for status in Status]).take(np.arange(len(runs.job))),
            "wait_seconds": Counts(runs.start - runs.due, ~runs.started),
            "forced_ok": runs.started & (runs.forgiven < NEVER),
            **{field: self._keys[column].take(runs.job) for field, column in self._attributes.items()},
            "system": self._system[runs.job],
        }


def gap_table(gaps: Sequence[Gap], names: Sequence[list[str]], zone: ZoneInfo) -> Table:
    start, end, runs, busy = ints(gaps).T
    return {"start": Times(start, zone), "end": Times(end, zone), "runs": runs, "busy_seconds": busy, "jobs": names}
