"""How the jobs and settings of two builds differ."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints, ints
from slicecast.model.durations import DAY, MINUTE, format_seconds
from slicecast.model.forecast import Forecast
from slicecast.model.jobs import DURATION_FROM, NOT_FORECAST
from slicecast.model.keys import JOB_KEYS, LABEL
from slicecast.model.pools import UNLIMITED
from slicecast.model.result import Plan
from slicecast.model.texts import Texts
from slicecast.model.waits import format_quantity
from slicecast.model.window import Window
from slicecast.model.wording import listed, short
from slicecast.model.zones import date_of
from slicecast.sources.drafts import REMOVED

_FILTERS = ("where", "exclude", "include", "exclude_system")


def is_notable(old: Ints, new: Ints) -> Flags:
    """Of run times. They always vary a little, and that is no news."""
    return np.asarray(abs(new - old) >= np.maximum(MINUTE, old / 5))


class Change(NamedTuple):
    change: str  # added, removed or changed
    name: str
    detail: str


def _places(texts: Texts, among: Texts) -> Ints:
    """For each value of `texts`, its code in `among`, or -1."""
    if texts.values == among.values:
        return np.arange(len(texts.values))
    codes = {value: code for code, value in enumerate(among.values)}
    return ints([codes.get(value, -1) for value in texts.values])


@dataclass(frozen=True)
class JobChanges:
    """Jobs are matched by name, and numbered as in `after`. Those that both builds hide, and alike, do not count."""

    before: Plan
    after: Plan
    window: Window
    forecasts: tuple[Forecast, Forecast]

    @cached_property
    def _shown(self) -> list[Flags]:
        refiltered = len({each.model_dump_json(include=set(_FILTERS)) for each in self.forecasts}) > 1
        return [plan.shown | refiltered for plan in (self.before, self.after)]

    @cached_property
    def former(self) -> Ints:
        """Each job's row in `before`, or -1."""
        old, new = self.before.jobs.names, self.after.jobs.names
        row_of = np.full(len(old.values) + 1, -1)
        row_of[old.codes] = np.arange(len(old))
        return ints(row_of[_places(new, old)[new.codes]])

    @cached_property
    def _withdrawn(self) -> Flags:
        return self.after.jobs.keys[NOT_FORECAST].test(REMOVED.__eq__)

    @cached_property
    def added(self) -> Ints:
        return np.flatnonzero((self.former < 0) & self._shown[1] & ~self._withdrawn)

    @cached_property
    def removed(self) -> Ints:
        """As rows of `before`."""
        gone = self._shown[0] & ~self.before.jobs.keys[NOT_FORECAST].test(REMOVED.__eq__)
        gone[self.former[(self.former >= 0) & ~self._withdrawn]] = False
        return np.flatnonzero(gone)

    @cached_property
    def _differing(self) -> dict[str, Flags]:
        old, new, rows = self.before.jobs, self.after.jobs, self.former
        kept = (rows >= 0) & ~self._withdrawn & (self._shown[1] | self._shown[0][rows])
        found = {}
        for column in (*JOB_KEYS, *sorted({*old.keys.labels, *new.keys.labels})):
            if column != "name" and (column in old.keys.columns or column in new.keys.columns):
                was, now = old.keys[column], new.keys[column]
                found[column] = kept & (_places(now, was)[now.codes] != was.codes[rows])
        learnt = new.keys[DURATION_FROM].test("history".__eq__)
        found["run time"] = (
            kept & (new.duration != old.duration[rows]) & (is_notable(old.duration[rows], new.duration) | ~learnt)
        )
        if "duration" in found:
            found["duration"] &= ~found["run time"]
        return {column: flags for column, flags in found.items() if flags.any()}

    @cached_property
    def changed(self) -> Ints:
        return np.flatnonzero(np.any([np.zeros(len(self.former), np.bool_), *self._differing.values()], axis=0))

    def __len__(self) -> int:
        return len(self.added) + len(self.removed) + len(self.changed)

    def listed(self) -> Iterator[Change]:
        for change, plan, rows in (("added", self.after, self.added), ("removed", self.before, self.removed)):
            keys = plan.jobs.keys
            for name, row in sorted(zip(plan.jobs.names.cells(rows).tolist(), rows.tolist(), strict=True)):
                when = (
                    keys["schedule"][row]
                    or keys["at"][row]
                    or (keys["triggered_by"][row] and f"after {keys['triggered_by'][row]}")
                )
                yield Change(
                    change, name, ", ".join(filter(None, (when, format_seconds(int(plan.jobs.duration[row])))))
                )
        for name, row in sorted(
            zip(self.after.jobs.names.cells(self.changed).tolist(), self.changed.tolist(), strict=True)
        ):
            yield Change(
                "changed", name, "; ".join(self._step(key, row) for key, has in self._differing.items() if has[row])
            )

    def _step(self, column: str, row: int) -> str:
        was, now = (
            format_seconds(int(jobs.duration[own])) if column == "run time" else short(jobs.keys[column][own]) or "none"
            for jobs, own in ((self.before.jobs, int(self.former[row])), (self.after.jobs, row))
        )
        return f"{column.removeprefix(LABEL)}: {was} → {now}"

    @cached_property
    def calendars(self) -> dict[str, str]:
        """Those that have other days in the window, with the days."""
        days, found = np.arange(self.window.start // DAY - 1, self.window.end // DAY + 2), {}
        clock = self.window.clock
        days = days[
            (clock.on_days(days, clock.day_start) < self.window.end)
            & (clock.on_days(days + 1, clock.day_start) > self.window.start)
        ]
        for name in sorted(self.before.calendars.keys() & self.after.calendars.keys()):
            was, now = (plan.calendars[name].includes(days) for plan in (self.before, self.after))
            steps = (("gains", days[now & ~was]), ("loses", days[was & ~now]))
            if (was != now).any():
                found[name] = "; ".join(
                    f"{verb} {listed([str(date_of(day)) for day in own], 4)}" for verb, own in steps if len(own)
                )
        return found

    @cached_property
    def settings(self) -> list[Change]:
        was, now = map(_settings, (self.before, self.after), self.forecasts, strict=True)
        return [
            *(Change("added", name, now[name]) for name in now if name not in was),
            *(Change("removed", name, was[name]) for name in was if name not in now),
            *(
                Change("changed", name, f"{was[name]} → {now[name]}")
                for name in now
                if was.get(name, now[name]) != now[name]
            ),
            *(Change("changed", f"calendar {name}", days) for name, days in self.calendars.items()),
        ]


def _settings(plan: Plan, forecast: Forecast) -> Mapping[str, str]:
    site = plan.site
    return {
        **{f"pool {name}": format_quantity(n) if n < UNLIMITED else "inf" for name, n in site.pools.items()},
        **{f"host group {name}": ", ".join(members) for name, members in site.host_groups.items()},
        **{
            f"service {name}": f"{listed(each.jobs, 3)} by {each.deadline}{f' + {each.days}d' * bool(each.days)}"
            for name, each in site.services.items()
        },
        **{f"{each.rule.kind} rule: {each.rule.in_words()}": "standing" for each in site.rules if not each.scenario},
        **{
            key: json.dumps(value, ensure_ascii=False)
            for key, value in forecast.model_dump(include={*_FILTERS, "runtime"}).items()
        },
        **{f"limit of {figure}": f"{most:,}" for figure, most in forecast.limits.given().items()},
        "external_events": site.external_events,
        "global_events": ", ".join(site.global_events) or "none",
    }
