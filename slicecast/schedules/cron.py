"""The `cron` dialect: five fields, as Debian's cron and cronie fire them."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import override

from slicecast.model.durations import HOUR, parse_seconds
from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.schedules.family import FIVE_FIELDS, FIVE_FIELDS_NEEDED, MACROS, Cron
from slicecast.schedules.fields import (
    HOURS,
    MINUTES,
    MONTH_DAYS,
    MONTHS,
    SECONDS,
    WEEKDAY_NAMES,
    Field,
    item_values,
)
from slicecast.schedules.kinds import FOLLOW_CLOCK, ClockRule, Gap, Interval, Repeat, Schedule, Untimed

# cron(8): a job at a fixed time is caught up after a forward jump and not rerun after a backward one,
# unless the clock moves by three hours or more.
_FIXED_TIME = ClockRule(Gap.EACH_AT_END, Repeat.FIRST, longest_jump=3 * HOUR - 1)
_BEYOND_CRON = re.compile(r"\?|#|(?<![^,])\w*/|(?<![A-Za-z])(?:H|LW?|W)(?![A-Za-z])|(?<!JU)L$")


class _Weekday(Field):
    @override
    def ends(self, lo: str | None, hi: str | None, step: str | None) -> tuple[int, int]:
        first, last = super().ends(lo, hi, step)
        if lo and step and not hi and first % 7 and (7 - first) % int(step) == 0:
            raise BadValueError(
                f"weekday '{lo}/{step}' includes Sunday in some schedulers only. "
                f"Write {first}-6/{step} or {first}-7/{step}."
            )
        return first, last


# cron looks only at a field's first character: `*/2` is a wildcard to it, and `0-23` is not.
_CRON = Cron(
    fields=(
        replace(MINUTES, backwards="nothing"),
        replace(HOURS, backwards="nothing"),
        replace(MONTH_DAYS, backwards="nothing", specials=True),
        replace(MONTHS, backwards="nothing"),
        _Weekday("weekday", 0, 7, WEEKDAY_NAMES, backwards="nothing", specials=True),
        SECONDS,
    ),
    form=FIVE_FIELDS_NEEDED,
    layouts={5: FIVE_FIELDS},
    either=lambda day, weekday: day[0] not in "*?/" and weekday[0] not in "*?/",
    clock_rule=lambda minute, hour, _: FOLLOW_CLOCK if minute[0] in "*?/" or hour[0] in "*?/" else _FIXED_TIME,
    macros=MACROS,
    picks=True,
)


def parse(text: str) -> Schedule:
    if text.count(" ") < 4:
        macro = "@" + text.lower().removeprefix("@")
        if macro in MACROS:
            return _CRON.parse(macro)
        if macro == "@reboot":
            return Untimed("runs at boot, which has no known time")
        if re.fullmatch(r"(?:\d[\d.]*+\s?[a-zA-Z]++\s?){1,4}", text):
            return every(text)
    return _CRON.parse(text)


def every(length: str) -> Interval:
    if not (seconds := parse_seconds(length)):
        raise BadValueError("an interval must be 1s or longer.")
    return Interval(seconds)


@lru_cache(maxsize=4096)
def require_real_cron(text: str) -> None:
    """Refuses what tables may say but cron itself does not run as written."""
    if text[0] == "@":
        if text not in MACROS and text != "@reboot":
            raise BadValueError(f"cron never runs this line. It knows only {', '.join(MACROS)} and @reboot.")
        return
    _CRON.parse(text)
    for word, field in zip(text.split(), _CRON.fields, strict=False):
        if "~" not in word and _BEYOND_CRON.search(word.upper()):
            raise BadValueError(
                f"cron does not understand the {field.title} {quote(word)}, so this line will not run as written. "
                "Use numbers, names, *, lists, ranges, and steps on a range (10-59/15)."
            )


def reversed_ranges(text: str) -> list[str]:
    """The items of a valid schedule, such as `22-2`, that match nothing."""
    words = text.split()[-5:]
    return [
        item
        for word, field in zip(words if len(words) == 5 else (), _CRON.fields, strict=False)
        for item in word.split(",")
        if "-" in item and re.fullmatch(r"\w+-\w+(/\d+)?", item) and item[0] not in "Ll"
        if not item_values(item, field)
    ]
