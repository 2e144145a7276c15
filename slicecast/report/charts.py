"""Draws the charts. They hold no text of the user's: legends are HTML, which wraps and needs no escaping here."""

import io
import re
from dataclasses import dataclass
from typing import Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from slicecast.model.arrays import Ints, ints
from slicecast.report.outlook import Outlook
from slicecast.report.series import Series
from slicecast.report.ticks import ticks

WIDE, NARROW = 680, 330  # points
_INK, _FAINT, _RULE, _ALARM = "#1c2430", "#5b6675", "#e3e7ec", "#b3261e"
_FONT = "DejaVu Sans"
PAIR_COLOURS = {"both": ["#c5ccd5", "#0072b2"], "band": ["#0072b2", "#a9cfe9"]}


@dataclass(frozen=True)
class Chart:
    """`kind` is bar, horizontal-bar, line, area, or one whose rows do not add up: pools, or a pair."""

    outlook: Outlook
    series: Series
    colours: list[str]
    kind: str
    width: int

    @property
    def upright(self) -> bool:
        return self.kind != "horizontal-bar"

    @property
    def height(self) -> int:
        if self.kind == "pools":
            return 130
        if self.upright:
            return 215 if self.width == WIDE else 190
        return int(np.clip(18 * len(self.series.bars.slices), 60, 500)) + 40

    @property
    def plot(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of the plotted area, in points from the top left."""
        if self.upright:
            return (
                16 + 6 * max(len(_amount(self._top)) + (self.kind == "pools"), 2),
                16,
                self.width - 20,
                self.height - 32,
            )
        return 100, 18, self.width - 40, self.height - 22

    @property
    def _heights(self) -> Ints:
        return ints(
            self.series.values.max(axis=0) if self.kind in ("pools", *PAIR_COLOURS) else self.series.values.sum(axis=0)
        )

    @property
    def _top(self) -> int:
        highest = int(self._heights.max())
        # A limit far above the load would flatten the chart; the caption gives it.
        limit = self.series.limit if self.series.limit is not None and self.series.limit <= 4 * highest else 0
        return max(highest, limit, 1)

    def svg(self, name: str) -> str:
        """To stand inside a page, where ids are shared: `name` keeps this chart's apart."""
        text = self._saved("svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))).decode()
        text = re.sub(r"<defs>\s*<style.*?</defs>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
        text = re.sub(r'<g id="\w+">', "<g>", re.sub(r' (?:width|height)="[\d.]+pt"', "", text))
        text = re.sub(r'( id="|url\(#|href="#)', rf"\1{name}-", text)
        return re.sub(r"\s*\n\s*", " ", text.replace(f"'{_FONT}'", "'Helvetica Neue', Arial, sans-serif"))

    def png(self) -> bytes:
        return self._saved("png", dpi=216, metadata={"Software": None})

    @property
    def inset(self) -> str:
        """The plotted area, as CSS."""
        left, top, right, bottom = self.plot
        parts = (top / self.height, 1 - right / self.width, 1 - bottom / self.height, left / self.width)
        return " ".join(f"{part:.3%}" for part in parts)

    def _saved(self, kind: str, **options: object) -> bytes:
        buffer = io.BytesIO()
        # The user's own matplotlibrc must not restyle a report.
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(
                {"font.family": _FONT, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "slicecast"}
            )
            self._figure().savefig(buffer, format=kind, **options)  # type: ignore[arg-type]
        return buffer.getvalue()

    def _figure(self) -> Figure:
        figure = Figure(figsize=(self.width / 72, self.height / 72))
        left, top, right, bottom = self.plot
        axes = figure.add_axes(
            (
                left / self.width,
                1 - bottom / self.height,
                (right - left) / self.width,
                (bottom - top) / self.height,
            )
        )
        self._frame(axes)
        if self.kind == "pools":
            self._steps(axes)
        elif self.kind in PAIR_COLOURS:
            self._pair(axes)
        elif self.kind == "line":
            self._lines(axes)
        else:
            self._stack(axes)
        self._limit(axes)
        self._mark_peak(axes)
        return figure

    def _frame(self, axes: Axes) -> None:
        slices, top = int(self.series.bars.edges[-1]), self._top * 1.08
        time, amount = (axes.xaxis, axes.yaxis) if self.upright else (axes.yaxis, axes.xaxis)
        marks = ticks(self.outlook, self.width // 52 if self.upright else (self.height - 40) // 17)
        # A slice of a day or more is named under its middle; a time of day stands where it begins.
        middle = 0.5 * (self.outlook.heading.window.size.seconds >= 86_400)
        labels = [f"{m.label}\n{m.context}" if self.upright else f"{m.context} {m.label}" for m in marks]
        time.set_ticks([mark.slice + middle for mark in marks], [label.strip() for label in labels])
        amount.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10]))
        amount.set_major_formatter(FuncFormatter(lambda value, _: _amount(int(value)) + "%" * (self.kind == "pools")))
        amount.grid(color=_RULE, linewidth=0.7)
        axes.set(
            **({"xlim": (0, slices), "ylim": (0, top)} if self.upright else {"xlim": (0, top), "ylim": (slices, 0)})
        )
        axes.set_axisbelow(True)
        axes.tick_params(color=_FAINT, labelcolor=_FAINT, length=3, width=0.6)
        amount.set_tick_params(length=0)
        for side, spine in axes.spines.items():
            spine.set(visible=side == ("bottom" if self.upright else "left"), color=_FAINT, linewidth=0.6)

    def _stack(self, axes: Axes) -> None:
        """One stepped outline for each group: far quicker than a rectangle for each bar."""
        edges, tops = self.series.bars.edges.astype(float), self.series.values.cumsum(axis=0)
        if len(edges) <= self.width / (12 if self.kind == "area" else 3):
            gap = 0.09 * np.diff(edges)
            edges = np.stack((edges[:-1] + gap, edges[1:] - gap), axis=-1).ravel()
            tops = np.stack((tops, 0 * tops), axis=-1).reshape(len(tops), -1)[:, :-1]
        # Taller outlines first, each from the floor, so that no seam shows between groups.
        for top, colour in reversed(list(zip(tops, self.colours, strict=True))):
            orientation: Literal["vertical", "horizontal"] = "vertical" if self.upright else "horizontal"
            axes.add_artist(StepPatch(top, edges, orientation=orientation, facecolor=colour, linewidth=0))

    def _steps(self, axes: Axes) -> None:
        for row, colour in zip(self.series.values, self.colours, strict=False):
            axes.add_artist(
                StepPatch(row, self.series.bars.edges, facecolor=f"{colour}30", edgecolor=colour, linewidth=1.2)
            )

    def _pair(self, axes: Axes) -> None:
        (first, second), edges = self.series.values, self.series.bars.edges
        if self.kind == "band":
            axes.add_artist(StepPatch(second, edges, facecolor=self.colours[1], linewidth=0))
        else:
            axes.plot(edges, [*second, second[-1]], drawstyle="steps-post", color=self.colours[1], linewidth=1.5)
        axes.add_artist(StepPatch(first, edges, facecolor=self.colours[0], linewidth=0))

    def _lines(self, axes: Axes) -> None:
        edges, values = self.series.bars.edges, self.series.values
        middles, marker = (edges[:-1] + edges[1:]) / 2, "o" if len(edges) < 40 else ""
        if len(values) > 1:
            axes.plot(middles, values.sum(axis=0), color=_INK, linewidth=1.5, marker=marker, markersize=3)
        for row, colour in zip(values, self.colours, strict=True):
            axes.plot(middles, row, color=colour, linewidth=1.2, marker=marker, markersize=2.5)

    def _limit(self, axes: Axes) -> None:
        limit, edges = self.series.limit, self.series.bars.edges
        if limit is None or limit > self._top:
            return
        line, band = (axes.axhline, axes.axvspan) if self.upright else (axes.axvline, axes.axhspan)
        line(limit, color="white", linewidth=2.2, alpha=0.75)
        line(limit, color=_ALARM, linewidth=1, linestyle=(0, (4, 3)))
        heights = self.series.values[-1] if self.kind == "both" else self._heights
        over = np.flatnonzero(np.diff(heights > limit, prepend=False, append=False))
        for lo, hi in edges[over].reshape(-1, 2).tolist():
            band(lo, hi, color="#fbe3e0", linewidth=0, zorder=0)
        # Above the plot, where no bar can hide it, on the side away from the peak's figure.
        right = self._peak_middle() < edges[-1] / 2 if self.upright else limit > self._top / 2
        axes.annotate(
            "- - -  capacity" if self.kind == "pools" else f"- - -  limit {limit:,}",
            (int(right), 1),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            color=_ALARM,
            ha="right" if right else "left",
        )

    def _peak_middle(self) -> float:
        bar = int(self._heights.argmax())
        return float(self.series.bars.edges[bar : bar + 2].mean())

    def _mark_peak(self, axes: Axes) -> None:
        if self.kind == "pools" or not (peak := int(self._heights.max())):
            return
        colour = _ALARM if self.series.limit is not None and peak > self.series.limit else _INK
        place, offset = ((self._peak_middle(), peak), (0, 4)) if self.upright else ((peak, self._peak_middle()), (4, 0))
        axes.annotate(
            f"{peak:,}",
            place,
            offset,
            textcoords="offset points",
            color=colour,
            weight="bold",
            ha="center" if self.upright and self._peak_middle() > self.series.bars.edges[-1] / 25 else "left",
            va="baseline" if self.upright else "center",
        )


def _amount(value: int) -> str:
    return f"{value / 1e6:g}M" if value >= 1e7 or (value >= 1e6 and value % 10**5 == 0) else f"{value:,}"
