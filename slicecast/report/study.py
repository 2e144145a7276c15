"""The shape that What-If, `diff`, `risk` and `backtest` share, in the terminal and on a page."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints
from slicecast.report.bars import fit
from slicecast.report.figures import KeyFigure
from slicecast.report.outlook import Outlook, Verdict
from slicecast.report.series import Series


class Row(NamedTuple):
    name: str
    facts: str
    note: str = ""
    alarming: bool = False


class Listing(NamedTuple):
    id: str
    title: str
    rows: list[Row]
    more: int

    @classmethod
    def of(cls, name: str, title: str, rows: Iterable[Row], total: int, most: int) -> Listing:
        shown = list(islice(rows, most))
        return cls(name, title, shown, total - len(shown))


class Curves(NamedTuple):
    """A figure in two ways, for the slices from `first` on."""

    figure: str
    values: Ints
    first: int = 0

    def series(self, outlook: Outlook, most_bars: int) -> Series:
        """Over the whole window."""
        values = np.pad(self.values, ((0, 0), (self.first, len(outlook.slices) - self.first - self.values.shape[1])))
        bars = fit(values.max(axis=0), outlook.heading.window, most_bars)
        limit = getattr(outlook.heading.forecast.limits, self.figure)
        return Series(bars, np.maximum.reduceat(values, bars.edges[:-1], axis=1), limit)


class Study(NamedTuple):
    outlook: Outlook
    kind: str
    title: str
    verdict: Verdict
    basis: str
    figures: list[KeyFigure]
    chart: str  # both: a line over an area; or band: two areas
    sides: tuple[str, str]
    curves: Sequence[Curves]
    listings: list[Listing]
    command: str  # lists it all
