"""A header and its rows, every cell as text, whichever kind of file held them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crowdtext.errors import InputError
from crowdtext.formats.tables.spreadsheets import unguard
from crowdtext.runtime.chunks import in_chunks
from crowdtext.runtime.progress import progress

HEADER_SEARCH_ROWS = 30
# Stands for a list, an object or bytes, which only a column that isn't read may hold.
NOT_TEXT = "\0not text"
# Starts a cell that has no value, and goes on with its name and the cure. The same holds for it.
NO_VALUE = "\0no value"
# What `str.strip` removes.
_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
Row = tuple[int, list[str]]
# How much a row's lower-case names look like the wanted header: 0 for not at all.
HeaderRating = Callable[[list[str]], int]


class NoHeaderError(InputError):
    """No row looks like the wanted header. A caller adds which names it wanted."""

    def __init__(self, path: Path, first_row: list[str]) -> None:
        super().__init__(f"{path}: its first row is {', '.join(first_row)[:120]!r}")
        self.first_row = first_row


def names_of(cells: list[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


class Table:
    """Leaves out empty rows, and the header where it comes again. `unit` is what the rows' numbers count.

    A table is `padded` if its header has spaces around the names. Those around its cells weren't typed.
    """

    def __init__(
        self, path: Path, header: list[str], rows: Iterable[Row], unit: str = "line", *, padded: bool = False
    ) -> None:
        self.path, self.unit = path, unit
        self.header, self.names = [cell.strip() for cell in header], names_of(header)
        self.padded = padded or self.header != header
        kept = filter(self._holds_data, progress(rows, "Reading rows"))
        # Packed, a row takes about a quarter of the memory of its Python objects.
        numbers, self._chunks = [], []
        for some in in_chunks(kept):
            numbers.append(np.array([number for number, _ in some]))
            self._chunks.append(pa.array([cells for _, cells in some], pa.large_list(pa.large_string())))
        if not numbers:
            raise InputError(f"{path}: has no rows of data. Export the data again.")
        self.numbers = pd.Index(np.concatenate(numbers))

    def _holds_data(self, row: Row) -> bool:
        _, cells = row
        if cells and (first := cells[0].strip().lower()) and first not in self.names:
            return True
        return bool("".join(cells).strip()) and names_of(cells) != self.names

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def rows(self) -> Iterator[Row]:
        return zip(
            self.numbers, chain.from_iterable(chunk.to_pylist() for chunk in self._chunks), strict=True
        )

    def take(self, positions: Mapping[str, int], verbatim: Collection[int] = ()) -> pd.DataFrame:
        """These columns, indexed by the rows' numbers. All are stripped but those at `verbatim`."""
        self._check_widths(max(positions.values()))
        wanted = pd.DataFrame({column: self._column(at, at in verbatim) for column, at in positions.items()})
        for column, at in positions.items():
            if (is_other := wanted[column] == NOT_TEXT).any():
                raise InputError(
                    f"{self.place(wanted.index[is_other][0])}: {self.header[at]} "
                    "holds a list, an object or bytes. Give one record an answer, with text in that field."
                )
            if self.unit == "row" and (lacks := wanted[column].str.startswith(NO_VALUE)).any():
                raise InputError(f"{self.path}, {wanted[column][lacks].iloc[0].removeprefix(NO_VALUE)}")
        return wanted

    def optional(self, at: int) -> "pd.Series[str]":
        """A column that a row may stop short of."""
        cells = self._column(at)
        return cells.mask(cells.str.startswith((NOT_TEXT, NO_VALUE)), "")

    def _column(self, at: int, verbatim: bool = False) -> "pd.Series[str]":
        cells = pa.chunked_array(
            pc.list_slice(chunk, at, at + 1, return_fixed_size_list=True).flatten().fill_null("")
            for chunk in self._chunks
        )
        if self.padded or not verbatim:
            cells = pc.utf8_trim(cells, _WHITE_SPACE)
        texts: pd.Series[str] = cells.to_pandas().astype(str).set_axis(self.numbers)
        # Only text files are written with the guard, so elsewhere such an apostrophe was typed.
        if (self.unit == "line" or not verbatim) and (is_guarded := texts.str.startswith("'")).any():
            return texts.mask(is_guarded, texts[is_guarded].map(unguard))
        return texts

    def _check_widths(self, last_wanted: int) -> None:
        widths = np.concatenate([pc.list_value_length(chunk) for chunk in self._chunks])
        named, usual = len(self.names), max(len(self.header), widths.min())
        for number, cells in self.rows() if (widths != named).any() else ():
            if len(cells) == named:
                continue
            # Empty cells at the end are harmless, unless a stray delimiter has pushed them there.
            spill = cells[last_wanted + 1 if len(cells) > usual else named :]
            if len(cells) <= last_wanted or any(map(str.strip, spill)):
                raise InputError(
                    f"{self.place(number)}: has {len(cells)} cells, but the header has {named}. Name every "
                    "column, quote any text that holds the separator, and check that the file is whole."
                )
