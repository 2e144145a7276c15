"""Which job each row of history belongs to."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from slicecast.model.arrays import Ints, distinct, ints, join
from slicecast.model.calendars import Calendar
from slicecast.model.durations import MINUTE
from slicecast.model.jobs import LATEST, PROGRAM, JobTable
from slicecast.model.texts import Texts
from slicecast.schedules.engine import Expansion, Schedules

_SUFFIX = re.compile(r" \(.*\)(?: #\d+)?$")  # that tells a program's lines apart, and changes with their schedules
_EARLIEST, _LATEST = MINUTE, 15 * MINUTE  # that a line's run is taken to start, around its due time
_MOST_LINES = 24


def _with_last_parts[T](by_name: Mapping[str, T]) -> dict[str, T]:
    parts = [name.rpartition("/")[2] for name in by_name]
    uses = Counter(parts)
    return {part: value for part, value in zip(parts, by_name.values(), strict=True) if uses[part] == 1} | {**by_name}


class Attribution:
    """A row names a job, with or without its host, or a program that stands on several lines."""

    def __init__(self, names: Texts, hosts: Texts, jobs: JobTable) -> None:
        self._jobs, lines = jobs, dict[str, list[int]]()
        programs, rows = jobs.keys[PROGRAM], np.flatnonzero(jobs.keys[PROGRAM].given() & jobs.forecastable)
        for row, program in zip(rows.tolist(), programs.cells(rows).tolist(), strict=True):
            lines.setdefault(program, []).append(row)
        named = _with_last_parts({name: row for row, name in enumerate(jobs.names.cells().tolist())})
        by_program = _with_last_parts({program: own for program, own in lines.items() if len(own) <= _MOST_LINES})

        def candidates(name: str, host: str) -> list[int]:
            for text in (f"{host}/{name}", f"{host.partition('.')[0]}/{name}", name) if host else (name,):
                if own := [named[text]] if text in named else by_program.get(_SUFFIX.sub("", text)):
                    return own
            return []

        self._codes, examples = distinct(names.codes, hosts.codes)
        found = list(map(candidates, names.cells(examples).tolist(), hosts.cells(examples).tolist(), strict=True))
        certain = {own[0] for own in found if len(own) == 1}
        self._choices = {
            code: [j for j in own if j not in certain] or own for code, own in enumerate(found) if len(own) > 1
        }
        # Where there are several, the first stands for them until the rows' times are known.
        self.job = ints([own[0] if own else -1 for own in found])[self._codes]

    def settled(self, rows: Ints, start: Ints, calendars: Mapping[str, Calendar]) -> Ints:
        """For these rows. One goes to the line that was just due or else, as after a move, to the one that got none."""
        job, codes = self.job[rows], self._codes[rows]
        if not len(open_rows := np.flatnonzero(np.isin(codes, list(self._choices)))):
            return job
        code, line = ints([(code, line) for code, own in self._choices.items() for line in own]).T
        jobs, at = self._jobs.take(line), start[open_rows] + _EARLIEST
        expansion = Expansion(
            jobs, Schedules.of(jobs, calendars), int(at.min()) - _EARLIEST - _LATEST, int(at.max()) + 1
        )
        due = expansion.timetable().of(np.arange(len(line)))
        row, block = join(codes[open_rows], code[due.owner])
        passed = (blocks := due.take(block)).rank(at[row] + 1)
        lag = np.where(passed > 0, at[row] - blocks.at(np.arange(len(row)), np.maximum(passed - 1, 0)), LATEST)
        least = np.full(len(at), _EARLIEST + _LATEST)
        np.minimum.at(least, row, lag)
        best = np.flatnonzero(lag == least[row])
        best = best[np.bincount(row[best])[row[best]] == 1]
        job[open_rows] = -1
        job[open_rows[row[best]]] = line[blocks.owner[best]]

        idle = ~np.isin(line, job)
        lone = idle & (np.bincount(code, idle)[code] == 1)
        heir = np.full(len(self._codes), -1)
        heir[code[lone]] = line[lone]
        return np.where(job < 0, heir[codes], job)
