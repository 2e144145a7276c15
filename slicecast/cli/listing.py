"""Prints tables as text, CSV or JSON, a piece at a time."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rich.cells import cell_len

from slicecast.model.wording import printable

_ROWS_AT_ONCE = 100_000
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def show(tables: Iterable[pd.DataFrame], form: str) -> None:
    """The tables are pieces of one, with the same columns."""
    pieces = (
        table.iloc[lo : lo + _ROWS_AT_ONCE] for table in tables for lo in range(0, len(table) or 1, _ROWS_AT_ONCE)
    )
    sys.stdout.writelines({"table": _text, "csv": _csv, "json": _json}[form](pieces))
    sys.stdout.flush()


def _distinct(column: pd.Series) -> tuple[NDArray[np.intp], list[object]]:
    """Each distinct value once, as plain Python, so that it is formatted once. Code -1 is the last: missing."""
    if len(column) and isinstance(column.iloc[0], dict | list):
        return np.arange(len(column)), column.tolist()
    codes, values = pd.factorize(column)
    if isinstance(values, pd.DatetimeIndex):
        return codes, [*_iso_times(values), None]
    return codes, [*(v.isoformat() if isinstance(v, date) else v for v in values.tolist()), None]


def _iso_times(times: pd.DatetimeIndex) -> list[str]:
    walls = times.tz_localize(None).as_unit("s")
    _, examples, codes = np.unique(walls - times.tz_convert(None), return_index=True, return_inverse=True)
    offsets = np.array([times[example].isoformat()[19:] for example in examples.tolist()], np.str_)
    iso: list[str] = np.strings.add(np.datetime_as_string(walls.to_numpy()), offsets[codes]).tolist()
    return iso


def _cells(column: pd.Series, write: Callable[[object], str], before: str = "") -> list[str]:
    codes, values = _distinct(column)
    cells: list[str] = np.array([before + write(value) for value in values], object)[codes].tolist()
    return cells


def _json(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    encode, opening = json.JSONEncoder(ensure_ascii=False).encode, "[\n"
    for table in tables:
        if len(table):
            columns = [_cells(table[name], encode, f"{encode(name)}: ") for name in table]
            yield opening + "{" + "},\n{".join(map(", ".join, zip(*columns, strict=True))) + "}"
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _csv(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    for place, table in enumerate(tables):
        if not place:
            yield ",".join(map(_csv_cell, table)) + "\n"
        if len(table):
            yield (
                "\n".join(map(",".join, zip(*(_cells(table[name], _csv_cell) for name in table), strict=True))) + "\n"
            )


def _flat(value: object) -> object:
    """A list or a mapping, as a table's cell holds it."""
    if isinstance(value, dict):
        return ", ".join(f"{key}={amount:.12g}" for key, amount in value.items())
    return ", ".join(value) if isinstance(value, list) else value


def _csv_cell(value: object) -> str:
    value = _flat(value)
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    # A spreadsheet would run such a cell as a formula.
    text = "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _text(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Rich's tables take a millisecond a row and cut long names, so the columns are padded here."""
    widths: dict[object, int] = {}
    headed, table = False, pd.DataFrame()
    for table in tables:
        if not len(table):
            continue
        columns = []
        for name in table:
            codes, values = _distinct(table[name])
            texts = [printable(str(name)), *map(_text_cell, values)]
            sizes = [len(text) if text.isascii() else cell_len(text) for text in texts]
            width = widths[name] = max(widths.get(name, 0), min(max(sizes), 70))
            numeric = pd.api.types.is_integer_dtype(table[name])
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
