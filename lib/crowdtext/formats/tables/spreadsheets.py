"""CSV, TSV and workbooks whose text stays text when a spreadsheet opens them."""

import io
import re
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.runtime.progress import progress

# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?![+-]\d+$)[=+\-@]")
_DECIMAL = re.compile(r"[+-][0-9]*\.[0-9]+")  # Such as a latitude, which the guard would spoil.

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 2**20, 2**14, 2**15 - 1
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# XML reads a CR as a line feed, so Excel spells it _x000D_. Text that looks like that is spelt out too.
_SPELT_OUT = re.compile(r"\r|_(?=x[0-9A-Fa-f]{4}[_\r])")


def format_csv(table: pd.DataFrame, delimiter: str = ",") -> str:
    r"""`table` without its index. Text that a spreadsheet would run gets a `'`, which `unguard` removes.

    >>> format_csv(pd.DataFrame({"task": ["=1"], "text": ["a\rb"]}))
    'task,text\n\'=1,"a\rb"\n'
    """
    guarded = table.map(_guard).rename(columns=_guard)
    # The csv module quotes a CR only if rows end with one. Those ends are the CRs outside quotes.
    parts = guarded.to_csv(sep=delimiter, index=False, float_format="%.4f", lineterminator="\r\n").split('"')
    parts[::2] = [part.replace("\r", "") for part in parts[::2]]
    return '"'.join(parts)


def _guard(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _DECIMAL.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def check_fits_workbook(table: pd.DataFrame, path: Path) -> None:
    """Refuse what a sheet would cut or drop. A row is named by its first cell."""
    cure = "Write .csv, .tsv, .jsonl or .parquet instead."
    if len(table) >= MOST_ROWS or table.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"{path}: xlsx holds {MOST_ROWS - 1:,} rows and {MOST_COLUMNS:,} columns, and the table has "
            f"{len(table):,} and {table.shape[1]:,}. {cure}"
        )
    for name, column in table.items():
        if fault := _fault(name):
            raise InputError(f"{path}: the column name {str(name)[:60]!r} has {fault}. {cure}")
        for row, cell in enumerate(column.tolist()):
            if fault := _fault(cell):
                place = f"{table.columns[0]} {str(table.iat[row, 0])[:60]!r}"
                raise InputError(f"{path}: in {place}, the column {name!r} has {fault}. {cure}")


def _fault(cell: object) -> str | None:
    if not isinstance(cell, str):
        return None
    if found := _NOT_XML.search(cell):
        return f"the character U+{ord(found[0]):04X}, which xlsx can't hold"
    length = len(_spelt_out(cell).encode("utf-16-le")) // 2  # As Excel counts: an emoji is two.
    return (
        f"{length:,} characters, and an xlsx cell holds {LONGEST_CELL:,}" if length > LONGEST_CELL else None
    )


def _spelt_out(text: str) -> str:
    return _SPELT_OUT.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def save_workbook(table: pd.DataFrame, path: Path) -> None:
    """One sheet, of a table that `check_fits_workbook` has passed."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("crowdtext")
    sheet.freeze_panes = "A2"

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        if value[:1].isalpha():
            return _spelt_out(value)
        cell = WriteOnlyCell(sheet, _spelt_out(value))
        # Neither a formula nor an error code, and 007 stays 007 when someone edits the cell.
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    rows = chain([tuple(table.columns)], table.astype(object).itertuples(index=False, name=None))
    # On a full disk, whatever openpyxl has left open prints a traceback when it is collected.
    with closing(sheet):
        for row in progress(rows, "Writing rows", len(table) + 1):
            sheet.append(list(map(as_cell, row)))
    book.save(packed := io.BytesIO())
    path.write_bytes(packed.getbuffer())
