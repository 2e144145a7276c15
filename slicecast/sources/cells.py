"""Turns the columns of any table into job keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from slicecast.model.arrays import Flags
from slicecast.model.durations import UNITS
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import PROGRAM, Keys
from slicecast.model.keys import (
    BOOLEAN_KEYS,
    DURATION_KEYS,
    JOB_KEYS,
    LABEL,
    LIST_KEYS,
    MOMENT_KEYS,
    column_of,
    parse_boolean,
)
from slicecast.model.moments import date_order_of, parse_moment
from slicecast.model.secrets import is_command_line
from slicecast.model.texts import Texts
from slicecast.model.wording import quote, suggest
from slicecast.sources import headers
from slicecast.sources.commands import read_command
from slicecast.sources.grid import Grid
from slicecast.sources.headers import COMMAND, DISABLED, LABELS, Column
from slicecast.sources.numbers import with_unit
from slicecast.sources.sheet import Sheet, SourceFile

_NOTHING = frozenset({"-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "<none>", "\\n"})
_OFF = frozenset({"disabled", "inactive", "paused", "suspended"})
_TIMING_WORDS = frozenset({"time", "start_time", "time_of_day", "day", "days", "weekday", "weekdays", "day_of_week"})


def jobs_of(file: SourceFile, grid: Grid) -> Sheet:
    titles, columns, lines = grid.titles, grid.columns, grid.lines
    rows, remarks = _job_rows(titles, columns, len(lines))
    commented = [
        Problem(file.name, line, "starts with #, so it is read as a comment.") for line in lines[remarks].tolist()
    ]
    if not rows.all():
        columns, lines = [column.take(rows) for column in columns], lines[rows]
    reading = _Reading(file, grid.header_line)
    chosen = reading.choose(titles, _without_slips(titles, columns))
    if reading.problems:
        raise InputError(reading.problems)
    keys = Keys({column.key: _cleaned(column, texts, grid.decimal_mark) for column, texts in chosen.items()}, lines)
    _read_dates(keys, file.source.date_order)
    _read_states(keys)
    _name_by_command(keys)
    if LABELS in keys.columns:
        keys.columns.update(_unpacked(keys.columns.pop(LABELS)) | keys.columns)
    return Sheet(keys, grid.problems, notes=commented + reading.notes)


def _job_rows(titles: list[str], columns: list[Texts], size: int) -> tuple[Flags, Flags]:
    """All but blank rows, comments, and the header where exports were joined; and the comments."""
    filled, repeated = np.zeros(size, np.bool_), np.ones(size, np.bool_)
    for title, column in zip(titles, columns, strict=True):
        filled |= column.given()
        repeated &= column.test(title.__eq__) if repeated.any() else False
    comments = columns[0].test(re.compile(r"#(?!\d)").match)
    return filled & ~repeated & ~comments, comments & ~repeated


def _without_slips(titles: list[str], columns: list[Texts]) -> list[Texts]:
    """A comma in a command pushes its end into the next cell, where an error would quote it."""

    def checked(cell: str, key: str) -> str:
        with suppress(BadValueError):
            if cell and not cell[0].isdigit() and cell.lower() not in _NOTHING:
                JOB_KEYS[key](cell)
            return cell
        return "... (not shown: it may be the end of the command before it)"

    keys = [headers.meaning(title).key for title in titles]
    return [
        texts.map(partial(checked, key=key)) if before == COMMAND and key in (*DURATION_KEYS, *BOOLEAN_KEYS) else texts
        for before, key, texts in zip(["", *keys], keys, columns, strict=False)
    ]


def _name_by_command(keys: Keys) -> None:
    """For a job with no name, or with a whole command line as its name."""
    names, commands = keys["name"], keys.columns.pop(COMMAND, None)
    is_command = names.test(is_command_line)
    if is_command.any() or (commands and not names.given().all()):
        lines = np.where(is_command, names.cells(), np.where(names.given(), "", commands.cells() if commands else ""))
        keys.columns[PROGRAM] = Texts.of(lines.tolist()).map(lambda line: line and read_command(line).program)
        keys.columns["name"] = names.put(is_command, "").take(np.arange(len(keys)))


class _Reading:
    """Decides what each column is."""

    def __init__(self, file: SourceFile, line: int) -> None:
        self._file, self._line = file, line
        self.problems: list[Problem] = []
        self.notes: list[Problem] = []

    def choose(self, titles: list[str], columns: list[Texts]) -> dict[Column, Texts]:
        claims: dict[str, list[tuple[int, str, Column, Texts]]] = {}
        for strength, title, column, texts in self._claims(titles, columns):
            claims.setdefault(column.key, []).append((strength, title, column, texts))
        chosen = {}
        for key, rivals in claims.items():
            (strength, title, column, texts), *others = sorted(rivals, key=lambda claim: -claim[0])
            chosen[column] = texts
            for other_strength, other, _, other_texts in others:
                if other_strength == strength and key != COMMAND and other_texts.given().any():
                    self._refuse(
                        f"the columns {quote(title)} and {quote(other)} both give {key.removeprefix(LABEL)}. "
                        "Rename one, or list it in the source's ignore_columns."
                    )
                elif key != COMMAND:
                    chosen.setdefault(Column(LABEL + headers.spelling(other)), other_texts)
        if not claims.keys() & {"name", COMMAND} and not self.problems:
            self._refuse('no `name` column. Add one, or give the source columns = { name = "Your header" }.')
        return chosen

    def _claims(self, titles: list[str], columns: list[Texts]) -> Iterator[tuple[int, str, Column, Texts]]:
        """A mapped column outranks one with the key's own name, which outranks one with a common name."""
        source = self._file.source
        spellings = [headers.spelling(title) for title in titles]
        for key, title in source.columns.items():
            if (word := headers.spelling(title)) not in spellings:
                self._refuse(f"columns.{key}: the table has no column {quote(title)}. {suggest(word, spellings)}")
            elif key not in JOB_KEYS and key != word and (meant := headers.near_miss(key)):
                self._refuse(f"columns.{key}: not a job key. Did you mean {meant!r}?")
            else:
                unit = word.rpartition("_")[2] if key in DURATION_KEYS else ""
                known = headers.meaning(key)
                column = Column(column_of(key)) if known.is_label else known
                column = column._replace(unit=column.unit or (unit if unit in UNITS else ""))
                yield 2, title, column, columns[spellings.index(word)]
        settled = {"", *map(headers.spelling, (*source.columns.values(), *source.ignore_columns))}
        given = {*source.columns, *(headers.meaning(title).key for title in titles), *source.defaults.model_fields_set}
        schedules = [
            texts for title, texts in zip(titles, columns, strict=True) if headers.meaning(title).key == "schedule"
        ]
        for title, word, texts in zip(titles, spellings, columns, strict=True):
            column = headers.meaning(title)
            if word in settled:
                continue
            if word in ("status", "state") and "enabled" not in given and _OFF & {v.lower() for v in texts.values}:
                column = Column("enabled")
            elif word in _TIMING_WORDS and any(v.isalpha() for each in schedules for v in each.values):
                self._refuse(
                    f"the column {quote(title)} seems to be part of the schedule. "
                    "Write all of it in one, like 30 14 * * 1-5."
                )
            if not column.is_label or self._is_label(title, texts, given):
                yield int(word == column.key), title, column, texts

    def _is_label(self, title: str, texts: Texts, given: set[str]) -> bool:
        word, hinted = headers.spelling(title), headers.hinted_key(title)
        meant = headers.near_miss(title) or (hinted if hinted not in given else "")
        if meant and not title.startswith(LABEL):
            self._refuse(
                f"the column {quote(title)} is not a job key. Did you mean {meant!r}? Then rename it. "
                f'To keep it as a label, head it "{LABEL}{word}", or give the source columns = {{ {word} = "{word}" }}.'
            )
        elif headers.may_hold_secrets(title) or any(map(is_command_line, texts.values)):
            message = (
                f"the column {quote(title)} may hold secrets, so it is not kept. "
                f'To keep it: columns = {{ {word} = "{word}" }}.'
            )
            self.notes.append(Problem(self._file.name, self._line, message))
            return False
        return True

    def _refuse(self, message: str) -> None:
        self.problems.append(Problem(self._file.name, self._line, message))


