"""The frame of time that a query asks about."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta

from slicecast.model.clock import Clock
from slicecast.model.durations import DAY, parse_span
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.forecast import DAYS_AHEAD
from slicecast.model.moments import Moment, parse_clock_time, parse_near_moment
from slicecast.model.progress import Notify
from slicecast.model.result import Heading
from slicecast.model.settings import as_text
from slicecast.model.wording import quote

type When = str | date | None


def covered_frame(heading: Heading, start: When, end: When, now: int, notify: Notify) -> tuple[int, int]:
    """The part of [start, end) that the build covers. If that is not all of it, the user is told."""
    window, clock = heading.window, heading.window.clock
    lo = clock.start_of(_moment(start, clock, window.start, now)) if start else window.start
    hi = clock.end_of(_moment(end, clock, lo + 1, now)) if end else window.end
    if hi <= lo:
        if start and end:
            raise SlicecastError(f"The frame ends at {quote(end)}, which is not after its start, {quote(start)}.")
        lo, hi = (lo, lo + DAY) if start else (hi - DAY, hi)
    covered = max(lo, window.start), min(hi, window.end)
    if covered != (lo, hi):
        first, last, asked_first, asked_last = (clock.local(t).isoformat() for t in (window.start, window.end, lo, hi))
        message = (
            f"The build does not cover the frame asked for, only {first} to {last}. "
            f"Run `{heading.command('build')} --start {asked_first} --end {asked_last}`."
        )
        if covered[0] >= covered[1]:
            raise SlicecastError(message)
        notify(message)
    return covered


def _moment(when: str | date, clock: Clock, earliest: int, now: int) -> Moment:
    """A time of day is its first occurrence from `earliest` on."""
    if when == "now" or str(when).startswith("+"):
        return clock.after(clock.local(now), parse_span(str(when)[1:] if when != "now" else "0s"))
    if when in DAYS_AHEAD:
        return clock.order_date(now) + timedelta(days=DAYS_AHEAD[str(when)])
    with suppress(BadValueError):
        wall = datetime.combine(clock.local(earliest).date(), time()) + timedelta(
            seconds=parse_clock_time(as_text(when))
        )
        return wall if clock.start_of(wall) >= earliest else wall + timedelta(days=1)
    return parse_near_moment(as_text(when))
