"""A forecast's settings, and the window that they give at a moment."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from slicecast.model.arrays import Flags
from slicecast.model.clock import Clock
from slicecast.model.durations import MINUTE, Span, parse_seconds, parse_span
from slicecast.model.errors import BadValueError
from slicecast.model.jobs import JobTable
from slicecast.model.keys import one_of
from slicecast.model.limits import MAX_SLICES, MAX_YEARS
from slicecast.model.moments import Moment, parse_near_moment
from slicecast.model.settings import Globs, Section, Text, ZoneName, checked, parsed
from slicecast.model.window import Window, parse_slice
from slicecast.model.wording import quote

CHARTS = ("bar", "horizontal-bar", "line")
DATE_FORMATS = ("full", "long", "medium", "short")
MATCHES_NOTHING = "The forecast's `where` matches no job."
DAYS_AHEAD = {"today": 0, "tomorrow": 1}


def parse_start(text: str) -> Span | Moment | int:
    """An offset from now, a moment, or a number of working days from this one."""
    if text.lower() in DAYS_AHEAD:
        return DAYS_AHEAD[text.lower()]
    if text.startswith("+"):
        offset = parse_span(text[1:])
        if offset < Span(seconds=2 * MINUTE):
            raise BadValueError(f"{quote(text)} is too soon. An offset is at least +2m; a date-time may be any.")
        return offset
    try:
        return parse_near_moment(text)
    except BadValueError as error:
        raise BadValueError(f"{error} Or use today, tomorrow, or an offset like +2h.") from None


def _parse_length(text: str) -> Span:
    if not any(span := parse_span(text)):
        raise BadValueError(f"{quote(text)} leaves no time to forecast. Give a longer duration, like 1d.")
    return span


def parse_gap(text: str) -> int:
    if not (seconds := parse_seconds(text)):
        raise BadValueError(f"{quote(text)} leaves no time. Give a longer length, like 2h.")
    return seconds


def _parse_locale(text: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(text.replace("-", "_")))
    except UnknownLocaleError, ValueError:
        raise BadValueError(f"{quote(text)} is not a locale. Write it like en_GB, de or ja_JP.") from None


type Ceiling = Annotated[int, Field(ge=0, le=10**15, strict=True)] | None


class Limits(Section):
    starts: Ceiling = None
    peak_running: Ceiling = None
    busy_seconds: Ceiling = None
    peak_waiting: Ceiling = None

    def given(self) -> dict[str, int]:
        return self.model_dump(exclude_none=True)


class Forecast(Section):
    description: Text = ""
    slice: Annotated[str, parsed(parse_slice)] = "1h"
    timezone: ZoneName | None = None
    start: Annotated[str, checked(parse_start)] = "+2m"
    duration: Annotated[str, checked(_parse_length)] | None = None
    end: Annotated[str, checked(parse_near_moment)] | None = None
    include: Annotated[str, parsed(one_of("all", "recurring", "one-time"))] = "all"
    exclude_system: StrictBool = False
    where: Globs = Field(default_factory=dict)
    exclude: Globs = Field(default_factory=dict)
    date_format: Annotated[str, parsed(one_of(*DATE_FORMATS))] = "short"
    locale: Annotated[str, parsed(_parse_locale)] | None = None
    chart: Annotated[str, parsed(one_of(*CHARTS))] = "bar"
    paper: Annotated[str, parsed(one_of("a4", "letter"))] = "a4"
    group_by: Text | None = None
    runtime: Annotated[str, parsed(one_of("average", "minimum", "maximum"))] = "average"
    quiet_window: Annotated[str, checked(parse_gap)] = "1h"
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _one_ending(self) -> Self:
        if self.duration and self.end:
            raise BadValueError("has both a duration and an end. Keep one.")
        return self

    def changed(self, changes: Mapping[str, object]) -> Self:
        """With these keys replaced. A duration displaces an end, and an end a duration."""
        given = {key: value for key, value in changes.items() if value is not None}
        kept = self.model_dump(exclude={"duration", "end"} if given.keys() & {"duration", "end"} else None)
        return self.read(kept | given)

    def window(self, clock: Clock, now: int) -> Window:
        first = parse_start(self.start)
        if isinstance(first, Span):
            first = clock.after(clock.local(now), first)
        elif isinstance(first, int):
            first = clock.order_date(now) + timedelta(days=first)
        start = clock.start_of(first)
        if self.end:
            end = clock.end_of(parse_near_moment(self.end))
        else:
            end = clock.start_of(clock.after(first, parse_span(self.duration or "1d")))
        if end <= start:
            raise BadValueError(
                f"ends at {clock.local(end):%Y-%m-%d %H:%M}, which is not after its start at "
                f"{clock.local(start):%Y-%m-%d %H:%M}. Give a later end or an earlier start."
            )
        if end > clock.start_of(clock.after(first, Span(months=12 * MAX_YEARS))):
            raise BadValueError(f"covers more than the limit of {MAX_YEARS} years. Shorten it.")
        window = Window(start, end, self.slice, clock)
        if (slices := (end - start) // window.size.seconds) > MAX_SLICES or len(window) > MAX_SLICES:
            raise BadValueError(
                f"needs {max(slices, MAX_SLICES + 1):,} slices of {self.slice}; the limit is {MAX_SLICES:,}. "
                "Use a larger slice or a shorter duration."
            )
        return window

    def where_fails(self, jobs: JobTable) -> bool:
        """A `where` that matches nothing is most likely a slip, and must not pass for a quiet night."""
        return bool(self.where) and not jobs.keys.matching(self.where).any()

    def shows(self, jobs: JobTable, recurring: Flags) -> Flags:
        shown = jobs.keys.matching(self.where)
        if self.exclude:
            shown &= ~jobs.keys.matching(self.exclude)
        if self.exclude_system:
            shown &= ~jobs.flag("system")
        if self.include != "all":
            shown &= recurring == (self.include == "recurring")
        return shown
