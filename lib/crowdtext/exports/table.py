"""A header and its rows, every cell as text, whichever kind of file held them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.spreadsheets import unguard

HEADER_SEARCH_ROWS = 30
# Stands for a list, an object or bytes, which only a column that isn't read may hold.
NOT_TEXT = "\0not text"
Row = tuple[int, list[str]]
# How much a row's lower-case names look like the wanted header: 0 for not at all.
HeaderRating = Callable[[list[str]], int]


class NoHeaderError(InputError):
    """No row looks like the wanted header. A caller adds which names it wanted."""

    def __init__(self, path: Path, first_row: list[str]) -> None:
        super().__init__(f"{path}: its first row is {', '.join(first_row)[:120]!r}")


def names_of(cells: list[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


class Table:
    """Leaves out empty rows, and the header where it comes again. `unit` is what the rows' numbers count."""

    def __init__(self, path: Path, header: list[str], rows: Iterable[Row], unit: str = "line") -> None:
        self.path, self.unit = path, unit
        self.header, self.names = [cell.strip() for cell in header], names_of(header)
        self.rows = {
            number: cells
            for number, cells in rows
            if "".join(cells).strip()
            and ([cells[0].strip().lower()] != self.names[:1] or names_of(cells) != self.names)
        }
        if not self.rows:
            raise InputError(f"{path}: has no rows of data. Export the data again.")

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def take(self, positions: Mapping[str, int]) -> pd.DataFrame:
        """These columns, indexed by the rows' numbers."""
        self._check_widths(max(positions.values()))
        wanted = {
            column: [unguard(cells[at].strip()) for cells in self.rows.values()]
            for column, at in positions.items()
        }
        for column, cells in wanted.items():
            if NOT_TEXT in cells:
                raise InputError(
                    f"{self.place(list(self.rows)[cells.index(NOT_TEXT)])}: {self.header[positions[column]]} "
                    "holds a list, an object or bytes. Give one record an answer, with text in that field."
                )
        return pd.DataFrame(wanted, index=list(self.rows))

    def optional(self, at: int) -> "pd.Series[str]":
        """A column that a row may stop short of."""
        cells = (unguard("".join(cells[at : at + 1]).strip()) for cells in self.rows.values())
        return pd.Series(cells, list(self.rows)).replace(NOT_TEXT, "")

    def _check_widths(self, last_wanted: int) -> None:
        named, usual = len(self.names), max(len(self.header), min(map(len, self.rows.values())))
        for number, cells in self.rows.items():
            if len(cells) == named:
                continue
            # Empty cells at the end are harmless, unless a stray delimiter has pushed them there.
            spill = cells[last_wanted + 1 if len(cells) > usual else named :]
            if len(cells) <= last_wanted or any(map(str.strip, spill)):
                raise InputError(
                    f"{self.place(number)}: has {len(cells)} cells, but the header has {named}. Name every "
                    "column, quote any text that holds the separator, and check that the file is whole."
                )
