"""The outcomes of many trials, in words."""

from collections.abc import Iterator

import numpy as np

from slicecast.analysis.risk import Outcomes, percentile
from slicecast.model.arrays import ints
from slicecast.model.result import FIGURES
from slicecast.model.simulated import NEVER
from slicecast.model.wording import count, short
from slicecast.report.figures import KeyFigure
from slicecast.report.outlook import Outlook, Verdict
from slicecast.report.study import Curves, Listing, Row, Study

_WORDS = {"starts": "starts", "peak_running": "running", "busy_seconds": "busy seconds", "peak_waiting": "waiting"}


def _chance(part: float) -> str:
    """Never rounded to a certainty."""
    return f"{part:.0%}" if part in (0, 1) or 0.01 <= part <= 0.99 else "under 1%" if part < 0.5 else "over 99%"


def limit_chances(outlook: Outlook, outcomes: Outcomes) -> dict[str, float]:
    """That some slice passes each limit."""
    limits = outlook.heading.forecast.limits.given()
    return {
        name: float((outcomes.load[FIGURES.index(name)].max(axis=0) > most).mean()) for name, most in limits.items()
    }


def verdict(outlook: Outlook, outcomes: Outcomes) -> Verdict:
    peaks, late = outcomes.load[FIGURES.index("peak_running")].max(axis=0), outcomes.late.mean(axis=-1)
    sentences, limits = [], outlook.heading.forecast.limits.given()
    if outcomes.load.shape[-1] > 1 and all((each == each[..., :1]).all() for each in outcomes):
        sentence = "Every trial is the same, so this says nothing of risk: it needs a history with run times that vary."
        return Verdict("incomplete", f"{sentence} {outlook.verdict.sentence}")
    if late.any():
        day, others = (
            outlook.services[int(late.argmax())],
            len({outlook.services[n].service for n in np.flatnonzero(late)}) - 1,
        )
        sentences.append(
            f"The service {short(day.service)} is late in {_chance(late.max())} of the trials "
            f"on {outlook.dates.day(day.order_date)}."
        )
        sentences += [f"{count(others, 'other service')} can be late too."] * bool(others)
    elif len(late):
        sentences.append("No service is late in any trial.")
    over = {name: part for name, part in limit_chances(outlook, outcomes).items() if part}
    sentences += [
        f"The limit of {limits[name]:,} {_WORDS[name]} is passed in {_chance(part)} of them."
        for name, part in over.items()
    ]
    sentences.append(f"Peak running is {percentile(peaks, 50):,} at P50 and {percentile(peaks, 90):,} at P90.")
    return Verdict(
        "risky" if over or late.any() else "tried",
        " ".join(sentences).replace("of them", "of the trials", not late.any()),
    )


def study(outlook: Outlook, outcomes: Outcomes, basis: str, command: str, most: int) -> Study:
    figures, over = [], limit_chances(outlook, outcomes)
    for name, title in (("peak_running", "Peak running"), ("starts", "Peak starts")):
        peaks, planned = outcomes.load[FIGURES.index(name)].max(axis=0), outlook.slices.load.figure(name).max()
        limit = getattr(outlook.heading.forecast.limits, name)
        for percent in (50, 90):
            value = int(percentile(peaks, percent))
            figures.append(
                KeyFigure(
                    f"{title}, P{percent}", f"{value:,}", f"{planned:,} as forecast", name in over and value > limit
                )
            )
    curves = [
        Curves(name, ints([percentile(outcomes.load[FIGURES.index(name)], percent) for percent in (50, 90)]))
        for name in ("peak_running", "starts")
    ]
    services = Listing.of("services", "Services", _service_rows(outlook, outcomes), len(outlook.services), most)
    title = outlook.heading.forecast.description or outlook.heading.name
    title += f", with {' and '.join(outlook.heading.scenarios)}" * bool(outlook.heading.scenarios)
    return Study(
        *(outlook, "Risk", title, verdict(outlook, outcomes), basis, figures, "band", ("P50", "P90"), curves),
        *([services] * bool(services.rows), command),
    )


def _service_rows(outlook: Outlook, outcomes: Outcomes) -> Iterator[Row]:
    late, dates = outcomes.late.mean(axis=-1), outlook.dates
    for place in np.argsort(-late, kind="stable").tolist():
        day, ends = outlook.services[place], (int(percentile(outcomes.ends[place], percent)) for percent in (50, 90))
        middle, high = ("never" if end == NEVER else dates.brief(end) if end else "no run" for end in ends)
        facts = f"{_chance(late[place])} chance of being late for {dates.brief(day.deadline)}"
        yield Row(
            f"{day.service}, {dates.day(day.order_date)}",
            facts,
            f"Ends {middle} at P50, and {high} at P90.",
            bool(late[place]),
        )
