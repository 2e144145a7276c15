"""Numbers in a column whose header names their unit, as spreadsheets write them."""

import re
from decimal import Decimal

from slicecast.model.texts import Texts

_NUMBER = re.compile(r"[\d.,]*\d(?:[eE][-+]?\d\d?)?", re.ASCII)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")


def with_unit(texts: Texts, unit: str, usual_mark: str) -> Texts:
    """Any cell that shows the decimal mark settles it for `1,200` and `1.200`; else `usual_mark`, if any."""
    texts = texts.map(lambda cell: re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", cell))
    marks = {_decimal_mark(cell) for cell in texts.values if _NUMBER.fullmatch(cell)} - {""}
    settled = marks.pop() if len(marks) == 1 else ""

    def converted(cell: str) -> str:
        if not _NUMBER.fullmatch(cell):
            return cell
        mark = _decimal_mark(cell) or settled or (usual_mark if usual_mark in cell else "")
        if not mark and _EITHER_WAY.fullmatch(cell):
            # The reader of durations refuses this spelling as ambiguous.
            return cell.replace(".", ",") + unit
        whole, _, fraction = cell.partition(mark or ".")
        if not (_GROUPED.fullmatch(whole) or re.fullmatch(r"[^.,]*", whole)) or re.search("[.,]", fraction):
            return cell
        return f"{Decimal(re.sub('[.,]', '', whole) + '.' * bool(fraction) + fraction):f}{unit}"

    return texts.map(converted)


def _decimal_mark(number: str) -> str:
    """Empty if the number does not show it."""
    marks = re.findall("[.,]", number)
    if not marks or _EITHER_WAY.fullmatch(number):
        return ""
    return str(marks[-1]) if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]
