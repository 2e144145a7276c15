"""The report as HTML, for a browser or for print."""

import base64
import hashlib
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from slicecast.model.forecast import CHARTS
from slicecast.report import batch, impact
from slicecast.report.assumptions import assumptions, clock_changes
from slicecast.report.charts import NARROW, WIDE, Chart
from slicecast.report.figures import key_figures
from slicecast.report.impact_lists import rule_listing
from slicecast.report.live import live_data
from slicecast.report.members import busiest_slices, peak_shares
from slicecast.report.outlook import Outlook
from slicecast.report.series import COLOURS, Series, chart_data, heat_map
from slicecast.report.templates import render, template_text


class Drawing(NamedTuple):
    chart: Chart
    svg: Markup


class Page:
    """Everything that a report says, worked out once for all its formats."""

    def __init__(self, outlook: Outlook, chart: str, news: impact.News | None) -> None:
        self.outlook, self.chart = outlook, chart
        self.data = chart_data(outlook)
        self.news, self.rules = news, rule_listing(outlook.plan.site.rules, 10)
        self.figures = key_figures(outlook, self.data.quietest) + ([news.figure] if news else [])
        self.heat = heat_map(outlook)
        self.shares = peak_shares(outlook, 6)
        self.busiest = busiest_slices(outlook)
        self.services = batch.service_rows(outlook)
        self.stuck, self.more_stuck = batch.stuck_rows(outlook)
        self.pools = batch.pool_rows(outlook)
        self._pool_lines = batch.pool_series(outlook, self.pools)
        self.pool_colours = dict(zip(self._pool_lines[0], COLOURS, strict=False)) if self._pool_lines else {}
        self.timeline = batch.timeline(outlook)
        self.assumptions = list(assumptions(outlook))
        self.clock_changes = list(clock_changes(outlook))
        self._drawings: dict[tuple[str, int], Drawing] = {}

    @cached_property
    def colours(self) -> dict[str, str]:
        return dict(zip(self.data.groups.names, self.data.colours, strict=True))

    def series(self, kind: str) -> Series:
        if kind == "pools" and self._pool_lines:
            return self._pool_lines[1]
        return {"area": self.data.running, "horizontal-bar": self.data.starts_in_rows}.get(kind, self.data.starts)

    def chart_of(self, kind: str, width: int) -> Chart:
        return Chart(
            self.outlook, self.series(kind), list(COLOURS) if kind == "pools" else self.data.colours, kind, width
        )

    def drawing(self, kind: str, width: int) -> Drawing:
        if (kind, width) not in self._drawings:
            chart = self.chart_of(kind, width)
            self._drawings[kind, width] = Drawing(chart, Markup(chart.svg(f"{kind}-{width}")))
        return self._drawings[kind, width]

    def html(self) -> str:
        charts = {kind: self.series(kind) for kind in (*CHARTS, "area")}
        script = template_text("report.js")
        return self._rendered(
            medium="screen",
            widths=(WIDE, NARROW),
            live=live_data(self.outlook, charts, self.data.groups.names, self.data.colours),
            script=Markup(script),
            script_digest=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        )

    def for_print(self) -> str:
        return self._rendered(medium="print", widths=(WIDE,), live=None)

    def _rendered(self, **options: object) -> str:
        outlook, heading = self.outlook, self.outlook.heading
        frame: dict[str, object] = {
            "kind": "Load forecast",
            "subject": heading.title,
            "title": heading.forecast.description or heading.name,
        }
        frame |= {"heading": heading, "dates": outlook.dates, "verdict": outlook.verdict, "figures": self.figures}
        return render("report.html.j2", page=self, outlook=outlook, **frame, **options)
