"""The `cron` dialect: five fields, as Debian's cron and cronie fire them."""

import re
from functools import cache, lru_cache

from slicecast.model.durations import HOUR, parse_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.schedules import fields
from slicecast.schedules.fields import FIVE_FIELDS, HOURS, MINUTES, MONTHS, Field
from slicecast.schedules.kinds import (
    FOLLOW_CLOCK,
    ClockRule,
    Days,
    Drawn,
    Gap,
    Interval,
    Pattern,
    Repeat,
    Schedule,
    Times,
    Untimed,
)

# cron(8): a job at a fixed time is caught up after a forward jump and not rerun after a backward one,
# unless the clock moves by three hours or more.
FIXED_TIME = ClockRule(Gap.EACH_AT_END, Repeat.FIRST, longest_jump=3 * HOUR - 1)

MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
FIVE_FIELDS_NEEDED = "needs five fields (minute, hour, day of month, month, weekday), like '30 2 * * 1-5'."
_PICKED = re.compile(r"(?<![A-Za-z])H(?![A-Za-z])|~")
_BEYOND_CRON = re.compile(r"\?|#|(?<![^,])\w+/|(?<![A-Za-z])(?:H|LW?|W)(?![A-Za-z])|(?<!JU)L$")
_DRAWS_TRIED = 800


def parse(text: str) -> Schedule:
    words = text.split()
    if len(words) != 5:
        return _parse_other(words)
    if ("H" in text or "~" in text) and _PICKED.search(text):
        drawn = Drawn(tuple(words))
        draw(drawn, 0)
        return drawn
    return _pattern(*words)


def _pattern(minute: str, hour: str, month_day: str, month: str, weekday: str) -> Pattern:
    times = Times(minutes=fields.values(minute, MINUTES), hours=fields.values(hour, HOURS))
    # cron looks only at a field's first character: `*/2` is a wildcard to it, and `0-23` is not.
    wild = minute[0] in "*?" or hour[0] in "*?"
    return Pattern(times, _days(month_day, month, weekday), FOLLOW_CLOCK if wild else FIXED_TIME)


@cache
def _days(month_day: str, month: str, weekday: str) -> Days:
    either = month_day[0] not in "*?" and weekday[0] not in "*?"
    return Days(fields.month_days(month_day), fields.values(month, MONTHS), fields.week_days(weekday), either)


def _parse_other(words: list[str]) -> Schedule:
    text = " ".join(words)
    macro = "@" + text.lower().removeprefix("@")
    if macro in MACROS:
        return parse(MACROS[macro])
    if macro == "@reboot":
        return Untimed("runs at boot, which has no known time")
    if re.fullmatch(r"(?:\d[\d.]*\s?[a-zA-Z]+\s?){1,4}", text):
        return every(text)
    if text.startswith("@"):
        raise BadValueError(f"not a known shorthand. Use {', '.join(MACROS)}, @reboot, @every 90m or @new-day.")
    if len(words) in (6, 7) and all(re.fullmatch(r"[\d*?].*|[A-Z]{1,3}\b.*", word) for word in words):
        fitting = "quartz, eventbridge, spring or croniter" if len(words) == 6 else "quartz or croniter"
        raise BadValueError(
            f"{len(words)} fields may begin or end with seconds or a year, as in the dialects {fitting}. "
            "This version reads only the dialect cron: write five fields."
        )
    raise BadValueError(FIVE_FIELDS_NEEDED)


def every(length: str) -> Interval:
    if not (seconds := parse_seconds(length)):
        raise BadValueError("an interval must be 1s or longer.")
    return Interval(seconds)


def draw(schedule: Drawn, seed: int) -> Pattern:
    """One of the patterns that the scheduler may pick, always the same for a seed."""
    words = []
    for word, field in zip(schedule.fields, FIVE_FIELDS, strict=True):
        items = []
        for item in word.split(","):
            choices = _choices(item, field) if _PICKED.search(item) else (item,)
            seed, choice = divmod(seed, len(choices))
            items.append(choices[choice])
        words.append(",".join(items))
    return _pattern(*words)


@cache
def _choices(item: str, field: Field) -> tuple[str, ...]:
    from croniter import CroniterError, croniter

    if found := re.fullmatch(r"(\w*)~(\w*)(/\d+)?", item):
        lo, hi = field.value(found[1] or str(field.lo)), field.value(found[2] or str(field.hi))
        if lo == hi:
            return (str(lo),)
        hashed = f"H({lo}-{hi}){found[3] or ''}"
    else:
        # Jenkins keeps H in the day of the month to the days that every month has.
        hashed = "H(1-28)" if item == "H" and field is fields.MONTH_DAYS else item
    place = FIVE_FIELDS.index(field)
    expression = " ".join(hashed if other == place else "*" for other in range(5))
    try:
        drawn = {tuple(croniter.expand(expression, hash_id=str(n))[0][place]) for n in range(_DRAWS_TRIED)}
    except CroniterError:
        raise BadValueError(
            f"{field.title} {quote(item)} is not allowed. Use H, H/15, H(a-b) or a~b within {field.lo}-{field.hi}."
        ) from None
    return tuple(sorted(",".join(map(str, values)) for values in drawn))


@lru_cache(maxsize=4096)
def require_real_cron(text: str) -> None:
    """Refuses what tables may say but cron itself does not run as written."""
    words = text.split()
    if text[0] == "@" and text not in MACROS and text != "@reboot":
        raise BadValueError(f"cron never runs this line. It knows only {', '.join(MACROS)} and @reboot.")
    if text[0] != "@" and len(words) != 5:
        raise BadValueError(FIVE_FIELDS_NEEDED)
    parse(text)
    for word, field in zip(words, FIVE_FIELDS, strict=False):
        if "~" not in word and _BEYOND_CRON.search(word.upper()):
            raise BadValueError(
                f"cron does not understand the {field.title} {quote(word)}, so this line will not run as written. "
                "Use numbers, names, *, lists, ranges, and steps on a range (10-59/15)."
            )


def reversed_ranges(text: str) -> list[str]:
    """The items, such as `22-2`, that match nothing."""
    words = text.split()
    return [
        item
        for word, field in zip(words if len(words) == 5 else (), FIVE_FIELDS, strict=False)
        for item in word.split(",")
        if "-" in item and re.fullmatch(r"\w+-\w+(/\d+)?", item) and item[0] not in "Ll"
        if not fields.item_values(item, field)
    ]
