"""A long text of which a person has checked some passages. Those are final, and the rest is merged anew."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from crowdtext.aggregation.review.places import Departure, Located, Word, starts_and_keys
from crowdtext.text.normalising import join_words

LETTERS_IN_A_WORD = 5
# In edits: the cost of each merged word that a checked passage replaces. It keeps a new word beside one.
REPLACING = 0.25


class Reviewed(NamedTuple):
    """A passage as it was `merged` for the review, and its `final` text if it was checked."""

    merged: str
    final: str | None


class Part(NamedTuple):
    """A merged text's characters from `start` to `stop`, the `gap` after, and any `final` text for them."""

    start: int
    stop: int
    gap: str
    final: str | None


@dataclass(frozen=True)
class PartlyChecked:
    """All of a text's passages, since the unchecked ones show where the others belong."""

    passages: tuple[Reviewed, ...]

    def parts_of(self, text: str) -> list[Part]:
        """`text`, which may differ from the one that was reviewed, cut around each checked passage.

        >>> reviewed = PartlyChecked((Reviewed("We sail.", None), Reviewed("Bring tea.", "Bring rum.")))
        >>> reviewed.parts_of("We all sail. Bring tea.")[1]
        Part(start=13, stop=23, gap='', final='Bring rum.')
        """
        starts, keys = starts_and_keys(text)
        passages = [Reviewed("", None), *self.passages, Reviewed("", None)]
        offsets = [0, *starts[1:], len(text)]
        edges = [offsets[edge] for edge in _edges(passages, keys)]
        stretches: list[tuple[int, int, str | None]] = []
        for (start, stop), (_, final) in zip(pairwise(edges), passages, strict=True):
            if final is None and stretches and stretches[-1][2] is None:
                start = stretches.pop()[0]
            if final is not None or start < stop:
                stretches.append((start, stop, final))
        texts, parts = [text[start:stop] if final is None else final for start, stop, final in stretches], []
        for at, (start, stop, final) in enumerate(stretches):
            end = start + len(text[start:stop].rstrip())
            seam = [texts[at][-1:], "".join(texts[at + 1 :])[:1]]
            was_joined = start < end < len(text)
            space = " " * (not was_joined and all(seam) and " " in join_words(seam))
            parts.append(Part(start, end, text[end:stop] or space, final))
        return parts

    def likeness_to(self, text: str) -> float:
        """From 0 to 1: how alike `text` is to the one that was reviewed."""
        reviewed = [key for passage in self.passages for key in _keys(passage.merged)]
        return Indel.normalized_similarity(reviewed, _keys(text))


def _keys(text: str) -> list[str]:
    return starts_and_keys(text)[1]


