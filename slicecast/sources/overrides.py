"""Sets keys on the jobs that an override matches. One that names its jobs takes no longer for there being others."""

import re
from collections.abc import Sequence

import numpy as np

from slicecast.model.arrays import Ints, edges, ints
from slicecast.model.errors import BadValueError, Problem
from slicecast.model.jobs import DUMMY, DURATION_FROM, PROGRAM, Keys, Where
from slicecast.model.keys import column_of
from slicecast.model.texts import Texts
from slicecast.sources.settings import Override
from slicecast.sources.tidying import tidy

type Overrides = Sequence[tuple[Override, Problem]]  # each with its place

_WILDCARD = re.compile(r"[*?[]")
_ESCAPED = re.compile(r"\[([*?[])\]")


def exact_glob(text: str) -> str:
    return _WILDCARD.sub(r"[\g<0>]", text)


def apply_overrides(keys: Keys, overrides: Overrides) -> tuple[list[Problem], list[Problem]]:
    """Gives those that match no job, and those whose `where` cannot be used."""
    idle, faults, editor = [], [], _Editor(keys)
    for override, place in overrides:
        try:
            rows = editor.matching(override.where)
        except BadValueError as error:
            faults.append(place._replace(message=f"overrides.where: {error}"))
            continue
        if not len(rows):
            idle.append(place._replace(message="this override matches no job. Check its `where`."))
        timed = rows
        if override.set.duration and DUMMY in keys[DURATION_FROM].values and not _names_jobs(override.where):
            timed = rows[~keys[DURATION_FROM].take(rows).test(DUMMY.__eq__)]
        for column, value in override.set.cells().items():
            editor.put(column, timed if column == "duration" else rows, value)
        if override.set.duration:
            editor.put(DURATION_FROM, timed, "override")
    return idle, faults


def _names_jobs(where: Where) -> bool:
    globs = where.get("name", ())
    return bool(globs) and all(globs) and not any(_WILDCARD.search(_ESCAPED.sub("", glob)) for glob in globs)


class _Index:
    """The rows that have each value of a column."""

    def __init__(self, texts: Texts) -> None:
        self._codes = {value: code for code, value in enumerate(texts.values) if value}
        self._rows = np.argsort(texts.codes, kind="stable")
        self._starts = edges(np.bincount(texts.codes, minlength=len(texts.values)))

    def rows(self, value: str) -> list[int]:
        if (code := self._codes.get(value)) is None:
            return []
        rows: list[int] = self._rows[self._starts[code] : self._starts[code + 1]].tolist()
        return rows


class _Editor:
    """Copies a column when it first changes, since others may share it, and from then on changes it in place."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._codes: dict[str, dict[str, int]] = {}
        self._typed: dict[tuple[str, str], str] = {}
        self._indexes: list[_Index] = []

    def matching(self, where: Where) -> Ints:
        if not _names_jobs(where):
            return np.flatnonzero(self._keys.matching(where))
        self._indexes = self._indexes or [_Index(self._keys["name"]), _Index(self._keys[PROGRAM])]
        # A glob also matches itself.
        names = {*where["name"], *(_ESCAPED.sub(r"\1", glob) for glob in where["name"])}
        rows = ints(list({row for index in self._indexes for name in names for row in index.rows(name)}))
        if not (others := {key: value for key, value in where.items() if key != "name"}):
            return rows
        named = Keys({column_of(key): self._keys.lookup(key) for key in others}, self._keys.line).take(rows)
        return rows[named.matching(others)]

    def put(self, column: str, rows: Ints, value: str) -> None:
        if column not in self._codes:
            shared = self._keys[column]
            self._keys.columns[column] = Texts(shared.codes.copy(), list(shared.values))
            self._codes[column] = {text: code for code, text in enumerate(shared.values)}
        if (column, value) not in self._typed:
            self._typed[column, value] = tidy(column, Texts.filled(value, 1))[0]
        texts, value = self._keys[column], self._typed[column, value]
        if self._codes[column].setdefault(value, len(texts.values)) == len(texts.values):
            texts.values.append(value)
        texts.codes[rows] = self._codes[column][value]
        if column == "name":
            self._indexes = []
