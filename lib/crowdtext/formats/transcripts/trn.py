"""NIST's TRN: a recording's text a line, with its id in brackets."""

import re
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import Transcript, placed_lines

_LINE = re.compile(r"(.*)\(([^()]+)\)\s*")


def read_trn(path: Path, content: str) -> list[Transcript]:
    transcripts = []
    for place, line in placed_lines(path, content):
        if not (match := _LINE.fullmatch(line)) or not match[2].strip():
            raise InputError(f"{place}: has no id at its end. Write each line as 'the text (id)'.")
        # Sphinx puts a score after the id.
        transcripts.append(Transcript(re.sub(r" -\d+$", "", match[2].strip()), match[1].strip()))
    return transcripts
