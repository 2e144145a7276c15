"""A comparison in words: its verdict and its regressions, for the terminal, the page and the mail."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from slicecast.analysis.run_changes import Fate
from slicecast.analysis.services import LATE, ON_TIME, ServiceDay
from slicecast.model.arrays import ints
from slicecast.model.durations import format_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.forecast import MATCHES_NOTHING
from slicecast.model.waits import MILLION, format_quantity
from slicecast.model.wording import count, listed, quote, short
from slicecast.report.difference import Difference, Shared
from slicecast.report.figures import KeyFigure
from slicecast.report.impact_lists import CHARTED, PEAK_WORDS, listings
from slicecast.report.outlook import Verdict
from slicecast.report.service_changes import lost_jobs
from slicecast.report.study import Curves, Listing, Study
from slicecast.simulation.rule_checks import outages_cut


class News(NamedTuple):
    """What a build's own report says of the one before it."""

    figure: KeyFigure
    sentence: str
    basis: str
    listings: list[Listing]
    command: str


def parse_tolerance(text: str) -> int | Decimal:
    if not (found := re.fullmatch(r"(\d{1,9})|(\d{1,4}(?:\.\d{1,4})?) ?%", text, re.ASCII)):
        raise BadValueError(
            f"{quote(text)} is not a tolerance. Write a number of runs like 5, or a percentage like 10%."
        )
    return int(found[1]) if found[1] else Decimal(found[2]) / 100


def rises(found: Difference, tolerance: int | Decimal) -> list[str]:
    """A Decimal tolerance is a part of the earlier peak."""
    if not (shared := found.shared):
        return []
    peaks = [(PEAK_WORDS[peak.figure], peak.before * MILLION, peak.after * MILLION) for peak in shared.peaks.values()]
    # A pool with a capacity is there to be filled.
    peaks += [
        (f"The peak use of {pool}", *uses)
        for pool, uses in shared.pool_peaks.items()
        if not found.after.network.is_limited(pool)
    ]
    return [
        f"{words} rises from {format_quantity(before)} to {format_quantity(after)}."
        for words, before, after in peaks
        if after - before > tolerance * (before if isinstance(tolerance, Decimal) else MILLION)
    ]


def regressions(found: Difference) -> list[str]:
    """What is new and wrong."""
    sides = found.before, found.after
    # A message may name another line, which moves as lines are added.
    was, now = (
        Counter((p.job, re.sub(r":\d+", "", p.message)) for p in each.plan.remarks.unreadable) for each in sides
    )
    was_empty, is_empty = (each.heading.forecast.where_fails(each.plan.jobs) for each in sides)
    return [
        *[MATCHES_NOTHING] * (is_empty and not was_empty),
        *_new_breaches(found),
        *_services(each.day for each in found.services if each.step > 0),
        *(
            f"The service {short(name)} will not complete: {short(job)} no longer runs."
            for name, job in lost_jobs(*sides)[:2]
        ),
        *[f"{count((now - was).total(), 'more entry', 'more entries')} could not be read."] * bool(now - was),
    ]


def _new_breaches(found: Difference) -> Iterator[str]:
    """Of a limit that was kept, or is now passed in more slices. One that only moves, or flattens, is not new."""
    shared = found.shared
    known = {
        breach.figure for outlook in (found.before, *([shared.before] if shared else [])) for breach in outlook.breaches
    }
    for breach in found.after.breaches:
        if breach.figure not in known:
            yield found.after.breach_sentence(breach)
        elif shared:
            limits = getattr(shared.before.heading.forecast.limits, breach.figure), breach.limit
            old, new = (
                np.maximum(load.figure(breach.figure) - most, 0) if most is not None else ints([])
                for load, most in zip(shared.loads, limits, strict=True)
            )
            was, now = int((old > 0).sum()), int((new > 0).sum())
            if now > was and new.sum() > old.sum():
                yield f"The limit on {breach.figure} is passed in {count(now, 'slice')}, not {was:,}."


def _services(days: Iterable[ServiceDay]) -> list[str]:
    words = {ON_TIME: "is now on time", LATE: "is now late"}
    groups = Counter((day.service, day.status) for day in days)
    sentences = [
        f"The service {short(name)} {words.get(status, 'will now not complete')}{f' on {n:,} days' * (n > 1)}."
        for (name, status), n in groups.items()
    ]
    return sentences[:2] + [f"So it is with {count(len(sentences) - 2, 'more service')}."] * (len(sentences) > 2)


def _later(found: Difference) -> list[str]:
    """Of the service that was late already, and loses most."""
    late = [each for each in found.services if not each.step and each.swing > 0 and each.day.status == LATE]
    return [
        f"The service {short(each.day.service)} is later still, by {format_seconds(each.swing)}."
        for each in sorted(late, key=lambda each: -each.swing)[:1]
    ]


def runs_differ(found: Difference, *, with_runs: bool = True) -> bool:
    load = found.shared and _load_differs(found.shared)
    return bool(load or found.services or (with_runs and len(found.runs.fate)))


