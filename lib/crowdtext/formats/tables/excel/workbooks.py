"""Excel workbooks, each cell as it is shown."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crowdtext.errors import InputError
from crowdtext.formats.tables.archives import opened_zip
from crowdtext.formats.tables.excel.number_formats import plain, shown
from crowdtext.formats.tables.table import (
    HEADER_SEARCH_ROWS,
    NO_VALUE,
    HeaderRating,
    NoHeaderError,
    Table,
    names_of,
)
from crowdtext.runtime.files import read_bytes

# A reference or a function. Without either, a formula is text that began with "=", such as "=hello".
_COMPUTES = re.compile(r"\b[A-Z]{1,3}\$?\d+\b|\w\(|\w\[")
AS_ERROR = "holds an error, and is read as empty. Mend it if it should hold text."
AS_TYPED = "holds a formula with no result, and is read as typed. A spreadsheet can compute and save it."
AS_PLAIN = (
    "has a format that is rare or differs between computers, so its plain value is read. "
    "To keep what you see, save the sheet as CSV."
)

logger = logging.getLogger(__name__)


class Sheet(NamedTuple):
    rows: list[list[str]]
    doubts: dict[str, list[str]]  # For each way of not being read as shown, the cells' names.


def read_workbook(path: Path, rate: HeaderRating) -> Table:
    sheets = _sheets(path)
    if not sheets:
        raise InputError(f"{path}: the file is empty. Export the data again.")
    ratings = {
        (name, at): rate(names_of(row))
        for name, sheet in sheets.items()
        for at, row in enumerate(sheet.rows[:HEADER_SEARCH_ROWS])
    }
    name, start = max(ratings, key=ratings.__getitem__)
    rows, doubts = sheets[name]
    if not ratings[name, start]:
        raise NoHeaderError(path, rows[start])
    if rivals := [key[0] for key, own in ratings.items() if key[0] != name and own == ratings[name, start]]:
        raise InputError(
            f"{path}: the sheets {name!r} and {rivals[0]!r} could each be the table. Save one by itself."
        )
    if others := [key[0] for key, own in ratings.items() if key[0] != name and own]:
        logger.warning(f"{path}: read the sheet {name!r}. To read {others[0]!r}, save it by itself.")
    for doubt, cells in doubts.items():
        more = f" and {len(cells) - 1} more: each" if len(cells) > 1 else ":"
        logger.warning(f"{path}, cell {cells[0]}{more} {doubt}")
    return Table(path, rows[start], enumerate(rows[start + 1 :], start=start + 2), "row")


def _sheets(path: Path) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    with opened_zip(path), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # They are about what saving would lose.
        content = read_bytes(path)
        try:
            formulas, values = (
                load_workbook(io.BytesIO(content), read_only=True, data_only=data_only, keep_links=False)
                for data_only in (False, True)
            )
            sheets = {each.title: _sheet(each, values[each.title]) for each in formulas.worksheets}
        except (LookupError, ValueError, TypeError, SyntaxError, OSError) as error:
            raise InputError(f"{path}: is not a whole workbook ({error}). Save it again as xlsx.") from error
    return {name: sheet for name, sheet in sheets.items() if any(sheet.rows)}


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    yield from sheet.rows


def _sheet(formulas: Any, values: Any) -> Sheet:
    sheet = Sheet([], {})
    for written, computed in zip(_rows(formulas), _rows(values), strict=True):
        row = []
        for cell, result in zip(written, computed, strict=True):
            text, doubt = _read_cell(cell, result)
            row.append(text)
            if doubt:
                sheet.doubts.setdefault(doubt, []).append(cell.coordinate)
        while row and not row[-1]:
            row.pop()
        sheet.rows.append(row)
    width = max(map(len, sheet.rows), default=0)
    for row in filter(None, sheet.rows):
        row += [""] * (width - len(row))
    return sheet


def _read_cell(cell: Any, result: Any) -> tuple[str, str | None]:
    """Its text, and why that may not be what it shows."""
    from openpyxl.utils.escape import unescape

    value = result.value
    # A formula that gave an empty text has no value either, but has the type "str".
    is_uncomputed = value is None and result.data_type != "str"
    if cell.data_type == "f" and (is_uncomputed or result.data_type == "e"):
        if isinstance(cell.value, str) and not _COMPUTES.search(cell.value):
            return unescape(cell.value), AS_TYPED
        if is_uncomputed:
            return (
                f"{NO_VALUE}cell {cell.coordinate}: holds a formula that was never computed. Open the "
                "workbook in a spreadsheet and save it, or make that cell text."
            ), None
    if result.data_type == "e":
        return "", AS_ERROR
    if value is None or isinstance(value, str):
        return unescape(value or ""), None
    if isinstance(value, bool):
        return str(value).upper(), None
    text = shown(value, result.number_format)
    return (plain(value), AS_PLAIN) if text is None else (text, None)
