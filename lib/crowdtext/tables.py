"""Delimited tables as people save them, in and out."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.files import read_text

DELIMITERS = ",\t;|"
HEADER_SEARCH_LINES = 30
# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?![+-]\d+$)[=+\-@]")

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

    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, strict=True, skipinitialspace=True)
    rows, line = {}, start + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and _names(cells) != header:
                if len(cells) <= max(positions.values()) or any(map(str.strip, cells[len(header) :])):
                    raise InputError(
                        f"{path}, line {line}: has {len(cells)} cells, but the header has {len(header)}. "
                        f"Put quotes around text that holds {delimiter!r}, and check that the file is whole."
                    )
                rows[line] = [_unguard(cells[position].strip()) for position in positions.values()]
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Close the quoted text, and double any quote inside it."
        ) from error
    if not rows:
        raise InputError(f"{path}: has a header but no rows. Export the data again.")
    return pd.DataFrame.from_dict(rows, orient="index", columns=list(positions))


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
