"""Delimited tables as people save them, in and out."""

import csv
import io
import logging
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.files import read_text

DELIMITERS = ",\t;|"
HEADER_SEARCH_LINES = 30
# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?![+-]\d+$)[=+\-@]")
_QUOTED = re.compile(r'"([^"]|"")*"')

logger = logging.getLogger(__name__)

Columns = Mapping[str, Collection[str]]


def read_table(path: Path, required: Columns, optional: Columns | None = None) -> pd.DataFrame:
    """The wanted columns as text, indexed by line number. Each is found under any of its listed names."""
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter, header = _find_header(path, lines, required)
    positions = {}
    for column, names in {**required, **(optional or {})}.items():
        found = [position for position, name in enumerate(header) if name in names]
        if len(found) > 1:
            raise InputError(
                f"{path}, line {start + 1}: the columns {' and '.join(header[at] for at in found)} "
                f"could each be the {column}. Rename all but one."
            )
        if found:
            positions[column] = found[0]

    records = {
        line: cells
        for line, cells in _split_rows(path, lines, start, delimiter)
        if "".join(cells).strip() and (cells[0].strip().lower() != header[0] or _names(cells) != header)
    }
    if not records:
        raise InputError(f"{path}: has a header but no rows. Export the data again.")
    last, usual = max(positions.values()), max(len(header), min(map(len, records.values())))
    for line, cells in records.items():
        if len(cells) == len(header):
            continue
        # Empty cells at the end are harmless, unless a stray delimiter has pushed them there.
        spill = (
            cells[last + 1 :]
            if len(cells) > max(usual, lines[start].count(delimiter) + 1)
            else cells[len(header) :]
        )
        if len(cells) <= last or any(map(str.strip, spill)):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around text that holds {delimiter!r}, and check that the file is whole."
            )
    wanted = {
        column: [_unguard(cells[at].strip()) for cells in records.values()]
        for column, at in positions.items()
    }
    return pd.DataFrame(wanted, index=list(records))


def _split_rows(
    path: Path, lines: list[str], header_at: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row below the header."""
    body, line, gaps = lines[header_at + 1 :], header_at + 2, lines[header_at].count(delimiter)
    # Many tools write tab-separated text without quoting, so a worker's stray quote opens nothing.
    if delimiter == "\t" and all(text.count("\t") == gaps for text in body if text.strip()):
        yield from enumerate(map(split_at_tabs, body), start=line)
        return
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for cells in reader:
            next_line = header_at + 2 + reader.line_num
            if next_line > line + 1 and any(
                part.count(delimiter) == gaps for cell in cells for part in cell.split("\n")[1:]
            ):
                logger.warning(
                    f"{path}, line {line}: a quoted text runs over lines that look like rows. "
                    "If they are rows, remove the stray quote."
                )
            yield line, cells
            line = next_line
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Close the quoted text, and double any quote inside it."
        ) from error


def split_at_tabs(line: str) -> list[str]:
    """Stripped cells. Quotes are text, except those that a spreadsheet put around a whole cell."""
    cells = map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _find_header(path: Path, lines: list[str], required: Columns) -> tuple[int, str, list[str]]:
    for start, line in enumerate(lines[:HEADER_SEARCH_LINES]):
        for delimiter in DELIMITERS:
            cells = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
            header = _names(next(cells))
            if all(set(names) & set(header) for names in required.values()):
                return start, delimiter, header
    first = next((line.strip() for line in lines if line.strip()), None)
    found = "the file is empty" if first is None else f"its first line is {first[:80]!r}"
    wanted = " and ".join("/".join(names) for names in required.values())
    raise InputError(
        f"{path}: needs a header row with the columns {wanted}, but {found}. Name those columns."
    )


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def format_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run gets a leading `'`, which `read_table` removes."""
    guarded = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell)
    return guarded.to_csv(index=False, float_format="%.4f", lineterminator="\n")
