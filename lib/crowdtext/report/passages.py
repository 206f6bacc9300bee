"""A task as the review page shows it: in passages short enough to compare with each worker's by eye."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from crowdtext.writing_systems import UNSPACED

UNCERTAIN_BELOW = 0.9
LONGEST_GAP = 200  # In characters, between two words.
# In words: a text this long is cut, at the first sentence's end past the shortest length.
LONG_TEXT, SHORTEST_PASSAGE, LONGEST_PASSAGE = 120, 25, 60

_WORD = regex.compile(rf"{UNSPACED}[\p{{M}}\p{{Po}}]*|[\S--{UNSPACED}]+", regex.V1)
_PUNCTUATION = regex.compile(r"\p{P}+")
_SENTENCE_END = regex.compile(r"(?:\p{Sentence_Terminal}\p{P}*\s*|\n\s*)$")

Span = tuple[int, int, float]


class Passage(NamedTuple):
    """The text is its `pieces` and then `gap`. An uncertain piece comes with its confidence."""

    pieces: list[str | tuple[str, float]]
    gap: str
    answers: list[str]


def uncertain_spans(text: str, words: Iterable[tuple[str, float]]) -> Iterator[Span]:
    """Where the uncertain ones of the text's words are. One that was respelt or recased since is missed."""
    done = 0
    for word, confidence in words:
        if (at := text.find(word, done, done + len(word) + LONGEST_GAP)) >= 0:
            done = at + len(word)
            if confidence < UNCERTAIN_BELOW:
                yield at, done, round(confidence, 2)


def pieces_of(text: str, spans: Iterable[Span], start: int, stop: int) -> list[str | tuple[str, float]]:
    pieces: list[str | tuple[str, float]] = []
    for first, last, confidence in spans:
        if first < stop:
            pieces += [text[start:first], (text[first : min(last, stop)], confidence)]
            start = last
    return [piece for piece in [*pieces, text[start:stop]] if piece]


def passages(text: str, spans: Iterable[Span], answers: list[str]) -> list[Passage]:
    """`text` and the `answers`, cut at the same places.

    >>> passages("We sail.", [(3, 7, 0.5)], ["we sell"])
    [Passage(pieces=['We ', ('sail', 0.5), '.'], gap='', answers=['we sell'])]
    """
    starts, keys = _words(text) if len(text) > LONG_TEXT else ([], [])
    if len(keys) <= LONG_TEXT:
        return [Passage(pieces_of(text, spans, 0, len(text)), "", answers)]
    cuts = list(_cuts(text, starts))
    edges = [0, *(starts[cut] for cut in cuts), len(text)]
    own_spans: list[list[Span]] = [[] for _ in edges[1:]]
    for span in spans:
        own_spans[np.searchsorted(edges, span[0], "right") - 1].append(span)
    typed, result = [_cut_like(answer, keys, cuts) for answer in answers], []
    for at, (start, stop) in enumerate(pairwise(edges)):
        end = start + len(text[start:stop].rstrip())
        pieces = pieces_of(text, own_spans[at], start, end)
        result.append(Passage(pieces, text[end:stop], [each[at] for each in typed]))
    return result


def _words(text: str) -> tuple[list[int], list[str]]:
    found = list(_WORD.finditer(text))
    return [each.start() for each in found], [_PUNCTUATION.sub("", each[0]).lower() for each in found]


def _cuts(text: str, starts: list[int]) -> Iterator[int]:
    """The words that begin a passage, but for the first."""
    last = 0
    for at in range(SHORTEST_PASSAGE, len(starts) - SHORTEST_PASSAGE // 2):
        if at - last >= LONGEST_PASSAGE or (
            at - last >= SHORTEST_PASSAGE and _SENTENCE_END.search(text[starts[at - 1] : starts[at]])
        ):
            yield (last := at)


def _cut_like(answer: str, keys: list[str], cuts: list[int]) -> list[str]:
    starts, own = _words(answer)
    places = np.zeros(len(keys), dtype=np.int64)
    for edit in Levenshtein.opcodes(keys, own, score_hint=len(keys) // 10):
        steps = np.arange(edit.src_end - edit.src_start) * (edit.tag != "delete")
        places[edit.src_start : edit.src_end] = edit.dest_start + steps
    edges = [0, *np.array([*starts, len(answer)])[places[cuts]].tolist(), len(answer)]
    return [answer[start:stop].strip() for start, stop in pairwise(edges)]
