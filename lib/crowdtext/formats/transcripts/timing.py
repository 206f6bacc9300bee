"""When each word of a merged text was said. It takes its time from the systems that have one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.formats.transcripts.transcript import Cue
from crowdtext.runtime.arrays import Floats
from crowdtext.text.spoken import said
from crowdtext.text.tokens import split_typed, to_keys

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


def times_of(tokens: Sequence[Token], systems: list[tuple[Cue, ...]]) -> Floats:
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
