"""NIST's STM: a segment a line, with its recording, channel, speaker and times."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.research.alternations import first_alternatives
from crowdtext.formats.transcripts.timeline.cues import segments_of
from crowdtext.formats.transcripts.timeline.words import Timeline
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    placed_lines,
    seconds_in,
    timed_transcript,
)

# Such as <o,f0,male> or <F0_M>. A tag that stands for a sound, such as <unk>, is no label.
_LABEL = re.compile(r"<(?:[^<>\s]*[,\d][^<>\s]*|\w{0,2}|none)>(?:\s+|$)", re.IGNORECASE)
NOBODY = "unknown"  # The speaker can't be left out.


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
        segments.append(
            Segment(fields[0], fields[1], fields[2], start, end, text[label.end() if label else 0 :].strip())
        )
    return segments


def read_stm(path: Path, content: str) -> list[Transcript]:
    channels: dict[tuple[str, str], list[Segment]] = defaultdict(list)
    for each in sorted(read_segments(path, content), key=lambda segment: segment.start):
        channels[each.recording, each.channel].append(each)
    return [_transcript(own) for own in channels.values()]


def _transcript(segments: list[Segment]) -> Transcript:
    written = [
        Cue(each.text, each.start, each.end, each.speaker * (each.speaker != NOBODY)) for each in segments
    ]
    spoken = [
        cue._replace(text=first_alternatives(cue.text))
        for cue, each in zip(written, segments, strict=True)
        if not each.is_ignored
    ]
    return timed_transcript(segments[0].recording, spoken, segments[0].channel)._replace(
        segments=tuple(written)
    )


def format_stm(timeline: Timeline) -> str:
    """A silent recording gets an empty segment, so that a scorer still finds it."""
    lines = []
    for cue in segments_of(timeline) or [Cue("", 0, 0)]:
        names = (timeline.recording, timeline.channel or "1", cue.speaker or NOBODY)
        # sclite would take a leading tag for the label, and braces for alternatives.
        text = "<> " * cue.text.startswith("<") + cue.text.replace("{", "[").replace("}", "]")
        fields = [*("_".join(name.split()) for name in names), f"{cue.start:.3f}", f"{cue.end:.3f}", text]
        lines.append(" ".join(fields).rstrip() + "\n")
    return "".join(lines)
