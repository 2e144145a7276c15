"""Saves and loads builds."""

import json
from dataclasses import dataclass, replace
from itertools import groupby, repeat
from pathlib import Path

import numpy as np

from slicecast.model.arrays import ints
from slicecast.model.clock import Clock
from slicecast.model.errors import SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.result import Heading, Load, Plan, Slices
from slicecast.model.window import Window
from slicecast.model.zones import parse_zone
from slicecast.store.columns import pack, unpack
from slicecast.store.database import damaged, reading, writing

_HEADING = (
    "forecast, built_at, window_start, window_end, timezone, day_start, settings, version, inputs, unreadable, "
    "scenarios, adjusted, id, purged_at, mailed_at"
)


@dataclass(frozen=True)
class Store:
    path: Path

    def save(self, heading: Heading, slices: Slices, plan: Plan) -> Heading:
        window = heading.window
        columns = list(pack(plan, window))
        row = (
            *(heading.name, heading.built_at, window.start, window.end, window.clock.zone.key),
            *(
                window.clock.day_start,
                heading.forecast.model_dump_json(include=set(Forecast.model_fields), exclude_none=True),
            ),
            *(heading.version, heading.inputs, heading.unreadable, json.dumps(heading.scenarios), heading.adjusted),
        )
        figures = (slices.bounds[:-1], slices.bounds[1:], slices.partial, *slices.load)
        with writing(self.path) as db:
            values = ", ".join(["?"] * len(row) + ["NULL"] * 3)
            new = db.execute(f"INSERT INTO builds ({_HEADING}) VALUES ({values})", row).lastrowid
            db.executemany(
                "INSERT INTO slices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                zip(repeat(new), *(figure.tolist() for figure in figures)),
            )
            for pool, peaks in slices.pools.items():
                uses = zip(repeat(new), repeat(pool), slices.bounds.tolist(), peaks.tolist(), strict=False)
                db.executemany("INSERT INTO pool_use VALUES (?, ?, ?, ?)", uses)
            db.executemany("INSERT INTO columns VALUES (?, ?, ?, ?)", ((new, *column) for column in columns))
        return replace(heading, id=new)

    def headings(self, name: str) -> list[Heading]:
        """Latest first."""
        return self._headings("forecast = ? ORDER BY id DESC", name)

    def latest(self) -> dict[str, Heading]:
        """The latest plain build of each forecast."""
        found = self._headings("id IN (SELECT max(id) FROM builds WHERE scenarios = '[]' GROUP BY forecast)")
        return {each.name: each for each in found}

    def mark_mailed(self, heading: Heading, now: int) -> None:
        with writing(self.path) as db:
            db.execute("UPDATE builds SET mailed_at = ? WHERE id = ?", (now, heading.id))

    def expired(self, before: int) -> list[Heading]:
        """The builds that still have their slices, and whose windows ended before then."""
        return self._headings("purged_at IS NULL AND window_end < ? ORDER BY id", before)

    def purge(self, heading: Heading, now: int) -> int:
        """Gives the bytes freed. Each build has its own transaction, which needs little room on a full disk."""
        with writing(self.path) as db:
            for table in ("slices", "pool_use", "columns"):
                db.execute(f"DELETE FROM {table} WHERE build_id = ?", (heading.id,))
            db.execute("UPDATE builds SET purged_at = ? WHERE id = ? AND purged_at IS NULL", (now, heading.id))
            pages, size = db.execute("SELECT * FROM pragma_freelist_count, pragma_page_size").fetchone()
        return int(pages * size)

    def require_kept(self, heading: Heading) -> None:
        if heading.purged_at is not None:
            raise _purged(heading)

    def slice_count(self, heading: Heading) -> int:
        with reading(self.path) as db:
            return int(db.execute("SELECT count(*) FROM slices WHERE build_id = ?", (heading.id,)).fetchone()[0])

    def slices(self, heading: Heading) -> Slices:
        with reading(self.path) as db:
            rows = db.execute(
                f"SELECT start, end, {', '.join(Load._fields)} FROM slices WHERE build_id = ? ORDER BY start",
                (heading.id,),
            )
            start, end, *load = np.fromiter(rows, (np.int64, 2 + len(Load._fields))).T
            uses = db.execute(
                "SELECT pool, peak_millionths FROM pool_use WHERE build_id = ? ORDER BY pool, start", (heading.id,)
            )
            pools = {pool: ints([peak for _, peak in peaks]) for pool, peaks in groupby(uses, lambda use: use[0])}
        if not len(start):
            raise _purged(heading)
        if start[0] > heading.window.start or end[-1] < heading.window.end or (start[1:] != end[:-1]).any():
            raise damaged(self.path, f"build {heading.id} lacks some slices")
        return Slices(heading.window, ints(np.append(start, end[-1])), Load(*load), pools)

    def plan(self, heading: Heading) -> Plan:
        with reading(self.path) as db:
            rows = db.execute("SELECT name, kind, data FROM columns WHERE build_id = ?", (heading.id,))
            if not (columns := {name: (kind, data) for name, kind, data in rows}):
                raise _purged(heading)
            try:
                return unpack(columns)
            except KeyError, ValueError, TypeError:
                raise damaged(self.path, f"build {heading.id} cannot be read") from None

    def _headings(self, condition: str, *parameters: object) -> list[Heading]:
        with reading(self.path) as db:
            rows = db.execute(f"SELECT {_HEADING} FROM builds WHERE {condition}", parameters).fetchall()
        headings = []
        for (
            name,
            built_at,
            start,
            end,
            zone,
            day_start,
            settings,
            version,
            inputs,
            unreadable,
            tried,
            adjusted,
            *rest,
        ) in rows:
            try:
                forecast = Forecast.read(json.loads(settings))
                made = version, inputs, unreadable, tuple(json.loads(tried)), bool(adjusted)
                window = Window(start, end, forecast.slice, Clock(parse_zone(zone), day_start))
            except SlicecastError, ValueError, TypeError:
                raise damaged(self.path, "the settings of a build cannot be read") from None
            headings.append(Heading(name, forecast, window, built_at, *made, *rest))
        return headings


def _purged(heading: Heading) -> SlicecastError:
    return SlicecastError(
        f"Build {heading.id} of {heading.name!r} was purged: its slices and runs are gone. "
        f"Run `{heading.command('build')}` for a new one."
    )
