"""The few figures that stand under the verdict."""

from typing import NamedTuple

import numpy as np

from slicecast.analysis.windows import Gap
from slicecast.model.durations import DAY, format_seconds
from slicecast.model.wording import count
from slicecast.report.outlook import Outlook
from slicecast.report.series import QUIET_SEARCH


class KeyFigure(NamedTuple):
    title: str
    value: str
    detail: str
    over: bool = False


def key_figures(outlook: Outlook, quietest: Gap | None) -> list[KeyFigure]:
    load, window = outlook.slices.load, outlook.heading.window
    over = {breach.figure for breach in outlook.breaches}
    active, jobs = int(np.count_nonzero(outlook.in_window)), len(outlook.plan.forecast_jobs)
    figures = [
        KeyFigure("Runs", f"{load.starts.sum():,}", f"by {f'{active:,} of ' * (active < jobs)}{count(jobs, 'job')}")
    ]
    if outlook.peak:
        detail = f"at {outlook.dates.brief(outlook.peak_at)}"
        figures.append(KeyFigure("Peak running", f"{outlook.peak:,}", detail, "peak_running" in over))
    if load.starts.any():
        detail = outlook.slice_phrase(int(load.starts.argmax()))
        figures.append(KeyFigure("Peak starts", f"{load.starts.max():,}", detail, "starts" in over))
    if waiting := int(load.peak_waiting.max()):
        detail = outlook.slice_phrase(int(load.peak_waiting.argmax()))
        figures.append(KeyFigure("Peak waiting", f"{waiting:,}", detail, "peak_waiting" in over))
    elif outlook.peak:
        average = int(load.busy_seconds.sum()) / (window.end - window.start)
        detail = f"{load.busy_seconds.sum() / 3600:,.1f} busy hours".replace(".0 ", " ")
        figures.append(
            KeyFigure("Average running", f"{average:,.{2 if average < 1 else 1 if average < 100 else 0}f}", detail)
        )
    if outlook.peak and quietest:
        within = f", in the first {QUIET_SEARCH // DAY} days" * (window.end - window.start > QUIET_SEARCH)
        detail = f"from {outlook.dates.brief(quietest.start)}{within}"
        figures.append(
            KeyFigure(f"Quietest {format_seconds(quietest.end - quietest.start)}", count(quietest.runs, "run"), detail)
        )
    return figures
