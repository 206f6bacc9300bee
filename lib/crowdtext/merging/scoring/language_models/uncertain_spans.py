"""The stretches of a task that `Fast` isn't sure of, and the phrases that might belong there."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from rapidfuzz.distance import Indel

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.proposals import Blank, Predictor, propose
from crowdtext.runtime.arrays import Floats, Strings
from crowdtext.text.english import UNKNOWN, english, letters

LONGEST_SPAN = 5
LEAST_RIVAL = 0.02
# A slot gets proposals when it is at least this likely that nobody typed its word.
LEAST_MISSING = 0.05
LIKELIEST, TYPED, PROPOSED = 7, 3, 3
WORDS_AFTER = 10
CONTEXT_SLOTS = 40
LEAST_LIKENESS = 0.3  # The share of their letters that a word and a mishearing of it have in common.

Phrase = tuple[str, ...]
# A slot's words, with "" for the gap, and their probabilities.
Choices = dict[str, float]


def joined(*phrases: Phrase) -> str:
    return " ".join(word for phrase in phrases for word in phrase if word)


def words_from(words: Phrase | Strings, start: int, stop: int, count: int) -> Phrase:
    """The first `count` from those slots, however many gaps lie between."""
    return tuple(islice(filter(None, map(words.__getitem__, range(start, stop))), count))


@dataclass
class UncertainSpan:
    """Adjacent slots, and phrases with a word or "" for each of them. The first phrase is `Fast`'s choice.

    Attributes:
        choices: Each slot's typed words, then its proposed ones.
        scores: For each phrase, the language model's log probability up to its end and up to the end of
            `after`, and the number of tokens.
    """

    start: int
    choices: list[Choices]
    before: Phrase
    after: Phrase
    ends_text: bool
    phrases: list[Phrase]
    scores: list[tuple[float, float, float]] = field(default_factory=list)

    @property
    def slots(self) -> slice:
        return slice(self.start, self.start + len(self.choices))

    def text_with(self, phrase: Phrase) -> str:
        return joined(self.before, phrase, self.after) + "\n" * self.ends_text


def slot_choices(confusion_net: ConfusionNetwork, probability: Floats) -> list[Choices]:
    """For each slot, its words from the likeliest."""
    slot, answer = confusion_net.candidates
    words, choices = (
        confusion_net.words[confusion_net.grid[slot, answer]],
        [Choices() for _ in confusion_net.grid],
    )
    for row in np.argsort(-probability, kind="stable").tolist():
        choices[slot[row]][words[row]] = max(float(probability[row]), 1e-9)
    return choices


def log_probability(phrase: Phrase, choices: list[Choices]) -> float:
    return sum(math.log(own[word]) for word, own in zip(phrase, choices, strict=True))


def find_uncertain_spans(
    confusion_net: ConfusionNetwork, probability: Floats, predictor: Predictor, swaps_only: bool = False
) -> list[UncertainSpan]:
    """Only in `english_slots`. An untyped word is proposed only where workers typed different words.

    With `swaps_only` none is proposed, and a phrase must be a mishearing of the first. That is for
    recognisers: their errors are fluent, and what they keep of a false start is not.
    """
    choices = slot_choices(confusion_net, probability)
    chosen, is_english = tuple(next(iter(own)) for own in choices), confusion_net.english_slots
    missing = [1 - sum(own.values()) for own in choices]

    def around(slots: slice) -> tuple[Phrase, Phrase]:
        task = confusion_net.task_slots[confusion_net.slot_task[slots.start]]
        # Nearby uncertain spans start at the same slot, so that the language model reads their context once.
        start = task.start + max(0, (slots.start - task.start) // CONTEXT_SLOTS * CONTEXT_SLOTS - 10)
        return chosen[start : slots.start], words_from(chosen, slots.stop, task.stop, WORDS_AFTER)

    blanks = {}
    for slot in np.flatnonzero(is_english & (np.array(missing) > LEAST_MISSING)).tolist():
        typed = _typed_shares(confusion_net, slot)
        if not swaps_only and len(typed) > 1 and _is_guesswork(confusion_net, slot, chosen[slot]):
            before, after = around(slice(slot, slot + 1))
            blanks[slot] = Blank(joined(before), typed, joined(after))
    proposed = [Choices() for _ in choices]
    for slot, shares in zip(blanks, propose(list(blanks.values()), predictor), strict=True):
        proposed[slot] = {word: share * missing[slot] for word, share in shares.items()}

    has_rival = [len(own) > 1 and list(own.values())[1] > LEAST_RIVAL for own in choices]
    is_uncertain = (is_english & has_rival) | list(map(bool, proposed))
    spans = []
    for task in confusion_net.task_slots:
        for slots in _runs(is_uncertain[task].tolist(), task.start):
            whole = [tuple(column) for column in confusion_net.words[confusion_net.grid[slots]].T.tolist()]
            phrases = _likely_phrases(choices[slots], whole) + _swaps(chosen[slots], proposed[slots])
            if swaps_only:
                phrases[1:] = [each for each in phrases[1:] if is_mishearing(phrases[0], each)]
                if len(phrases) == 1:
                    continue
            own = [old | new for old, new in zip(choices[slots], proposed[slots], strict=True)]
            before, after = around(slots)
            spans.append(UncertainSpan(slots.start, own, before, after, len(after) < WORDS_AFTER, phrases))
    _score(spans, predictor)
    return spans


def is_mishearing(phrase: Phrase, other: Phrase) -> bool:
    """Whether each has words that the other lacks, and those are spelt somewhat alike.

    >>> is_mishearing(("shorter", ""), ("short", "of")), is_mishearing(("i", "i"), ("i", ""))
    (True, False)
    """
    one, two = (Counter(joined(each).split()) for each in (phrase, other))
    lost, gained = (letters(" ".join(each.elements())) for each in (one - two, two - one))
    return bool(lost) and Indel.normalized_similarity(lost, gained) >= LEAST_LIKENESS


def _is_guesswork(confusion_net: ConfusionNetwork, slot: int, chosen: str) -> bool:
    """Whether no two workers agree, or the chosen word isn't English. Elsewhere proposals gain nothing."""
    row = confusion_net.grid[slot]
    return len(set(row)) == len(row) or UNKNOWN in english().look_up(chosen.split())


