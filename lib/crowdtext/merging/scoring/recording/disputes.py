"""The places where the recogniser and a merged text differ, and the phrases that might belong there."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from crowdtext.merging.scoring.recording.edits import (
    Edit,
    Hearing,
    Phrase,
    Words,
    edits_between,
    parts_of,
    resemblances,
    shared_places,
)
from crowdtext.merging.scoring.recording.limits import Limits
from crowdtext.runtime.arrays import Floats

# Two texts that resemble each other less are of different recordings. By chance, they reach about 0.4.
RELATED = 0.55
# So they are, if the answer that is nearest to the recogniser's text is this much nearer to another answer.
MUCH_NEARER = 0.3
# Chinese characters seldom meet by chance, and a misheard word keeps none of its own.
RELATED_IN_HAN = 0.3
_HAN = regex.compile(r"\p{Han}")
# An answer with a smaller share of the words of both texts has no say, unless its letters are related.
LEAST_SHARED = 0.3


class Option(NamedTuple):
    """A phrase, the `parts` that make it from the recogniser's, and the answers that have it.

    Where nobody typed it, the parts' `at` is in the merged text.
    """

    keys: Phrase
    parts: Sequence[Edit]
    typists: list[int]


class Dispute(NamedTuple):
    """`edit` turns the recogniser's phrase into the merged text's. Those are the first two `options`.

    `typed` is roughly what each answer has there. Only the options that are `allowed` may win.
    """

    edit: Edit
    options: list[Option]
    typed: list[Phrase]
    allowed: list[bool]

    @property
    def merged(self) -> slice:
        return slice(self.edit.at, self.edit.at + len(self.edit.keys))


HEARD, MERGED = 0, 1


class Comparison:
    """One task: its `merged` words and their `sureness` from text alone, the `hearing`, and the `answers`.

    The recogniser `leads` if the whole file shows it to be more reliable than a worker.
    """

    def __init__(
        self,
        merged: Words,
        sureness: Floats,
        hearing: Hearing,
        answers: list[Words],
        is_english: bool,
        by_recognisers: bool = False,
        leads: bool = False,
    ) -> None:
        self.by_recognisers, self.leads = by_recognisers, leads
        self.merged, self.sureness, self.hearing, self.is_english = merged, sureness, hearing, is_english
        heard = hearing.words.keys
        to_heard, to_merged = (
            np.array([Indel.normalized_similarity(each.keys, keys) for each in answers])
            for keys in (heard, merged.keys)
        )
        self.likeness = float(to_heard.max())
        resemblance = resemblances(hearing.words, answers)
        nearest = answers[resemblance.argmax()]
        accord = resemblances(nearest, [each for each in answers if each is not nearest]).max(initial=0)
        is_han = 2 * len(_HAN.findall(said := "".join(heard))) > len(said)
        least = RELATED_IN_HAN if is_han else max(RELATED, accord - MUCH_NEARER)
        self.is_related = bool(merged.keys) and resemblance.max() >= least
        is_kept = (np.maximum(to_heard, to_merged) >= LEAST_SHARED) | (to_merged == to_merged.max())
        is_kept |= resemblance >= RELATED
        self.answers = [each for each, kept in zip(answers, is_kept, strict=True) if kept]
        weights = np.exp(3 * (to_heard + to_merged)[is_kept])
        self.weights: Floats = weights / weights.sum()
        self.heard_at = shared_places(heard, merged.keys)
        self.agreed = np.flatnonzero(self.heard_at >= 0)

    @cached_property
    def distances(self) -> tuple[float, float]:
        """In words, on average: from an answer to the recogniser's text, and to another answer."""
        if (count := len(self.answers)) == 1:
            return 0, 0
        keys = [each.keys for each in self.answers]
        apart = cdist(keys, [self.hearing.words.keys, *keys], scorer=Levenshtein.distance)
        return float(apart[:, 0].mean()), float(apart[:, 1:].sum() / (count * (count - 1)))

    @cached_property
    def typed_words(self) -> set[str]:
        return {key for answer in self.answers for key in answer.keys}

    @cached_property
    def parts(self) -> list[list[Edit]]:
        """Each answer's edits of the recogniser's words, in order."""
        heard = self.hearing.words.keys
        return [
            [part for edit in edits_between(heard, answer.keys) for part in parts_of(edit, heard)]
            for answer in self.answers
        ]

    @cached_property
    def disputes(self) -> list[Dispute]:
        edits = edits_between(self.hearing.words.keys, self.merged.keys)
        return [dispute for edit in edits if (dispute := self._dispute(edit))]

    def source(self, dispute: Dispute, option: Option) -> list[tuple[Words, int]]:
        """Its words in its most reliable typist's answer, or else in the recogniser's and the merged text."""
        done = dispute.edit.start
        # Many recognisers write no capitals, where Whisper does.
        if option.typists and (option.parts or not self.by_recognisers):
            typist = max(option.typists, key=lambda answer: self.weights[answer])
            at = bisect_left(self.parts[typist], done, key=lambda part: part.start)
            last = self.parts[typist][at - 1] if at else Edit(0, 0, (), 0)
            start = last.at + len(last.keys) + done - last.stop
            return [(self.answers[typist], start + step) for step in range(len(option.keys))]
        words = []
        for part in [*option.parts, Edit(dispute.edit.stop, dispute.edit.stop, (), 0)]:
            words += [(self.hearing.words, at) for at in range(done, part.start)]
            words += [(self.merged, part.at + step) for step in range(len(part.keys))]
            done = part.stop
        return words

    def _dispute(self, edit: Edit) -> Dispute | None:
        own = parts_of(edit, self.hearing.words.keys)
        options = {
            keys: Option(keys, parts, []) for parts in ([], own) for keys in [self._apply(edit, parts)]
        }
        typed = []
        for answer, parts in enumerate(self.parts):
            near = _touching(parts, edit)
            typed.append(keys := self._apply(edit, near))
            if all(edit.start <= part.start and part.stop <= edit.stop for part in near):
                if keys not in options or not options[keys].typists:
                    options[keys] = Option(keys, near, [])
                options[keys].typists.append(answer)
        # Its lead in the file may be in another language than this task's.
        leads = self.leads and (self.is_english or self.distances[0] <= self.distances[1])
        limits = Limits(self.hearing.words, self.merged, edit, typed, self.is_english, leads)
        if not limits.sound_can_tell() or (self.by_recognisers and limits.is_whispers_style()):
            return None
        for at in range(len(own)):  # Either side may be right in part.
            for parts in (own[at : at + 1], own[:at] + own[at + 1 :]):
                options.setdefault(keys := self._apply(edit, parts), Option(keys, parts, []))
        allowed = [limits.may_win(each.keys, len(each.typists)) for each in options.values()]
        if self.by_recognisers:  # The listener errs as they do, so it adds one vote and settles a tie.
            needed = typed.count(edit.keys) - 1
            allowed = [
                may and (each.keys == edit.keys or len(each.typists) >= needed)
                for may, each in zip(allowed, options.values(), strict=True)
            ]
        return Dispute(edit, list(options.values()), typed, allowed)

    def _apply(self, edit: Edit, parts: Sequence[Edit]) -> Phrase:
        heard, keys, done = self.hearing.words.keys, [], edit.start
        for part in parts:
            keys += [*heard[done : part.start], *part.keys]
            done = part.stop
        return (*keys, *heard[done : edit.stop])


def _touching(parts: list[Edit], edit: Edit) -> list[Edit]:
    """Those that change its words, or add some at its ends."""
    first = bisect_left(parts, edit.start, key=lambda part: part.stop)
    near = parts[first : bisect_right(parts, edit.stop, key=lambda part: part.start)]
    return [
        part
        for part in near
        if part.start == part.stop or (part.start < edit.stop and edit.start < part.stop)
    ]
