"""Working days: a zone, and the time at which its New Day begins."""

from calendar import monthrange
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from slicecast.model.arrays import Ints
from slicecast.model.durations import DAY, Span
from slicecast.model.moments import Moment
from slicecast.model.zones import instant_of, instants_at, offsets_at


class Clock(NamedTuple):
    zone: ZoneInfo
    day_start: int = 0

    def local(self, instant: int | np.integer) -> datetime:
        return datetime.fromtimestamp(int(instant), self.zone)

    def is_repeated(self, instant: int) -> bool:
        local = self.local(instant)
        return local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()

    def wall(self, moment: Moment) -> datetime:
        """A plain date stands for its New Day."""
        if isinstance(moment, datetime):
            return moment
        return datetime.combine(moment, time()) + timedelta(seconds=self.day_start)

    def start_of(self, moment: Moment) -> int:
        return instant_of(self.wall(moment), self.zone)

    def end_of(self, moment: Moment) -> int:
        """As the end of a period, a plain date includes its whole working day."""
        return self.start_of(moment if isinstance(moment, datetime) else moment + timedelta(days=1))

    def order_date(self, instant: int) -> date:
        day = self.local(instant).date() + timedelta(days=1)
        while self.start_of(day) > instant:
            day -= timedelta(days=1)
        return day

    def order_dates(self, instants: Ints) -> NDArray[np.datetime64]:
        first, last = self.order_date(int(instants.min())), self.order_date(int(instants.max()))
        days = np.arange(np.datetime64(first), np.datetime64(last + timedelta(days=1)))
        new_days = [self.start_of(day) for day in days.tolist()]
        return days[np.searchsorted(new_days, instants, "right") - 1]

    def on_days(self, days: Ints, time_of_day: Ints | int) -> Ints:
        """That time within the working day of each order date."""
        return instants_at(self.zone, days * DAY + self.day_start + (time_of_day - self.day_start) % DAY)

    def next_at(self, instants: Ints, time_of_day: Ints | int) -> Ints:
        """The first occurrence of that time at or after each instant."""
        wall = self._same_date(instants, time_of_day)
        same_day = instants_at(self.zone, wall)
        return np.where(same_day >= instants, same_day, instants_at(self.zone, wall + DAY))

    def frames(self, instants: Ints, opening: int, closing: int) -> tuple[Ints, Ints]:
        """The bounds of the first daily frame that closes at or after each instant. A clock change can empty it."""
        wall = self._same_date(instants, opening) + DAY * np.arange(-2, 2)[:, None]
        length = (closing - opening) % DAY or DAY
        opens, closes = (instants_at(self.zone, each.ravel()).reshape(wall.shape) for each in (wall, wall + length))
        closes = np.maximum(opens, closes)
        first = (closes >= instants).argmax(axis=0), np.arange(len(instants))
        return opens[first], closes[first]

    def _same_date(self, instants: Ints, time_of_day: Ints | int) -> Ints:
        return (instants + offsets_at(self.zone, instants)) // DAY * DAY + time_of_day

    def after(self, moment: Moment, span: Span) -> datetime:
        """Months and days step the wall clock; the rest is elapsed time."""
        wall = self.wall(moment)
        if span.months or span.days:
            wall = wall.astimezone(self.zone).replace(tzinfo=None) if wall.tzinfo else wall
            year, month = divmod(wall.year * 12 + wall.month - 1 + span.months, 12)
            wall = wall.replace(year, month + 1, min(wall.day, monthrange(year, month + 1)[1]))
            wall += timedelta(days=span.days)
        return self.local(self.start_of(wall) + span.seconds)
