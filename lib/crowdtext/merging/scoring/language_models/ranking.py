"""Choosing among an uncertain span's phrases by the votes, their sound, and the pretrained models' scores."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.scoring.english.word_facts import Named
from crowdtext.merging.scoring.language_models.phrase_features import describe
from crowdtext.merging.scoring.language_models.proposals import propose
from crowdtext.merging.scoring.language_models.question import Scorer, Writer
from crowdtext.merging.scoring.language_models.uncertain_spans import (
    Phrase,
    UncertainSpan,
    find_uncertain_spans,
    joined,
    questions_about,
)
from crowdtext.merging.scoring.network import Weights, networks, plain_logits, probabilities
from crowdtext.runtime.arrays import Bools, Floats, Ints, columns


class Belief(NamedTuple):
    """The probability of each of a span's phrases."""

    span: UncertainSpan
    probability: Floats

    @property
    def phrase(self) -> Phrase:
        return self.span.phrases[self.probability.argmax()]


class Rescoring:
    """A confusion network's uncertain spans, each with an array of `features` that has one row a phrase.

    `scores` has each model's answers to the `questions_about` the spans, by the model's name.
    `weights` are a stack of networks. For training tasks, `folds` gives each slot the one that never saw it.
    """

    def __init__(
        self,
        confusion_net: ConfusionNetwork,
        probability: Floats,
        spans: list[UncertainSpan],
        scores: Mapping[str, list[Floats]],
    ) -> None:
        self.confusion_net, self.probability = confusion_net, probability
        self.spans, self.scores = spans, scores
        self.first_hypothesis = likeliest_hypothesis(confusion_net, probability)
        self._typed = np.bincount(confusion_net.candidates[0], probability).astype(float)

    @cached_property
    def described(self) -> list[Named]:
        ends = np.cumsum([len(span.phrases) for span in self.spans], dtype=int)
        pairs = {
            name: np.split(np.hstack([[], *own]).reshape(-1, 2), ends) for name, own in self.scores.items()
        }
        return [
            describe(
                self.confusion_net,
                span,
                {name: own[at] for name, own in pairs.items()},
                1 - self._typed[span.slots].min(),
            )
            for at, span in enumerate(self.spans)
        ]

    @cached_property
    def features(self) -> list[Floats]:
        return [columns(*each.values()) for each in self.described]

    def is_least_wrong(self) -> Bools:
        return np.concatenate([least_wrong(self.confusion_net, span) for span in self.spans])

    def beliefs(self, weights: Weights, folds: Ints | None = None) -> list[Belief]:
        if not self.spans:
            return []
        features, ends = np.concatenate(self.features), np.cumsum([len(each) for each in self.features])
        logits = np.array([plain_logits(each, features) for each in networks(weights)], dtype=float)
        return [
            Belief(span, _softmax(own.mean(0) if folds is None else own[folds[span.start]]))
            for span, own in zip(self.spans, np.hsplit(logits, ends[:-1]), strict=True)
        ]

    def choose(self, weights: Weights, folds: Ints | None = None) -> tuple[Hypothesis, Floats]:
        """The new words, and for each slot the features from which to judge its choice."""
        words, share = self.first_hypothesis.words.copy(), np.ones(len(self.confusion_net.grid))
        first, typed = self.first_hypothesis.sureness.copy(), self._typed
        for belief in self.beliefs(weights, folds):
            span = belief.span
            words[span.slots] = belief.phrase
            differs = np.array(span.phrases, dtype=object) != words[span.slots]
            share[span.slots] = 1 - belief.probability @ differs
            first[span.slots] = [own[word] for word, own in zip(words[span.slots], span.choices, strict=True)]
        sureness = np.where(share < 1, share * typed, self.first_hypothesis.sureness)
        features_by_slot = columns(
            *(
                np.log(p / (1 - p)) / scale
                for p, scale in ((_open(sureness), 1), (_open(first), 3), (_open(typed), 3))
            ),
            share,
            (self.confusion_net.words[self.confusion_net.grid] != words[:, None]).all(1),
            words == "",
        )
        return Hypothesis(self.confusion_net, words, sureness), features_by_slot

    def hypothesis(self, phrase_weights: Weights, slot_weights: Weights) -> Hypothesis:
        return calibrated(*self.choose(phrase_weights), slot_weights)


def first_pass(
    confusion_net: ConfusionNetwork,
    probability: Floats,
    scorers: Mapping[str, Scorer],
    writer: Writer | None = None,
    swaps_only: bool = False,
) -> Rescoring:
    proposals = propose(confusion_net, probability, writer) if writer else {}
    spans = find_uncertain_spans(confusion_net, probability, proposals, swaps_only)
    questions = questions_about(confusion_net, spans)
    scores = {name: each.scores(questions) for name, each in scorers.items()}
    return Rescoring(confusion_net, probability, spans, scores)


def least_wrong(confusion_net: ConfusionNetwork, span: UncertainSpan) -> Bools:
    """For training: which phrases have the fewest errors."""
    truth = joined(confusion_net.words[confusion_net.truth[span.slots]]).split()
    errors = np.array([Levenshtein.distance(joined(each).split(), truth) for each in span.phrases])
    return np.asarray(errors == errors.min())


def calibrated(chosen: Hypothesis, features_by_slot: Floats, slot_weights: Weights) -> Hypothesis:
    sureness = probabilities(plain_logits(slot_weights, features_by_slot), np.arange(len(features_by_slot)))
    return Hypothesis(chosen.confusion_net, chosen.words, sureness)


def _open(probability: Floats) -> Floats:
    return probability.clip(1e-4, 1 - 1e-4)


def _softmax(logits: Floats) -> Floats:
    """SciPy has it too, but `fast` would wait a twentieth of its time for that import."""
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())
