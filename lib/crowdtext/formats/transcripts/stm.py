"""NIST's STM: a segment a line, with its recording, channel, speaker and times."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    placed_lines,
    seconds_in,
    timed_transcript,
)

# Such as <o,f0,male>. A tag that stands for a sound, such as <unk>, is no label.
_LABEL = re.compile(r"<(?:[^<>\s]*,[^<>\s]*|\w{0,2}|none)>(?:\s+|$)", re.IGNORECASE)
_INNERMOST_ALTERNATION = re.compile(r"\{([^{}/]*)/[^{}]*\}")


class Segment(NamedTuple):
    """`text` is as written, with any `{ alternatives / @ }` and `(optional)` words."""

    recording: str
    channel: str
    speaker: str
    start: float
    end: float
    text: str

    @property
    def is_ignored(self) -> bool:
        """Whether what is said in this time is left out of a score."""
        return "ignore_time_segment_in_scoring" in self.text.lower()


def read_segments(path: Path, content: str) -> list[Segment]:
    """Every line, in the file's order."""
    segments = []
    for place, line in placed_lines(path, content):
        if len(fields := line.split(maxsplit=5)) < 5:
            raise InputError(f"{place}: is not 'recording channel speaker start end [<label>] words'.")
        start, end, text = seconds_in(fields[3], place), seconds_in(fields[4], place), "".join(fields[5:])
        if end < start:
            raise InputError(f"{place}: ends before it starts. Give the end, and not the duration.")
        label = _LABEL.match(text)
        segments.append(Segment(*fields[:3], start, end, text[label.end() if label else 0 :].strip()))
    return segments


def read_stm(path: Path, content: str) -> list[Transcript]:
    cues: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    for each in sorted(read_segments(path, content), key=lambda segment: segment.start):
        text = "" if each.is_ignored else _first_alternatives(each.text)
        cues[each.recording, each.channel].append(Cue(text, each.start, each.end, each.speaker))
    return [timed_transcript(recording, own, channel) for (recording, channel), own in cues.items()]


def _first_alternatives(text: str) -> str:
    """
    >>> _first_alternatives("we { can not / can't } stay { @ / uh } long")
    'we can not stay long'
    """
    count = 1
    while count:
        text, count = _INNERMOST_ALTERNATION.subn(r" \1 ", text)
    return " ".join(word for word in text.split() if word != "@")
