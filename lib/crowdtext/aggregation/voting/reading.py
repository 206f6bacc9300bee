"""A lattice's chosen words, and the probability that each task's text is exactly right."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crowdtext.aggregation.text import join_words
from crowdtext.aggregation.voting.arrays import Bools, Floats, Strings, columns
from crowdtext.aggregation.voting.features import USUAL_VOTERS, Features, extract
from crowdtext.aggregation.voting.lattice import Lattice, build_lattice, parts
from crowdtext.aggregation.voting.network import (
    Weights,
    candidate_logits,
    networks,
    plain_logits,
    probabilities,
)
from crowdtext.aggregation.voting.trust import Crowd
from crowdtext.parallel import in_threads


@dataclass(frozen=True)
class Reading:
    """For each slot, the chosen word or "", and the probability that the choice is right."""

    lattice: Lattice
    words: Strings
    sureness: Floats

    def texts(self) -> dict[Any, str]:
        words = self.words.tolist()
        texts = (join_words(filter(None, words[slots])) for slots in self.lattice.task_slots)
        return dict(zip(self.lattice.tasks, texts, strict=True))

    def typed_whole(self) -> Bools:
        """(tasks, answers): whether the answer has just the chosen words."""
        agrees = self.lattice.words[self.lattice.grid] == self.words[:, None]
        return np.logical_and.reduceat(agrees, [slots.start for slots in self.lattice.task_slots])

    def task_features(self) -> Floats:
        """The first is the logit of all slots being right, were they independent."""
        lattice, doubt = self.lattice, 1 - self.sureness
        starts = [slots.start for slots in lattice.task_slots]

        def total(values: Any) -> Floats:
            return np.asarray(np.bincount(lattice.slot_task, values), dtype=float)

        log_all = total(np.log(self.sureness.clip(1e-6, 1 - 1e-6)))
        traits = lattice.crowd.traits.reshape(len(starts), lattice.voters, -1)
        is_word = self.words != ""
        typed_whole = self.typed_whole()
        return columns(
            log_all - np.log(-np.expm1(log_all)),
            np.maximum.reduceat(doubt, starts),
            np.log1p(total(doubt * is_word)).clip(max=2),
            np.log1p(total(doubt * ~is_word)).clip(max=2),
            np.log1p(total(is_word)).clip(1.5, 4) - 2.5,
            np.log(min(lattice.voters, USUAL_VOTERS)),
            lattice.is_english,
            typed_whole.any(1),
            (typed_whole * lattice.weights).sum(1),
            (traits[:, :, 0] * lattice.weights).sum(1),
        )

    def confidences(self, weights: Weights) -> Floats:
        features = self.task_features()
        return probabilities(plain_logits(weights, features), np.arange(len(features)))


def candidate_probabilities(features: Features, stack: Weights) -> Floats:
    """From the mean logit of a stack of networks."""
    features = Features(*map(np.ascontiguousarray, features))  # Once, rather than for each network.
    return probabilities(
        np.mean([candidate_logits(each, features) for each in networks(stack)], 0), features.slot
    )


def likeliest_reading(lattice: Lattice, probability: Floats) -> Reading:
    """The likeliest candidate of each slot, which gives the fewest expected errors."""
    slot, answer = lattice.candidates
    by_answer = np.zeros(lattice.grid.shape)
    by_answer[slot, answer] = probability
    slots, chosen = np.arange(len(by_answer)), by_answer.argmax(1)
    return Reading(lattice, lattice.words[lattice.grid[slots, chosen]], by_answer[slots, chosen])


def read_part(part: tuple[Crowd, int], weights: Weights, phonetics: bool = True) -> tuple[Lattice, Floats]:
    """The lattice of one of `parts`, with its candidates' probabilities."""
    lattice = build_lattice(*part)
    return lattice, candidate_probabilities(extract(lattice, phonetics), weights)


def read_crowd(crowd: Crowd, weights: Weights, phonetics: bool = True) -> Iterator[tuple[Lattice, Floats]]:
    """The network's view of every task, whatever its kind."""
    return in_threads(partial(read_part, weights=weights, phonetics=phonetics), parts(crowd))
