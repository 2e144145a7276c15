"""CSV and TSV as a grid, as people and spreadsheets save them."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints, edges, ints
from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_JOBS
from slicecast.model.texts import Texts
from slicecast.sources.grid import ROWS_SEARCHED, Grid, HeaderScore, best_header
from slicecast.sources.sheet import SourceFile

_DELIMITERS = ",;\t|"
_ROWS_AT_ONCE = 20_000


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def find_header(text: str, score: HeaderScore) -> Header | None:
    def ways(line: str) -> list[list[str]]:
        readers = (csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True) for mark in _DELIMITERS)
        return [[cell.strip() for cell in next(reader, [])] for reader in readers]

    lines = list(islice(io.StringIO(text[:500_000], newline=""), ROWS_SEARCHED))
    if not (found := best_header(map(ways, lines), score)):
        return None
    return Header(found[0] + 1, _DELIMITERS[found[1]], ways(lines[found[0]])[found[1]])


def read_grid(file: SourceFile, score: HeaderScore) -> Grid | None:
    if not (header := find_header(file.text, score)):
        return None
    columns, lines, problems = _read_rows(file, header)
    # Spreadsheets part cells with commas only where the decimal mark is a point.
    return Grid(header.line, header.cells, columns, lines, "." * (header.delimiter == ","), problems)


def _read_rows(file: SourceFile, header: Header) -> tuple[list[Texts], Ints, list[Problem]]:
    text = file.text
    if '" ' in text:
        text = re.sub(rf'(?<!")" +(?=[{header.delimiter}\r\n]|\Z)', '"', text)
    body = islice(io.StringIO(text, newline=""), header.line, None)
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = len(header.cells)
    chunks: list[list[Texts]] = [[] for _ in range(width)]
    lines, problems = [ints([])], list[Problem]()
    while reader.line_num <= MAX_JOBS:
        first, rows = header.line + reader.line_num + 1, list[list[str]]()
        try:
            rows.extend(islice(reader, _ROWS_AT_ONCE))
        except csv.Error:
            message = 'a quote is not closed, or a cell is too long. Close it, and double any quote inside ("").'
            raise InputError([Problem(file.name, first + int(_heights(rows).sum()), message)]) from None
        if not rows:
            return [Texts.joined(parts).map(str.strip) for parts in chunks], np.concatenate(lines), problems
        one_line_each = header.line + reader.line_num + 1 - first == len(rows)
        lines.append(first + (np.arange(len(rows)) if one_line_each else edges(_heights(rows))[:-1]))
        if set(map(len, rows)) != {width}:
            problems += _even_out(file.name, rows, lines[-1], header)
        for parts, cells in zip(chunks, zip(*rows, strict=True), strict=True):
            parts.append(Texts.of(cells))
    raise InputError([Problem(file.name, 0, f"has more rows than the limit of {MAX_JOBS:,} jobs. Split the project.")])


def _heights(rows: list[list[str]]) -> Ints:
    return ints([1 + len(re.findall(r"\r\n?|\n", " ".join(row))) for row in rows])


def _even_out(name: str, rows: list[list[str]], lines: Ints, header: Header) -> list[Problem]:
    """Gives each row the header's width. One with cells to spare has slipped, so none of it is trusted."""
    problems, width = [], len(header.cells)
    for row, line in zip(rows, lines.tolist(), strict=True):
        if "".join(row[width:]).strip():
            if not row[0].startswith("#"):
                message = (
                    f"has {len(row)} cells, but the header has {width}. "
                    f'Put "quotes" around any value that contains {header.delimiter!r}.'
                )
                problems.append(Problem(name, line, message))
            row.clear()
        row[width:] = [""] * (width - len(row))
    return problems
