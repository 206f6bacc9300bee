"""What every recogniser's file is read into, and the checks that their readers share."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from crowdtext.errors import InputError
from crowdtext.text.normalising import join_words

_WIDE_MARKS = "。、，？！：；「」『』（）《》"
_MARKERS = re.compile(r" ?\[(?:BLANK_AUDIO|SPEAKER_TURN)\]")


class Cue(NamedTuple):
    """A word or a phrase, when it was said, in seconds, and by whom, as the file names them."""

    text: str
    start: float
    end: float
    speaker: str = ""


class Transcript(NamedTuple):
    """One system's text of one recording, or of one page.

    Attributes:
        recording: Empty where the file names none.
        segments: A reference's text as written, with its alternatives, for scoring.
        kind: An OCR engine reads print. A plain file alone doesn't say which it holds.
    """

    recording: str
    text: str
    times: tuple[Cue, ...] = ()
    channel: str = ""
    truth: str | None = None
    segments: tuple[Cue, ...] = ()
    kind: Literal["speech", "print", "plain"] = "speech"


def joined(pieces: Iterable[str]) -> str:
    """With spaces between them where the script has any. Those within a piece stay, as Thai's phrases need.

    >>> joined(["好的 我用", "iPhone", "。"]), joined(["Go", "on."])
    ('好的 我用iPhone。', 'Go on.')
    """
    parts: list[str] = []
    for piece in filter(None, pieces):
        if parts and parts[-1][-1] not in _WIDE_MARKS and piece[0] not in _WIDE_MARKS:
            parts += [" "] * (" " in join_words([parts[-1][-3:].rpartition(" ")[2], piece[0]]))
        parts.append(piece)
    return "".join(parts)


def without_markers(text: str) -> str:
    """whisper.cpp writes these for silence and for a change of speaker, in all of its formats."""
    return _MARKERS.sub("", text)


def timed_transcript(recording: str, cues: list[Cue], channel: str = "") -> Transcript:
    spoken = tuple(cue for cue in cues if cue.text)
    return Transcript(recording, joined(cue.text for cue in spoken), spoken, channel)


def placed_lines(path: Path, content: str) -> Iterator[tuple[str, str]]:
    """Each line that isn't blank or a comment, after its place."""
    for number, line in enumerate(content.split("\n"), start=1):
        if line.strip() and not line.lstrip().startswith(";;"):
            yield f"{path}, line {number}", line


def seconds_in(value: Any, place: str) -> float:
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{place}: {value!r} is not a time. Give seconds, as in 1.25.")
    return seconds


def text_in(record: Any, name: str, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get(name), str):
        raise InputError(f"{place}: has no text under {name!r}. Give the manifest that NeMo wrote.")
    return str(record[name]).strip()
