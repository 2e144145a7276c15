"""Reads a job's schedule in its dialect."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile

from slicecast.model.errors import BadValueError
from slicecast.model.limits import MAX_SCHEDULE_LENGTH
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import parse_zone
from slicecast.schedules import cousins, cron, rrule, systemd
from slicecast.schedules.kinds import Drawn, NewDay, Pattern, Schedule, Untimed

type Members = tuple[Schedule, ...]


def _one(parse: Callable[[str], Schedule]) -> Callable[[str], Members]:
    return lambda text: (parse(text),)


DIALECTS: dict[str, Callable[[str], Members]] = {
    "cron": _one(cron.parse),
    "kubernetes": _one(cousins.KUBERNETES.parse),
    "quartz": _one(cousins.QUARTZ.parse),
    "spring": _one(cousins.SPRING.parse),
    "systemd": _one(systemd.parse),
    "croniter": _one(cousins.croniter),
    "airflow": _one(cousins.airflow),
    "eventbridge": _one(cousins.eventbridge),
    "github": _one(cousins.github),
    "rrule": rrule.parse,
}

_OWN_DIALECT = re.compile(r"(?P<rrule>RRULE:|DTSTART|FREQ=)|(?P<eventbridge>(?:cron|rate|at)\()")
# A recurrence rule has semicolons of its own.
_SEPARATOR = re.compile(
    r";(?!\s*(?:RRULE:|EXDATE|RDATE|EXRULE|(?:BY[A-Z]+|FREQ|INTERVAL|COUNT|UNTIL|WKST|TZID|VALUE)=))", re.IGNORECASE
)
_TIME_FIELD = re.compile(
    r"@[a-z-]+|(?:CRON_)?TZ=[\w/+-]+|(?:DTSTART|RRULE|EXDATE|FREQ=)\S*|(?:(?:cron|rate|at)\(|[\d*?~#/,.:()-]|[LWH]"
    r"|(?<=\d)[a-zT]|(?i:sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))++"
)
_WORD = re.compile(r"[A-Za-z\d*][A-Za-z,/_.)-]{0,40}\d{0,2}")


def parse_dialect(text: str) -> str:
    if (name := text.lower()) not in DIALECTS:
        raise BadValueError(f"{quote(text)} is not a dialect. {suggest(name, DIALECTS)}")
    return name


def own_dialect(text: str) -> str:
    """The dialect that a schedule shows by its form, if any."""
    return (text[:1].isalpha() and (found := _OWN_DIALECT.match(text)) and found.lastgroup) or ""


def parse_schedules(text: str, dialect: str) -> Members:
    """The members of a job's schedule, which semicolons separate."""
    if len(text) > MAX_SCHEDULE_LENGTH:
        raise BadValueError(f"is longer than the limit of {MAX_SCHEDULE_LENGTH:,} characters. Split the job.")
    if ";" not in text:
        return _parse_member(text, dialect)
    parsed = tuple(each for member in members(text) or [text] for each in _parse_member(member, dialect))
    if len(parsed) > 1 and any(isinstance(member, Untimed) for member in parsed):
        raise BadValueError("lists @reboot beside other times. Make it a job of its own.")
    return parsed


def members(text: str) -> list[str]:
    return [member for part in _SEPARATOR.split(text) if (member := part.strip())]


def _parse_member(text: str, dialect: str) -> Members:
    try:
        return DIALECTS[dialect](text) if text[0] in "0123456789*" else _parse_any_form(text, dialect)
    except BadValueError as error:
        reason = _fitting(text) if dialect == "cron" and not own_dialect(text) else ""
        raise BadValueError(f"{quote(text)}: {reason}" if reason else refusal(text, error)) from None


def _parse_any_form(text: str, dialect: str) -> Members:
    first, _, rest = text.partition(" ")
    if first.lower() in ("@every", "every"):
        return (cron.every(rest),)
    if text.lower() == "@new-day":
        return (NewDay(),)
    if first.startswith(("CRON_TZ=", "TZ=")) and rest and "TZ=" not in rest:
        zone = parse_zone(first.partition("=")[2])

        def placed(member: Schedule) -> Schedule:
            if isinstance(member, Drawn):
                return Drawn(lambda seed: member.draw(seed)._replace(zone=zone))
            return member._replace(zone=zone) if isinstance(member, Pattern) else member

        return tuple(map(placed, _parse_any_form(rest, dialect)))
    return DIALECTS[own_dialect(text) or dialect](text)


def _fitting(text: str) -> str:
    """Advice on a schedule that is not cron's but is some other dialect's."""
    if re.search(r"\d, \d", text) and all(map(_TIME_FIELD.fullmatch, text.split())):
        return "has a space after a comma, which starts a new field. Remove it."
    fitting = []
    for name in ("quartz", "spring", "croniter", "eventbridge") if text.count(" ") > 4 else ("systemd",):
        with suppress(BadValueError):
            DIALECTS[name](text)
            fitting.append(name)
    fields = (
        f"has {len(text.split())} fields, which schedulers read differently" if text.count(" ") > 4 else "is not cron"
    )
    return f"{fields}. Give the job a `dialect`; it fits {', '.join(fitting)}." if fitting else ""


def refusal(text: str, error: BadValueError) -> str:
    """Quotes a bad schedule, but nothing that may belong to a command: those hold passwords."""
    words = text.split()
    shown = list(takewhile(_TIME_FIELD.fullmatch, words[:8]))
    # The next word is a misspelt field, or else the name of a user or a program.
    shown += [word for word in words[len(shown) : 5][:1] if _WORD.fullmatch(word)]
    if shown == words:
        return f"{quote(text)}: {error}"
    quotes_the_rest = any(part in word for part in re.findall(r"'([^']+)'", str(error)) for word in words[len(shown) :])
    reason = "has a misspelt field, or something after its last." if quotes_the_rest or text[0] in "@e" else error
    return f"{quote(' '.join([*shown, '...']))}: {reason} The rest is not shown."
