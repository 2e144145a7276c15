"""A comparison in words: its verdict, its regressions and its lists, for the terminal, the page and the mail."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from slicecast.analysis.job_changes import Change
from slicecast.analysis.run_changes import Fate
from slicecast.analysis.services import LATE, ON_TIME, ServiceDay
from slicecast.model.arrays import distinct
from slicecast.model.durations import format_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.rules import Rule, Stated
from slicecast.model.simulated import NEVER
from slicecast.model.waits import format_quantity
from slicecast.model.wording import count, listed, quote, short
from slicecast.model.zones import date_of
from slicecast.report.batch import service_status
from slicecast.report.difference import Difference, Shared
from slicecast.report.figures import KeyFigure
from slicecast.report.outlook import Verdict

PEAK_WORDS = {"peak_running": "Peak running", "starts": "Peak starts", "peak_waiting": "Peak waiting"}
_GATED = ("peak_running", "starts")


class Row(NamedTuple):
    name: str
    facts: str
    note: str = ""
    alarming: bool = False


class Listing(NamedTuple):
    id: str
    title: str
    rows: list[Row]
    more: int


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


def regressions(found: Difference, tolerance: int | Decimal = 0) -> list[str]:
    """What is new and wrong. A Decimal tolerance is a part of the earlier peak."""
    after, rises = found.after, []
    for peak in (found.shared.peaks[figure] for figure in _GATED) if found.shared else ():
        if peak.after - peak.before > (tolerance * peak.before if isinstance(tolerance, Decimal) else tolerance):
            rises.append(f"{PEAK_WORDS[peak.figure]} rises from {peak.before:,} to {peak.after:,}.")
    known = {(each.job, each.message) for each in found.before.plan.remarks.unreadable}
    unreadable = [each for each in after.plan.remarks.unreadable if (each.job, each.message) not in known]
    news = [f"{count(len(unreadable), 'more entry', 'more entries')} could not be read."] * bool(unreadable)
    return [*_new_breaches(found), *_services(found.worse_services), *news, *rises]


def _new_breaches(found: Difference) -> list[str]:
    earlier = [found.before, *([found.shared.before] if found.shared else [])]
    known = {breach.figure for outlook in earlier for breach in outlook.breaches}
    return [found.after.breach_sentence(each) for each in found.after.breaches if each.figure not in known]


def _services(days: Iterable[ServiceDay]) -> list[str]:
    words = {ON_TIME: "is now on time", LATE: "is now late"}
    groups = Counter((day.service, day.status) for day in days)
    sentences = [
        f"The service {short(name)} {words.get(status, 'will now not complete')}{f' on {n:,} days' * (n > 1)}."
        for (name, status), n in groups.items()
    ]
    return sentences[:2] + [f"So it is with {count(len(sentences) - 2, 'more service')}."] * (len(sentences) > 2)


def verdict(found: Difference, *, with_runs: bool = True) -> Verdict:
    shared, jobs = found.shared, found.jobs
    alarms = regressions(found, tolerance=NEVER)
    better = _services(each.day for each in shared.services if each.step < 0) if shared else []
    fates = np.bincount(found.runs.fate, minlength=len(Fate)) if with_runs else np.zeros(len(Fate), np.int64)
    sizes = (("added", len(jobs.added)), ("removed", len(jobs.removed)), ("changed", len(jobs.changed)))
    sentences = [
        *alarms,
        *better,
        _tally("run", [(fate.word, int(fates[fate])) for fate in Fate]),
        _tally("job", sizes),
        _tally("setting", [("changed", len(jobs.settings))]),
    ]
    differs = any(sentences) or bool(shared and (shared.services or _load_differs(shared)))
    if not shared:
        sentences.append("The load is not compared: no stored build covers the same time or weekday.")
    elif differs:
        sentences.append(_peak_sentence(shared))
    else:
        sentences.append("The jobs and the load are the same.")
    lost = fates[: Fate.DELAYED].any()
    status = (
        "worse" if alarms or lost else "better" if better or fates[Fate.RECOVERED] else "changed" if differs else "same"
    )
    return Verdict(status, " ".join(filter(None, sentences)))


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


def figures(found: Difference) -> list[KeyFigure]:
    if not (shared := found.shared):
        return []
    over = {breach.figure for breach in found.after.breaches}
    old, new = (int(load.starts.sum()) for load in shared.loads)
    peaks = (peak for peak in shared.peaks.values() if peak.before or peak.after)
    return [
        KeyFigure("Runs", f"{old:,} → {new:,}", _step(old, new)),
        *(
            KeyFigure(PEAK_WORDS[p.figure], f"{p.before:,} → {p.after:,}", _step(p.before, p.after), p.figure in over)
            for p in peaks
        ),
    ]


def _step(old: int, new: int) -> str:
    return f"{abs(new - old):,} {'more' if new > old else 'fewer'}" if new != old else "no change"


def listings(found: Difference, most: int, *, with_runs: bool = True) -> list[Listing]:
    """Those that have something to say, most pressing first."""

    def listing(name: str, title: str, rows: Iterable[Row], total: int) -> Listing:
        shown = list(islice(rows, most))
        return Listing(name, title, shown, total - len(shown))

    shared, jobs = found.shared, found.jobs
    rules = [each for each in found.after.plan.site.rules if each.scenario] if with_runs else []
    parts = [rule_listing(rules, most)]
    if shared:
        parts.append(
            listing("service-changes", "Services that change", _service_rows(found, shared), len(shared.services))
        )
    if with_runs:
        groups = len(distinct(found.runs.fate, found.runs.new.job, found.runs.old.job)[1])
        parts += [
            listing("hold", "Hold beforehand", _hold_rows(found), len(found.hold.job)),
            listing("rerun", "Run again afterwards", _rerun_rows(found), len(found.rerun.job)),
            listing("run-changes", "Runs that change", _run_rows(found), groups),
        ]
    parts += [
        listing("job-changes", "Jobs that change", map(_change_row, jobs.listed()), len(jobs)),
        listing("settings", "Settings that change", map(_change_row, jobs.settings), len(jobs.settings)),
    ]
    if shared:
        parts += [listing(f"movers-{figure}", *_movers(found, shared, figure)) for figure in _GATED]
        pools = {pool: pair for pool, pair in shared.pool_peaks.items() if pair[0] != pair[1]}
        rows = (Row(pool, " → ".join(map(format_quantity, pair))) for pool, pair in pools.items())
        parts.append(listing("pool-changes", "Pools whose peak use changes", rows, len(pools)))
    return [part for part in parts if part.rows]


def rule_listing(rules: list[Stated[Rule]], most: int) -> Listing:
    rows = [
        Row(f"{each.scenario or 'standing'}, rule {each.number}", f"{each.rule.kind}: {each.rule.in_words()}")
        for each in rules[:most]
    ]
    return Listing("rules", "Rules", rows, len(rules) - len(rows))


def news(found: Difference, command: str) -> News:
    """Single runs are left out: two stored builds began their simulations on different days."""
    peak, jobs = found.shared.peaks["peak_running"] if found.shared else None, len(found.jobs)
    changed = f"{count(jobs, 'job')} changed" if jobs else "no job changed"
    figure = (
        KeyFigure(
            "Peak, against before", f"{peak.after - peak.before:+,}" if peak.after != peak.before else "same", changed
        )
        if peak
        else KeyFigure("Jobs changed", f"{jobs:,}", f"since build {found.before.heading.id}")
    )
    sentence = verdict(found, with_runs=False).sentence
    return News(figure, sentence, basis(found), listings(found, 5, with_runs=False), command)


def _change_row(change: Change) -> Row:
    return Row(change.name, change.detail if change.change == "changed" else f"{change.change}: {change.detail}")


def _service_rows(found: Difference, shared: Shared) -> Iterator[Row]:
    causes = set[str]()
    for each in shared.services:
        was, now = (service_status(day) if day else "no runs" for day in each)
        cause = found.after.causes.root_cause(each.after.run) if each.after and each.after.status != ON_TIME else ""
        name = f"{each.day.service}, {found.after.dates.day(each.day.order_date)}"
        yield Row(name, f"{was} → {now}", cause * (cause not in causes), each.step > 0)
        causes.add(cause)


def _hold_rows(found: Difference) -> Iterator[Row]:
    brief = found.after.dates.brief
    for job, _, since, until, interrupted in zip(*(column.tolist() for column in found.hold), strict=True):
        reason = "it would be interrupted" if interrupted else "it would start in the outage"
        yield Row(
            found.after.plan.jobs.names[job],
            f"from {brief(since)} to {brief(until)}: {reason}",
            alarming=bool(interrupted),
        )


def _rerun_rows(found: Difference) -> Iterator[Row]:
    dates = found.after.dates
    for job, day, since, runs, fate, made_up in zip(*(column.tolist() for column in found.rerun), strict=True):
        lost = (
            f"its run of {dates.brief(since)} is {Fate(fate).word}"
            if runs == 1
            else f"{runs:,} runs are lost, from {dates.brief(since)}"
        )
        later = (
            f"a later one ends OK at {dates.brief(made_up)}"
            if made_up < NEVER
            else f"none makes up for it on {dates.day(date_of(day))}"
        )
        yield Row(found.after.plan.jobs.names[job], f"{lost}; {later}", alarming=made_up == NEVER)


def _run_rows(found: Difference) -> Iterator[Row]:
    """A row for each job and fate, which tells of the run that moves furthest. Each fate gets its turn."""
    runs, dates = found.runs, found.after.dates
    group, _ = distinct(runs.fate, runs.new.job, runs.old.job)
    by_harm = np.lexsort((-np.abs(runs.delay), runs.fate))
    worst = by_harm[np.sort(np.unique(group[by_harm], return_index=True)[1])]
    turn = np.arange(len(worst)) - np.searchsorted(runs.fate[worst], runs.fate[worst])
    sizes = np.bincount(group)
    for place in worst[np.lexsort((runs.fate[worst], turn // 3))].tolist():
        run, fate, size = runs.take(np.array([place])), Fate(runs.fate[place]), int(sizes[group[place]])
        step = f" by {'up to ' * (size > 1)}{format_seconds(abs(int(run.delay[0])))}" * (
            fate in (Fate.DELAYED, Fate.EARLIER)
        )
        when = f"{'such as the one' if size > 1 else 'the one'} due {dates.brief(int(run.due[0]))}"
        cause = found.after.causes.root_cause(int(run.row[0])) if fate <= Fate.DELAYED and run.row[0] >= 0 else ""
        yield Row(found.names(run)[0], f"{count(size, 'run')} {fate.word}{step}, {when}", cause, fate < Fate.DELAYED)


def _movers(found: Difference, shared: Shared, figure: str) -> tuple[str, Iterator[Row], int]:
    movers, (index, at) = shared.movers(figure), shared.peak_time(figure)
    after, peak = found.after, shared.peaks[figure]
    when = f"at {after.dates.brief(at)}" if figure == "peak_running" else after.slice_phrase(shared.first_slice + index)
    verb = "running" if figure == "peak_running" else "starting"
    title = f"Jobs that {'raise' if peak.after > peak.before else 'lower'} the {PEAK_WORDS[figure].lower()}, {when}"
    helping = [each for each in movers if (each.after > each.before) == (peak.after > peak.before)]
    return title, (Row(each.job, f"{each.before:,} → {each.after:,} {verb}") for each in helping), len(helping)