def _typed_shares(confusion_net: ConfusionNetwork, slot: int) -> Choices:
    shares = Choices()
    for word, weight in zip(
        confusion_net.words[confusion_net.grid[slot]],
        confusion_net.weights[confusion_net.slot_task[slot]],
        strict=True,
    ):
        if word:
            shares[word] = shares.get(word, 0) + weight
    return shares


def _runs(flags: list[bool], offset: int) -> Iterator[slice]:
    start = None
    for at, flag in enumerate([*flags, False], start=offset):
        if start is not None and (not flag or at - start == LONGEST_SPAN):
            yield slice(start, at)
            start = None
        if flag and start is None:
            start = at


def _likely_phrases(choices: list[Choices], typed: list[Phrase]) -> list[Phrase]:
    """The likeliest mixtures, then the likeliest phrases that one worker typed whole."""
    beam: list[tuple[float, Phrase]] = [(0.0, ())]
    for own in choices:
        grown = [(score + math.log(p), (*phrase, word)) for score, phrase in beam for word, p in own.items()]
        beam = sorted(grown, key=lambda item: -item[0])[:LIKELIEST]
    phrases = [phrase for score, phrase in beam if score > beam[0][0] + math.log(LEAST_RIVAL / 2)]
    whole = sorted({(-log_probability(phrase, choices), phrase) for phrase in typed if phrase not in phrases})
    return (
        phrases + [phrase for cost, phrase in whole if -cost > beam[0][0] - 3.5 * len(choices) ** 0.7][:TYPED]
    )


def _swaps(phrase: Phrase, proposed: list[Choices]) -> list[Phrase]:
    """The phrase with one word swapped, for each of the likeliest proposals."""
    ranked = sorted((-p, at, word) for at, own in enumerate(proposed) for word, p in own.items())
    return [(*phrase[:at], word, *phrase[at + 1 :]) for _, at, word in ranked[:PROPOSED]]


def _score(spans: list[UncertainSpan], predictor: Predictor) -> None:
    texts = [
        text
        for span in spans
        for phrase in span.phrases
        for text in (joined(span.before, phrase), span.text_with(phrase))
    ]
    rows = iter(predictor.score(texts).reshape(-1, 4).tolist())
    for span in spans:
        span.scores = [
            (so_far, whole, tokens) for so_far, _, whole, tokens in islice(rows, len(span.phrases))
        ]
