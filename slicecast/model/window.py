"""The period that a build covers, and its slices."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import DAY, HOUR, MINUTE, WEEK, parse_span
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.model.zones import eras


class SliceSize(NamedTuple):
    word: str
    noun: str
    seconds: int  # for days and longer, the usual length


SLICE_SIZES = {
    "1m": SliceSize("minute", "minute", MINUTE),
    "5m": SliceSize("five minute", "5 minutes", 5 * MINUTE),
    "10m": SliceSize("ten minute", "10 minutes", 10 * MINUTE),
    "15m": SliceSize("quarter hour", "15 minutes", 15 * MINUTE),
    "30m": SliceSize("half hour", "30 minutes", 30 * MINUTE),
    "1h": SliceSize("hour", "hour", HOUR),
    "1d": SliceSize("day", "day", DAY),
    "1w": SliceSize("week", "week", WEEK),
    "1mo": SliceSize("month", "month", 30 * DAY),
}


def parse_slice(text: str) -> str:
    """The key in SLICE_SIZES."""
    words = " ".join(text.lower().replace("-", " ").replace("_", " ").split())
    for key, size in SLICE_SIZES.items():
        if words in (key, size.word, size.word + "s"):
            return key
    try:
        return {parse_span(key): key for key in SLICE_SIZES}[parse_span(text)]
    except BadValueError, KeyError:
        raise BadValueError(f"{quote(text)} is not a slice size. Use {', '.join(SLICE_SIZES)}.") from None


@dataclass(frozen=True)
class Window:
    """The instants [start, end), in slices of one size on one clock."""

    start: int
    end: int
    slice: str
    clock: Clock

    @property
    def size(self) -> SliceSize:
        return SLICE_SIZES[self.slice]

    @cached_property
    def bounds(self) -> Ints:
        """Where each slice starts, and where the last ends. The outer two may lie outside the window."""
        bounds = self._clock_bounds() if self.size.seconds < DAY else self._calendar_bounds()
        return bounds[np.searchsorted(bounds, self.start, "right") - 1 : np.searchsorted(bounds, self.end) + 1]

    @property
    def cuts(self) -> Ints:
        return self.cut(self.bounds)

    def cut(self, bounds: Ints) -> Ints:
        """The bounds of the part of each slice that counts."""
        return np.clip(bounds, self.start, self.end)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def _clock_bounds(self) -> Ints:
        size = self.size.seconds
        return np.concatenate(
            [
                np.arange(era.start + -(era.start + era.offset) % size, era.end, size)
                for era in eras(self.clock.zone, self.start - DAY, self.end + DAY)
            ]
        )

    def _calendar_bounds(self) -> Ints:
        first = self.clock.order_date(self.start) - timedelta(days=31)
        days = (first + timedelta(days=step) for step in range((self.end - self.start) // DAY + 66))
        # A day that the zone skips whole begins when the next one does.
        return np.unique(ints([self.clock.start_of(day) for day in days if self._begins_slice(day)]))

    def _begins_slice(self, day: date) -> bool:
        return {"1d": True, "1w": day.weekday() == 0, "1mo": day.day == 1}[self.slice]
