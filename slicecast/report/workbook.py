"""The report as a spreadsheet, with real dates and numbers."""

import io
from collections.abc import Callable, Iterable
from datetime import date, datetime
from functools import partial
from typing import Any

import pandas as pd
import xlsxwriter

from slicecast.model.wording import short
from slicecast.report.assumptions import assumptions, clock_changes
from slicecast.report.figures import key_figures
from slicecast.report.outlook import Outlook

MOST_RUNS = 50_000
_MOST_ROWS = 1_048_575  # Excel's limit, less the header
_MOST_POOLS = 16_000
_LONGEST_TEXT = 32_767
_ROWS_AT_ONCE = 20_000
_DAY_ZERO = pd.Timestamp("1899-12-30")  # from which a spreadsheet counts days


def workbook(outlook: Outlook, slices: pd.DataFrame, services: pd.DataFrame, runs: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        writer = _Writer(book)
        writer.summary(_summary(outlook, min(len(runs), MOST_RUNS)))
        pools = pd.DataFrame(slices["pools"].tolist()).add_prefix("pool ")
        writer.table(
            "Slices", pd.concat([slices.drop(columns="pools"), pools.iloc[:, :_MOST_POOLS]], axis=1).head(_MOST_ROWS)
        )
        if len(services):
            writer.table(
                "Services", services.assign(critical_path=services["critical_path"].map(", ".join)), "deadline"
            )
        writer.table("Runs", runs.head(MOST_RUNS), "due")
    return buffer.getvalue()


def _summary(outlook: Outlook, runs_listed: int) -> Iterable[tuple[str, object]]:
    heading, window = outlook.heading, outlook.heading.window
    yield "Forecast", ": ".join(filter(None, (heading.title, heading.forecast.description)))
    yield "Verdict", outlook.verdict.in_full
    for title, instant in (("From", window.start), ("To", window.end), ("Built", heading.built_at)):
        yield title, window.clock.local(instant).replace(tzinfo=None)
    yield "Time zone", f"{window.clock.zone.key}, in which all times are given"
    yield from ((figure.title, f"{figure.value} {figure.detail}") for figure in key_figures(outlook, None))
    if runs_listed < outlook.slices.load.starts.sum():
        command = f" `{heading.command('runs')} --format csv` lists all." * bool(heading.id)
        yield "Cut short", f"The sheet Runs has the first {runs_listed:,}.{command}"
    if len(outlook.slices) > _MOST_ROWS:
        yield "Cut short", f"The sheet Slices has the first {_MOST_ROWS:,}."
    for note in (*assumptions(outlook), *clock_changes(outlook)):
        yield "Note", f"{note.text} {', '.join(note.examples)}{', ...' * bool(note.others)}".strip()


def _is_time(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.DatetimeTZDtype)


class _Writer:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._bold = book.add_format({"bold": True, "valign": "top"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss", "align": "left"})
        self._date = book.add_format({"num_format": "yyyy-mm-dd", "align": "left"})

    def summary(self, rows: Iterable[tuple[str, object]]) -> None:
        sheet = self._book.add_worksheet("Summary")
        sheet.set_column(0, 0, 18, self._bold)
        sheet.set_column(1, 1, 110, self._book.add_format({"text_wrap": True, "valign": "top"}))
        for row, cells in enumerate(rows):
            for column, value in enumerate(cells):
                self._cell(sheet, row, column, value)

    def table(self, name: str, table: pd.DataFrame, timed_by: str = "start") -> None:
        sheet = self._book.add_worksheet(name)
        # A spreadsheet's times have no zone, so only the offset tells a repeated hour's two halves apart.
        walls, utc = table[timed_by].dt.tz_localize(None), table[timed_by].dt.tz_convert(None)
        table = table.assign(utc_offset_hours=(walls - utc).dt.total_seconds() / 3600)
        sheet.set_row(0, None, self._bold)
        for column, (title, values) in enumerate(table.head(500).items()):
            widest = max(len(str(cell)) for cell in (title, *values.dropna()))
            sheet.set_column(column, column, 23 if _is_time(values) else min(widest + 4, 60))
            self._cell(sheet, 0, column, title)
        # Each row goes to a temporary file as the next begins, so they must come in order.
        for first in range(0, len(table), _ROWS_AT_ONCE):
            writers, columns = zip(
                *(self._column(sheet, values) for _, values in table[first : first + _ROWS_AT_ONCE].items()),
                strict=True,
            )
            for row, cells in enumerate(zip(*columns, strict=True), first + 1):
                for column, value in enumerate(cells):
                    if value is not None:
                        writers[column](row, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)

    def _column(self, sheet: Any, values: pd.Series) -> tuple[Callable[[int, int, Any], object], list[Any]]:
        """What writes its cells, and their values."""
        write = sheet.write_number if values.dtype.kind in "if" else partial(self._cell, sheet)
        if _is_time(values):
            values = (values.dt.tz_localize(None) - _DAY_ZERO) / pd.Timedelta(days=1)
            write = partial(sheet.write_number, cell_format=self._time)
        return write, values.astype(object).where(values.notna(), None).tolist()

    def _cell(self, sheet: Any, row: int, column: int, value: object) -> None:
        """XlsxWriter's own `write` would make formulas and links of text."""
        if isinstance(value, str):
            if value.startswith("<r>"):
                # XlsxWriter takes <r>...</r> for its own markup and leaves it unescaped, unless it comes in parts.
                sheet.write_rich_string(row, column, "<", "r", value[2:_LONGEST_TEXT])
            else:
                sheet.write_string(row, column, short(value, _LONGEST_TEXT))
        elif isinstance(value, date):
            sheet.write_datetime(row, column, value, self._time if isinstance(value, datetime) else self._date)
        else:
            sheet.write(row, column, value)
