"""A build's plan as named, compressed columns."""

import json
from collections.abc import Iterator, Mapping
from compression import zstd
from dataclasses import fields
from datetime import date

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.calendars import Calendar
from slicecast.model.durations import DAY
from slicecast.model.errors import Problem
from slicecast.model.jobs import JobTable, Keys
from slicecast.model.lattice import Lattice
from slicecast.model.result import Plan, Remarks
from slicecast.model.rules import Rule, Stated, read_rule
from slicecast.model.simulated import NEVER, Simulated
from slicecast.model.site import Downtime, Posting, Resizing, Service, Site, Timelines
from slicecast.model.texts import Texts
from slicecast.model.timetable import Hits, Timetable
from slicecast.model.window import Window

type Column = tuple[str, bytes]  # "json" or a NumPy type, and the Zstandard frame

_AFTER_DUE = ("start_by", "arrival", "ready", "start", "end", "forgiven")
_CALENDAR_MARGIN = 410  # days: enough for a roll, and to tell when a job next runs
_WIDTHS = ("<i1", "<i2", "<i4", "<i8")


def pack(plan: Plan, window: Window) -> Iterator[tuple[str, str, bytes]]:
    timetable, keys, runs = plan.timetable, plan.jobs.keys, plan.simulated
    days = np.arange(plan.begin // DAY - _CALENDAR_MARGIN, window.end // DAY + 2 * _CALENDAR_MARGIN)
    arrays: dict[str, Ints | Flags] = {
        **{f"job.{name}": column for name, column in plan.jobs.numbers().items()},
        **{f"codes.{name}": texts.codes for name, texts in keys.columns.items()},
        **{f"lattice.{field.name}": getattr(timetable.lattice, field.name) for field in fields(Lattice)},
        **{f"hits.{field.name}": getattr(plan.hits, field.name) for field in fields(Hits)},
        **{f"calendar.{name}": days[calendar.includes(days)] for name, calendar in plan.calendars.items()},
        **{f"run.{name}": _compact(name, runs) for name in Simulated._fields},
        "begin": ints([plan.begin]),
        "looped": plan.looped,
        "line": keys.line,
        "shown": plan.shown,
        "series": timetable.series,
        "delay": timetable.delay,
        "assumed": timetable.assumed,
    }
    for name, array in arrays.items():
        least, most = int(array.min(initial=0)), int(array.max(initial=0))
        kind = next(kind for kind in _WIDTHS if np.iinfo(kind).min <= least and most <= np.iinfo(kind).max)
        yield name, kind, _compressed(array.astype(kind).tobytes())
    documents = {
        "values": {name: texts.values for name, texts in keys.columns.items()},
        "remarks": plan.remarks._asdict(),
        "site": vars(plan.site) | {"rules": [_rule_as_json(stated) for stated in plan.site.rules]},
        "timelines": plan.timelines,
    }
    for name, document in documents.items():
        yield name, "json", _compressed(json.dumps(document).encode())


def _rule_as_json(stated: Stated[Rule]) -> list[object]:
    return [stated.rule.model_dump(by_alias=True, exclude_unset=True), *stated[1:-1]]


def _compact(name: str, runs: Simulated) -> Ints:
    """A run's other instants are kept as seconds after its due time, or -1, which takes less room."""
    column: Ints = getattr(runs, name)
    if name == "scheduled":
        return column - runs.due
    return np.where(column == NEVER, -1, column - runs.due) if name in _AFTER_DUE else column


def _compressed(data: bytes) -> bytes:
    # SQLite does not notice a damaged page of a blob; the frame's checksum does.
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    return zstd.compress(data, options=options)


def unpack(columns: Mapping[str, Column]) -> Plan:
    def array(name: str) -> Ints:
        kind, data = columns[name]
        return ints(np.frombuffer(zstd.decompress(data), kind))

    def arrays(prefix: str) -> dict[str, Ints]:
        return {name.removeprefix(prefix): array(name) for name in columns if name.startswith(prefix)}

    values, remarks, site, (downtimes, resizings, postings) = (
        json.loads(zstd.decompress(columns[name][1])) for name in ("values", "remarks", "site", "timelines")
    )
    keys = Keys({name: Texts(array(f"codes.{name}"), texts) for name, texts in values.items()}, array("line"))
    runs = arrays("run.")
    runs |= {name: np.where(runs[name] < 0, NEVER, runs[name] + runs["due"]) for name in _AFTER_DUE}
    site["services"] = {name: Service(*service) for name, service in site["services"].items()}
    runs["scheduled"] = runs["scheduled"] + runs["due"]
    dates: dict[str, list[date]] = {
        name: days.astype("datetime64[D]").tolist() for name, days in arrays("calendar.").items()
    }
    calendars = {name: Calendar(name, weekdays=(), dates=tuple(days)) for name, days in dates.items()}
    site["rules"] = [
        Stated(read_rule(rule), scenario, number, file, line, calendars.get(rule.get("calendar")))
        for rule, scenario, number, file, line in site["rules"]
    ]
    return Plan(
        JobTable(keys, **arrays("job.")),
        array("shown") != 0,
        Timetable(Lattice(**arrays("lattice.")), array("series"), array("delay"), array("assumed") != 0),
        Hits(**arrays("hits.")),
        Remarks(**{kind: [Problem(*problem) for problem in problems] for kind, problems in remarks.items()}),
        Site(**site),
        calendars,
        array("looped") != 0,
        Simulated(**runs),
        int(array("begin")[0]),
        Timelines(
            [Downtime(*each) for each in downtimes],
            {pool: [Resizing(*each) for each in steps] for pool, steps in resizings.items()},
            [Posting(*each) for each in postings],
        ),
    )
