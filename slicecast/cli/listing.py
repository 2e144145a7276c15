"""Prints tables as text, CSV or JSON, a piece at a time."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from slicecast.api.columns import Column, Counts, Dates, Table, Times
from slicecast.model.arrays import Ints, distinct, ints
from slicecast.model.simulated import NEVER
from slicecast.model.texts import Texts
from slicecast.model.wording import printable
from slicecast.model.zones import offsets_at

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 100_000
_NEEDS_CARE = re.compile(r'[",\r\n]|^[-=+@\t]')


class _Coded(NamedTuple):
    """Each distinct value once, as plain Python, so that it is formatted once. Code -1 is the last."""

    codes: Ints
    values: list[object]


type _Piece = dict[str, _Coded]


def show(tables: Iterable[Table | pd.DataFrame], form: str) -> None:
    """The tables are pieces of one, with the same columns."""
    pieces = (piece for table in tables for piece in _pieces(table))
    sys.stdout.writelines({"table": _text, "csv": _csv, "json": _json}[form](pieces))
    sys.stdout.flush()


def _pieces(table: Table | pd.DataFrame) -> Iterator[_Piece]:
    if isinstance(table, dict):
        yield {name: _coded(column) for name, column in table.items()}
        return
    for lo in range(0, len(table) or 1, _ROWS_AT_ONCE):
        yield {str(name): _of_series(column) for name, column in table.iloc[lo : lo + _ROWS_AT_ONCE].items()}


def _coded(column: Column) -> _Coded:
    match column:
        case Texts():
            return _Coded(column.codes, [value or None for value in column.values])
        case Times(instants, zone):
            codes, rows = distinct(instants)
            given = instants[rows][instants[rows] < NEVER]
            offsets = offsets_at(zone, given)
            kind, examples = distinct(offsets)
            ends = np.array(
                [datetime.fromtimestamp(at, zone).isoformat()[19:] for at in given[examples].tolist()], np.str_
            )
            walls = np.datetime_as_string((given + offsets).astype("datetime64[s]"))
            return _Coded(codes, [*np.strings.add(walls, ends[kind]).tolist(), None])
        case Dates(days):
            codes, rows = distinct(days)
            return _Coded(codes, np.datetime_as_string(days[rows].astype("datetime64[D]")).tolist())
        case Counts(values, missing):
            codes, rows = distinct(values)
            return _Coded(np.where(missing, -1, codes), [*values[rows].tolist(), None])
        case np.ndarray():
            codes, rows = distinct(ints(column))
            return _Coded(codes, column[rows].tolist())
    return _Coded(np.arange(len(column)), list(column))


def _of_series(column: pd.Series) -> _Coded:
    import pandas as pd

    if len(column) and isinstance(column.iloc[0], dict | list):
        return _coded(column.tolist())
    if isinstance(column.dtype, pd.DatetimeTZDtype) and isinstance(zone := column.dtype.tz, ZoneInfo):
        return _coded(Times(np.where(column.isna(), NEVER, ints(column.dt.as_unit("s").array.view("i8"))), zone))
    codes, values = pd.factorize(column)
    return _Coded(codes, [*(v.isoformat() if isinstance(v, date) else v for v in values.tolist()), None])


def _size(piece: _Piece) -> int:
    return len(next(iter(piece.values())).codes)


def _cells(column: _Coded, write: Callable[[object], str], before: str = "") -> list[str]:
    cells: list[str] = np.array([before + write(value) for value in column.values], object)[column.codes].tolist()
    return cells


def _json(tables: Iterable[_Piece]) -> Iterator[str]:
    encode, opening = json.JSONEncoder(ensure_ascii=False).encode, "[\n"
    for table in tables:
        if _size(table):
            columns = [_cells(table[name], encode, f"{encode(name)}: ") for name in table]
            yield opening + "{" + "},\n{".join(map(", ".join, zip(*columns, strict=True))) + "}"
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _csv(tables: Iterable[_Piece]) -> Iterator[str]:
    for place, table in enumerate(tables):
        if not place:
            yield ",".join(map(_csv_cell, table)) + "\n"
        if _size(table):
            yield (
                "\n".join(map(",".join, zip(*(_cells(table[name], _csv_cell) for name in table), strict=True))) + "\n"
            )


def _flat(value: object) -> object:
    """A list or a mapping, as a table's cell holds it."""
    if isinstance(value, dict):
        return ", ".join(f"{key}={amount:.12g}" for key, amount in value.items())
    return ", ".join(value) if isinstance(value, list) else value


def _csv_cell(value: object) -> str:
    if type(value) is str and not _NEEDS_CARE.search(value):
        return value
    value = _flat(value)
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    # A spreadsheet would run such a cell as a formula.
    text = "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text


def _text(tables: Iterable[_Piece]) -> Iterator[str]:
    """Rich's tables take a millisecond a row and cut long names, so the columns are padded here."""
    from rich.cells import cell_len

    widths: dict[object, int] = {}
    headed, table = False, dict[str, _Coded]()
    for table in tables:
        if not _size(table):
            continue
        columns = []
        for name in table:
            codes, values = table[name]
            texts = [printable(str(name)), *map(_text_cell, values)]
            sizes = [len(text) if text.isascii() else cell_len(text) for text in texts]
            width = widths[name] = max(widths.get(name, 0), min(max(sizes), 70))
            numeric = all(type(value) is int for value in values if value is not None)
            padding = (" " * (width - size) for size in sizes)
            title, *cells = (pad + text if numeric else text + pad for text, pad in zip(texts, padding, strict=True))
            columns.append([title] * (not headed) + np.array(cells, object)[codes].tolist())
        yield "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))) + "\n"
        headed = True
    if not headed:
        yield "  ".join(map(str, table)) + "\n"


def _text_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else printable(str(_flat(value)))
