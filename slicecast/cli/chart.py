"""A build in the terminal: the verdict, and a bar chart that fits the width."""

import shutil
import textwrap

from slicecast.api.build import Build
from slicecast.cli.session import Session, styled
from slicecast.model.arrays import Ints
from slicecast.model.wording import count
from slicecast.report.assumptions import assumptions
from slicecast.report.bars import fit, unreadable_chart
from slicecast.report.outlook import Outlook, Verdict

MOST_ROWS = 36
_EIGHTHS = " ▏▎▍▌▋▊▉"
_STATUS_COLOURS = {
    "over": "red",
    "late": "red",
    "blocked": "yellow",
    "incomplete": "yellow",
    "clear": "green",
    "worse": "red",
    "better": "green",
}


def terminal_width() -> int:
    return min(shutil.get_terminal_size().columns, 120)


def show_verdict(session: Session, outlook: Outlook, title: str, counts: str, verdict: Verdict) -> None:
    window, dates, width = outlook.heading.window, outlook.dates, terminal_width()
    period = f"{dates.moment(window.start)} to {dates.moment(window.end)} {window.clock.zone.key}"
    sentence = textwrap.fill(verdict.in_full, width, break_on_hyphens=False)
    session.say(styled(title, bold=True))
    session.say(styled(textwrap.fill(": ".join(filter(None, (period, counts))), width)))
    session.say(styled(sentence, _STATUS_COLOURS.get(verdict.status), bold=True))


def show_build(session: Session, build: Build) -> None:
    if session.quiet:
        return
    outlook, heading, window, width = build.outlook, build.heading, build.heading.window, terminal_width()
    runs, jobs = int(outlook.slices.load.starts.sum()), len(outlook.plan.forecast_jobs)
    title = ": ".join(filter(None, (heading.title, heading.forecast.description)))
    show_verdict(session, outlook, title, f"{count(jobs, 'job')}, {count(runs, 'run')}", outlook.verdict)
    if runs or outlook.peak:
        session.say("\n" + "\n".join(_chart(outlook, width)))
    if advice := unreadable_chart(window):
        session.notice(advice)
    show_notices(session, build)


def show_notices(session: Session, build: Build) -> None:
    for note in assumptions(build.outlook):
        session.notice("\n  ".join((note.text, *note.examples)) if note.urgent else note.text)


def _chart(outlook: Outlook, width: int) -> list[str]:
    load, window, limits = outlook.slices.load, outlook.heading.window, outlook.heading.forecast.limits
    starts, running = fit(load.starts, window, MOST_ROWS), fit(load.peak_running, window, MOST_ROWS)
    labels = [outlook.dates.brief_slice(start) for start in outlook.slices.bounds[starts.edges[:-1]].tolist()]
    margin = max(map(len, labels))
    half = max((width - margin - 4) // 2, 12)
    left = _bars(load.starts[starts.slices], limits.starts, half, "blue")
    right = _bars(load.peak_running[running.slices], limits.peak_running, half, "cyan")
    lines = [styled(f"{'':{margin}}  {f'starts per {window.size.noun}'[:half]:{half}}  peak running", dim=True)]
    lines += [f"{label:{margin}}  {a}  {b}".rstrip() for label, a, b in zip(labels, left, right, strict=True)]
    keys = [f"Each row shows the highest of {starts.merged:,} slices."] * (starts.merged > 1)
    keys += ["! is over the limit."] * any(breach.figure in ("starts", "peak_running") for breach in outlook.breaches)
    return lines + [styled(textwrap.fill(" ".join(keys), width), dim=True)] * bool(keys)


def _bars(values: Ints, limit: int | None, width: int, colour: str) -> list[str]:
    """Each is `width` columns wide."""
    highest = max(int(values.max()), 1)
    digits = len(f"{highest:,}")
    room = max(width - digits - 2, 1)
    bars = []
    for value in values.tolist():
        over = limit is not None and value > limit
        whole, part = divmod(max(8 * room * value // highest, value > 0), 8)
        bar = ("█" * whole + _EIGHTHS[part]).rstrip()
        bars.append(
            f"{value:{digits},}{'!' if over else ' '} {styled(bar, 'red' if over else colour)}{'':{room - len(bar)}}"
        )
    return bars
