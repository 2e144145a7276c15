"""When in its working day a job is due, until when it may start, and how it cycles."""

from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

from slicecast.model.durations import DAY, HOUR, MINUTE, format_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.limits import MAX_DAYS_KEPT
from slicecast.model.moments import format_clock_time
from slicecast.model.site import Service
from slicecast.model.wording import quote
from slicecast.sources.controlm import values
from slicecast.sources.controlm.definitions import Cycle, Deadline, Unmodelled

LIFTED = ">"
_CLOSED = "its To time passes before it is ordered, or before its folder's From time"
_NO_TIME_LEFT = "none of its listed times lies between its ordering or From time and its To time"


class Timing(NamedTuple):
    """All that a job's times rest on, but for the New Day."""

    windows: tuple[tuple[str, str], ...] = ()  # From and To: its folders', then its own
    ordered_at: int | None = None  # the time of day of its User Daily
    days_kept: int = 0
    cycle: Cycle | None = None
    can_wait: bool = False
    dummy: bool = False
    consumes: bool = False  # an event, so that each cycle waits for it anew
    ordered_by_job: bool = False


class Times(NamedTuple):
    schedule: str = ""
    start_by: str = ""
    repeat: str = ""
    overlap: str = ""
    not_forecast: str = ""
    unmodelled: tuple[str, ...] = ()


class _Frame(NamedTuple):
    """In seconds after the New Day."""

    ordered: int
    due: int
    to: int | None
    spans_new_day: bool


def _frame(timing: Timing, day_start: int) -> _Frame:
    ordered = 0 if timing.ordered_at is None else (timing.ordered_at - day_start) % DAY
    due, ends, spans = ordered, [], False
    for since, until in timing.windows:
        first = (values.time_of_day(since, "the From time") - day_start) % DAY if since else 0
        due = max(due, first)
        if until and until != LIFTED:
            last = (values.time_of_day(until, "the To time") - day_start) % DAY or DAY - 1
            spans |= last < first
            ends.append(last + DAY * (last < first))
    return _Frame(ordered, due, min(ends, default=None), spans)


def times_of(timing: Timing, day_start: int) -> Times:
    frame = _frame(timing, day_start)
    if frame.to is not None and frame.to < frame.due:
        return Times(not_forecast=_CLOSED)
    # A run that has not started is dropped as a New Day begins, so its latest start is the second before.
    kept = 0 if timing.cycle else min(timing.days_kept, MAX_DAYS_KEPT)
    last = (kept + 1) * DAY - 1 if frame.to is None else frame.to
    start_by = format_clock_time((last + day_start) % DAY)
    if last - frame.due >= DAY or last == frame.due:
        start_by = format_seconds(last - frame.due)
    times = Times(_schedule([frame.due], day_start), start_by, unmodelled=_unmodelled(timing, frame))
    return _cycled(times, timing, timing.cycle, frame.due, last, day_start) if timing.cycle else times


def _unmodelled(timing: Timing, frame: _Frame) -> tuple[str, ...]:
    cycle = timing.cycle
    lingers = bool(timing.days_kept and timing.can_wait and not cycle)
    reopens = any(until != LIFTED and (since or until) for since, until in timing.windows)
    found = {
        Unmodelled.SPANS_NEW_DAY: frame.spans_new_day,
        Unmodelled.REOPENS: lingers and reopens,
        Unmodelled.KEPT_LONG: lingers and frame.to is None and timing.days_kept > MAX_DAYS_KEPT,
        Unmodelled.CYCLES_ON: cycle and timing.days_kept,
        Unmodelled.DAILY_JOB: timing.ordered_by_job and cycle and _is_listed(cycle),
    }
    return tuple(what for what, applies in found.items() if applies)


def _is_listed(cycle: Cycle) -> bool:
    return bool(cycle.at or len(set(cycle.intervals)) > 1 or cycle.counted_from.lower().startswith("t"))


