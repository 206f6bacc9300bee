"""Opening a table of any supported kind, which the file's ending tells."""

from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.exports.archives import check_unpacked_size, opened_zip
from crowdtext.exports.delimited import read_delimited
from crowdtext.exports.records import Record, as_cell, is_json, read_records
from crowdtext.exports.table import HEADER_SEARCH_ROWS, HeaderRating, NoHeaderError, Table, names_of

UNREAD_ENDINGS = (".xls", ".ods", ".numbers", ".zip", ".gz")


def read_table(path: Path, rate: HeaderRating) -> Table:
    ending = path.suffix.lower()
    if ending in UNREAD_ENDINGS:
        raise InputError(f"{path}: tables can't be read from {ending} files. Save it as CSV or xlsx.")
    if ending in (".xlsx", ".xlsm"):
        return _read_workbook(path, rate)
    if ending in (".parquet", ".pq"):
        return _read_parquet(path)
    return table_of_records(path, read_records(path)) if is_json(path) else read_delimited(path, rate)


def table_of_records(path: Path, records: list[Record]) -> Table:
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = ([as_cell(record.get(key)) for key in header] for record in records)
    return Table(path, header, enumerate(rows, start=1), "record")


def _read_workbook(path: Path, rate: HeaderRating) -> Table:
    with opened_zip(path):
        try:
            sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
        except (KeyError, ValueError, SyntaxError, OSError) as error:
            raise InputError(f"{path}: is not a whole workbook ({error}). Save it again as xlsx.") from error
    cells = {name: sheet.fillna("").to_numpy().tolist() for name, sheet in sheets.items() if len(sheet)}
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
    # Whole numbers with a gap among them are stored as floats, and 12.0 would be another id than 12.
    table = table.reset_index(drop=not any(table.index.names)).convert_dtypes().astype("string").fillna("")
    return Table(path, list(map(str, table.columns)), enumerate(table.to_numpy().tolist(), start=1), "row")