def matching_places(keys: list[str], other: list[str], places: Sequence[int]) -> list[int]:
    """For some `places` among `keys`, those among the `other` ones. Extra words go before a place."""
    found = np.full(len(keys) + 1, len(other))
    for edit in Levenshtein.opcodes(keys, other, score_hint=len(keys) // 10):
        steps = np.arange(edit.src_end - edit.src_start) * (edit.tag != "delete")
        found[edit.src_start : edit.src_end] = edit.dest_start + steps
    return list(found[list(places)].tolist())


def _edges(passages: list[Reviewed], keys: list[str]) -> list[int]:
    """Where each passage starts among `keys`, and where the last ends."""
    merged = [_keys(passage.merged) for passage in passages]
    finals = [_keys(passage.final or "") for passage in passages]
    old_edges = list(accumulate(map(len, merged[:-1])))
    # By pairs, since lone words would match anywhere in a stretch that only one side has.
    old_pairs = _pairs([key for own in merged for key in own])
    edges = [0, *matching_places(old_pairs, _pairs(keys), old_edges), len(keys)]

    def misfit(at: int, start: int, stop: int) -> float:
        # A word at the edge is a checked passage's if it stands in for a merged word, or matches a typed one.
        own = keys[start:stop]
        if passages[at].final is None:
            return 2 * _distance(merged[at], own)
        return _distance(merged[at], own) + _distance(finals[at], own, Indel.distance) + REPLACING * len(own)

    for at in range(1, len(passages)):
        if passages[at - 1].final is not None or passages[at].final is not None:
            first, last = edges[at - 1], edges[at + 1]
            costs = [misfit(at - 1, first, cut) + misfit(at, cut, last) for cut in range(first, last + 1)]
            edges[at] = first + int(np.argmin(costs))
    return edges


def _pairs(keys: list[str]) -> list[str]:
    return [" ".join(pair) for pair in pairwise([*keys, ""])]


def _distance(keys: list[str], other: list[str], edits: Callable[..., int] = Levenshtein.distance) -> float:
    return edits(keys, other) + edits("".join(keys), "".join(other)) / LETTERS_IN_A_WORD


@dataclass(frozen=True)
class Revised:
    """A `merged` text with its checked passages put in."""

    merged: Located
    parts: list[Part]

    @property
    def _texts(self) -> list[tuple[str, str]]:
        return [
            (self.merged.text[start:stop] if final is None else final, gap)
            for start, stop, gap, final in self.parts
        ]

    @property
    def checked(self) -> list[range]:
        """Where the checked passages are in `text`."""
        starts = accumulate((len(text + gap) if text else 0 for text, gap in self._texts), initial=0)
        return [
            range(at, at + len(part.final))
            for at, part in zip(starts, self.parts, strict=False)
            if part.final
        ]

    @property
    def text(self) -> str:
        texts = self._texts
        pieces = [piece for text, gap in texts if text for piece in (text, gap)]
        return "".join(pieces[:-1]) + (texts[-1][1] if pieces else "")

    @property
    def words(self) -> list[tuple[str, float]]:
        """Each with its confidence."""
        text, words = self.merged.text, []
        for start, stop, _, final in self.parts:
            if final is None:
                own = (word for word in self.merged.words if start <= word.start < min(stop, word.stop))
                words += [(text[word.start : word.stop], word.confidence) for word in own]
            else:
                words += [(word, 1.0) for word in final.split()]
        return words

    def expected_errors(self, before: float) -> float:
        return self._unchecked_share(before, lambda confidence: 1 - confidence)

    def confidence(self, before: float) -> float:
        if not before:
            return 0.0
        surprise = self._unchecked_share(-np.log(before), lambda confidence: -np.log(max(confidence, 1e-9)))
        return float(np.exp(-surprise))

    def overruled(self, before: int) -> int:
        places = [each for each in self.merged.departures if each.reason == "overruled"]
        unchecked = [each for each in places if not self._is_checked(each)]
        return before if unchecked == places else min(before, sum(map(self._size, unchecked)))

    def _is_checked(self, place: Word | Departure) -> bool:
        return self.parts[part_holding(self.parts, place)].final is not None

    def _size(self, place: Departure) -> int:
        return max(len(_keys(place.typed)), len(_keys(self.merged.text[place.start : place.stop])))

    def _unchecked_share(self, total: float, doubt_of: Callable[[float], float]) -> float:
        """What the words' confidences don't explain is put down to dropped words, and then spread evenly."""
        words, dropped = (
            self.merged.words,
            [each for each in self.merged.departures if each.start == each.stop],
        )
        left, unchecked = total, 0.0
        for places, doubts in (
            (words, [doubt_of(word.confidence) for word in words]),
            (dropped, list(map(self._size, dropped))),
            (words, [total] * len(words)),
        ):
            if (explained := min(left, sum(doubts))) > 0:
                is_unchecked = [not self._is_checked(place) for place in places]
                unchecked += explained * float(np.average(is_unchecked, weights=doubts))
                left -= explained
        return unchecked + left


def part_holding(parts: Sequence[Part], place: Word | Departure) -> int:
    """A place with no characters goes with the word before it."""
    is_point = place.start == place.stop
    return max(bisect_right(parts, place.start - is_point, key=lambda part: part.start) - 1, 0)
