"""The moves that levelling proposes, and the scenario that makes them."""

import json
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slicecast.api.project_file import ProjectFile
from slicecast.api.scenarios import Part, Scenario
from slicecast.model.arrays import Ints
from slicecast.model.durations import MINUTE, format_seconds
from slicecast.model.errors import Problem, SlicecastError
from slicecast.model.jobs import PROGRAM, SCHEDULE_PLACE, JobTable, Where
from slicecast.model.texts import matcher
from slicecast.model.wording import printable, quote
from slicecast.report.files import write_whole
from slicecast.schedules.respelling import later_moment, later_schedule
from slicecast.sources.overrides import exact_glob
from slicecast.sources.toml import Document

SCENARIO = "levelled"
# A setting loses its outer spaces, and TOML cannot hold the bytes of a file name that is not text.
_UNWRITABLE = re.compile("^\\s|\\s\\Z|[\ud800-\udfff]")


class Move(NamedTuple):
    job: str
    file: str
    line: int
    shift_seconds: int
    schedule: str
    new_schedule: str
    key: str  # the job key that holds those two: schedule, or at


class Moves:
    """In order of file and line. `minutes` has a shift for each job."""

    def __init__(self, file: ProjectFile, jobs: JobTable, minutes: Ints) -> None:
        self._file, self._jobs, self.minutes = file, jobs, minutes
        keys, rows, later = jobs.keys, np.flatnonzero(minutes), cache(later_schedule)
        clock, clocks = keys.clocks()
        overriding = self._overriding(rows)
        columns = [keys[key].cells(rows) for key in ("name", "source", "schedule", "dialect", "at")]
        found = []
        for name, source, schedule, dialect, at, row, line, shift in zip(
            *(column.tolist() for column in (*columns, rows, keys.line[rows], minutes[rows])), strict=True
        ):
            source, line = overriding.get(row, (source, line))
            new = later(schedule, dialect, shift) if schedule else later_moment(at, clocks[clock[row]], shift)
            move = Move(name, source, line, shift * MINUTE, schedule or at, new, "schedule" if schedule else "at")
            found.append((source, line, name, move, row))
        found.sort()
        self.listed, self._rows = [each[3] for each in found], [each[4] for each in found]

    def _overriding(self, rows: Ints) -> dict[int, tuple[str, int]]:
        """Where an override or a timer's drop-in sets a job's time, that is the line to edit."""
        places, elsewhere = dict[int, tuple[str, int]](), self._jobs.keys[SCHEDULE_PLACE]
        for row in rows[elsewhere.given()[rows]].tolist():
            file, _, line = elsewhere[row].rpartition(":")
            places[row] = file, int(line)
        timing = [(n, each) for n, each in enumerate(self._file.settings.overrides) if each.set.schedule or each.set.at]
        moved = self._jobs.keys.take(rows) if timing else self._jobs.keys
        for n, override in timing:
            place = self._file.document.place(("overrides", n, "set", "schedule" if override.set.schedule else "at"))
            places |= dict.fromkeys(rows[moved.matching(override.where)].tolist(), place)
        return places

    def _wheres(self) -> list[Where]:
        """A name also matches the crontab lines that run a program of that name, so it may need its file."""
        keys = self._jobs.keys
        programs = keys[PROGRAM].cells()
        shared = set(programs[programs != keys["name"].cells()].tolist())
        return [
            {"name": [_glob(move.job)]} | ({"source": [_glob(keys["source"][row])]} if move.job in shared else {})
            for move, row in zip(self.listed, self._rows, strict=True)
        ]

    def renamings(self) -> Iterator[Problem]:
        """A crontab's job may have its schedule in its name, and so slip out of an override once it is moved."""
        renamed = [
            (m.job, m.job.replace(f"({m.schedule})", f"({m.new_schedule})")) for m in self.listed if "(" in m.job
        ]
        for n, override in enumerate(self._file.settings.overrides if renamed else ()):
            names = matcher(override.where.get("name", ()))
            for old, new in renamed:
                if names(old) and not names(new) and not names(old.rpartition(" (")[0]):
                    message = f"once it is moved, {quote(old)} is named {quote(new)}. Change this override with it."
                    yield self._file.problem(("overrides", n, "where"), message)

    def part(self) -> Part[Scenario]:
        """The file's scenario, with one override for all the jobs that get the same text."""
        groups: dict[tuple[str, ...], list[str]] = {}
        for move, where in zip(self.listed, self._wheres(), strict=True):
            groups.setdefault((move.key, move.new_schedule, *where.get("source", ())), []).extend(where["name"])
        overrides = [
            {"where": {"name": names} | ({"source": source} if source else {}), "set": {key: text}}
            for (key, text, *source), names in groups.items()
        ]
        scenario = Scenario.read({"overrides": overrides})
        return Part(SCENARIO, scenario, Document(SCENARIO, ""), self._file.folder, SCENARIO)

    def require_only_these(self, after: JobTable) -> None:
        """The scenario is applied to a fresh reading of the sources, and by name."""
        if not np.array_equal(self._jobs.names.cells(), after.names.cells()):
            raise SlicecastError("The sources changed while they were being levelled. Run it again.")
        for key in ("schedule", "at"):
            changed = self._jobs.keys[key].cells() != after.keys[key].cells()
            for row in np.flatnonzero(changed & (self.minutes == 0) & after.forecastable)[:1]:
                raise SlicecastError(
                    f"A scenario cannot tell the job {quote(after.names[row])} from one that would move, since that "
                    "one's name matches it too. Rename one of them."
                )

    def write(self, path: Path, description: str) -> None:
        require_replaceable(path)
        lines = [
            "# Try it with `slicecast whatif FORECAST THIS_FILE`, or paste it into the project file.",
            f"\n[scenarios.{SCENARIO}]\ndescription = {_string(description)}",
        ]
        for move, where in zip(self.listed, self._wheres(), strict=True):
            place, shift = Problem(move.file, move.line, "").place, format_seconds(move.shift_seconds)
            lines += [
                "\n" + printable(f"# {place}: {shift} later than {move.schedule}"),
                f"[[scenarios.{SCENARIO}.overrides]]",
                f"where = {{ {', '.join(f'{key} = {_string(globs[0])}' for key, globs in where.items())} }}",
                f"set = {{ {move.key} = {_string(move.new_schedule)} }}",
            ]
        body = "\n".join([*lines, ""]).encode()
        write_whole(path, _first_line(body) + b"\n" + body)


def require_replaceable(path: Path) -> None:
    """The project file and sources end in .toml too."""
    if path.is_file() and (content := path.read_bytes()):
        first, _, body = content.partition(b"\n")
        if first != _first_line(body):
            raise SlicecastError(
                f"{path} exists, and is not as `slicecast level` wrote it. Choose another name, or remove it."
            )


def _first_line(body: bytes) -> bytes:
    return b"# Written by `slicecast level`, which replaces it only if it is unedited (%08x)." % zlib.crc32(body)


def _glob(text: str) -> str:
    return _UNWRITABLE.sub("?", exact_glob(text))


def _string(text: str) -> str:
    """JSON's strings are TOML's, but for the characters that JSON leaves bare."""
    spelt = json.dumps(text, ensure_ascii=False)
    return spelt if spelt.isprintable() else "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in spelt)
