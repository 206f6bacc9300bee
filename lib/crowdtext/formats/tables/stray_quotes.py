"""Two stray quotes make valid CSV of the rows between them. Only the file's other rows can tell."""

import logging
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from crowdtext.formats.tables.table import Row, Table

COMPARED_ROWS = 10_000

logger = logging.getLogger(__name__)


class StrayQuotes:
    """Notes the cells that may hold rows while a file is read, and judges them by the finished table."""

    def __init__(self, delimiter: str, padded: bool) -> None:
        self._delimiter = delimiter
        # In prose a space follows a comma, and in a row it doesn't.
        self._gap = re.compile(f"[{delimiter}]" if padded else f"[{delimiter}](?! )")
        self._suspects: dict[int, dict[int, list[dict[int, str]]]] = {}

    def note(self, row: Row) -> None:
        line, cells = row
        for at, cell in enumerate(cells):
            breaks = list(self._other_cells(cell, at, len(cells)))
            if _are_most([bool(others) for others in breaks]):
                self._suspects.setdefault(at, {})[line] = breaks

    def _other_cells(self, cell: str, at: int, width: int) -> Iterator[dict[int, str]]:
        """For each line break, what the other columns would hold if it parted two rows."""
        lines = (self._gap.split(line) for line in re.split("[\r\n]", cell) if line.strip())
        for above, below in pairwise(lines):
            after = width - 1 - at
            if len(below) > at and len(above) > after:
                others = [*enumerate(below[:at]), *enumerate(above[len(above) - after :], start=at + 1)]
                yield {column: other.strip() for column, other in others}
            else:
                yield {}

    def warn(self, table: Table) -> None:
        if lines := sorted(set(self._lines_with_rows(table))):
            more = f", as do {len(lines) - 1} more" if len(lines) > 1 else ""
            logger.warning(
                f"{table.place(lines[0])}: a quoted text runs over lines that look like rows{more}. "
                "If they are rows, remove the stray quote."
            )

    def _lines_with_rows(self, table: Table) -> Iterator[int]:
        column = cache(table.optional)
        shapes = cache(lambda at: set(map(_shape, column(at).drop_duplicates().head(COMPARED_ROWS))))

        def fits(others: dict[int, str]) -> bool:
            return 2 * sum(_shape(cell) in shapes(at) for at, cell in others.items()) > len(others)

        def goes_on(others: dict[int, str], row: int) -> bool:
            return any(
                _goes_between(cell, column(at).iloc[row : row + 2].tolist()) for at, cell in others.items()
            )

        for at, suspects in self._suspects.items():
            # A program that quotes its texts leaves no stray quote, so its file needs more proof.
            is_quoting = column(at).str.contains(f"[{self._delimiter}\r\n]").sum() > len(suspects)
            for (line, breaks), row in zip(
                suspects.items(), table.numbers.searchsorted(list(suspects)), strict=True
            ):
                if _are_most(list(map(fits, breaks))) and (
                    not is_quoting or any(fits(each) and goes_on(each, int(row)) for each in breaks)
                ):
                    yield line


def _are_most(are_rows: list[bool]) -> bool:
    """Half will do. In a long text a few lines look like rows by chance."""
    return 2 * sum(are_rows) >= len(are_rows) > 0


def _shape(cell: str) -> frozenset[str]:
    """The kinds of character in it, which the ids of one column share."""
    return frozenset("0" if each.isdigit() else "a" if each.isalpha() else each for each in set(cell))


def _goes_between(cell: str, ids: list[str]) -> bool:
    """Whether it is one of `ids`, a row's and the next row's, or counts on from the first."""
    following = re.sub(r"\d{1,18}(?=\D*$)", lambda last: str(int(last[0]) + 1).zfill(len(last[0])), ids[0])
    return cell != "" and (cell in ids or (cell == following and ids[0] not in ids[1:]))
