"""Rev's NLP: a header, then a token a line."""

import math
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import Cue, Transcript, placed_lines, seconds_in


def read_nlp(path: Path, content: str) -> list[Transcript]:
    (_, header), *lines = list(placed_lines(path, content)) or [("", "token")]
    names = header.strip().split("|")
    if "token" not in names:
        raise InputError(f"{path}: needs a header such as token|speaker|ts|endTs|punctuation.")
    rows = [(place, dict(zip(names, line.strip().split("|"), strict=False))) for place, line in lines]
    cues = [_word(row, place) for place, row in rows]
    says_more = len({cue.speaker for cue in cues}) > 1 or any(cue.start >= 0 for cue in cues)
    return [Transcript("", " ".join(cue.text for cue in cues), tuple(cues) if says_more else ())]


def _word(row: dict[str, str], place: str) -> Cue:
    # In Earnings-21's own references, a few lines have their punctuation in a time's column.
    edges = [row.get(edge, "").strip(".,?!") and row[edge] for edge in ("ts", "endTs")]
    start, end = (seconds_in(edge, place) if edge else math.nan for edge in edges)
    speaker = "" if row.get("speaker") == "UU" else row.get("speaker", "")
    return Cue(row.get("token", "") + row.get("punctuation", ""), start, end, speaker)
