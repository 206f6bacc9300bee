"""A task as the review page shows it: in passages short enough to compare with each worker's by eye."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np
import regex

from crowdtext.aggregation.review.partly_checked import Part, matching_places, part_holding
from crowdtext.aggregation.review.places import Departure, Located, Word, starts_and_keys
from crowdtext.formats.transcripts.labels import to_display
from crowdtext.formats.transcripts.timeline.words import Word as Spoken
from crowdtext.formats.transcripts.writing import to_clock

UNCERTAIN_BELOW = 0.9
# In words: a text this long is cut, at the first sentence's end past the shortest length.
LONG_TEXT, SHORTEST_PASSAGE, LONGEST_PASSAGE = 120, 25, 60

_SENTENCE_END = regex.compile(r"(?:\p{Sentence_Terminal}\p{P}*\s*|\n\s*)$")

# Plain text; an uncertain word and its confidence; or a departure's text, its reason and what was typed.
Piece = str | tuple[str, float] | tuple[str, str, str]


class Passage(NamedTuple):
    """The merged text is its `pieces` and then `gap`. If it was checked, `final` stands in for the pieces."""

    pieces: list[Piece]
    gap: str
    answers: list[str]
    final: str | None
    speaker: str | None = None
    time: str | None = None


def passages(
    merged: Located, answers: list[str], parts: list[Part] | None = None, spoken: Sequence[Spoken] = ()
) -> list[Passage]:
    """The `merged` text and the `answers`, cut at the same places. `parts` are a partly checked text's.

    With the text's `spoken` words, each speaker's turn starts a passage, and each passage has its time.

    >>> passages(Located("We sail.", [Word(3, 7, 0.5)], []), ["we sell"])[0][:3]
    (['We ', ('sail', 0.5), '.'], '', ['we sell'])
    """
    text, marks = merged.text, _marks(merged)
    starts, keys = starts_and_keys(text) if parts or spoken or len(text) > LONG_TEXT else ([], [])
    if not parts and not spoken and len(keys) <= LONG_TEXT:
        return [Passage(_pieces(text, marks, 0, len(text)), "", answers, None)]
    end = len(text.rstrip())
    turns = [word.place for before, word in pairwise(spoken) if word.speaker != before.speaker]
    parts = [
        each for part in parts or [Part(0, end, text[end:], None)] for each in _by_turn(text, part, turns)
    ]
    parts = [each for part in parts for each in _cut(text, part)]
    own_marks: list[list[Word | Departure]] = [[] for _ in parts]
    for mark in marks:
        own_marks[part_holding(parts, mark)].append(mark)
    cuts = np.searchsorted(starts, [part.start for part in parts[1:]]).tolist()
    typed = [_cut_like(answer, keys, cuts) for answer in answers]
    return [
        Passage(
            _pieces(text, own_marks[at], start, stop),
            gap,
            [each[at] for each in typed],
            final,
            *_heading(spoken, start),
        )
        for at, (start, stop, gap, final) in enumerate(parts)
    ]


def _heading(spoken: Sequence[Spoken], place: int) -> tuple[str | None, str | None]:
    if not spoken:
        return None, None
    word = spoken[max(bisect_right(spoken, place, key=lambda word: word.place) - 1, 0)]
    return to_display(word.speaker) or None, None if isnan(word.start) else to_clock(word.start)


def _by_turn(text: str, part: Part, turns: list[int]) -> Iterator[Part]:
    start = part.start
    for cut in (
        turns[bisect_right(turns, start) : bisect_left(turns, part.stop)] if part.final is None else ()
    ):
        stop = start + len(text[start:cut].rstrip())
        yield Part(start, stop, text[stop:cut], None)
        start = cut
    yield part._replace(start=start)


def _marks(merged: Located) -> list[Word | Departure]:
    uncertain = [word for word in merged.words if word.confidence < UNCERTAIN_BELOW]
    # A departure is first among those that start together, so that it covers its uncertain words.
    return sorted([*merged.departures, *uncertain], key=lambda mark: mark.start)


def _pieces(text: str, marks: Iterable[Word | Departure], done: int, stop: int) -> list[Piece]:
    pieces: list[Piece] = []
    for mark in marks:
        first, last = (min(max(edge, done), stop) for edge in (mark.start, mark.stop))
        if isinstance(mark, Departure):
            pieces += [text[done:first], (text[first:last], mark.reason, mark.typed)]
            done = last
        elif first < last:
            pieces += [text[done:first], (text[first:last], round(mark.confidence, 2))]
            done = last
    return [piece for piece in [*pieces, text[done:stop]] if piece]


def _cut(text: str, part: Part) -> Iterator[Part]:
    """A checked passage stays as it was reviewed."""
    start, own = part.start, text[part.start : part.stop]
    starts, last = starts_and_keys(own)[0] if part.final is None else [], 0
    for at in range(SHORTEST_PASSAGE, len(starts) - SHORTEST_PASSAGE // 2):
        if at - last >= LONGEST_PASSAGE or (
            at - last >= SHORTEST_PASSAGE and _SENTENCE_END.search(own[starts[at - 1] : starts[at]])
        ):
            cut = part.start + starts[at]
            stop = start + len(text[start:cut].rstrip())
            yield Part(start, stop, text[stop:cut], None)
            start, last = cut, at
    yield part._replace(start=start)


def _cut_like(answer: str, keys: list[str], cuts: list[int]) -> list[str]:
    starts, own = starts_and_keys(answer)
    offsets = [*starts, len(answer)]
    edges = [0, *(offsets[place] for place in matching_places(keys, own, cuts)), len(answer)]
    return [answer[start:stop].strip() for start, stop in pairwise(edges)]
