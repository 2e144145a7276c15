"""systemd timers, with their drop-ins."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from slicecast.model.durations import DAY, HOUR, MINUTE, WEEK, format_seconds
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.jobs import NOT_FORECAST, PACED_FROM_END, PROGRAM, SCHEDULE_PLACE
from slicecast.model.keys import parse_boolean
from slicecast.model.wording import quote
from slicecast.schedules.dialects import parse_schedules
from slicecast.sources.sheet import Sheet, SourceFile, keys_of

# systemd.unit(5): a unit in an earlier one of these folders hides that in a later one.
_SEARCH_PATH = ("etc", "run", "usr/local/lib", "usr/lib", "lib")
_IN_SEARCH_PATH = re.compile(rf"(.*?/|)({'|'.join(_SEARCH_PATH)})/systemd/(system|user)")
_INTERVALS = ("OnUnitActiveSec", "OnUnitInactiveSec")
_TRIGGERS = ("OnCalendar", *_INTERVALS, "OnActiveSec", "OnBootSec", "OnStartupSec")
_DELAYS = ("RandomizedDelaySec", "RandomizedOffsetSec", "AccuracySec")
_UNIT_WORDS = {
    "usec us µs μs": 1e-6,
    "msec ms": 1e-3,
    " seconds second sec s": 1,
    "minutes minute min m": MINUTE,
    "hours hour hr h": HOUR,
    "days day d": DAY,
    "weeks week w": WEEK,
    "months month M": 2_629_800,
    "years year y": 31_557_600,
}
_UNITS = {word: size for words, size in _UNIT_WORDS.items() for word in words.split(" ")}


def with_drop_ins(files: Sequence[SourceFile]) -> list[SourceFile]:
    """The files with each timer's drop-ins attached to it, and the timers that others hide left out."""
    parts = [part for file in files if file.format == "systemd" for part in _parts(file)]
    timers: dict[tuple[object, str], SourceFile] = {}
    drop_ins: dict[tuple[object, str], dict[str, SourceFile]] = {}
    for part in sorted(parts, key=lambda part: (_place(part)[1], part.folder.endswith(".wants"))):
        if part.folder.endswith("timer.d"):
            drop_ins.setdefault((_place(part)[0], part.folder), {}).setdefault(part.stem, part)
        else:
            timers.setdefault((_place(part)[0], part.stem), part)
    whole = []
    for (scope, name), timer in timers.items():
        prefixes = [name[: found.end()] for found in re.finditer("[-@]", name)]
        folders = ["timer.d", *(f"{prefix}.timer.d" for prefix in (*prefixes, name))]
        found = {stem: part for folder in folders for stem, part in drop_ins.get((scope, folder), {}).items()}
        whole.append(replace(timer, drop_ins=[found[stem] for stem in sorted(found)]))
    return [file for file in files if file.format != "systemd"] + whole


def _parts(file: SourceFile) -> Iterator[SourceFile]:
    """`systemctl cat` prints several files, each after its path."""
    _, *listed = re.split(r"(?m)^# (/\S+(?:\.timer|\.timer\.d/\S+\.conf))\r?$", file.text)
    if len(listed) < (2 if file.name == "stdin" else 4):
        yield file
        return
    for path, text in zip(listed[::2], listed[1::2], strict=True):
        yield replace(file, name=path, text=text.removeprefix("\n"), folder=PurePosixPath(path).parent.name)


def _place(file: SourceFile) -> tuple[object, int]:
    """Which systemd would see the file, and how early it would find it."""
    folder = re.sub(r"/?[^/]*(?:timer\.d|\.wants)$", "", PurePosixPath(file.name).parent.as_posix()) or "."
    if found := _IN_SEARCH_PATH.fullmatch(folder):
        return (found[1], found[3], *file.captured.values()), _SEARCH_PATH.index(found[2])
    return (folder, *file.captured.values()), 0


class _Setting(NamedTuple):
    key: str
    value: str
    file: str
    line: int


