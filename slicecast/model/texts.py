"""A column of text that holds each distinct value once, so that each is parsed or matched once."""

import fnmatch
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints


def number[T: Hashable](items: Sequence[T]) -> tuple[Ints, list[T]]:
    """The distinct items in order of appearance, after each item's place among them."""
    values = list(dict.fromkeys(items))
    if len(values) == len(items):
        return np.arange(len(items)), values
    places = {value: place for place, value in enumerate(values)}
    return np.fromiter(map(places.__getitem__, items), np.int64, len(items)), values


@dataclass(frozen=True)
class Texts:
    """Row i is `values[codes[i]]`. The empty text means not given. Some values may be in no row."""

    codes: Ints
    values: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        return cls(*number(cells))

    @classmethod
    def filled(cls, value: str, size: int) -> Self:
        return cls(np.zeros(size, np.int64), [value])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        codes, values = number([value for part in parts for value in part.values])
        starts = edges([len(part.values) for part in parts])
        rows = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return cls(codes[np.concatenate([ints([]), *rows])], values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.values[int(self.codes[row])]

    def cells(self, rows: Ints | slice = slice(None)) -> NDArray[np.object_]:
        codes = self.codes[rows]
        if len(codes) < len(self.values) // 8:
            return np.array([self.values[code] for code in codes], dtype=object)
        return np.asarray(np.array(self.values, dtype=object)[codes])

    def take(self, rows: Ints | Flags) -> Texts:
        """These rows, and only the values that they use."""
        codes = self.codes[rows]
        renumbered, examples = distinct(codes)
        return Texts(renumbered, [self.values[code] for code in codes[examples].tolist()])

    def map(self, change: Callable[[str], str]) -> Texts:
        changed = list(map(change, self.values))
        if changed == self.values:
            return self
        codes, values = number(changed)
        return Texts(codes[self.codes], values)

    def test(self, holds: Callable[[str], object]) -> Flags:
        return np.fromiter(map(bool, map(holds, self.values)), np.bool_, len(self.values))[self.codes]

    def given(self) -> Flags:
        return self.codes != self.values.index("") if "" in self.values else np.ones(len(self), np.bool_)

    def put(self, rows: Flags | Ints, value: str) -> Texts:
        values = self.values if value in self.values else [*self.values, value]
        codes = self.codes.copy()
        codes[rows] = values.index(value)
        return Texts(codes, values)

    def ranks(self) -> Ints:
        """Each row's place in alphabetical order."""
        ranks = np.empty(len(self.values), np.int64)
        ranks[sorted(range(len(self.values)), key=self.values.__getitem__)] = np.arange(len(self.values))
        return ranks[self.codes]


def matcher(globs: Iterable[str]) -> Callable[[str], object]:
    """Tests text against any of the globs. A glob also matches itself, so `job[1]` finds that name."""
    forms = [form for glob in globs for form in (fnmatch.translate(glob), re.escape(glob) + r"\Z")]
    return re.compile("|".join(forms) or "(?!)").match
