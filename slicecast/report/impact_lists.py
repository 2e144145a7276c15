"""The lists of a comparison: services, jobs to hold and to run again, runs, jobs, and what moved the peak."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from slicecast.analysis.job_changes import Change
from slicecast.analysis.run_changes import Fate
from slicecast.analysis.services import ON_TIME
from slicecast.model.arrays import distinct
from slicecast.model.durations import format_seconds
from slicecast.model.rules import Rule, Stated
from slicecast.model.simulated import NEVER
from slicecast.model.waits import format_quantity
from slicecast.model.wording import count
from slicecast.model.zones import date_of
from slicecast.report.batch import service_status
from slicecast.report.difference import Difference, Shared
from slicecast.report.study import Listing, Row

PEAK_WORDS = {"peak_running": "Peak running", "starts": "Peak starts", "peak_waiting": "Peak waiting"}
CHARTED = ("peak_running", "starts")


def listings(found: Difference, most: int, *, with_runs: bool = True) -> list[Listing]:
    """Those that have something to say, most pressing first."""

    listing = partial(Listing.of, most=most)
    shared, jobs = found.shared, found.jobs
    rules = [each for each in found.after.plan.site.rules if each.scenario] if with_runs else []
    parts = [
        rule_listing(rules, most),
        listing("service-changes", "Services that change", _service_rows(found), len(found.services)),
    ]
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
        parts += [listing(f"movers-{figure}", *_movers(found, shared, figure)) for figure in CHARTED]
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


def _change_row(change: Change) -> Row:
    return Row(change.name, change.detail if change.change == "changed" else f"{change.change}: {change.detail}")


def _service_rows(found: Difference) -> Iterator[Row]:
    causes = set[str]()
    for each in found.services:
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
            f"its run of {dates.brief(since)} {'fails' if fate == Fate.FAILED else f'is {Fate(fate).word}'}"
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
        moved = int(run.delay[0] or (run.new.end - run.old.end)[0] * (fate >= Fate.LONGER))
        step = f" by {'up to ' * (size > 1 and fate < Fate.LONGER)}{format_seconds(abs(moved))}" * (
            fate in (Fate.DELAYED, Fate.EARLIER, Fate.LONGER, Fate.SHORTER)
        )
        when, row = f"{'such as the one ' * (size > 1)}due {dates.brief(int(run.due[0]))}", int(run.row[0])
        cause = (
            found.after.causes.root_cause(row, of_start=fate == Fate.DELAYED)
            if fate <= Fate.DELAYED and row >= 0
            else ""
        )
        yield Row(found.names(run)[0], f"{count(size, 'run')} {fate.word}{step}, {when}", cause, fate < Fate.DELAYED)


def _movers(found: Difference, shared: Shared, figure: str) -> tuple[str, Iterator[Row], int]:
    movers, (index, at) = shared.movers(figure), shared.peak_time(figure)
    after, peak = found.after, shared.peaks[figure]
    when = f"at {after.dates.brief(at)}" if figure == "peak_running" else after.slice_phrase(shared.first_slice + index)
    verb = "running" if figure == "peak_running" else "starting"
    title = f"Jobs that {'raise' if peak.after > peak.before else 'lower'} the {PEAK_WORDS[figure].lower()}, {when}"
    helping = [each for each in movers if (each.after > each.before) == (peak.after > peak.before)]
    return title, (Row(each.job, f"{each.before:,} → {each.after:,} {verb}") for each in helping), len(helping)
