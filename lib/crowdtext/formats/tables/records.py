"""JSON files as records: one list of objects, or one object after another, as in JSONL."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.table import NOT_TEXT
from crowdtext.runtime.files import read_text

_SPACE = re.compile(r"[\s\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Numbers stay as they were typed, like the cells of any other table.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    if records := parse_records(read_text(path), str(path)):
        return records
    raise InputError(f"{path}: the file is empty. Export the data again.")


def parse_records(text: str, source: str) -> list[Record]:
    records: list[Any] = []
    try:
        for value in _values(text):
            records += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}, column {error.colno}: is not valid JSON ({error.msg}). "
            "Check that the file is whole, or export it again."
        ) from error
    except RecursionError as error:
        raise InputError(f"{source}: its JSON is nested too deeply. Export it again.") from error
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(
                f"{source}, record {number}: is not a JSON object. Give one object for each row."
            )
    return records


def _values(text: str) -> Iterator[Any]:
    end = 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = _DECODER.raw_decode(text, start)
        if _SURROGATE_ESCAPE.search(text, start, end):
            # A browser can cut an emoji in half, and no file can hold the half that is left.
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        yield value


def as_cell(value: object) -> str:
    if value is None:
        return ""
    return str(value) if pd.api.types.is_scalar(value) and not isinstance(value, bytes) else NOT_TEXT


def objects_in(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
