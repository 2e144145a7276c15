"""Results as pandas tables. Their column names are a contract with users' scripts."""

from collections.abc import Callable, Mapping, Sequence
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from slicecast.analysis.checks import Finding
from slicecast.analysis.upcoming import next_runs
from slicecast.api.columns import Column, Counts, Dates, Table, Times, label_fields
from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import format_seconds
from slicecast.model.jobs import LATEST, NOT_FORECAST, NOT_MODELLED, PACED_FROM_END, JobTable
from slicecast.model.keys import BOOLEAN_KEYS, JOB_KEYS, LABEL
from slicecast.model.moments import format_clock_time
from slicecast.model.result import Heading, Load, Slices
from slicecast.model.texts import Texts
from slicecast.model.waits import MILLION, parse_repeat
from slicecast.model.wording import count
from slicecast.model.zones import date_of
from slicecast.report.outlook import Outlook
from slicecast.report.why import Why
from slicecast.schedules.engine import Schedules
from slicecast.schedules.words import describe
from slicecast.simulation.statistics import Statistics


def times(instants: Ints, zone: ZoneInfo) -> pd.DatetimeIndex:
    values = np.where(instants == LATEST, np.datetime64("NaT", "s"), instants.astype("datetime64[s]"))
    return pd.DatetimeIndex(values, tz="UTC").tz_convert(zone)


def dates(days: Ints) -> NDArray[np.object_]:
    values, codes = np.unique(days, return_inverse=True)
    return np.asarray(np.array([None if day == LATEST else date_of(day) for day in values], object)[codes])


def _text_array(texts: Texts) -> pd.api.extensions.ExtensionArray:
    """The distinct values, with the missing value for 'not given'."""
    return pd.array([value or None for value in texts.values], dtype="str")


def frame(table: Table) -> pd.DataFrame:
    def converted(column: Column) -> object:
        match column:
            case Texts():
                return _text_array(column).take(column.codes)
            case Times():
                return times(*column)
            case Dates():
                return dates(column.days)
            case Counts():
                return pd.arrays.IntegerArray(*column)
        return column

    return pd.DataFrame({name: converted(column) for name, column in table.items()})


def slices(found: Slices) -> pd.DataFrame:
    peaks = np.array(list(found.pools.values())).reshape(len(found.pools), len(found)).T / MILLION
    pools = [dict(zip(found.pools, row, strict=True)) for row in peaks.tolist()]
    return pd.DataFrame(_slice_columns(found, np.arange(len(found)), found.load) | {"pools": pools})


def slices_by(found: Slices, key: str, groups: NDArray[np.object_], load: Load) -> pd.DataFrame:
    rows = np.repeat(np.arange(len(found)), len(groups))
    table = pd.DataFrame(_slice_columns(found, rows, Load(*(figure.T.ravel() for figure in load))))
    values = _text_array(Texts(rows, groups.tolist())).take(np.tile(np.arange(len(groups)), len(found)))
    table.insert(3, LABEL + key if key in table else key, pd.Series(values))
    return table


def _slice_columns(found: Slices, rows: Ints, load: Load) -> dict[str, object]:
    zone = found.window.clock.zone
    return {
        "start": times(found.bounds[rows], zone),
        "end": times(found.bounds[rows + 1], zone),
        "partial": found.partial[rows],
        "starts": load.starts,
        "peak_running": load.peak_running,
        "busy_seconds": load.busy_seconds,
        "peak_waiting": load.peak_waiting,
        "peak_at": times(np.where(load.peak_running > 0, load.peak_at, LATEST), zone),
    }


def jobs(table: JobTable, schedules: Schedules, now: int, zone: ZoneInfo) -> pd.DataFrame:
    keys = table.keys

    def text(texts: Texts) -> pd.api.extensions.ExtensionArray:
        return _text_array(texts).take(texts.codes)

    used = np.unique_inverse(schedules.codes)
    words = [describe(schedules.parsed[code]) for code in used.values.tolist()]
    in_words = Texts(used.inverse_indices, words).cells()
    in_words[table.one_time] = "once"
    triggered = keys["triggered_by"].given()
    in_words[triggered] = "after each run of " + keys["triggered_by"].cells()[triggered]
    for key, phrase in (
        ("calendar", ", on days of the calendar "),
        ("except_calendar", ", except on days of the calendar "),
    ):
        in_words[keys[key].given()] += phrase + keys[key].cells()[keys[key].given()]
    for way in ("next", "previous"):
        in_words[keys["roll"].test(way.__eq__)] += f", else on the {way} allowed day"
    in_words[keys[PACED_FROM_END].given()] += ", counted from the end of the last run"
    in_words += keys["repeat"].map(_repeat_in_words).cells()
    columns: dict[str, object] = {
        **{key: table.flag(key) if key in BOOLEAN_KEYS else text(keys[key]) for key in JOB_KEYS},
        "in_words": text(Texts.of(in_words.tolist())),
        "next_run": times(next_runs(table, schedules, now), zone),
        "duration_seconds": table.duration,
        "assumed_duration": table.assumed_duration,
        "assumed_start": schedules.assumed_starts(table),
        "not_forecast": text(keys[NOT_FORECAST]),
        "not_modelled": text(keys[NOT_MODELLED]),
        "source": text(keys["source"]),
        "file": text(keys["source"]),
        "line": keys.line,
    }
    return pd.DataFrame(columns | {field: text(keys[label]) for field, label in label_fields(keys, columns).items()})