def read(file: SourceFile) -> Sheet:
    sheet, triggers, settings = Sheet(), list[_Setting](), dict[str, _Setting]()
    for setting in (each for part in (file, *file.drop_ins) for each in _settings(part, sheet)):
        if setting.key in _TRIGGERS:
            # systemd.timer(5): an empty value resets the triggers of every kind.
            triggers = [*triggers, setting] if setting.value else []
        else:
            settings[setting.key] = setting
    timed = [each for each in triggers if each.key in ("OnCalendar", *_INTERVALS) and each.value != "infinity"]
    cells = {PROGRAM: file.stem, "description": settings["Description"].value if "Description" in settings else ""}
    if reason := _why_untimed(file, timed, [*timed, *(settings[key] for key in settings if key != "Description")]):
        cells[NOT_FORECAST] = reason
    else:
        cells |= _timing(timed, settings, sheet)
    if timed and timed[0].file != file.name:
        cells[SCHEDULE_PLACE] = f"{timed[0].file}:{timed[0].line}"
    if not sheet.problems:
        sheet.keys = keys_of([(next((each.line for each in timed if each.file == file.name), 1), cells)])
    return sheet


def _why_untimed(file: SourceFile, timed: list[_Setting], settings: list[_Setting]) -> str:
    if file.stem.endswith("@"):
        return "a template unit, which runs only as its instances"
    if any(re.search(r"\{\{|\$\{|%[iI]", each.value) for each in settings if each.key != "Unit"):
        return "a template: fill it in and read the result"
    if not file.text.strip():
        return "masked"
    return "" if timed else "a timer with no calendar or interval, such as one that fires only after boot"


def _timing(timed: list[_Setting], settings: dict[str, _Setting], sheet: Sheet) -> dict[str, str]:
    def value[T](setting: _Setting | None, parse: Callable[[str], T], absent: T) -> T:
        try:
            return parse(setting.value) if setting and setting.value else absent
        except BadValueError as error:
            sheet.problems += [Problem(setting.file, setting.line, f"{setting.key} {error}")] if setting else []
            return absent

    schedules = [
        value(each, _event, "") if each.key == "OnCalendar" else f"@every {format_seconds(value(each, _span, 0))}"
        for each in timed
    ]
    *random, accuracy = (value(settings.get(key), _span, 0) for key in _DELAYS)
    jitter = sum(random) + accuracy * (accuracy > MINUTE)
    return {
        "schedule": "; ".join(schedules),
        "dialect": "systemd",
        PACED_FROM_END: "true" if {each.key for each in timed} == {"OnUnitInactiveSec"} else "",
        "jitter": format_seconds(jitter) if jitter else "",
        "overlap": "latest",
        "missed": "latest" if value(settings.get("Persistent"), parse_boolean, False) else "skip",
    }


def _event(text: str) -> str:
    """Checked here, so that a mistake is told at its own line, which may be in a drop-in."""
    parse_schedules(" ".join(text.split()), "systemd")
    return text


def _span(text: str) -> int:
    """systemd.time(7): a bare number is seconds, `m` is minutes and `M` is months."""
    part = r"\s*(\d{1,12}(?:\.\d{1,9})?)\s*([^\d\s]*)"
    parts = re.findall(part, text)
    if re.sub(part, "", text) or any(unit not in _UNITS for _, unit in parts):
        raise BadValueError(f"{quote(text)} is not a time span. Write it like 30, 5min or 1h 30min.")
    return round(sum(float(amount) * _UNITS[unit] for amount, unit in parts))


def _settings(file: SourceFile, sheet: Sheet) -> Iterator[_Setting]:
    section, pending, first = "", "", 0
    for number, raw in enumerate(re.split(r"\r\n?|\n", file.text + "\n"), 1):
        if (line := raw.strip())[:1] in ("#", ";"):
            continue
        pending, first = pending + line, first if pending else number
        if line.endswith("\\"):
            pending = pending[:-1] + " "
            continue
        (key, equals, value), pending = (part.strip() for part in pending.partition("=")), ""
        if key.startswith("["):
            section = key
        elif key in _TRIGGERS and (section != "[Timer]" or not equals):
            sheet.problems.append(Problem(file.name, first, f"{key} counts only as {key}=value under [Timer]."))
        elif section == "[Timer]" and key not in _TRIGGERS and (meant := _misspelt(key)):
            sheet.problems.append(Problem(file.name, first, f"systemd ignores {quote(key)}. Did you mean {meant}=?"))
        elif equals and (section == "[Timer]" or key == "Description"):
            yield _Setting(key, value, file.name, first)


@cache
def _misspelt(key: str) -> str:
    known = {each.lower(): each for each in (*_TRIGGERS, *_DELAYS)}
    nearest = difflib.get_close_matches(key.partition(" ")[0].lower(), known, n=1, cutoff=0.88)
    return known[nearest[0]] if nearest and key not in _DELAYS else ""
