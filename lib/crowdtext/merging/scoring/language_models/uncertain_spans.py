"""The stretches of a task that `Fast` isn't sure of, and the phrases that might belong there."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
from rapidfuzz.distance import Indel

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.runtime.arrays import Floats, Strings
from crowdtext.text.english import letters

LONGEST_SPAN = 5
LEAST_RIVAL = 0.02
LIKELIEST, TYPED = 7, 3
# A text's end says much, so it is read whenever it is near.
WORDS_AFTER, WORDS_TO_THE_END = 4, 8
# A long task is read in windows, so that nearby spans share their context and it is read once.
WINDOW_SLOTS, SLOTS_BEFORE, SLOTS_AFTER = 40, 10, 20
LEAST_SHARE = 0.001
LEAST_LIKENESS = 0.3  # The share of their letters that a word and a mishearing of it have in common.

Phrase = tuple[str, ...]
# A slot's words, with "" for the gap, and their probabilities.
Choices = dict[str, float]


def joined(*phrases: Iterable[str]) -> str:
    return " ".join(word for phrase in phrases for word in phrase if word)


def words_after(words: Phrase | Strings, start: int, stop: int) -> tuple[Phrase, bool]:
    """The first few from those slots, however many gaps lie between, and whether they are all."""
    after = tuple(islice(filter(None, map(words.__getitem__, range(start, stop))), WORDS_TO_THE_END + 1))
    return (after, True) if len(after) <= WORDS_TO_THE_END else (after[:WORDS_AFTER], False)


def window_of(confusion_net: ConfusionNetwork, slot: int) -> slice:
    task = confusion_net.task_slots[confusion_net.slot_task[slot]]
    start = slot - (slot - task.start) % WINDOW_SLOTS
    return slice(max(start - SLOTS_BEFORE, task.start), min(start + WINDOW_SLOTS + SLOTS_AFTER, task.stop))


def answers_in(confusion_net: ConfusionNetwork, window: slice) -> dict[str, float]:
    typed = confusion_net.words[confusion_net.grid[window]].T.tolist()
    return shares_of(
        map(joined, typed), confusion_net.weights[confusion_net.slot_task[window.start]].tolist()
    )


def shares_of(answers: Iterable[str], weights: list[float]) -> dict[str, float]:
    """Each distinct answer's share of the vote."""
    shares: dict[str, float] = defaultdict(float)
    for text, weight in zip(answers, weights, strict=True):
        shares[text] += weight / sum(weights)
    return {text: max(round(share, 3), LEAST_SHARE) for text, share in sorted(shares.items())}


@dataclass
class UncertainSpan:
    """Adjacent slots, and phrases with a word or "" for each of them. The first phrase is `Fast`'s choice.

    `choices` has each slot's typed words, then any proposed one.
    """

    start: int
    choices: list[Choices]
    before: Phrase
    after: Phrase
    ends_text: bool
    phrases: list[Phrase]

    @property
    def slots(self) -> slice:
        return slice(self.start, self.start + len(self.choices))

    def text_with(self, phrase: Phrase) -> str:
        return joined(self.before, phrase, self.after) + "\n" * self.ends_text

    @property
    def texts(self) -> list[str]:
        """Two for each phrase: up to its end, and up to the end of `after`."""
        return [text for each in self.phrases for text in (joined(self.before, each), self.text_with(each))]


def by_window(
    confusion_net: ConfusionNetwork, spans: list[UncertainSpan]
) -> list[tuple[slice, list[UncertainSpan]]]:
    grouped = groupby(spans, lambda span: window_of(confusion_net, span.start))
    return [(window, list(own)) for window, own in grouped]


def questions_about(confusion_net: ConfusionNetwork, spans: list[UncertainSpan]) -> list[Question]:
    """One for each window, with its spans' `texts` in order."""
    return [
        Question(answers_in(confusion_net, window), [text for span in own for text in span.texts])
        for window, own in by_window(confusion_net, spans)
    ]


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
    confusion_net: ConfusionNetwork,
    probability: Floats,
    proposals: Mapping[int, Choices],
    swaps_only: bool = False,
) -> list[UncertainSpan]:
    """Only in `english_slots`.

    With `swaps_only` a phrase must be a mishearing of the first. That is for recognisers: their errors are
    fluent, and what they keep of a false start is not.
    """
    choices = slot_choices(confusion_net, probability)
    chosen = tuple(next(iter(own)) for own in choices)
    has_rival = [len(own) > 1 and list(own.values())[1] > LEAST_RIVAL for own in choices]
    is_uncertain = confusion_net.english_slots & has_rival
    is_uncertain[list(proposals)] = True
    spans = []
    for task in confusion_net.task_slots:
        for slots in _runs(is_uncertain[task].tolist(), task.start):
            whole = [tuple(column) for column in confusion_net.words[confusion_net.grid[slots]].T.tolist()]
            proposed = [proposals.get(slot, {}) for slot in range(slots.start, slots.stop)]
            phrases = _likely_phrases(choices[slots], whole) + _swaps(chosen[slots], proposed)
            if swaps_only:
                phrases[1:] = [each for each in phrases[1:] if is_mishearing(phrases[0], each)]
            if len(phrases) > 1:
                own = [old | new for old, new in zip(choices[slots], proposed, strict=True)]
                before = chosen[window_of(confusion_net, slots.start).start : slots.start]
                after = words_after(chosen, slots.stop, task.stop)
                spans.append(UncertainSpan(slots.start, own, before, *after, phrases))
    return spans


def is_mishearing(phrase: Phrase, other: Phrase) -> bool:
    """Whether each has words that the other lacks, and those are spelt somewhat alike.

    >>> is_mishearing(("shorter", ""), ("short", "of")), is_mishearing(("i", "i"), ("i", ""))
    (True, False)
    """
    one, two = (Counter(joined(each).split()) for each in (phrase, other))
    lost, gained = (letters(" ".join(each.elements())) for each in (one - two, two - one))
    return bool(lost) and Indel.normalized_similarity(lost, gained) >= LEAST_LIKENESS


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
    """The phrase with one word swapped, for each proposal."""
    return [(*phrase[:at], word, *phrase[at + 1 :]) for at, own in enumerate(proposed) for word in own]
