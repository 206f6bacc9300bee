"""Opening a table of any supported kind."""

import io
import json
from itertools import chain
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.archives import check_unpacked_size
from crowdtext.formats.tables.containers import container_of
from crowdtext.formats.tables.delimited import read_delimited
from crowdtext.formats.tables.excel.workbooks import read_workbook
from crowdtext.formats.tables.records import Record, as_cell, read_records
from crowdtext.formats.tables.table import HeaderRating, Table
from crowdtext.runtime.chunks import row_chunks
from crowdtext.runtime.files import ending_of, read_bytes


def read_table(path: Path, rate: HeaderRating, verbatim: bool = False) -> Table:
    match container_of(path):
        case "text":
            return read_delimited(path, rate, verbatim)
        case "json":
            return table_of_records(path, read_records(path))
        case "workbook":
            return read_workbook(path, rate)
        case "parquet":
            return _read_parquet(path)
    raise InputError(f"{path}: tables can't be read from {ending_of(path)} files. Save it as CSV or xlsx.")


def table_of_records(path: Path, records: list[Record], *, as_json: bool = False) -> Table:
    """With `as_json`, lists and objects are written as JSON, as in the same tool's CSV."""
    header = list(dict.fromkeys(key for record in records for key in record))
    cell = _as_json_cell if as_json else as_cell
    rows = ([cell(record.get(key)) for key in header] for record in records)
    return Table(path, header, enumerate(rows, start=1), "record")


def _as_json_cell(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value) if value else ""
    return as_cell(value)


def _read_parquet(path: Path) -> Table:
    from pyarrow import ArrowException, parquet

    content = io.BytesIO(read_bytes(path))
    try:
        layout = parquet.read_metadata(content)
        groups = map(layout.row_group, range(layout.num_row_groups))
        check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        table = pd.read_parquet(content)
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
