"""The jobs behind the peak and behind the busiest slices."""

from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY, format_seconds
from slicecast.model.zones import offsets_at
from slicecast.report.outlook import Outlook

_BUSIEST = 5


class Member(NamedTuple):
    name: str
    runs: int
    duration: str


class Members(NamedTuple):
    main: list[Member]
    others: int  # jobs


class BusySlice(NamedTuple):
    number: int
    name: str
    starts: int
    peak_running: int
    over: list[str]  # the figures that pass their limits
    groups: list[tuple[str, int]]
    members: Members


class Share(NamedTuple):
    group: str
    running: int
    members: Members


def main_members(outlook: Outlook, runs: Ints, most: int) -> Members:
    """The jobs that bring the most run time, given each job's number of runs."""
    jobs, rows = outlook.plan.jobs, np.flatnonzero(runs)
    weight = runs[rows] * np.maximum(jobs.duration[rows], 1)
    heavy = np.flatnonzero(weight >= np.sort(weight)[-most:].min(initial=np.iinfo(np.int64).max))
    ranked = sorted(zip((-weight[heavy]).tolist(), jobs.names.cells(rows[heavy]), rows[heavy].tolist(), strict=True))
    main = [Member(name, int(runs[row]), format_seconds(int(jobs.duration[row]))) for _, name, row in ranked[:most]]
    return Members(main, len(rows) - len(main))


def peak_shares(outlook: Outlook, most: int) -> list[Share]:
    if not outlook.group_key:
        return [Share("all jobs", outlook.peak, main_members(outlook, outlook.at_peak, 12))] if outlook.peak else []
    groups = outlook.plan.jobs.keys.lookup(outlook.group_key)
    return [
        Share(
            name or f"no {outlook.group_key}",
            running,
            main_members(outlook, outlook.at_peak * (groups.codes == groups.values.index(name)), 3),
        )
        for name, running in outlook.by_group(outlook.at_peak, most)
    ]


def busiest_slices(outlook: Outlook) -> list[BusySlice]:
    """Those with the most starts, the one with the peak, and the worst for each limit; worst first."""
    load, limits = outlook.slices.load, outlook.heading.forecast.limits.given()
    order, bounds = np.lexsort((-load.peak_running, -load.starts)), outlook.slices.bounds[:-1]
    # The same hour of every day would fill the table, so only its busiest day stands.
    walls = bounds + offsets_at(outlook.heading.window.clock.zone, bounds)
    kind = walls % DAY if outlook.heading.window.size.seconds < DAY else load.starts
    most_starts = order[np.sort(np.unique(kind[order], return_index=True)[1])][:_BUSIEST].tolist()
    chosen = {index for index in (*most_starts, int(load.peak_running.argmax())) if load.starts[index]}
    chosen |= {breach.worst for breach in outlook.breaches}
    found = []
    for index in chosen:
        runs = outlook.in_slice(index)
        found.append(
            BusySlice(
                number=index,
                name=outlook.dates.slice(int(outlook.slices.bounds[index])),
                starts=int(load.starts[index]),
                peak_running=int(load.peak_running[index]),
                over=[figure for figure, limit in limits.items() if load.figure(figure)[index] > limit],
                groups=[(name or f"no {outlook.group_key}", part) for name, part in outlook.by_group(runs, 3)],
                members=main_members(outlook, runs, 4),
            )
        )
    return sorted(found, key=lambda each: (not each.over, -each.starts, -each.peak_running, each.number))
