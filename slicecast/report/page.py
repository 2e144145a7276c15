"""The report as HTML, for a browser or for print."""

from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from slicecast.model.moments import format_clock_time
from slicecast.model.wording import count, printable
from slicecast.report.assumptions import assumptions, clock_changes
from slicecast.report.charts import NARROW, WIDE, Chart
from slicecast.report.figures import key_figures
from slicecast.report.members import busiest_slices, peak_shares
from slicecast.report.outlook import Outlook
from slicecast.report.series import Series, chart_data, heat_map


def _template_text(name: str) -> str:
    return files("slicecast.templates").joinpath(name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_template_text),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(number="{:,}".format, count=count, clock_time=format_clock_time)
    return environment


class Drawing(NamedTuple):
    chart: Chart
    svg: Markup


class Page:
    """Everything that a report says, worked out once for all its formats."""

    def __init__(self, outlook: Outlook, chart: str) -> None:
        self.outlook, self.chart = outlook, chart
        self.data = chart_data(outlook)
        self.figures = key_figures(outlook)
        self.heat = heat_map(outlook)
        self.shares = peak_shares(outlook, 6)
        self.busiest = busiest_slices(outlook)
        self.assumptions = list(assumptions(outlook))
        self.clock_changes = list(clock_changes(outlook))
        self._drawings: dict[tuple[str, int], Drawing] = {}

    @cached_property
    def colours(self) -> dict[str, str]:
        return dict(zip(self.data.groups.names, self.data.colours, strict=True))

    def series(self, kind: str) -> Series:
        return {"area": self.data.running, "horizontal-bar": self.data.starts_in_rows}.get(kind, self.data.starts)

    def drawing(self, kind: str, width: int) -> Drawing:
        if (kind, width) not in self._drawings:
            chart = Chart(self.outlook, self.series(kind), self.data.colours, kind, width)
            self._drawings[kind, width] = Drawing(chart, Markup(chart.svg(f"{kind}-{width}")))
        return self._drawings[kind, width]

    def runs_command(self, start: int, end: int, *options: str) -> str:
        heading = self.outlook.heading
        if heading.id is None:
            return ""
        frame = (heading.window.clock.local(instant).isoformat() for instant in (start, end))
        return " ".join(
            [heading.command("runs"), f"--build {heading.id}", "--from {} --to {}".format(*frame), *options]
        )

    def html(self) -> str:
        return self._rendered(medium="screen", widths=(WIDE, NARROW))

    def for_print(self) -> str:
        return self._rendered(medium="print", widths=(WIDE,))

    def _rendered(self, **options: object) -> str:
        outlook = self.outlook
        template = _environment().get_template("report.html.j2")
        return template.render(page=self, outlook=outlook, heading=outlook.heading, dates=outlook.dates, **options)
