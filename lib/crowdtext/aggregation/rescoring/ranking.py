"""Choosing among an uncertain span's phrases by the votes, their sound, and the language model's scores."""

from typing import Literal

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from crowdtext.aggregation.rescoring.uncertain_spans import UncertainSpan, joined, log_probability
from crowdtext.aggregation.voting.alignment.confusion_network import ConfusionNetwork
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, columns
from crowdtext.aggregation.voting.choice.features import USUAL_VOTERS
from crowdtext.aggregation.voting.choice.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.aggregation.voting.choice.network import Weights, plain_logits, probabilities
from crowdtext.aggregation.voting.english import english, letters, sound, trigrams

Decision = Literal["likeliest", "minimum Bayes risk"]


class Rescoring:
    """A confusion network's uncertain spans, each with an array of `features` that has one row a phrase."""

    def __init__(
        self, confusion_net: ConfusionNetwork, probability: Floats, spans: list[UncertainSpan]
    ) -> None:
        self.confusion_net, self.spans = confusion_net, spans
        self.first_hypothesis = likeliest_hypothesis(confusion_net, probability)
        self._typed = np.bincount(confusion_net.candidates[0], probability).astype(float)
        self.features = list(map(self._describe, spans))

    def _describe(self, span: UncertainSpan) -> Floats:
        confusion_net, choices, lexicon = self.confusion_net, span.choices, english()
        so_far, whole, tokens = np.array(span.scores).T
        weights = confusion_net.weights[confusion_net.slot_task[span.slots.start]]
        grid = confusion_net.words[confusion_net.grid[span.slots]]
        typed = [joined(column) for column in grid.T.tolist()]
        is_typed = (np.array(span.phrases, dtype=object)[:, :, None] == grid).any(2).all(1)
        texts = [joined(phrase) for phrase in span.phrases]
        words = [text.split() for text in texts]
        ids = [lexicon.look_up(own) for own in words]
        before, after = joined(span.before).split()[-2:], joined(span.after).split()[:2]
        spelt, heard = (
            cdist(list(map(key, texts)), list(map(key, typed)), scorer=Indel.normalized_similarity)
            for key in (letters, sound)
        )
        votes = np.array([log_probability(phrase, choices) for phrase in span.phrases])
        own = columns(
            votes,
            whole / 3,
            so_far / 3,
            tokens / 2,
            [-trigrams().cost([*before, *each, *after]) / 5 for each in words],
            [len(each) for each in words],
            [(lexicon.log_counts[each] - 23).sum() / 6 for each in ids],
            [(each < 0).sum() for each in ids],
            [text.count("'") for text in texts],
            [len(text) / 5 for text in texts],
            ~is_typed,
            2 * (np.array(texts)[:, None] == np.array(typed)) @ weights,
            [text in typed for text in texts],
            *(4 * each @ weights for each in (spelt, heard, spelt**4, heard**4)),
            *(3 * each.max(1) for each in (spelt, heard)),
        )
        shared = columns(
            np.maximum(votes[0], -6) / 2,
            (whole - whole.max()).clip(min=-12) / 4,
            np.log((1 - self._typed[span.slots]).max().clip(min=1e-3)) / 3,
            min(len(span.after), 6) / 3,
            len(choices) / 3,
            np.log(min(confusion_net.voters, USUAL_VOTERS)) / 2,
            span.ends_text,
            not any(span.before),
        )
        return np.hstack([(own - own[0]).clip(-10, 10), shared])

    def is_least_wrong(self) -> Bools:
        """For training: which phrases have the fewest errors of their span."""
        truth = self.confusion_net.words[self.confusion_net.truth]
        errors = (_distances(span, [joined(tuple(truth[span.slots]))])[:, 0] for span in self.spans)
        return np.concatenate([each == each.min() for each in errors])

    def choose(
        self, weights: Weights, decision: Decision = "minimum Bayes risk"
    ) -> tuple[Hypothesis, Floats]:
        """The new words, and for each slot the features from which to judge its choice."""
        words, share = self.first_hypothesis.words.copy(), np.ones(len(self.confusion_net.grid))
        first, typed = self.first_hypothesis.sureness.copy(), self._typed
        for span, features in zip(self.spans, self.features, strict=True):
            logits = plain_logits(weights, features)
            odds = np.exp(logits - logits.max())
            risk = (
                -odds if decision == "likeliest" else _distances(span, list(map(joined, span.phrases))) @ odds
            )
            words[span.slots] = span.phrases[risk.argmin()]
            differs = np.array(span.phrases, dtype=object) != words[span.slots]
            share[span.slots] = 1 - odds @ differs / odds.sum()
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
        chosen, features_by_slot = self.choose(phrase_weights)
        sureness = probabilities(
            plain_logits(slot_weights, features_by_slot), np.arange(len(features_by_slot))
        )
        return Hypothesis(self.confusion_net, chosen.words, sureness)


def _open(probability: Floats) -> Floats:
    return probability.clip(1e-4, 1 - 1e-4)


def _distances(span: UncertainSpan, texts: list[str]) -> Ints:
    phrases = [joined(phrase).split() for phrase in span.phrases]
    return np.asarray(
        cdist(phrases, [text.split() for text in texts], scorer=Levenshtein.distance), dtype=int
    )