def verdict(found: Difference, lead: str = "", *, with_runs: bool = True) -> Verdict:
    shared, jobs, alarms = found.shared, found.jobs, regressions(found)
    better = _services(each.day for each in found.services if each.step < 0)
    fates = np.bincount(found.runs.fate, minlength=len(Fate)) if with_runs else np.zeros(len(Fate), np.int64)
    sizes = (("added", len(jobs.added)), ("removed", len(jobs.removed)), ("changed", len(jobs.changed)))
    changed = bool(alarms or len(jobs) or jobs.settings) or runs_differ(found, with_runs=with_runs)
    if not shared:
        load = "The load is not compared: no stored build covers the same time or weekday."
    else:
        load = _peak_sentence(shared) if changed else "The jobs and the load are the same."
    tallies = _tally("run", [(fate.word, int(fates[fate])) for fate in Fate]), _tally("job", sizes)
    details = [] if lead else [*tallies, _tally("setting", [("changed", len(jobs.settings))]), load]
    cut = list(outages_cut(found.after.network, found.after.heading.window))[:1]
    statuses = {
        "worse": alarms or fates[: Fate.DELAYED].any(),
        "incomplete": cut,
        "better": better or fates[Fate.RECOVERED] or (lead and changed),
        "changed": changed,
    }
    status = next((status for status, holds in statuses.items() if holds), "same")
    return Verdict(status, " ".join(filter(None, [lead, *alarms, *_later(found), *better, *details, *cut])))


def _load_differs(shared: Shared) -> bool:
    old, new = (np.array(load._replace(peak_at=0 * load.peak_at)) for load in shared.loads)
    return not np.array_equal(old, new)


def _tally(noun: str, sizes: Iterable[tuple[str, int]]) -> str:
    """'3 runs interrupted and 24 skipped.'"""
    if not (found := [(word, size) for word, size in sizes if size]):
        return ""
    parts = [f"{count(found[0][1], noun)} {found[0][0]}", *(f"{size:,} {word}" for word, size in found[1:])]
    return listed(parts, len(parts)) + "."


def _peak_sentence(shared: Shared) -> str:
    peak = shared.peaks["peak_running"]
    if peak.before == peak.after:
        return f"Peak running stays at {peak.after:,}."
    return f"Peak running {'rises' if peak.after > peak.before else 'falls'} from {peak.before:,} to {peak.after:,}."


def basis(found: Difference) -> str:
    """What is compared with what, where that is not plain."""
    before, shared, dates, window = found.before.heading, found.shared, found.after.dates, found.after.heading.window
    text = f"Against build {before.id}, made {dates.moment(before.built_at)}." if before.id else ""
    if shared and shared.lag:
        alike = shared.before.heading
        return (
            f"{text} The load is against the same weekday's build, {alike.id}, from {dates.moment(alike.window.start)}."
        )
    if shared and shared.span != (window.start, window.end):
        return f"{text} The load is compared from {' to '.join(map(dates.moment, shared.span))}, which both cover."
    return text


def study(
    found: Difference, kind: str, title: str, sides: tuple[str, str], command: str, lead: str, most: int
) -> Study:
    shared, notes = found.shared, [basis(found)]
    if unlisted := not lead and found.unlisted_jobs:
        notes.append(f"The runs of {count(unlisted, 'changed job')} wait for nothing, and are too many to list.")
    curves = (
        [Curves(f, ints([load.figure(f) for load in shared.loads]), shared.first_slice) for f in CHARTED]
        if shared
        else []
    )
    return Study(
        *(
            found.after,
            kind,
            title,
            verdict(found, lead, with_runs=not lead),
            " ".join(notes).strip(),
            _figures(found),
            "both",
            sides,
            curves,
        ),
        *(listings(found, most, with_runs=not lead), command),
    )


def _figures(found: Difference) -> list[KeyFigure]:
    if not (shared := found.shared):
        return []
    over = {breach.figure for breach in found.after.breaches}
    old, new = (int(load.starts.sum()) for load in shared.loads)
    sizes = [("Runs", old, new, False)]
    sizes += [
        (PEAK_WORDS[p.figure], p.before, p.after, p.figure in over)
        for p in shared.peaks.values()
        if p.before or p.after
    ]
    return [
        KeyFigure(
            title, f"{new:,}", f"{'up' if new > old else 'down'} from {old:,}" if new != old else "no change", is_over
        )
        for title, old, new, is_over in sizes
    ]


def news(found: Difference, command: str) -> News:
    """Single runs are left out: two stored builds began their simulations on different days."""
    peak, jobs = found.shared.peaks["peak_running"] if found.shared else None, len(found.jobs)
    changed = f"{count(jobs, 'job')} changed" if jobs else "no job changed"
    figure = (
        KeyFigure("Peak change", f"{peak.after - peak.before:+,}" if peak.after != peak.before else "same", changed)
        if peak
        else KeyFigure("Jobs changed", f"{jobs:,}", f"since build {found.before.heading.id}")
    )
    sentence = verdict(found, with_runs=False).sentence
    return News(figure, sentence, basis(found), listings(found, 5, with_runs=False), command)
