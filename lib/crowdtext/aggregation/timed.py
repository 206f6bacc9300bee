"""Merged texts with times, as CTM, SRT or VTT. A word takes its time from the systems that have one."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.review.corrections import corrected_words
from crowdtext.errors import InputError
from crowdtext.formats.answers.recognisers_formats import Cue
from crowdtext.runtime.arrays import Floats
from crowdtext.text.spoken import said
from crowdtext.text.tokens import split_typed, to_keys

ENDINGS = (".ctm", ".srt", ".vtt")
# A subtitle has two lines at most, and ends at a pause or after a sentence.
LINE_LETTERS, CUE_LETTERS, CUE_SECONDS, PAUSE_SECONDS = 42, 76, 7.0, 1.0
WORD_SECONDS = 0.3  # For a word before the first known time or after the last.


class Token(NamedTuple):
    """A `form` as it was written, what stood `before` and `after` it, and the `words` that it stands for."""

    form: str
    before: str
    after: str
    words: tuple[str, ...]


def tokens_of(text: str) -> list[Token]:
    pieces = split_typed(text)
    spoken = map(said, to_keys(text).split())
    return list(map(Token, pieces[1::2], pieces[:-1:2], pieces[2::2], spoken))


def check_timed(answers: pd.DataFrame, ending: str) -> None:
    """Raise InputError unless these answers can give a file with this ending. It needs no merging."""
    kind, tasks = ending[1:].upper(), answers["task"].unique()
    if "times" not in answers:
        raise InputError(
            f"{kind} needs times, and the inputs have none. Write a table such as .csv, or give a "
            "recogniser's CTM, SRT, VTT or Whisper JSON."
        )
    has_times, has_text = answers["times"].map(len) > 0, answers["text"].str.contains(r"\w")
    if untimed := set(answers["task"][has_text]) - set(answers["task"][has_times]):
        raise InputError(
            f"{kind} needs times, and no system has any for {min(untimed)!r}. Write .csv instead."
        )
    if ending != ".ctm" and len(tasks) > 1:
        raise InputError(
            f"An {kind} file holds one recording, and there are {len(tasks)}. Write .ctm, or give each "
            "system's file of one recording."
        )


def format_timed(
    fitted: Fast, answers: pd.DataFrame, ending: str, corrections: "pd.Series[str] | None" = None
) -> str:
    """The content of a CTM, SRT or VTT file.

    Args:
        fitted: An aggregator that was fitted on `answers`.
        answers: From `read_systems`, with `times`.
        ending: ".ctm", ".srt" or ".vtt".
        corrections: Final texts by task, which replace the merged ones.

    >>> answers = pd.DataFrame({"task": ["call"], "text": ["Hello."], "times": [(Cue("Hello.", 1, 1.5),)]})
    >>> format_timed(Fast(as_typed=True).fit(answers), answers, ".srt").splitlines()
    ['1', '00:00:01,000 --> 00:00:01,500', 'Hello.', '']
    """
    check_timed(answers, ending)
    texts, words = fitted.texts_, fitted.words_
    if corrections is not None:
        texts, words = corrected_words(fitted, corrections)
    if ending == ".ctm":
        return "".join(_ctm_lines(words, answers))
    tokens = tokens_of(texts.iloc[0])
    blocks = ["WEBVTT"] * (ending == ".vtt")
    for number, cue in enumerate(_subtitles(tokens, _times(tokens, answers["times"].tolist())), start=1):
        times = f"{_clock(cue.start)} --> {_clock(cue.end)}"
        text = textwrap.fill(cue.text, LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
        if ending == ".vtt":
            blocks.append(f"{times}\n{html.escape(text, quote=False)}")
        else:
            blocks.append(f"{number}\n{times.replace('.', ',')}\n{text.replace('-->', '->')}")
    return "".join(f"{block}\n\n" for block in blocks)


def _ctm_lines(words: pd.DataFrame, answers: pd.DataFrame) -> Iterator[str]:
    by_task = dict(iter(answers.groupby("task")))
    for task, own in words.groupby("task"):
        channel = next(filter(None, by_task[task].get("channel", ())), "1")
        recording = re.sub(r"\s", "_", next(filter(None, by_task[task].get("recording", ())), str(task)))
        spoken = [tuple(word for token in tokens_of(form) for word in token.words) for form in own["word"]]
        times = _times([Token("", "", "", each or ("",)) for each in spoken], by_task[task]["times"].tolist())
        for word, confidence, (start, end) in zip(own["word"], own["confidence"], times, strict=True):
            yield f"{recording} {channel} {start:.3f} {end - start:.3f} {word} {confidence:.3f}\n"


def _times(tokens: Sequence[Token], systems: list[tuple[Cue, ...]]) -> Floats:
    """(tokens, 2) starts and ends, which never run backwards."""
    words = [word for token in tokens for word in token.words]
    if not words:
        return np.zeros((0, 2))
    # A system that times each word is believed before one that times whole phrases.
    timed = [cues for cues in systems if cues]
    by_word = [cues for cues in timed if sum(" " in cue.text for cue in cues) < len(cues) / 10]
    edges = (
        _median_times(words, by_word).combine_first(_median_times(words, timed)).reindex(range(len(words)))
    )
    flat = edges.to_numpy(dtype=float).ravel()
    known, place = np.flatnonzero(~np.isnan(flat)), (np.arange(len(flat)) + 1) // 2
    if len(known):
        inside = np.interp(place, place[known], flat[known])
        beyond = place - place.clip(place[known[0]], place[known[-1]])
        flat = np.where(np.isnan(flat), inside + WORD_SECONDS * beyond, flat)
    else:
        flat = np.interp(place, [0, len(words)], [timed[0][0].start, timed[0][-1].end] if timed else [0, 0])
    # Sorting leaves a time that is out of place no hold on those after it.
    spans = np.sort(flat.clip(min=0)).round(3).reshape(-1, 2)
    stops = np.cumsum([len(token.words) for token in tokens])
    return np.column_stack([spans[np.append(0, stops[:-1]), 0], spans[stops - 1, 1]])


def _median_times(words: list[str], systems: list[tuple[Cue, ...]]) -> pd.DataFrame:
    """By its place, the start and end of each word that a system has, or has another in place of."""
    rows = []
    for cues in systems:
        own = [word for cue in cues for word in _spread(cue)]
        for step in Levenshtein.opcodes(words, [word.text for word in own]):
            if step.tag in ("equal", "replace"):
                matched = enumerate(own[step.dest_start : step.dest_end], start=step.src_start)
                rows += [(place, word.start, word.end) for place, word in matched]
    return pd.DataFrame(rows, columns=["place", "start", "end"], dtype=float).groupby("place").median()


def _spread(cue: Cue) -> list[Cue]:
    """A cue's spoken words, which share its time by their lengths."""
    words = [word for token in tokens_of(cue.text) for word in token.words]
    letters = list(accumulate((len(word) + 1 for word in words), initial=0))
    edges = [cue.start + (cue.end - cue.start) * each / max(letters[-1], 1) for each in letters]
    return list(map(Cue, words, edges, edges[1:]))


def _subtitles(tokens: list[Token], times: Floats) -> Iterator[Cue]:
    text, start, end = "", 0.0, 0.0
    for place, (token, (begins, ends)) in enumerate(zip(tokens, times.tolist(), strict=True)):
        closing, space, opening = re.sub(r"\s+", " ", token.before).partition(" ")
        if place == 0:
            text, start = token.before.lstrip(), begins
        elif (
            (space or not token.form.isascii())
            and end > start
            and (
                (re.search("[.?!。？！]", closing) and len(text) > LINE_LETTERS / 2)
                or len(text + token.form) >= CUE_LETTERS
                or ends - start > CUE_SECONDS
                or begins - end > PAUSE_SECONDS
            )
        ):
            yield Cue(text + closing, start, end)
            text, start = opening, begins
        else:
            text += closing + space + opening
        text, end = text + token.form, ends
    if tokens:
        yield Cue(text + tokens[-1].after.rstrip(), start, max(end, start + 0.001))


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
