"""Writing a table in the format that its file's ending names."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.exports.spreadsheets import check_fits_workbook, format_csv, save_workbook
from crowdtext.runtime.chunks import row_chunks
from crowdtext.runtime.files import replacing

DECIMALS = 4


def _save_delimited(table: pd.DataFrame, path: Path, delimiter: str = ",") -> None:
    path.write_text(format_csv(table, delimiter), encoding="utf-8", newline="\n")


def _save_json_lines(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for chunk in (table.iloc[rows].round(DECIMALS) for rows in row_chunks(len(table))):
            records = chunk.astype(object).where(chunk.notna(), None).to_dict("records")
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _save_delimited,
    ".tsv": partial(_save_delimited, delimiter="\t"),
    ".xlsx": lambda table, path: save_workbook(table.round(DECIMALS), path),
    ".jsonl": _save_json_lines,
    ".parquet": lambda table, path: table.round(DECIMALS).to_parquet(path, index=False),
}


def check_fits(table: pd.DataFrame, path: Path) -> None:
    """Refuse a table that the format of `path` can't hold whole."""
    if path.suffix.lower() == ".xlsx":
        check_fits_workbook(table, path)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """`table` without its index. An ending that `WRITERS` lacks gets CSV. A failure leaves the old file."""
    check_fits(table, path)
    try:
        with replacing(path) as scratch:
            WRITERS.get(path.suffix.lower(), _save_delimited)(table, scratch)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or error}. Free some space, or write somewhere else."
        ) from error
