"""The tokens of month days and weekdays, such as 15, >15, D2, L1, D1PA and DMONW2."""

import re
from functools import cache
from typing import NamedTuple

from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote

WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
ANY_PERIOD = "*"

_MONTH_DAYS = re.compile(r"([-+<>]?)(\d\d?)(?:-(\d\d?))?", re.ASCII)
_WEEKDAY = rf"[0-7]|{'|'.join(WEEKDAYS)}"
_WEEK_DAYS = re.compile(rf"([-+<>]?)({_WEEKDAY})(?:-({_WEEKDAY}))?")
_IN_WEEK = re.compile(rf"(-?)D({_WEEKDAY})W([1-6])")
_COUNTED = re.compile(r"(-?)([DL])(\d{1,3}|\*)(?:P([A-Z\d*]|ALL))?", re.ASCII)


class Token(NamedTuple):
    """A day of the month or a weekday from Sunday; or a count of working days, back from -1 for the last."""

    sign: str
    day: int = -1
    nth: int = 0  # in a period, 0 is each day
    period: str = ""
    week: int = 0  # of the month

    def text(self, *, weekly: bool) -> str:
        if self.day < 0:
            return f"{self.sign}{'DL'[self.nth < 0]}{abs(self.nth) or '*'}{self.period and 'P'}{self.period}"
        day = WEEKDAYS[self.day] if weekly else str(self.day)
        return self.sign + (f"D{day}W{self.week}" if self.week else day)


@cache
def month_tokens(text: str) -> tuple[Token, ...]:
    if found := _MONTH_DAYS.fullmatch(text):
        first, last = int(found[2]), int(found[3] or found[2])
        if 1 <= first <= last <= 31:
            return tuple(Token(found[1], day) for day in range(first, last + 1))
    elif token := _counted(text, 31):
        return (token,)
    raise BadValueError(
        f"the month day {quote(text)} is not allowed. Use ALL, 1 to 31, or a form like +1, -1, >1, <1, D1, L1 or D1PA."
    )


@cache
def week_tokens(text: str, first_weekday: int) -> tuple[Token, ...]:
    def weekday(word: str) -> int:
        return WEEKDAYS.index(word) if word.isalpha() else (int(word) - 1 + first_weekday) % 7

    if found := _WEEK_DAYS.fullmatch(text):
        first, last = weekday(found[2]), weekday(found[3] or found[2])
        return tuple(Token(found[1], (first + step) % 7) for step in range((last - first) % 7 + 1))
    if found := _IN_WEEK.fullmatch(text):
        return (Token(found[1], weekday(found[2]), week=int(found[3])),)
    if token := _counted(text, 7):
        return (token,)
    raise BadValueError(
        f"the weekday {quote(text)} is not allowed. "
        "Use ALL, SUN to SAT, 0 to 6, or a form like +MON, -MON, >MON, <MON, D1, L1 or DMONW2."
    )


def rests_on_week_start(text: str) -> bool:
    """Of a weekday token."""
    return any(map(str.isdigit, text))


def _counted(text: str, most: int) -> Token | None:
    if not (found := _COUNTED.fullmatch(text)):
        return None
    sign, end, number, period = found.groups("")
    period = ANY_PERIOD if period == "ALL" else period
    if number == "*":
        return Token(sign, period=period) if period else None
    if not 1 <= int(number) <= (366 if period else most):
        return None
    return Token(sign, nth=int(number) * (1 if end == "D" else -1), period=period)
