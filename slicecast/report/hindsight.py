"""A backtest in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from slicecast.analysis.backtest import Backtest
from slicecast.model.arrays import Ints, ints
from slicecast.model.durations import format_seconds
from slicecast.model.result import command
from slicecast.model.wording import count, listed
from slicecast.report.figures import KeyFigure
from slicecast.report.outlook import Outlook, Verdict
from slicecast.report.study import Curves, Listing, Row, Study


def relative_error(found: Backtest, figure: str) -> float | None:
    """The slices' errors, whatever their sign, as a part of what was recorded."""
    forecast, actual = (load.figure(figure) for load in found.loads)
    return float(abs(forecast - actual).sum() / actual.sum()) if actual.any() else None


def verdict(found: Backtest) -> Verdict:
    came, missed, unforeseen = len(found.start_errors), len(found.missed.job), len(found.unforeseen.job)
    forecast, actual = (int(load.peak_running.max()) for load in found.loads)
    faults = [f"{missed:,} did not run"] * bool(missed) + [f"{count(unforeseen, 'run')} had not been foreseen"] * bool(
        unforeseen
    )
    sentences = [
        listed([f"{came:,} of {count(came + missed, 'forecast run')} took place", *faults], 3) + ".",
        f"Peak running was {actual:,}, {'as forecast' if actual == forecast else f'against {forecast:,} forecast'}.",
    ]
    if drifted := len(found.drift.job):
        sentences.append(f"The run time of {count(drifted, 'job')} has drifted.")
    if jobs := int(np.count_nonzero(found.unrecorded)):
        sentences.append(
            f"The history never mentions {count(jobs, 'job')}, "
            f"with {count(int(found.unrecorded.sum()), 'run')}; they are left out."
        )
    return Verdict("tested", " ".join(sentences))


def study(outlook: Outlook, found: Backtest, most: int) -> Study:
    heading, names, drift = outlook.heading, outlook.plan.jobs.names, found.drift
    errors = {
        "Error in starts": relative_error(found, "starts"),
        "Error in running": relative_error(found, "peak_running"),
    }
    figures = [
        KeyFigure(title, f"{part:.0%}", "summed over the slices") for title, part in errors.items() if part is not None
    ]
    if len(late := np.sort(abs(found.start_errors))):
        half, most_runs = (format_seconds(int(late[-(-len(late) * part // 10) - 1])) for part in (5, 9))
        figures.append(KeyFigure("Start time off by", half, f"at most, for half the runs; {most_runs} for nine in ten"))
    drifts = (
        Row(
            names[job],
            f"{format_seconds(expected)} forecast, {format_seconds(real)} recorded, over {count(runs, 'run')}",
        )
        for job, runs, expected, real in zip(*(column.tolist() for column in drift), strict=True)
    )
    unrecorded = np.flatnonzero(found.unrecorded)
    absent = (Row(names[job], count(int(found.unrecorded[job]), "run")) for job in unrecorded)
    listings = [
        _by_job(
            outlook,
            "missed",
            "Forecast, and did not run",
            names.cells(found.missed.job).tolist(),
            found.missed.start,
            most,
        ),
        _by_job(
            outlook,
            "unforeseen",
            "Ran, and was not forecast",
            found.unforeseen.name.cells().tolist(),
            found.unforeseen.start,
            most,
        ),
        Listing.of("drift", "Run times that drifted", drifts, len(drift.job), most),
        Listing.of("unrecorded", "Never in the history", absent, len(unrecorded), min(most, 5)),
    ]
    first = int(np.searchsorted(outlook.slices.cuts, found.cuts[0], "right")) - 1
    return Study(
        *(
            outlook,
            "Backtest",
            f"Build {heading.id} against what ran",
            verdict(found),
            " ".join(_basis(outlook, found)),
        ),
        *(figures, "both", ("forecast", "recorded")),
        [Curves(name, ints([load.figure(name) for load in found.loads]), first) for name in ("peak_running", "starts")],
        [each for each in listings if each.rows],
        command("backtest", heading.name, build=heading.id),
    )


def _basis(outlook: Outlook, found: Backtest) -> Iterator[str]:
    heading, moment = outlook.heading, outlook.dates.moment
    start, end = found.cuts[[0, -1]].tolist()
    if (start, end) != (heading.window.start, heading.window.end):
        yield f"Compared from {moment(start)} to {moment(end)}: the rest is still to come, or outside the history."
    if after := int((found.missed.start > found.record.start.max()).sum()):
        yield f"The history's last run starts at {moment(int(found.record.start.max()))};"
        yield f"{after:,} of those missed were due later."
    if ((found.record.start >= start) & (found.record.end < min(heading.built_at, end))).any():
        yield "The build was made after some of these runs, so it may have learnt from them."


def _by_job(outlook: Outlook, name: str, title: str, jobs: list[str], starts: Ints, most: int) -> Listing:
    sizes, first = Counter(jobs), dict(zip(jobs[::-1], starts[::-1].tolist(), strict=True))
    rows = (
        Row(job, f"{count(size, 'run')}, {'from' if size > 1 else 'at'} {outlook.dates.brief(first[job])}")
        for job, size in sizes.most_common(most)
    )
    return Listing.of(name, title, rows, len(sizes), most)
