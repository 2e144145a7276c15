"""A study as HTML, for a browser or for print."""

from pathlib import Path

from markupsafe import Markup

from slicecast.report.assumptions import assumptions
from slicecast.report.bars import MOST_BARS
from slicecast.report.charts import NARROW, PAIR_COLOURS, WIDE, Chart
from slicecast.report.files import report_format, write_whole
from slicecast.report.pdf import pdf
from slicecast.report.study import Study
from slicecast.report.templates import render

MOST_ROWS = 15


def write_study(study: Study, path: Path) -> Path:
    kind, page = report_format(path, None, ("html", "pdf")), _Page(study)
    write_whole(path, pdf(page) if kind == "pdf" else page.rendered("screen", (WIDE, NARROW)).encode())
    return path


class _Page:
    def __init__(self, study: Study) -> None:
        self._study = study

    def for_print(self) -> str:
        return self.rendered("print", (WIDE,))

    def rendered(self, medium: str, widths: tuple[int, ...]) -> str:
        study, outlook, charts = self._study, self._study.outlook, []
        titles = {"peak_running": "Jobs running", "starts": f"Starts per {outlook.heading.window.size.noun}"}
        colours = PAIR_COLOURS[study.chart]
        for curves in (each for each in study.curves if each.values.any()):
            series = curves.series(outlook, MOST_BARS)
            drawn = (Chart(outlook, series, colours, study.chart, width) for width in widths)
            charts.append((titles[curves.figure], series, [Markup(c.svg(f"{curves.figure}-{c.width}")) for c in drawn]))
        return render(
            "study.html.j2",
            **study._asdict(),
            medium=medium,
            heading=outlook.heading,
            subject=outlook.heading.name,
            dates=outlook.dates,
            charts=charts,
            legend=list(zip(study.sides, colours, strict=True)),
            assumptions=list(assumptions(outlook)),
        )
