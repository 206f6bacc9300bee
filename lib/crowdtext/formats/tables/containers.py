"""What kind of file an export is. An ending can lie: many an .xls file is tab-separated text."""

import re
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.runtime.files import STANDARD_INPUT, ending_of, read_start

_ZIP, _JSON = rb"PK", rb"(\xef\xbb\xbf)?\s*[\[{]"
# For each ending, its kind and how such a file starts.
KINDS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), ("json", _JSON)),
    **dict.fromkeys((".xlsx", ".xlsm"), ("workbook", _ZIP)),
    **dict.fromkeys((".parquet", ".pq"), ("parquet", rb"PAR1")),
    **dict.fromkeys((".xls", ".ods", ".numbers"), ("unread", rb"PK|\xd0\xcf")),
    **dict.fromkeys((".tar", ".tgz"), ("unread", rb"")),
    ".zip": ("zip", rb""),
}
# Standard input has no ending. A title in square brackets is no JSON.
_STARTS = {"json": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', "workbook": rb"PK\x03\x04", "parquet": rb"PAR1"}


def container_of(path: Path) -> str:
    """One of json, workbook, parquet, zip and unread, or else text. Of a gzip file, what it holds."""
    if path == STANDARD_INPUT or (path.suffix.lower() == ".gz" and not ending_of(path)):
        first = read_start(path)
        return next((kind for kind, start in _STARTS.items() if re.match(start, first)), "text")
    if ending_of(path) not in KINDS:
        return "text"
    kind, start = KINDS[ending_of(path)]
    try:
        return kind if re.match(start, read_start(path)) else "text"
    except InputError:
        return kind  # Its reader names the cause.
