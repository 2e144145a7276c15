"""YAML and JSON as plain values. Every scalar of YAML stays text, so `on` is not true and `007` is not 7."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_ALIASED_VALUES, MAX_DEPTH
from slicecast.model.wording import quote

_TIMING_KEYS = frozenset(("schedule", "cron"))
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels. Export only the jobs."
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


class Located(dict[str, Any]):
    """A mapping that knows the line of its schedule, or else its own."""

    __slots__ = ("line",)
    line: int


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"])', text))


def documents(name: str, text: str) -> list[Any]:
    return json_documents(name, text) if is_json(text) or name.endswith(".json") else yaml_documents(name, text)


def at(value: Any, *path: str) -> Any:
    """What lies at that path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    found = at(value, *path)
    return found.strip() if isinstance(found, str) else str(found).lower() if isinstance(found, bool) else ""


def list_at(value: Any, *path: str) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def json_documents(
    name: str, text: str, make_object: Callable[[list[tuple[str, Any]]], Any] | None = None
) -> list[Any]:
    """One value, or several in a row as in JSON Lines. Numbers stay text."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=lambda text: text.removesuffix(".0"), object_pairs_hook=make_object
    )
    found, place = [], 0
    try:
        while start := re.compile(r"\S").search(text, place):
            value, place = decoder.raw_decode(text, start.start())
            found.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            [Problem(name, error.lineno, f"not valid JSON at column {error.colno}: {error.msg}.")]
        ) from None
    except RecursionError:
        raise InputError([Problem(name, 0, _TOO_DEEP)]) from None
    return found


def lines_of(objects: list[Any], key: str, text: str) -> list[int]:
    """The line of each object's key. JSON's parser keeps none, so the keys are matched up with the text's."""
    if not is_json(text):
        return [getattr(each, "line", 0) for each in objects]
    having = [isinstance(each, dict) and key in each for each in objects]
    places = [found.start() for found in re.finditer(rf'"{re.escape(key)}"\s*:', text)]
    if len(places) != sum(having):
        return [0] * len(objects)
    lines = accumulate(text.count("\n", lo, hi) for lo, hi in pairwise([0, *places]))
    return [next(lines) + 1 if has else 0 for has in having]


def yaml_documents(name: str, text: str) -> list[Any]:
    import yaml

    builder = _Builder(name, yaml.parse(text, yaml.CSafeLoader))
    try:
        return builder.documents()
    except yaml.YAMLError as error:
        # The parser's own text would quote the line, which may hold a password.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a character is not allowed")
        advice = " Indent with spaces, not tabs." * ("cannot start" in problem and "\t" in text)
        message = _TOO_DEEP if "nesting depth" in problem else f"not valid YAML: {problem}.{advice}"
        raise InputError([Problem(name, mark.line + 1 if mark else 0, message)]) from None


class _Builder:
    """Builds values from the C parser's events. PyYAML's own composer has no limit on depth, and can crash."""

    def __init__(self, name: str, events: Iterator[Any]) -> None:
        import yaml

        self._name, self._events, self._yaml = name, events, yaml
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = self._aliased = 0

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if type(event) is self._yaml.DocumentStartEvent)
        return [self._value(next(self._events), 0) for _ in starts]

    def _value(self, event: Any, depth: int) -> Any:
        kind, yaml, before = type(event), self._yaml, self._size
        self._size += 1
        if kind is yaml.ScalarEvent:
            value: Any = None if event.value in _NULLS and not event.style else event.value
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise self._refusal(event, _TOO_DEEP)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := next(self._events)) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _mapping(self, start: Any, depth: int) -> Located:
        mapping = Located()
        mapping.line = start.start_mark.line + 1
        while type(event := next(self._events)) is not self._yaml.MappingEndEvent:
            key = self._value(event, depth) or ""
            if not isinstance(key, str):
                raise self._refusal(event, "has a key that is not text. Put quotes around any {{ }}.")
            if key in _TIMING_KEYS:
                mapping.line = event.start_mark.line + 1
            if key in mapping and (depth == 1 or key in _TIMING_KEYS):
                raise self._refusal(event, f"has the key {quote(key)} twice. Is a --- missing between two documents?")
            mapping[key] = self._value(next(self._events), depth)
        merged = mapping.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            mapping.update(
                {key: value for key, value in other.items() if key not in mapping} if isinstance(other, dict) else {}
            )
        return mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._refusal(
                event, "has an alias with no anchor before it. Put quotes around a value that starts with *."
            )
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._refusal(event, f"has aliases that expand past the limit of {MAX_ALIASED_VALUES:,} values.")
        return value

    def _refusal(self, event: Any, message: str) -> InputError:
        return InputError([Problem(self._name, event.start_mark.line + 1, message)])
