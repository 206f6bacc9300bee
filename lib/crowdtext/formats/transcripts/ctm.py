"""NIST's CTM: a word a line, with its recording, channel and times."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.timing import Token, times_of, tokens_of
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    placed_lines,
    seconds_in,
    timed_transcript,
)

_SILENCE = ("<eps>", "<sil>", "<s>", "</s>", "!sil", "@")


def read_ctm(path: Path, content: str) -> list[Transcript]:
    words: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    for place, line in placed_lines(path, content):
        fields = line.split()
        if len(fields) < 5 or (len(fields) > 5 and not re.fullmatch(r"[-+.,\deE]*\d|NA|<NA>|-", fields[5])):
            raise InputError(f"{place}: is not 'recording channel start duration word [confidence]'.")
        start, word = seconds_in(fields[2], place), "" if fields[4].lower() in _SILENCE else fields[4]
        words[fields[0], fields[1]].append(Cue(word, start, start + seconds_in(fields[3], place)))
    return [
        timed_transcript(recording, sorted(cues, key=lambda cue: cue.start), channel)
        for (recording, channel), cues in words.items()
    ]


def ctm_lines(words: pd.DataFrame, answers: pd.DataFrame) -> Iterator[str]:
    by_task = dict(iter(answers.groupby("task")))
    for task, own in words.groupby("task"):
        channel = next(filter(None, by_task[task].get("channel", ())), "1")
        recording = re.sub(r"\s", "_", next(filter(None, by_task[task].get("recording", ())), str(task)))
        spoken = [tuple(word for token in tokens_of(form) for word in token.words) for form in own["word"]]
        times = times_of(
            [Token("", "", "", each or ("",)) for each in spoken], by_task[task]["times"].tolist()
        )
        for word, confidence, (start, end) in zip(own["word"], own["confidence"], times, strict=True):
            yield f"{recording} {channel} {start:.3f} {end - start:.3f} {word} {confidence:.3f}\n"
