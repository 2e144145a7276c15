"""The numbers behind the charts."""

from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from slicecast.analysis.groups import Groups, leading_groups
from slicecast.analysis.load import measure, measure_groups
from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY, HOUR
from slicecast.model.window import Window
from slicecast.model.zones import EPOCH, offsets_at
from slicecast.report.bars import MOST_BARS, Bars, fit
from slicecast.report.difference import Shared
from slicecast.report.outlook import Outlook

# Okabe and Ito's colours, which colour-blind readers can tell apart, with Tol's indigo for their red: that is
# too near the colour of a limit.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#332288", "#ddcc77")
_REST_COLOUR = "#b4bcc6"
_MOST_ROWS = 100
_MOST_HEAT_DAYS = 45


@dataclass(frozen=True)
class Series:
    bars: Bars
    values: Ints  # a row for each group, a column for each bar
    limit: int | None


@dataclass(frozen=True)
class ChartData:
    groups: Groups
    starts: Series
    starts_in_rows: Series  # fewer bars, for the horizontal chart
    running: Series

    @property
    def colours(self) -> list[str]:
        named = len(self.groups.names) - self.groups.has_rest
        return [*COLOURS[:named], *[_REST_COLOUR] * self.groups.has_rest]


def chart_data(outlook: Outlook) -> ChartData:
    load, cuts, window = outlook.slices.load, outlook.slices.cuts, outlook.heading.window
    # The last measure gives a place to jobs that only began before the window.
    measures = [outlook.in_window, outlook.at_peak, outlook.runs.under_way(window.start)]
    groups = leading_groups(outlook.plan.jobs.keys, outlook.group_key, measures, len(COLOURS) - 1)
    columns, rows = fit(load.starts, window, MOST_BARS), fit(load.starts, window, _MOST_ROWS)
    running = fit(load.peak_running, window, MOST_BARS)

    # Each group's runs in the very second of a slice's peak add up to that peak. Their own peaks would not.
    shown, peaks = np.union1d(columns.slices, rows.slices), load.peak_at[running.slices]
    marks = np.unique(np.concatenate((cuts[shown], cuts[shown + 1], peaks, peaks + 1)))
    parts = measure_groups(outlook.runs, marks, groups.codes, len(groups.names))
    started = np.pad(parts.starts.cumsum(axis=1), ((0, 0), (1, 0)))

    def starts(bars: Bars) -> Series:
        lo, hi = np.searchsorted(marks, (cuts[bars.slices], cuts[bars.slices + 1]))
        return Series(bars, started[:, hi] - started[:, lo], limits.starts)

    limits = outlook.heading.forecast.limits
    at_peaks = parts.peak_running[:, np.searchsorted(marks, peaks)]
    return ChartData(groups, starts(columns), starts(rows), Series(running, at_peaks, limits.peak_running))


def both_curves(shared: Shared, figure: str, most_bars: int) -> Series:
    """A figure before and after, on the later build's slices. Where the earlier has none, it is zero."""
    after = shared.after
    values = np.stack((0 * after.slices.load.starts, after.slices.load.figure(figure)))
    values[:, shared.first_slice : shared.first_slice + len(shared.cuts) - 1] = [
        load.figure(figure) for load in shared.loads
    ]
    bars = fit(values.max(axis=0), after.heading.window, most_bars)
    return Series(
        bars, np.maximum.reduceat(values, bars.edges[:-1], axis=1), getattr(after.heading.forecast.limits, figure)
    )


class HeatMap(NamedTuple):
    days: list[str]
    hours: list[int]
    peaks: list[list[int]]  # -1 for an hour outside the window
    by_weekday: bool


def heat_map(outlook: Outlook) -> HeatMap | None:
    """The most runs under way in each hour of each working day; in a long window, of each weekday."""
    window = outlook.heading.window
    if window.end - window.start <= 2 * DAY or not outlook.peak:
        return None
    first_hour = window.clock.day_start // HOUR
    hourly = Window(window.start, window.end, "1h", window.clock)
    if HOUR % window.size.seconds:
        starts, peaks = hourly.bounds[:-1], measure(outlook.runs, hourly.cuts).peak_running
    else:
        starts, peaks = outlook.slices.bounds[:-1], outlook.slices.load.peak_running
    day, hour = np.divmod((starts + offsets_at(window.clock.zone, starts)) // HOUR - first_hour, 24)
    by_weekday = day.max() - day.min() >= _MOST_HEAT_DAYS
    # Day 4 after 1 January 1970 was a Monday.
    first = 4 if by_weekday else int(day.min())
    row = (day - first) % 7 if by_weekday else day - first
    grid = np.full((int(row.max()) + 1, 24), -1)
    np.maximum.at(grid, (row, hour), peaks)
    days = (EPOCH.date() + timedelta(days=first + step) for step in range(len(grid)))
    names = [outlook.dates.pattern(each, "EEE" if by_weekday else "EEE d MMM") for each in days]
    return HeatMap(names, [(first_hour + step) % 24 for step in range(24)], grid.tolist(), bool(by_weekday))
