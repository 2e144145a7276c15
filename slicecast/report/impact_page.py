"""A comparison as HTML, for a browser or for print."""

import numpy as np
from markupsafe import Markup

from slicecast.report import impact
from slicecast.report.assumptions import assumptions
from slicecast.report.bars import MOST_BARS
from slicecast.report.charts import BOTH_COLOURS, NARROW, WIDE, Chart
from slicecast.report.difference import Difference
from slicecast.report.series import both_curves
from slicecast.report.templates import render

_MOST_ROWS = 15


class ImpactPage:
    def __init__(self, found: Difference, kind: str, title: str, sides: tuple[str, str], command: str) -> None:
        self._found = found
        self._values = {
            "kind": kind,
            "subject": found.after.heading.name,
            "title": title,
            "sides": dict(zip(sides, BOTH_COLOURS, strict=True)),
            "command": command,
            "verdict": impact.verdict(found),
            "basis": impact.basis(found),
            "figures": impact.figures(found),
            "listings": impact.listings(found, _MOST_ROWS),
            "unlisted": found.unlisted_jobs,
            "assumptions": list(assumptions(found.after)),
        }

    def html(self) -> str:
        return self._rendered("screen", (WIDE, NARROW))

    def for_print(self) -> str:
        return self._rendered("print", (WIDE,))

    def _rendered(self, medium: str, widths: tuple[int, ...]) -> str:
        after, shared, charts = self._found.after, self._found.shared, []
        titles = {"peak_running": "Jobs running", "starts": f"Starts per {after.heading.window.size.noun}"}
        for figure, title in titles.items() if shared else ():
            if shared and np.any((series := both_curves(shared, figure, MOST_BARS)).values):
                drawn = (Chart(after, series, list(BOTH_COLOURS), "both", width) for width in widths)
                charts.append((title, series, [Markup(each.svg(f"{figure}-{each.width}")) for each in drawn]))
        return render(
            "impact.html.j2", medium=medium, heading=after.heading, dates=after.dates, charts=charts, **self._values
        )