def _cleaned(column: Column, texts: Texts, decimal_mark: str) -> Texts:
    if column.key in ("name", "schedule") and any(value[:1] == "'" for value in texts.values):
        # Exports put an apostrophe before what a spreadsheet would take for a formula.
        texts = texts.map(lambda cell: re.sub(r"^'(?=[-=+@])", "", cell))
    if (
        column.key in (DISABLED, "schedule", "dialect", "calendar", "except_calendar", *LIST_KEYS)
        or JOB_KEYS.get(column.key, str) is not str
    ):
        texts = texts.map(lambda cell: "" if len(cell) < 7 and cell.lower() in _NOTHING else cell)
    if ":" in column.unit:
        larger, smaller = column.unit.split(":")
        texts = texts.map(lambda cell: re.sub(r"^(\d+):(\d\d)$", rf"\g<1>{larger}\g<2>{smaller}", cell))
    elif column.unit:
        texts = with_unit(texts, column.unit, decimal_mark)
    return texts


def _read_dates(keys: Keys, date_order: str | None) -> None:
    """Any date of the table that shows whether the day comes first settles it for the others."""
    present = [key for key in MOMENT_KEYS if key in keys.columns]
    order = date_order or date_order_of(value for key in present for value in keys[key].values)

    def settled(cell: str) -> str:
        with suppress(BadValueError):
            return cell and parse_moment(cell, order).isoformat()
        # What the order does not fit must not pass later, when it is read with no order.
        return f"{cell} ({order})" if date_order else cell

    for key in present:
        keys.columns[key] = keys[key].map(settled)


def _read_states(keys: Keys) -> None:
    if DISABLED in keys.columns:
        disabled, enabled = keys.columns.pop(DISABLED), keys["enabled"]
        for code, cell in enumerate(disabled.values):
            try:
                # In a `paused` column, yes and the word paused mean the same.
                if cell and (parse_boolean(cell) != (cell.lower() in (*_OFF, "enabled", "active"))):
                    enabled = enabled.put(disabled.codes == code, "false")
            except BadValueError:
                enabled = enabled.put(disabled.codes == code, cell)
        keys.columns["enabled"] = enabled


def _unpacked(labels: Texts) -> dict[str, Texts]:
    """From cells like `team=billing, tier=1`."""
    pairs = {cell: dict(re.findall(r"([^\s,;=]+)\s*=\s*([^,;]*[^,;\s])", cell)) for cell in labels.values}
    names = sorted({name for found in pairs.values() for name in found if not headers.may_hold_secrets(name)})

    def column(name: str) -> Texts:
        return labels.map(lambda cell: pairs[cell].get(name, ""))

    return {LABEL + name: column(name) for name in names}
