"""Reads the dialects that are a row of cron fields. Each is a `Cron`: its fields and three small rules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote
from slicecast.schedules import fields
from slicecast.schedules.fields import YEARS, Field
from slicecast.schedules.kinds import ClockRule, Days, Drawn, Pattern, Schedule, Times

MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * SUN",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
PICKED = re.compile(r"(?<![A-Za-z])H(?![A-Za-z])|~")
_DRAWS_TRIED = 800


@dataclass(frozen=True, eq=False)
class Cron:
    """Whatever order a dialect writes them in, its fields stand here as minute, hour, day, month, weekday, second."""

    fields: tuple[Field, Field, Field, Field, Field, Field]
    form: str  # what to tell someone who gives the wrong number of fields
    # For each number of fields allowed, where each of ours stands among them, then the year; None if absent.
    layouts: Mapping[int, Sequence[int | None]]
    # Given the texts of the two day fields, whether a day need match only one.
    either: Callable[[str, str], bool]
    # Given the texts of the minute and the hour, and the times.
    clock_rule: Callable[[str, str, Times], ClockRule]
    macros: Mapping[str, str]
    picks: bool = False  # H and ~

    def parse(self, text: str) -> Schedule:
        if text[0] == "@":
            if text.lower() not in self.macros:
                raise BadValueError(
                    f"not a known shorthand. Use {', '.join([*self.macros, '@every 90m'])} or @new-day."
                )
            return self._pattern(*self.macros[text.lower()].split())
        words = text.split()
        if not (layout := self.layouts.get(len(words))):
            raise BadValueError(self.form)
        if layout is not FIVE_FIELDS:
            words = [absent if place is None else words[place] for place, absent in zip(layout, "*****0*", strict=True)]
        if self.picks and ("H" in text or "~" in text) and PICKED.search(text):
            drawn = Drawn(partial(self._draw, words))
            drawn.draw(0)
            return drawn
        return self._pattern(*words)

    def _pattern(
        self, minute: str, hour: str, day: str, month: str, weekday: str, second: str = "0", year: str = "*"
    ) -> Pattern:
        known = self.fields
        minutes, hours = fields.values(minute, known[0]), fields.values(hour, known[1])
        times = Times(hours, minutes, fields.values(second, known[5]))
        return Pattern(times, _days(self, day, month, weekday, year), self.clock_rule(minute, hour, times))

    def _draw(self, words: list[str], seed: int) -> Pattern:
        drawn = list(words)
        for place, field in enumerate(self.fields[: len(words)]):
            items = []
            for item in words[place].split(","):
                choices = _choices(item, field, place) if PICKED.search(item) else (item,)
                seed, choice = divmod(seed, len(choices))
                items.append(choices[choice])
            drawn[place] = ",".join(items)
        return self._pattern(*drawn)


FIVE_FIELDS = (0, 1, 2, 3, 4, None, None)
FIVE_FIELDS_NEEDED = "needs five fields (minute, hour, day of month, month, weekday), like '30 2 * * 1-5'."


@cache
def _days(dialect: Cron, day: str, month: str, weekday: str, year: str) -> Days:
    return Days(
        fields.month_days(day, dialect.fields[2]),
        fields.values(month, dialect.fields[3]),
        fields.week_days(weekday, dialect.fields[4]),
        dialect.either(day, weekday),
        None if year == "*" else fields.values(year, YEARS),
    )


def croniter_values(item: str, place: int, hash_id: str | None = None) -> list[int | str]:
    """What croniter makes of one item in the field at that place."""
    from croniter import croniter

    expression = " ".join(item if other == place else "*" for other in range(max(5, place + 1)))
    return list(croniter.expand(expression, hash_id=hash_id)[0][place])


@cache
def _choices(item: str, field: Field, place: int) -> tuple[str, ...]:
    if found := re.fullmatch(r"(\w*)~(\w*)(/\d+)?", item):
        lo, hi = field.value(found[1] or str(field.lo)), field.value(found[2] or str(field.hi))
        if lo == hi:
            return (str(lo),)
        hashed = f"H({lo}-{hi}){found[3] or ''}"
    else:
        # Jenkins keeps H in the day of the month to the days that every month has.
        hashed = "H(1-28)" if (item, place) == ("H", 2) else item
    try:
        drawn = {",".join(map(str, croniter_values(hashed, place, str(n)))) for n in range(_DRAWS_TRIED)}
    except ValueError:
        raise BadValueError(
            f"{field.title} {quote(item)} is not allowed. Use H, H/15, H(a-b) or a~b within {field.lo}-{field.hi}."
        ) from None
    return tuple(sorted(drawn))
