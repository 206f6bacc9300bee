"""Tables in text files, as people save them."""

import csv
import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.tables.stray_quotes import StrayQuotes
from crowdtext.formats.tables.table import (
    HEADER_SEARCH_ROWS,
    HeaderRating,
    NoHeaderError,
    Row,
    Table,
    names_of,
)
from crowdtext.runtime.files import read_utf8

DELIMITERS = ",\t;|"
LONGEST_HEADER = 2**17
LONGEST_CELL = 2_000_000  # Past the limit of an answer, whose own message names the task.
# Possessive, so that a long cell leaves nothing to backtrack into.
_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
_LINE = re.compile(rb"[^\r\n]++\r?\n?|\r\n?|\n")

_one_at_a_time = threading.Lock()


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process."""
    with _one_at_a_time:
        before = csv.field_size_limit(LONGEST_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(before)


@_long_cells()
def read_delimited(path: Path, rate: HeaderRating, verbatim: bool = False) -> Table:
    """The header, and with it the delimiter, is the one that `rate` likes best.

    With `verbatim`, cells keep their outer white space and inner line ends, unless the header is padded.
    """
    text = read_utf8(path)  # As a str, one emoji would make it four times the size.
    if not verbatim and b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    top = [line[:LONGEST_HEADER] for line in islice(_lines(text), HEADER_SEARCH_ROWS)]
    headers = {
        (start, delimiter): next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        for start, line in enumerate(top)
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
    padded = any(cell != cell.strip() for cell in next(csv.reader([top[start]], delimiter=delimiter)))
    strays = StrayQuotes(delimiter, padded)
    rows = _split_rows(path, text, start, delimiter, strays, verbatim and not padded)
    table = Table(path, header, rows, padded=padded)
    strays.warn(table)
    return table


def _lines(text: bytes, first: int = 0) -> Iterator[str]:
    """Lazily, because every full pass of the garbage collector would visit a list of them."""
    return islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), first, None)


def _unpadded_lines(text: bytes, first: int, delimiter: str) -> Iterator[str]:
    """Without the spaces before a cell's opening quote. Lazily, since a copy of the text may be gigabytes."""
    cell = re.compile(rf"(?<![^{delimiter}\r\n])( *+){_QUOTED.pattern}".encode())
    cells = cell.finditer(text, len("".join(islice(_lines(text), first)).encode()))
    paddings = (each.span(1) for each in cells if each[1])
    padding = next(paddings, None)
    for line in islice(_LINE.finditer(text), first, None):
        at, kept = line.start(), []
        while padding and padding[0] < line.end():
            kept.append(text[at : padding[0]])
            at, padding = padding[1], next(paddings, None)
        yield b"".join([*kept, text[at : line.end()]]).decode()


def _split_rows(
    path: Path, text: bytes, header_at: int, delimiter: str, strays: StrayQuotes, verbatim: bool
) -> Iterator[Row]:
    """The line number and cells of each row below the header."""
    body, line = _lines(text, header_at), header_at + 2
    gaps = next(body).count(delimiter)
    # Many tools write tab-separated text without quoting, so a worker's stray quote opens nothing.
    if delimiter == "\t" and all(
        each.count("\t") == gaps for each in _lines(text, header_at) if each.strip()
    ):
        yield from enumerate((split_at_tabs(each, verbatim) for each in body), start=line)
        return
    if verbatim and re.search(rf'[{delimiter}\r\n] ++"'.encode(), text):
        body = _unpadded_lines(text, header_at + 1, delimiter)
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=not verbatim)
    try:
        for cells in reader:
            next_line = header_at + 2 + reader.line_num
            if next_line > line + 1:
                strays.note((line, cells))
            yield line, cells
            line = next_line
    except csv.Error as error:
        cure = "Close the quoted text, and double any quote inside it."
        if "field limit" in str(error):
            cure = "Shorten that text, or close its quote if it is open."
        raise InputError(f"{path}, line {line}: {error}. {cure}") from error


def split_at_tabs(line: str, verbatim: bool = False) -> list[str]:
    """Cells, stripped unless `verbatim`. Quotes are text, except a spreadsheet's around a whole cell."""
    cells = line.rstrip("\r\n").split("\t") if verbatim else map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
