"""Which writer an output's ending calls for, and what it needs of the inputs."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.labels import to_display
from crowdtext.formats.transcripts.research.ctm import format_ctm
from crowdtext.formats.transcripts.research.seglst import format_seglst
from crowdtext.formats.transcripts.research.stm import format_stm
from crowdtext.formats.transcripts.subtitles import format_srt, format_vtt
from crowdtext.formats.transcripts.timeline.cues import paragraphs_of
from crowdtext.formats.transcripts.timeline.times import WORD_SECONDS
from crowdtext.formats.transcripts.timeline.words import Timeline, Token, timeline_of
from crowdtext.formats.transcripts.transcript import Cue

TIMED_ENDINGS = (".ctm", ".srt", ".vtt", ".stm", ".json", ".seglst", ".txt")
_SUBTITLES = {".srt": format_srt, ".vtt": format_vtt}
_NEED_NO_TIMES = {".json": "SegLST", ".seglst": "SegLST", ".txt": "A text file"}

logger = logging.getLogger(__name__)


def check_timed(answers: pd.DataFrame, ending: str) -> None:
    """Raise InputError unless these answers can give a file with this ending. It needs no merging."""
    kind, recordings = ending[1:].upper(), answers.get("recording", answers["task"]).unique()
    if ending in _NEED_NO_TIMES:
        if "recogniser" not in answers:
            raise InputError(
                f"{_NEED_NO_TIMES[ending]} is written from recognisers' files. Write these answers as a "
                "table, such as .csv or .jsonl."
            )
        return
    has_times = answers["times"].map(_has_times) if "times" in answers else pd.Series(False, answers.index)
    has_text = answers["text"].str.contains(r"\w")
    if not has_times.any() and (has_text.any() or "recogniser" not in answers):
        raise InputError(
            f"{kind} needs times, and the inputs have none. Write a table such as .csv, or give a "
            "recogniser's JSON, CTM, SRT or VTT."
        )
    if untimed := set(answers["task"][has_text]) - set(answers["task"][has_times]):
        raise InputError(
            f"{kind} needs times, and no system has any for {min(untimed)!r}. Write .csv instead."
        )
    if ending in _SUBTITLES and len(recordings) > 1:
        raise InputError(
            f"{kind} holds one recording, and there are {len(recordings)}. Write .stm or .ctm, or give each "
            "system's file of one recording."
        )


def _has_times(cues: tuple[Cue, ...]) -> bool:
    return any(not (math.isnan(cue.start) and math.isnan(cue.end)) for cue in cues)


def format_timed(
    texts: "pd.Series[str]",
    words: pd.DataFrame,
    answers: pd.DataFrame,
    ending: str,
    checked: Mapping[Any, Sequence[range]] | None = None,
) -> str:
    """The content of a transcript's file.

    Args:
        texts: The merged texts by task.
        words: Their `task`, `word` and `confidence`, for CTM.
        answers: From `read_systems`, with any `times`.
        ending: One of `TIMED_ENDINGS`.
        checked: By task, where the passages that a person checked are in its text.

    >>> cues = (Cue("Hello.", 1, 1.5, "Ann"),)
    >>> answers = pd.DataFrame({"task": ["call"], "text": ["Hello."], "times": [cues]})
    >>> words = pd.DataFrame({"task": ["call"], "word": ["Hello"], "confidence": [1.0]})
    >>> format_timed(pd.Series({"call": "Hello."}), words, answers, ".srt").splitlines()
    ['1', '00:00:01,000 --> 00:00:01,500', 'Ann: Hello.', '']
    """
    check_timed(answers, ending)
    final, passages = texts.to_dict(), checked or {}
    timelines = {
        task: timeline_of(task, final[task], own, passages.get(task, ()))
        for task, own in answers.groupby("task")
    }
    if ending not in _NEED_NO_TIMES:
        timelines = {task: _never_untimed(task, each) for task, each in timelines.items()}
    if ending == ".ctm":
        rows = words.groupby("task")[["word", "confidence"]]
        confidences = {task: own.itertuples(index=False) for task, own in rows}
        return "".join(format_ctm(each, confidences.get(task, ())) for task, each in timelines.items())
    if ending == ".stm":
        return "".join(map(format_stm, timelines.values()))
    if ending in _SUBTITLES:
        return _SUBTITLES[ending](_as_one(list(timelines.values())))
    named = {str(task): timeline for task, timeline in timelines.items()}
    return _format_text(named) if ending == ".txt" else format_seglst(named)


def _never_untimed(task: object, timeline: Timeline) -> Timeline:
    """A correction may give words to a recording in which the systems heard none."""
    if not timeline.tokens or not math.isnan(timeline.tokens[0].start):
        return timeline
    logger.warning(f"No system has a time for any word of {str(task)!r}. They are placed from 0 s on.")
    tokens = [
        token._replace(start=round(WORD_SECONDS * at, 3), end=round(WORD_SECONDS * (at + 1), 3))
        for at, token in enumerate(timeline.tokens)
    ]
    return timeline._replace(tokens=tokens)


def _as_one(channels: list[Timeline]) -> Timeline:
    """A channel stands for a speaker, unless its speakers have names that no other channel has."""
    if len(channels) == 1:
        return channels[0]
    voices = [{token.speaker for token in each.tokens} for each in channels]
    counts, text, tokens = Counter(chain(*voices)), "", []
    for each, own in zip(channels, voices, strict=True):
        side = to_display(each.channel)
        names = {
            name: f"{side} ({name})" if name and len(own) > 1 else side
            for name in own
            if not name or counts[name] > 1
        }
        tokens += [
            Token(first + len(text), last + len(text), start, end, names.get(speaker, speaker))
            for first, last, start, end, speaker in each.tokens
        ]
        text += f"{each.text}\n" * bool(each.tokens)
    return Timeline(channels[0].recording, "", text, tokens, any(each.is_by_word for each in channels))


def _format_text(timelines: dict[str, Timeline]) -> str:
    paragraphs = []
    for task, timeline in timelines.items():
        paragraphs += [f"== {task} =="] * (len(timelines) > 1)
        if all(math.isnan(token.start) and not token.speaker for token in timeline.tokens):
            paragraphs += filter(None, [timeline.text.strip()])  # With its own line breaks.
            continue
        for cue in paragraphs_of(timeline):
            clock = "" if math.isnan(cue.start) else f"[{to_clock(cue.start)}] "
            paragraphs.append(clock + f"{to_display(cue.speaker)}: " * bool(cue.speaker) + cue.text)
    return "\n".join(f"{paragraph}\n" for paragraph in paragraphs)


def to_clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest:02}"
