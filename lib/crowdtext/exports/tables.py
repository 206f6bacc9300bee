"""Opening a table of any supported kind."""

import logging
from itertools import chain
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.exports.archives import check_unpacked_size, opened_zip
from crowdtext.exports.containers import container_of
from crowdtext.exports.delimited import read_delimited
from crowdtext.exports.records import Record, as_cell, read_records
from crowdtext.exports.table import (
    HEADER_SEARCH_ROWS,
    HeaderRating,
    NoHeaderError,
    Table,
    names_of,
)
from crowdtext.runtime.chunks import row_chunks

logger = logging.getLogger(__name__)


def read_table(path: Path, rate: HeaderRating, verbatim: bool = False) -> Table:
    match container_of(path):
        case "text":
            return read_delimited(path, rate, verbatim)
        case "json":
            return table_of_records(path, read_records(path))
        case "workbook":
            return _read_workbook(path, rate)
        case "parquet":
            return _read_parquet(path)
    raise InputError(f"{path}: tables can't be read from {path.suffix} files. Save it as CSV or xlsx.")


def table_of_records(path: Path, records: list[Record]) -> Table:
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = ([as_cell(record.get(key)) for key in header] for record in records)
    return Table(path, header, enumerate(rows, start=1), "record")


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    """A cell has its value or, if it has none, its formula: Excel takes "=hello" for one."""
    from openpyxl.utils.escape import unescape

    with opened_zip(path):
        try:
            values, formulas = (
                pd.read_excel(
                    path,
                    None,
                    header=None,
                    dtype=str,
                    keep_default_na=False,
                    na_values=[""],
                    engine="openpyxl",
                    engine_kwargs={"data_only": data_only},
                )
                for data_only in (True, False)
            )
        except (KeyError, ValueError, SyntaxError, OSError) as error:
            raise InputError(f"{path}: is not a whole workbook ({error}). Save it again as xlsx.") from error
    return {
        name: values[name].combine_first(sheet).fillna("").map(unescape).to_numpy().tolist()
        for name, sheet in formulas.items()
        if len(sheet)
    }


def _read_workbook(path: Path, rate: HeaderRating) -> Table:
    cells = _sheets(path)
    if not cells:
        raise InputError(f"{path}: the file is empty. Export the data again.")
    ratings = {
        (name, at): rate(names_of(row))
        for name, rows in cells.items()
        for at, row in enumerate(rows[:HEADER_SEARCH_ROWS])
    }
    sheet, start = max(ratings, key=ratings.__getitem__)
    if not ratings[sheet, start]:
        raise NoHeaderError(path, cells[sheet][start])
    if rivals := [key[0] for key, own in ratings.items() if key[0] != sheet and own == ratings[sheet, start]]:
        raise InputError(
            f"{path}: the sheets {sheet!r} and {rivals[0]!r} could each be the table. Save one by itself."
        )
    if others := [key[0] for key, own in ratings.items() if key[0] != sheet and own]:
        logger.warning(f"{path}: read the sheet {sheet!r}. To read {others[0]!r}, save it by itself.")
    return Table(path, cells[sheet][start], enumerate(cells[sheet][start + 1 :], start=start + 2), "row")


def _read_parquet(path: Path) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        layout = parquet.read_metadata(path)
        groups = map(layout.row_group, range(layout.num_row_groups))
        check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        table = pd.read_parquet(path)
    except (ArrowException, OSError) as error:
        raise InputError(
            f"{path}: can't be read as Parquet ({error}). Check the path and the file."
        ) from error
    table = table.reset_index([name for name in table.index.names if name and name not in table])
    # Whole numbers with a gap among them are stored as floats, and 12.0 would be another id than 12.
    table = table.convert_dtypes()
    chunks = (table.iloc[rows] for rows in row_chunks(len(table)))
    values = (chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist() for chunk in chunks)
    rows = (list(map(as_cell, row)) for row in chain.from_iterable(values))
    return Table(path, list(map(str, table.columns)), enumerate(rows, start=1), "row")
