"""Jobs in a CSV or TSV table, as people and spreadsheets save them."""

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
from slicecast.sources import headers
from slicecast.sources.cells import jobs_of
from slicecast.sources.settings import Source
from slicecast.sources.sheet import Sheet, SourceFile

_LINES_SEARCHED = 30
_ROWS_AT_ONCE = 20_000


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def find_header(text: str, source: Source) -> Header | None:
    """The early line, and the delimiter, that give the most job keys. A title may stand above it."""
    mapped = {headers.spelling(header): key for key, header in source.columns.items()}
    best, most = None, 0
    for line, content in enumerate(islice(io.StringIO(text[:500_000], newline=""), _LINES_SEARCHED), 1):
        for delimiter in ",;\t|":
            if delimiter not in content and delimiter != ",":
                continue
            cells = next(csv.reader([content[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            keys = {mapped.get(headers.spelling(cell)) or _likely_key(cell) for cell in cells[:500]} - {""}
            timed = (keys | source.defaults.model_fields_set) & {"schedule", "at"}
            if timed and len(keys) > most:
                best, most = Header(line, delimiter, [cell.strip() for cell in cells]), len(keys)
        if most > 1:
            break
    return best


def _likely_key(cell: str) -> str:
    column = headers.meaning(cell)
    return headers.near_miss(cell) if column.is_label else column.key


def read(file: SourceFile) -> Sheet:
    if not (header := find_header(file.text, file.source)):
        message = (
            f"no header with a `schedule` or `at` column in the first {_LINES_SEARCHED} lines. "
            'Add one, like name,schedule,duration, or give the source columns = { schedule = "Your header" }.'
        )
        raise InputError([Problem(file.name, 1, message)])
    columns, lines, problems = _read_rows(file, header)
    # Spreadsheets part cells with commas only where the decimal mark is a point.
    sheet = jobs_of(file, header.line, header.cells, columns, lines, "." * (header.delimiter == ","))
    sheet.problems += problems
    return sheet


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
