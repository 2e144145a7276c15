"""A comparison as pandas tables. Their column names are a contract with users' scripts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from slicecast.analysis.run_changes import Fate
from slicecast.api.tables import dates, times
from slicecast.model.arrays import Ints, ints
from slicecast.model.result import FIGURES
from slicecast.model.simulated import NEVER
from slicecast.model.waits import MILLION
from slicecast.model.zones import day_number
from slicecast.report.difference import Difference, Shared

_COLUMNS = ("kind", "change", "name", "order_date", "time", "before", "after", "detail")

type _Row = tuple[str, str, str, int, int, float | None, float | None, str]


def slices(found: Difference) -> pd.DataFrame:
    shared, zone = found.shared, found.after.heading.window.clock.zone
    cuts = shared.cuts if shared else ints([0])
    figures = {
        f"{name}_{side}": shared.loads[place].figure(name) if shared else cuts[1:]
        for name in FIGURES
        for place, side in enumerate(("before", "after"))
    }
    return pd.DataFrame({"start": times(cuts[:-1], zone), "end": times(cuts[1:], zone), **figures})


def changes(found: Difference) -> pd.DataFrame:
    shared = found.shared
    rows = [
        *_definitions(found),
        *(_summary(shared) if shared else ()),
        *_services(found),
        *_runs(found),
        *(_slices(shared) if shared else ()),
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
    return table.assign(
        order_date=dates(ints(table.order_date)),
        time=times(ints(table.time), found.after.heading.window.clock.zone),
        **{column: table[column].astype("str").replace("", None) for column in ("kind", "change", "name", "detail")},
    )


def _way(before: float, after: float) -> str:
    return "rises" if after > before else "falls" if after < before else "stays"


def _definitions(found: Difference) -> Iterator[_Row]:
    for stated in found.after.plan.site.rules:
        if stated.scenario:
            yield "rule", stated.rule.kind, stated.label, NEVER, NEVER, None, None, stated.rule.in_words()
    for kind, listed in (("job", found.jobs.listed()), ("setting", found.jobs.settings)):
        yield from ((kind, change, name, NEVER, NEVER, None, None, detail) for change, name, detail in listed)


def _summary(shared: Shared) -> Iterator[_Row]:
    for figure, before, after, *_ in shared.peaks.values():
        at = shared.peak_time(figure)[1]
        yield "peak", _way(before, after), figure, NEVER, at, before, after, ""
        for job, *runs in shared.movers(figure) if figure != "peak_waiting" else ():
            yield "mover", _way(*runs), job, NEVER, at, runs[0], runs[1], figure
    for pool, (before, after) in shared.pool_peaks.items():
        yield "pool", _way(before, after), pool, NEVER, NEVER, before / MILLION, after / MILLION, ""


def _services(found: Difference) -> Iterator[_Row]:
    for each in found.services:
        (was, now), day = (side.status if side else "no-runs" for side in each), each.day
        slack = [side.slack if side else None for side in each]
        yield "service", now, day.service, day_number(day.order_date), day.deadline, slack[0], slack[1], f"was {was}"


def _runs(found: Difference) -> Iterator[_Row]:
    names, runs, local = found.after.plan.jobs.names, found.runs, found.after.heading.window.clock.local

    def rows(*columns: Ints) -> Iterator[tuple[int, ...]]:
        return zip(*(column.tolist() for column in columns), strict=True)

    for job, day, since, until, interrupted in rows(*found.hold):
        change = "interrupted" if interrupted else "held"
        yield "hold", change, names[job], day, since, None, None, f"until {local(until).isoformat()}"
    for job, day, since, lost, fate, made_up in rows(*found.rerun):
        later = f"a later run ends OK at {local(made_up).isoformat()}" if made_up < NEVER else ""
        yield "rerun", Fate(fate).word, names[job], day, since, lost, 0, later
    words = [fate.word for fate in Fate]
    for name, (fate, day, at, *starts) in zip(
        found.names(runs), rows(runs.fate, runs.day, runs.due, runs.old.start, runs.new.start), strict=True
    ):
        before, after = (start - at if start < NEVER else None for start in starts)
        yield "run", words[fate], name, day, at, before, after, ""


def _slices(shared: Shared) -> Iterator[_Row]:
    for figure in FIGURES:
        old, new = (load.figure(figure) for load in shared.loads)
        for at, before, after in np.stack((shared.cuts[:-1], old, new), axis=-1)[old != new].tolist():
            yield "slice", _way(before, after), figure, NEVER, at, before, after, ""
