"""The data that the HTML report's script reads: every bar's figures and members, and the jobs to search."""

import base64
import gzip
import json
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slicecast.analysis.members import Frames, first_members
from slicecast.model.arrays import Ints, ints
from slicecast.model.jobs import NOT_FORECAST
from slicecast.model.wording import printable
from slicecast.model.zones import offsets_at
from slicecast.report.outlook import Outlook
from slicecast.report.series import Series

_MOST_JOBS = 150_000
_MOST_JOB_BYTES = 3_000_000
_MOST_MEMBERS = 40_000


class LiveData(NamedTuple):
    """Each part is JSON, compressed and in base 64, so no job's name can end the element that holds it."""

    jobs: str
    slices: str
    searchable: int
    unlisted: int


def live_data(outlook: Outlook, charts: Mapping[str, Series], groups: list[str], colours: list[str]) -> LiveData:
    plan = outlook.plan
    shown = np.flatnonzero(plan.shown)
    order = shown[np.lexsort((plan.jobs.names.ranks()[shown], -plan.jobs.duration[shown]))][:_MOST_JOBS]
    while len(jobs := _packed(_jobs(outlook, order))) > _MOST_JOB_BYTES:
        order = order[: int(len(order) * 0.9 * _MOST_JOB_BYTES / len(jobs))]
    figures = {
        "groups": list(map(printable, groups)),
        "colours": colours,
        "limits": outlook.heading.forecast.limits.given(),
        "command": outlook.runs_command("{from}", "{to}"),
        "charts": {
            kind: {"edges": series.bars.edges, "slices": series.bars.slices, "values": series.values.T}
            for kind, series in charts.items()
        },
        "slices": _slices(outlook, order, charts),
    }
    return LiveData(jobs, _packed(figures), len(order), len(shown) - len(order))


def _packed(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"), default=np.ndarray.tolist, ensure_ascii=False)
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), compresslevel=1, mtime=0)).decode()


def _jobs(outlook: Outlook, order: Ints) -> dict[str, object]:
    jobs = outlook.plan.jobs
    columns = {key: jobs.keys[key] for key in ("name", "schedule", "at", "host", NOT_FORECAST)}
    columns["group"] = jobs.keys.lookup(outlook.group_key or "application")
    texts = {key: column.take(order) for key, column in columns.items()}
    return {
        # Names differ from each other, so they are listed plainly.
        "name": list(map(printable, texts.pop("name").cells())),
        **{key: {"values": list(map(printable, each.values)), "codes": each.codes} for key, each in texts.items()},
        "duration": jobs.duration[order],
        "runs": outlook.in_window[order],
    }


def _slices(outlook: Outlook, order: Ints, charts: Mapping[str, Series]) -> dict[int, dict[str, object]]:
    load, cuts, clock = outlook.slices.load, outlook.slices.cuts, outlook.heading.window.clock
    at_peak = charts["area"].bars.slices
    starting = np.unique(np.concatenate([series.bars.slices for kind, series in charts.items() if kind != "area"]))
    frames = Frames(
        start=np.concatenate((cuts[starting], load.peak_at[at_peak])),
        end=np.concatenate((cuts[starting + 1], load.peak_at[at_peak] + 1)),
        under_way=np.repeat(ints([0, 1]), (len(starting), len(at_peak))),
        runs=np.concatenate((load.starts[starting], load.peak_running[at_peak])),
    )
    found = first_members(outlook.runs, order, frames, min(_MOST_MEMBERS // len(frames.runs), 500))
    rows = np.column_stack((found.place, found.runs, found.first_start + offsets_at(clock.zone, found.first_start)))
    stretches = pairwise(np.searchsorted(found.frame, np.arange(len(frames.runs) + 1)))

    partial = outlook.slices.partial
    slices: dict[int, dict[str, object]] = {
        index: {
            "name": outlook.dates.slice(int(outlook.slices.bounds[index])),
            "partial": bool(partial[index]),
            **{figure: int(load.figure(figure)[index]) for figure in ("starts", "peak_running", "busy_seconds")},
        }
        for index in np.union1d(starting, at_peak).tolist()
    }
    indexes = np.concatenate((starting, at_peak)).tolist()
    for index, start, end, under_way, (lo, hi) in zip(indexes, *frames[:3], stretches, strict=True):
        frame = {"from": clock.local(start).isoformat(), "to": clock.local(end).isoformat(), "members": rows[lo:hi]}
        slices[index]["running" if under_way else "starting"] = frame
    return slices
