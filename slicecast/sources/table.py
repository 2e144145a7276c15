"""Jobs in a table: CSV or TSV, a workbook, or JSON rows."""

from collections.abc import Sequence
from typing import Any

from slicecast.model.arrays import ints
from slicecast.model.errors import InputError, Problem
from slicecast.model.keys import PAIR_KEYS
from slicecast.model.texts import Texts
from slicecast.sources import delimited, headers, workbook
from slicecast.sources.cells import jobs_of
from slicecast.sources.documents import is_json, json_documents, lines_of, text_at
from slicecast.sources.grid import ROWS_SEARCHED, Grid, HeaderScore
from slicecast.sources.settings import Source
from slicecast.sources.sheet import Sheet, SourceFile


def read(file: SourceFile) -> Sheet:
    if grid := read_grid(file, job_header_score(file.source)):
        return jobs_of(file, grid)
    if not file.named:
        return Sheet()
    message = (
        f"no header with a `schedule` or `at` column in the first {ROWS_SEARCHED} lines. "
        'Add one, like name,schedule,duration, or give the source columns = { schedule = "Your header" }.'
    )
    raise InputError([Problem(file.name, 1, message)])


def read_grid(file: SourceFile, score: HeaderScore) -> Grid | None:
    if file.data:
        return workbook.read_grid(file, score)
    return _json_grid(file, score) if is_json(file.text) else delimited.read_grid(file, score)


def job_header_score(source: Source) -> HeaderScore:
    mapped = {headers.spelling(header): key for key, header in source.columns.items()}

    def likely_key(cell: str) -> str:
        column = headers.meaning(cell)
        return mapped.get(headers.spelling(cell)) or (headers.near_miss(cell) if column.is_label else column.key)

    def score(cells: Sequence[str]) -> int:
        keys = set(map(likely_key, cells)) - {""}
        return len(keys) if (keys | source.defaults.model_fields_set) & {"schedule", "at", "triggered_by"} else 0

    return score


def _json_grid(file: SourceFile, score: HeaderScore) -> Grid | None:
    """Of a list of objects, objects one after another, or the lists of objects that an object holds."""
    found = json_documents(file.name, file.text)
    listed = [row for each in found for row in (each if isinstance(each, list) else [each])]
    held = (
        [value for value in found[0].values() if isinstance(value, list)]
        if len(found) == 1 and isinstance(found[0], dict)
        else []
    )
    for candidate in (*held, listed):
        rows = [row for row in candidate if isinstance(row, dict)]
        titles = list(dict.fromkeys(key for row in rows for key in row))
        if rows and score(titles[:500]):
            columns = [Texts.of([_cell(row.get(title), title) for row in rows]) for title in titles]
            first = next((title for title in titles if all(title in row for row in rows)), "")
            return Grid(1, titles, columns, ints(lines_of(rows, first, file.text)))
    return None


def _cell(value: Any, title: str) -> str:
    if isinstance(value, list):
        return ("; " if headers.meaning(title).key == "schedule" else ", ").join(filter(None, map(text_at, value)))
    if isinstance(value, dict):
        # Anything nested may hold a password, so only these two are opened.
        return ", ".join(f"{key}={text_at(value, key)}" for key in value) if title in ("labels", *PAIR_KEYS) else ""
    return text_at(value)
