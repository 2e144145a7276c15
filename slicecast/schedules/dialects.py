"""Reads a job's schedule in its dialect."""

import re
from collections.abc import Callable
from itertools import takewhile

from slicecast.model.errors import BadValueError
from slicecast.model.limits import MAX_SCHEDULE_LENGTH
from slicecast.model.wording import quote
from slicecast.schedules import cron
from slicecast.schedules.kinds import NewDay, Schedule, Untimed

DIALECTS: dict[str, Callable[[str], Schedule]] = {"cron": cron.parse}

_TIME_FIELD = re.compile(
    r"@[a-z-]+|(?:[\d*?~#/,.:()-]|[LWH]|(?<=\d)[a-z]|(?i:sun|mon|tue|wed|thu|fri|sat)"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))++"
)
_WORD = re.compile(r"[A-Za-z\d*][A-Za-z,/-]{0,30}\d{0,2}")


def parse_dialect(text: str) -> str:
    if (name := text.lower()) not in DIALECTS:
        raise BadValueError(f"{quote(text)} is not a dialect that this version reads. Use {', '.join(DIALECTS)}.")
    return name


def parse_schedules(text: str, dialect: str) -> tuple[Schedule, ...]:
    """The members of a job's schedule, which semicolons separate."""
    if len(text) > MAX_SCHEDULE_LENGTH:
        raise BadValueError(f"is longer than the limit of {MAX_SCHEDULE_LENGTH:,} characters. Split the job.")
    if ";" not in text:
        return (_parse_member(text, dialect),)
    parsed = tuple(_parse_member(member, dialect) for member in members(text) or [text])
    if len(parsed) > 1 and any(isinstance(member, Untimed) for member in parsed):
        raise BadValueError("lists @reboot beside other times. Make it a job of its own.")
    return parsed


def members(text: str) -> list[str]:
    return [member for part in text.split(";") if (member := part.strip())]


def _parse_member(text: str, dialect: str) -> Schedule:
    try:
        if text[0] in "@eE":
            keyword, _, length = text.lower().partition(" ")
            if keyword in ("@every", "every"):
                return cron.every(length)
            if text.lower() == "@new-day":
                return NewDay()
        return DIALECTS[dialect](text)
    except BadValueError as error:
        raise BadValueError(refusal(text, error)) from None


def refusal(text: str, error: BadValueError) -> str:
    """Quotes a bad schedule, but nothing that may belong to a command: those hold passwords."""
    words = text.split()
    shown = list(takewhile(_TIME_FIELD.fullmatch, words[:7]))
    # The next word is a misspelt field, or else the name of a user or a program.
    shown += [word for word in words[len(shown) : 5][:1] if _WORD.fullmatch(word)]
    if shown == words:
        return f"{quote(text)}: {error}"
    return f"{quote(' '.join([*shown, '...']))}: {cron.FIVE_FIELDS_NEEDED} The rest is not shown."
