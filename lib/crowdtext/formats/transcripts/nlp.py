"""Rev's NLP: a header, then a token a line."""

from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import Cue, Transcript, placed_lines, seconds_in


def read_nlp(path: Path, content: str) -> list[Transcript]:
    (_, header), *lines = list(placed_lines(path, content)) or [("", "token")]
    names = header.strip().split("|")
    if "token" not in names:
        raise InputError(f"{path}: needs a header such as token|speaker|ts|endTs|punctuation.")
    rows = [(place, dict(zip(names, line.strip().split("|"), strict=False))) for place, line in lines]
    words = [row.get("token", "") + row.get("punctuation", "") for _, row in rows]
    cues = [
        Cue(word, seconds_in(row["ts"], place), seconds_in(row["endTs"], place))
        for word, (place, row) in zip(words, rows, strict=True)
        if row.get("ts") and row.get("endTs")
    ]
    return [Transcript("", " ".join(words), tuple(cues))]
