"""What a forecast assumed or left out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slicecast.analysis.checks import EFFECT_WORDS
from slicecast.model.arrays import Flags, Ints, distinct
from slicecast.model.durations import format_seconds
from slicecast.model.errors import Problem
from slicecast.model.jobs import NOT_FORECAST, NOT_MODELLED
from slicecast.model.timetable import Effect
from slicecast.model.wording import count
from slicecast.model.zones import eras, parse_zone
from slicecast.report.outlook import Outlook

_MOST_NAMED = 5
_MOST_CHANGES = 6


class Note(NamedTuple):
    text: str
    examples: Sequence[str] = ()
    others: int = 0
    command: str = ""  # lists the others
    urgent: bool = False


def assumptions(outlook: Outlook) -> Iterator[Note]:
    """What makes the figures less than certain, worst first."""
    plan, jobs = outlook.plan, outlook.plan.jobs
    counted = plan.shown & jobs.forecastable
    if unreadable := plan.remarks.unreadable:
        yield _of_problems(
            f"Left out: {count(len(unreadable), 'entry', 'entries')} that could not be read.", unreadable
        )._replace(urgent=True)
    if (assumed := counted & jobs.assumed_duration).any():
        length = format_seconds(int(jobs.duration[assumed][0]))
        yield _of_jobs(outlook, assumed, f"Assumed duration of {length} for {{}}: true peaks need a duration.")
    if (assumed := counted & plan.timetable.assumed).any():
        text = "Assumed start time for {}: an interval with no anchor, or a random delay, is placed by the job's name."
        yield _of_jobs(outlook, assumed, text)
    if (confirmed := counted & jobs.flag("confirm")).any():
        yield _of_jobs(
            outlook, confirmed, "Assumed confirmation for {}: at the job's average start time, or else at once."
        )
    assumes_events = plan.site.external_events == "assume" and jobs.keys["waits_for"].given().any()
    if events := _assumed_events(outlook) if assumes_events else []:
        text = (
            f"Assumed arrival of {count(len(events), 'event')} that no job adds: "
            "at the waiting job's average start time, or else when it is due."
        )
        yield Note(text, events[:_MOST_NAMED], max(len(events) - _MOST_NAMED, 0), "slicecast jobs --format csv")
    yield from _not_modelled(outlook, counted)
    reasons = jobs.keys[NOT_FORECAST]
    for code, reason in enumerate(reasons.values):
        if reason and (left_out := plan.shown & (reasons.codes == code)).any():
            yield _of_jobs(outlook, left_out, f"Not forecast: {{}} ({reason}).")
    if hidden := int((~plan.shown).sum()):
        yield Note(f"Hidden by the forecast's filters: {hidden:,} of {count(len(jobs), 'job')}.")
    if passed := plan.remarks.passed_over:
        yield _of_problems(f"Passed over: {count(len(passed), 'file')}.", passed)
    if warnings := plan.remarks.warnings:
        yield _of_problems(f"Worth a look: {count(len(warnings), 'warning')} about the sources.", warnings)._replace(
            urgent=True
        )


def _not_modelled(outlook: Outlook, counted: Flags) -> Iterator[Note]:
    omitted = outlook.plan.jobs.keys[NOT_MODELLED]
    lists = [text.split("; ") for text in omitted.values]
    for what in sorted({what for each in lists for what in each} - {""}):
        if (rows := counted & np.array([what in each for each in lists])[omitted.codes]).any():
            yield _of_jobs(outlook, rows, f"Not modelled for {{}}: {what}.", "check")


def _assumed_events(outlook: Outlook) -> list[str]:
    """But for those that a rule adds on each order date of the window on which a job waits for them."""
    runs, window, posted = outlook.plan.simulated, outlook.heading.window, dict[tuple[str, str], set[int]]()
    for posting in outlook.plan.timelines.postings:
        posted.setdefault((posting.server, posting.event), set()).add(posting.day)
    inside = (runs.due >= window.start) & (runs.due < window.end)
    return sorted(
        {
            event[1]
            for event, jobs in outlook.network.outside_events.items()
            if event not in posted or not posted[event].issuperset(runs.day[inside & np.isin(runs.job, jobs)].tolist())
        }
    )


def clock_changes(outlook: Outlook) -> Iterator[Note]:
    window, plan = outlook.heading.window, outlook.plan
    hits = plan.hits
    zones = [
        window.clock.zone.key,
        *sorted(set(plan.jobs.keys["timezone"].take(plan.forecast_jobs).values) - {window.clock.zone.key}),
    ]
    found = ((zone, *pair) for zone in zones for pair in pairwise(eras(parse_zone(zone), window.start, window.end)))
    changes = list(found)
    for zone, old, new in changes[:_MOST_CHANGES]:
        way, jump = "forward" if new.offset > old.offset else "back", format_seconds(abs(new.offset - old.offset))
        yield Note(f"The clocks go {way} {jump} in {zone}, at {outlook.dates.moment(new.start)}.")
    kept = np.flatnonzero(plan.shown[hits.job])
    job, at, effect = hits.job[kept], hits.at[kept], hits.effect[kept]
    codes, rows = distinct(at, effect)
    for code, row in enumerate(rows[:_MOST_CHANGES]):
        text = f"The clock change at {outlook.dates.moment(int(at[row]))} "
        yield _of_jobs(outlook, job[codes == code], f"{text}{EFFECT_WORDS[Effect(effect[row])]} runs of {{}}.", "check")
    if later := max(len(changes) - _MOST_CHANGES, 0) + max(len(rows) - _MOST_CHANGES, 0):
        yield Note(f"{count(later, 'more entry', 'more entries')} not listed.")


def _of_jobs(outlook: Outlook, which: Flags | Ints, text: str, command: str = "jobs") -> Note:
    rows = np.arange(len(outlook.plan.jobs))[which]
    names = outlook.plan.jobs.names.cells(rows[:_MOST_NAMED]).tolist()
    return Note(text.replace("{}", count(len(rows), "job"), 1), names, len(rows) - len(names), f"slicecast {command}")


def _of_problems(text: str, problems: list[Problem]) -> Note:
    named = [str(problem).removesuffix(".") for problem in problems[:_MOST_NAMED]]
    return Note(text, named, len(problems) - len(named), "slicecast check")
