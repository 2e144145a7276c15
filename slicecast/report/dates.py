"""Dates and times as a report writes them."""

from datetime import date, datetime

from babel import Locale
from babel.dates import format_date, format_datetime, format_time

from slicecast.model.durations import DAY
from slicecast.model.window import Window

# English words, the year first and a 24-hour clock: no reader can take the day for the month.
_DEFAULT_LOCALE = "en_SE"


class Dates:
    def __init__(self, window: Window, date_format: str, locale: str | None) -> None:
        self._window, self._format = window, date_format
        self._locale = Locale.parse(locale or _DEFAULT_LOCALE)

    def day(self, day: date) -> str:
        return format_date(day, self._format, self._locale)

    def moment(self, instant: int) -> str:
        """In the forecast's date format."""
        local = self._window.clock.local(instant)
        time = format_time(local.time(), "medium" if local.second else "short", locale=self._locale)
        return f"{self.day(local.date())} {time}{self._told_apart(instant)}"

    def brief(self, instant: int) -> str:
        """As short as the window allows: 'Tue 02:00', 'Tue 5 Jan 02:00'."""
        local = self._window.clock.local(instant)
        return self.pattern(
            local, self._day_pattern() + (" HH:mm:ss" if local.second else " HH:mm")
        ) + self._told_apart(instant)

    def slice(self, start: int) -> str:
        """The name of the slice that starts then, in the forecast's date format."""
        if self._window.size.seconds < DAY:
            return self.moment(start)
        return self.day(self._window.clock.order_date(start))

    def brief_slice(self, start: int) -> str:
        if self._window.size.seconds < DAY:
            return self.brief(start)
        pattern = "MMM y" if self._window.slice == "1mo" else self._day_pattern(with_date=True)
        return self.pattern(self._window.clock.order_date(start), pattern)

    def pattern(self, moment: date, pattern: str) -> str:
        if isinstance(moment, datetime):
            return format_datetime(moment, pattern, locale=self._locale)
        return format_date(moment, pattern, self._locale)

    def _day_pattern(self, *, with_date: bool = False) -> str:
        days = (self._window.end - self._window.start) / DAY
        return "EEE d MMM y" if days > 300 else "EEE d MMM" if days > 6 or with_date else "EEE"

    def _told_apart(self, instant: int) -> str:
        """The zone's abbreviation, for a time that the clock shows twice."""
        clock = self._window.clock
        return f" {clock.local(instant):%Z}" if clock.is_repeated(instant) else ""
