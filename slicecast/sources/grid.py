"""A table of any kind as columns of text, before anything is made of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from slicecast.model.arrays import Ints
from slicecast.model.errors import Problem
from slicecast.model.texts import Texts

# How many of a row's cells are headers that the reader knows; 0 if it cannot be the header.
type HeaderScore = Callable[[Sequence[str]], int]

ROWS_SEARCHED = 30


@dataclass
class Grid:
    header_line: int
    titles: list[str]
    columns: list[Texts]
    lines: Ints
    decimal_mark: str = "."  # empty if the file's form does not show it
    problems: list[Problem] = field(default_factory=list)


def best_header(rows: Iterable[Sequence[Sequence[str]]], score: HeaderScore) -> tuple[int, int] | None:
    """Which early row is the header, and in which of the ways that it may be split. A title may stand above it."""
    best, most = None, 0
    for row, ways in enumerate(islice(rows, ROWS_SEARCHED)):
        for way, cells in enumerate(ways):
            if (known := score(cells[:500])) > most:
                best, most = (row, way), known
        if most > 1:
            break
    return best
