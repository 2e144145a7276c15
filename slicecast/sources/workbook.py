"""A sheet of an xlsx workbook as a grid."""

import io
import zipfile
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_TABLE_BYTES
from slicecast.model.settings import as_text
from slicecast.model.texts import Texts
from slicecast.model.wording import quote, suggest
from slicecast.sources.grid import ROWS_SEARCHED, Grid, HeaderScore, best_header
from slicecast.sources.sheet import SourceFile


def read_grid(file: SourceFile, score: HeaderScore) -> Grid | None:
    """Of the sheet that the source names, or of the one visible sheet that has a header."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def refusal(message: str) -> InputError:
        return InputError([Problem(file.name, 0, message)])

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(file.data)).infolist()) > MAX_TABLE_BYTES:
            raise refusal(f"unpacks to more than the limit of {MAX_TABLE_BYTES >> 20:,} MB. Save it as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if (wanted := file.source.sheet) and wanted not in book.sheet_names:
            raise refusal(f"has no sheet {quote(wanted)}. {suggest(wanted, book.sheet_names)}")
        grids = {
            name: _grid(book.get_sheet_by_name(name, load_merged_cells=False), score)
            for name in ([wanted] if wanted else names)
        }
    except CalamineError, zipfile.BadZipFile:
        raise refusal(
            "is not an xlsx workbook, or is damaged or has a password. Save it again as xlsx or CSV."
        ) from None
    if len(found := [name for name, grid in grids.items() if grid]) > 1:
        raise refusal(f"has tables on the sheets {', '.join(map(quote, found))}. Give the source a `sheet`.")
    return grids[found[0]] if found else None


def _grid(sheet: Any, score: HeaderScore) -> Grid | None:
    rows = sheet.to_python(preserve_errors=True)
    if not (header := best_header(([list(map(_text, row))] for row in rows[:ROWS_SEARCHED]), score)):
        return None
    line = sheet.start[0] + header[0] + 1
    columns = [list(map(_text, cells)) for cells in zip(*rows[header[0] :], strict=True)]
    lines = line + np.arange(1, len(columns[0]))
    return Grid(line, [cells[0] for cells in columns], [Texts.of(cells[1:]) for cells in columns], lines)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, time):
        # A workbook holds a time as a fraction of a day, which may fall just short of its second.
        seconds = round(cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return as_text(cell) if isinstance(cell, str | int | date | timedelta) else str(cell)
