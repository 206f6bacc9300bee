"""Tables in text files, as people save them."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.exports.table import HEADER_SEARCH_ROWS, HeaderRating, NoHeaderError, Row, Table, names_of
from crowdtext.files import read_text

DELIMITERS = ",\t;|"
_QUOTED = re.compile(r'"([^"]|"")*"')

logger = logging.getLogger(__name__)


def read_delimited(path: Path, rate: HeaderRating) -> Table:
    """The header, and with it the delimiter, is the one that `rate` likes best."""
    text = read_text(path)
    headers = {
        (start, delimiter): next(
            csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
        )
        for start, line in enumerate(islice(_lines(text), HEADER_SEARCH_ROWS))
        for delimiter in DELIMITERS
        if line.strip()
    }
    if not headers:
        raise InputError(f"{path}: the file is empty, or starts with many empty lines. Export it again.")
    start, delimiter = max(
        headers, key=lambda key: (rate(names_of(headers[key])), -key[0], len(headers[key]))
    )
    header = headers[start, delimiter]
    if not rate(names_of(header)):
        raise NoHeaderError(path, header)
    return Table(path, header, _split_rows(path, text, start, delimiter))


def _lines(text: str, first: int = 0) -> Iterator[str]:
    """Lazily, because every full pass of the garbage collector would visit a list of them."""
    return islice(map(re.Match.group, re.finditer(".*\n|.+", text)), first, None)


def _split_rows(path: Path, text: str, header_at: int, delimiter: str) -> Iterator[Row]:
    """The line number and cells of each row below the header."""
    body, line = _lines(text, header_at), header_at + 2
    gaps = next(body).count(delimiter)
    # Many tools write tab-separated text without quoting, so a worker's stray quote opens nothing.
    if delimiter == "\t" and all(
        each.count("\t") == gaps for each in _lines(text, header_at) if each.strip()
    ):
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
        cure = "Close the quoted text, and double any quote inside it."
        if "field limit" in str(error):
            cure = "Shorten that text, or close its quote if it is open."
        raise InputError(f"{path}, line {line}: {error}. {cure}") from error


def split_at_tabs(line: str) -> list[str]:
    """Stripped cells. Quotes are text, except those that a spreadsheet put around a whole cell."""
    cells = map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