def _cycled(times: Times, timing: Timing, cycle: Cycle, due: int, last: int, day_start: int) -> Times:
    """A cyclic job never runs beside itself."""
    reruns = values.whole(cycle.times, "the number of reruns", 0, 9999)
    runs = slice(reruns + 1 if reruns else None)
    if cycle.at:
        listed = sorted({(values.time_of_day(text, "the cycle's time") - day_start) % DAY for text in cycle.at})
        if not (listed := [at for at in listed if due <= at <= last or at + DAY <= last][runs]):
            return Times(not_forecast=_NO_TIME_LEFT)
        tolerance = values.whole(cycle.tolerance, "the tolerance", 0, 999) * MINUTE
        allowed = {min(tolerance, last - at) for at in listed}
        return times._replace(
            schedule=_schedule(listed, day_start),
            start_by=format_seconds(max(allowed)),
            overlap="queue",
            unmodelled=times.unmodelled + (Unmodelled.TOLERANCE,) * (len(allowed) > 1),
        )
    counted_from = {"": "start", "s": "start", "e": "end", "t": "target"}.get(word := cycle.counted_from.lower(), word)
    if counted_from not in ("start", "end", "target"):
        raise BadValueError(f"a cycle cannot count from {quote(cycle.counted_from)}. Use Start, End or Target.")
    steps = list(map(values.interval, cycle.intervals or (cycle.every,)))
    if len(set(steps)) > 1:
        listed = [at for at in accumulate(steps, initial=due) if at <= last][runs]
        drifts = counted_from == "end" or (counted_from == "start" and timing.can_wait)
        unmodelled = times.unmodelled + (Unmodelled.SEQUENCE,) * drifts
        return times._replace(schedule=_schedule(listed, day_start), overlap="queue", unmodelled=unmodelled)
    if cycle.intervals:
        reruns = min(reruns or len(steps), len(steps))
    # With no interval, a job that takes no time would repeat for ever in one instant.
    every = steps[0] or MINUTE * timing.dummy
    if counted_from == "target" and every:
        listed = list(range(due, last + 1, every))[: reruns + 1 if reruns else None]
        return times._replace(schedule=_schedule(listed, day_start), overlap="skip")
    return _repeated(times, timing, every, reruns, from_start=counted_from == "start")


def _repeated(times: Times, timing: Timing, every: int, reruns: int, *, from_start: bool) -> Times:
    """An event is deleted only as the run ends, so a repeat that came due before then must not start on it."""
    if from_start and timing.consumes and every <= MINUTE and not timing.dummy:
        every = 0
    limit = f", times={reruns}" * bool(reruns)
    if not from_start or not every:
        return times._replace(repeat=f"every={format_seconds(every)}, from=end{limit}")
    overlap = "skip" if timing.consumes else "queue"
    return times._replace(repeat=f"every={format_seconds(every)}, from=start{limit}", overlap=overlap)


def _schedule(offsets: list[int], day_start: int) -> str:
    """As few cron lines as say these times after the New Day."""
    if offsets == [0]:
        return "@new-day"
    hours, minutes = defaultdict[int, list[int]](list), defaultdict[str, list[int]](list)
    for time in sorted({(offset + day_start) % DAY for offset in offsets}):
        hours[time % HOUR // MINUTE].append(time // HOUR)
    for minute, own in sorted(hours.items()):
        minutes[",".join(map(str, own))].append(minute)
    return "; ".join(f"{','.join(map(str, own))} {listed} * * *" for listed, own in minutes.items())


def service_of(job: str, deadline: Deadline, timing: Timing, day_start: int) -> Service:
    """Control-M counts from the order date or the ordering, and a service from when its job is due."""
    frame = _frame(timing, day_start)
    if deadline.from_ordering:
        allowed = values.span(deadline.time, "the service's time to complete")
        return Service([job], format_seconds(max(frame.ordered + allowed - frame.due, 0)), 0)
    time = values.time_of_day(deadline.time, "the service's deadline")
    days = values.whole(deadline.days, "the service's days", 0, 366)
    passed = ((time - day_start) % DAY or DAY) <= frame.due
    return Service([job], format_clock_time(time), max(days - passed, 0))
