"""Jobs in TOML, and the line on which each key of a TOML document stands."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from slicecast.model.errors import InputError, Problem
from slicecast.model.settings import KeyPath
from slicecast.model.wording import suggest
from slicecast.sources.settings import JobValues
from slicecast.sources.sheet import Sheet, SourceFile, keys_of

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*'|#[^\n]*|[^\s"'#\[\]{}=,.]+|\S|\n''',
    re.DOTALL,
)


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name, self._text = name, text
        try:
            self.data: dict[str, Any] = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            message = f"not valid TOML at column {error.colno}: {error.msg}."
            if error.msg in ("Invalid value", "Expected newline or end of document after a statement"):
                message += ' Text needs straight quotes, like duration = "15m"; true and false are lower case.'
            if "\\" in error.msg or "hex" in error.msg:
                message += " Write paths with / or in 'single quotes'."
            raise InputError([Problem(name, error.lineno, message)]) from None
        except RecursionError, ValueError:
            raise InputError([Problem(name, 0, "is nested too deeply, or has too long a number.")]) from None

    def place(self, path: KeyPath) -> tuple[str, int]:
        """The file and line of the key, or of the nearest table around it."""
        while path and path not in self._lines:
            path = path[:-1]
        return self.name, self._lines.get(path, 0)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return _Lines(self._text).found


class _Lines:
    """tomllib keeps no positions. This walks a document that tomllib has accepted, and notes them."""

    def __init__(self, text: str) -> None:
        self.found: dict[KeyPath, int] = {}
        self._line = 1
        self._tokens = self._scan(text)
        self._items = Counter[KeyPath]()
        table: KeyPath = ()
        for token in self._tokens:
            if token == "[":
                table = self._header()
            elif token not in "]\n":
                self._pair(table, token)

    def _scan(self, text: str) -> Iterator[str]:
        for token in _TOKEN.findall(text):
            if token[0] != "#":
                yield token
                self._line += token.count("\n")

    def _key(self, path: KeyPath, token: str) -> KeyPath:
        while token not in "]=":
            if token != ".":
                # A header's keys lead into the latest item of each list of tables.
                path = (*path, self._items[path] - 1) if path in self._items else path
                path = (*path, tomllib.loads(f"k={token}")["k"] if token[0] in "\"'" else token)
                self.found.setdefault(path, self._line)
            token = next(self._tokens)
        return path

    def _header(self) -> KeyPath:
        if (token := next(self._tokens)) != "[":
            return self._key((), token)
        path = self._key((), next(self._tokens))
        self._items[path] += 1
        item = (*path, self._items[path] - 1)
        self.found[item] = self._line
        return item

    def _pair(self, table: KeyPath, token: str) -> str:
        return self._value(self._key(table, token), next(self._tokens))

    def _value(self, path: KeyPath, token: str) -> str:
        """Reads a value, and gives the token that ends it."""
        self.found.setdefault(path, self._line)
        if token in "[{":
            is_list, index = token == "[", 0
            token = next(self._tokens)
            while token not in "]}":
                if token in ",\n":
                    token = next(self._tokens)
                else:
                    token = self._value((*path, index), token) if is_list else self._pair(path, token)
                    index += 1
            token = next(self._tokens, "\n")
        while token not in ",]}\n":
            token = next(self._tokens, "\n")
        return token


def read(file: SourceFile) -> Sheet:
    document = Document(file.name, file.text)
    if document.data.keys() & {"sources", "forecasts"}:
        raise InputError([Problem(file.name, 0, f"is a project file. Run `slicecast --config {file.name} build`.")])
    sheet = read_jobs(document)
    for key in document.data.keys() - {"jobs"}:
        advice = suggest(key, ["jobs"])
        sheet.problems.append(Problem(*document.place((key,)), f"{key}: unknown key in a file of [[jobs]]. {advice}"))
    return sheet


def read_jobs(document: Document) -> Sheet:
    tables = document.data.get("jobs", [])
    if not isinstance(tables, list):
        return Sheet(problems=[Problem(*document.place(("jobs",)), "jobs: head each job with [[jobs]].")])
    jobs, problems = [], list[Problem]()
    for index, table in enumerate(tables):
        try:
            cells = JobValues.read(table, lambda path, index=index: document.place(("jobs", index, *path))).cells()
        except InputError as error:
            name = table.get("name") if isinstance(table, dict) else None
            problems += [problem._replace(job=name if isinstance(name, str) else "") for problem in error.problems]
        else:
            # A job's line is the one to edit in order to move it.
            jobs.append(
                (
                    document.place(
                        ("jobs", index, next((key for key in ("at", "triggered_by") if key in cells), "schedule"))
                    )[1],
                    cells,
                )
            )
    return Sheet(keys_of(jobs), problems)
