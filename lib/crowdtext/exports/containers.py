"""What kind of file an export is. An ending can lie: many an .xls file is tab-separated text."""

import re
from pathlib import Path

_ZIP, _JSON = rb"PK", rb"(\xef\xbb\xbf)?\s*[\[{]"
# For each ending, its kind and how such a file starts.
KINDS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), ("json", _JSON)),
    **dict.fromkeys((".xlsx", ".xlsm"), ("workbook", _ZIP)),
    **dict.fromkeys((".parquet", ".pq"), ("parquet", rb"PAR1")),
    **dict.fromkeys((".xls", ".ods", ".numbers", ".gz"), ("unread", rb"PK|\xd0\xcf|\x1f\x8b")),
    ".zip": ("zip", rb""),
}


def container_of(path: Path) -> str:
    """One of json, workbook, parquet, zip and unread, or else text."""
    if path.suffix.lower() not in KINDS:
        return "text"
    kind, start = KINDS[path.suffix.lower()]
    try:
        with path.open("rb") as file:
            return kind if re.match(start, file.read(1000)) else "text"
    except OSError:
        return kind  # Its reader names the cause.