def _repeat_in_words(text: str) -> str:
    if not text:
        return ""
    every, from_end, times = parse_repeat(text)
    limit = "" if times is None else f", {count(times, 'more time')} at most"
    return f", then again {format_seconds(every)} after each {'end' if from_end else 'start'}{limit}"


def services(outlook: Outlook) -> pd.DataFrame:
    days, causes, zone = outlook.services, outlook.causes, outlook.heading.window.clock.zone
    return pd.DataFrame(
        {
            "service": [day.service for day in days],
            "order_date": [day.order_date for day in days],
            "deadline": times(ints([day.deadline for day in days]), zone),
            "end": times(ints([day.end or LATEST for day in days]), zone),
            "slack_seconds": pd.array([day.slack for day in days], dtype="Int64"),
            "status": [day.status for day in days],
            "critical_path": [list(map(causes.name, causes.critical_path(day.run))) for day in days],
        }
    )


def why(found: Why, zone: ZoneInfo) -> pd.DataFrame:
    """A row for each line of the log, or just one if the job has no run."""
    days, dues, instants, texts = zip(*found.log, strict=True) if found.log else ([None], [LATEST], [LATEST], [None])
    log = {"order_date": days, "due": times(ints(dues), zone), "time": times(ints(instants), zone), "event": texts}
    return pd.DataFrame({"job": found.job, **log, "cause": found.cause})


def stats(table: JobTable, found: Statistics, periods: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {
            "job": table.names.cells(found.job),
            "period": pd.array([None, *periods], dtype="str").take(found.period),
            "runs": found.runs,
            **{f"{name}_seconds": getattr(found, name) for name in ("average", "minimum", "maximum", "stddev")},
            **{
                name: [format_clock_time(each) if each >= 0 else None for each in getattr(found, name).tolist()]
                for name in ("average_start", "average_end")
            },
        }
    )
    return frame.sort_values("job", kind="stable", ignore_index=True)


def by_kind(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """As one table, in which each row has the fields of all. A table of no kind says its rows' kinds itself."""
    nullable = {"int64": "Int64", "bool": "boolean"}
    parts = [
        table.astype({name: nullable.get(str(kind), kind) for name, kind in table.dtypes.items()})
        for table in tables.values()
    ]
    joined = pd.concat(parts, keys=list(tables), names=["kind"])
    return joined.reset_index(level="kind", drop="" in tables).reset_index(drop=True)


def findings(found: Sequence[Finding]) -> pd.DataFrame:
    rows = [(severity, kind, p.file, p.line, p.job or None, p.message) for severity, kind, p in found]
    return pd.DataFrame(rows, columns=["severity", "kind", "file", "line", "job", "message"])


type _Count = Callable[[Heading], int]
type _Test = Callable[[Heading], bool]


def forecasts(
    descriptions: Mapping[str, str], latest: Mapping[str, Heading], count: _Count, is_stale: _Test
) -> pd.DataFrame:
    never = {"last_built": None, "start": None, "end": None, "slices": 0, "stale": False}
    rows = [
        {
            "name": name,
            "description": text,
            **(_built(latest[name], count, is_stale) if name in latest else never),
        }
        for name, text in descriptions.items()
    ]
    return pd.DataFrame(rows, columns=["name", "description", *never])


def builds(headings: Sequence[Heading], count: _Count, is_stale: _Test) -> pd.DataFrame:
    rows = [
        {
            "id": each.id,
            "scenario": ", ".join(each.scenarios) or None,
            "slice": each.window.slice,
            "purged": each.purged_at is not None,
            **_built(each, count, is_stale),
        }
        for each in headings
    ]
    table = pd.DataFrame(
        rows, columns=["id", "scenario", "last_built", "start", "end", "slice", "slices", "stale", "purged"]
    )
    return table.rename(columns={"last_built": "built"})


def _built(heading: Heading, count: _Count, is_stale: _Test) -> dict[str, object]:
    local = heading.window.clock.local
    return {
        "last_built": local(heading.built_at),
        "start": local(heading.window.start),
        "end": local(heading.window.end),
        "slices": count(heading),
        "stale": is_stale(heading),
    }
