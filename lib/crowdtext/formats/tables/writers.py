"""Writing a table in the format that its file's ending names."""

import io
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.spreadsheets import check_fits_workbook, format_csv, save_workbook
from crowdtext.runtime.chunks import row_chunks
from crowdtext.runtime.files import write_bytes
from crowdtext.runtime.scratch import temporary_folder

DECIMALS = 4


def _as_delimited(table: pd.DataFrame, delimiter: str = ",") -> bytes:
    return format_csv(table, delimiter).encode()


def _as_json_lines(table: pd.DataFrame) -> bytes:
    content = io.BytesIO()
    for chunk in (table.iloc[rows].round(DECIMALS) for rows in row_chunks(len(table))):
        records = chunk.astype(object).where(chunk.notna(), None).to_dict("records")
        content.writelines((json.dumps(record, ensure_ascii=False) + "\n").encode() for record in records)
    return content.getvalue()


def _as_workbook(table: pd.DataFrame) -> bytes:
    """openpyxl keeps the sheet in a temporary file, which must lie where a later run would sweep it."""
    with temporary_folder() as folder:
        usual, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            save_workbook(table.round(DECIMALS), folder / "table.xlsx")
        finally:
            tempfile.tempdir = usual
        return (folder / "table.xlsx").read_bytes()


WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": _as_delimited,
    ".tsv": partial(_as_delimited, delimiter="\t"),
    ".xlsx": _as_workbook,
    ".jsonl": _as_json_lines,
    ".parquet": lambda table: table.round(DECIMALS).to_parquet(index=False),
}


def check_fits(table: pd.DataFrame, path: Path) -> None:
    """Refuse a table that the format of `path` can't hold whole."""
    if path.suffix.lower() == ".xlsx":
        check_fits_workbook(table, path)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """`table` without its index. An ending that `WRITERS` lacks gets CSV. A failure leaves the old file."""
    check_fits(table, path)
    try:
        write_bytes(path, WRITERS.get(path.suffix.lower(), _as_delimited)(table))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or error}. Free some space, or write somewhere else."
        ) from error
