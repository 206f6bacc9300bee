"""NIST's TRN: a recording's text a line, with its id in brackets."""

import math
import re
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.research.alternations import first_alternatives, has_alternations
from crowdtext.formats.transcripts.transcript import Cue, Transcript, placed_lines

_LINE = re.compile(r"(.*)\(([^()]+)\)\s*")
_NO_WORD = re.compile(r"(?:</?s>|<sil>) *")


def read_trn(path: Path, content: str) -> list[Transcript]:
    transcripts = []
    for place, line in placed_lines(path, content):
        if not (match := _LINE.fullmatch(line)) or not match[2].strip():
            raise InputError(f"{place}: has no id at its end. Write each line as 'the text (id)'.")
        # Sphinx puts a score after the id.
        name, text = re.sub(r" -\d+$", "", match[2].strip()), _NO_WORD.sub("", match[1]).strip()
        if has_alternations(text):
            written = (Cue(text, math.nan, math.nan),)
            transcripts.append(Transcript(name, first_alternatives(text), segments=written))
        else:
            transcripts.append(Transcript(name, text))
    return transcripts
