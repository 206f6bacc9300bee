"""Choosing among a doubt's phrases by the votes, their sound, and the language model's scores."""

from typing import Literal

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, columns
from crowdtext.aggregation.voting.doubts import Doubt, joined, log_probability
from crowdtext.aggregation.voting.english import english, letters, sound, trigrams
from crowdtext.aggregation.voting.features import USUAL_VOTERS
from crowdtext.aggregation.voting.lattice import Lattice
from crowdtext.aggregation.voting.network import Weights, plain_logits, probabilities
from crowdtext.aggregation.voting.reading import Reading, likeliest_reading

Decision = Literal["likeliest", "least errors"]


class Rescoring:
    """A lattice's doubts, each with an array of `features` that has one row a phrase."""

    def __init__(self, lattice: Lattice, probability: Floats, doubts: list[Doubt]) -> None:
        self.lattice, self.doubts = lattice, doubts
        self.first_reading = likeliest_reading(lattice, probability)
        self._typed = np.bincount(lattice.candidates[0], probability).astype(float)
        self.features = list(map(self._describe, doubts))

    def _describe(self, doubt: Doubt) -> Floats:
        lattice, choices, lexicon = self.lattice, doubt.choices, english()
        so_far, whole, tokens = np.array(doubt.scores).T
        weights = lattice.weights[lattice.slot_task[doubt.slots.start]]
        grid = lattice.words[lattice.grid[doubt.slots]]
        typed = [joined(column) for column in grid.T.tolist()]
        is_typed = (np.array(doubt.phrases, dtype=object)[:, :, None] == grid).any(2).all(1)
        texts = [joined(phrase) for phrase in doubt.phrases]
        words = [text.split() for text in texts]
        ids = [lexicon.look_up(own) for own in words]
        before, after = joined(doubt.before).split()[-2:], joined(doubt.after).split()[:2]
        spelt, heard = (
            cdist(list(map(key, texts)), list(map(key, typed)), scorer=Indel.normalized_similarity)
            for key in (letters, sound)
        )
        votes = np.array([log_probability(phrase, choices) for phrase in doubt.phrases])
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
            np.log((1 - self._typed[doubt.slots]).max().clip(min=1e-3)) / 3,
            min(len(doubt.after), 6) / 3,
            len(choices) / 3,
            np.log(min(lattice.voters, USUAL_VOTERS)) / 2,
            doubt.ends_text,
            not any(doubt.before),
        )
        return np.hstack([(own - own[0]).clip(-10, 10), shared])

    def is_least_wrong(self) -> Bools:
        """For training: which phrases have the fewest errors of their doubt."""
        truth = self.lattice.words[self.lattice.truth]
        errors = (_distances(doubt, [joined(tuple(truth[doubt.slots]))])[:, 0] for doubt in self.doubts)
        return np.concatenate([each == each.min() for each in errors])

    def choose(self, weights: Weights, decision: Decision = "least errors") -> tuple[Reading, Floats]:
        """The new words, and for each slot the features from which to judge its choice."""
        words, share = self.first_reading.words.copy(), np.ones(len(self.lattice.grid))
        first, typed = self.first_reading.sureness.copy(), self._typed
        for doubt, features in zip(self.doubts, self.features, strict=True):
            logits = plain_logits(weights, features)
            odds = np.exp(logits - logits.max())
            risk = (
                -odds
                if decision == "likeliest"
                else _distances(doubt, list(map(joined, doubt.phrases))) @ odds
            )
            words[doubt.slots] = doubt.phrases[risk.argmin()]
            differs = np.array(doubt.phrases, dtype=object) != words[doubt.slots]
            share[doubt.slots] = 1 - odds @ differs / odds.sum()
            first[doubt.slots] = [
                own[word] for word, own in zip(words[doubt.slots], doubt.choices, strict=True)
            ]
        sureness = np.where(share < 1, share * typed, self.first_reading.sureness)
        judged = columns(
            *(
                np.log(p / (1 - p)) / scale
                for p, scale in ((_open(sureness), 1), (_open(first), 3), (_open(typed), 3))
            ),
            share,
            (self.lattice.words[self.lattice.grid] != words[:, None]).all(1),
            words == "",
        )
        return Reading(self.lattice, words, sureness), judged

    def reading(self, phrase_weights: Weights, slot_weights: Weights) -> Reading:
        chosen, judged = self.choose(phrase_weights)
        sureness = probabilities(plain_logits(slot_weights, judged), np.arange(len(judged)))
        return Reading(self.lattice, chosen.words, sureness)


def _open(probability: Floats) -> Floats:
    return probability.clip(1e-4, 1 - 1e-4)


def _distances(doubt: Doubt, texts: list[str]) -> Ints:
    phrases = [joined(phrase).split() for phrase in doubt.phrases]
    return np.asarray(
        cdist(phrases, [text.split() for text in texts], scorer=Levenshtein.distance), dtype=int
    )
