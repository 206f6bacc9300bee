"""NIST's CTM: a word a line, with its recording, channel and times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.timeline.words import Timeline
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    placed_lines,
    seconds_in,
    timed_transcript,
)
from crowdtext.text.tokens import to_keys

_SILENCE = ("<eps>", "<sil>", "<s>", "</s>", "!sil", "@")
_NOBODY = ("na", "<na>", "null", "unknown")


def read_ctm(path: Path, content: str) -> list[Transcript]:
    words: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    is_rival = False
    for place, line in placed_lines(path, content):
        fields = line.split()
        if (tag := "".join(fields[4:5]).upper()) in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>") or is_rival:
            is_rival = tag == "<ALT>" or (is_rival and tag != "<ALT_END>")  # The first alternative counts.
            continue
        if len(fields) < 5 or (len(fields) > 5 and not re.fullmatch(r"[-+.,\deE]*\d|NA|<NA>|-", fields[5])):
            raise InputError(f"{place}: is not 'recording channel start duration word [confidence]'.")
        start, word = seconds_in(fields[2], place), "" if fields[4].lower() in _SILENCE else fields[4]
        speaker = "".join(name for name in fields[7:8] if name.lower() not in _NOBODY)
        words[fields[0], fields[1]].append(Cue(word, start, start + seconds_in(fields[3], place), speaker))
    return [
        timed_transcript(recording, sorted(cues, key=lambda cue: cue.start), channel)
        for (recording, channel), cues in words.items()
    ]


def format_ctm(timeline: Timeline, confidences: Iterable[tuple[str, float]]) -> str:
    """`confidences` has the merged words, each with its own."""
    recording, channel = re.sub(r"\s", "_", timeline.recording), timeline.channel or "1"
    return "".join(
        f"{recording} {channel} {start:.3f} {end - start:.3f} {word} {confidence:.3f}\n"
        for start, end, word, confidence in sorted(_words(timeline, confidences), key=lambda row: row[0])
    )


def _words(
    timeline: Timeline, confidences: Iterable[tuple[str, float]]
) -> Iterator[tuple[float, float, str, float]]:
    """A token may hold spaces, as a date does, and a line's word can't."""
    given = [(key, confidence) for word, confidence in confidences for key in to_keys(word).split()]
    values = np.array([*(confidence for _, confidence in given), 1.0])
    own = np.ones(len(timeline.tokens))
    for step in Levenshtein.opcodes(to_keys(timeline.text).split(), [key for key, _ in given]):
        theirs = values[step.dest_start : max(step.dest_end, step.dest_start + 1)]
        own[step.src_start : step.src_end] = theirs if step.tag == "equal" else theirs.min()
    for token, confidence in zip(timeline.tokens, own.tolist(), strict=True):
        parts = timeline.text[token.first : token.last].split()
        edges = [
            round(token.start + (token.end - token.start) * at / len(parts), 3)
            for at in range(len(parts) + 1)
        ]
        yield from ((edges[at], edges[at + 1], part, confidence) for at, part in enumerate(parts))
