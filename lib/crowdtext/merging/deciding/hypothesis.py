"""A confusion network's chosen words, and the probability that each task's text is exactly right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crowdtext.merging.alignment.confusion_network import (
    ConfusionNetwork,
    build_confusion_network,
    parts,
)
from crowdtext.merging.scoring.english.features import USUAL_VOTERS, Features, extract
from crowdtext.merging.scoring.network import (
    Weights,
    candidate_logits,
    networks,
    plain_logits,
    probabilities,
)
from crowdtext.merging.workers.crowd import Crowd
from crowdtext.runtime.arrays import Bools, Floats, Strings, columns
from crowdtext.runtime.jobs import map_jobs
from crowdtext.text.normalising import join_words

SLOTS_IN_A_BLOCK = 768  # So few that the layers' outputs stay in the processor's cache.


class Suggestion(NamedTuple):
    """How to write a slot whose word the workers didn't choose. An empty `form` drops the word they did.

    In a slot that is new, it comes before the punctuation there, unless it `opens` what follows. `gap` is
    for any marks of its own before it.
    """

    form: str
    gap: str = ""
    opens: bool = False


class Reading(NamedTuple):
    """By slot, with punctuation and spaces: what is to be `written`, and what each answer has `typed`."""

    written: Strings
    typed: Strings


@dataclass(frozen=True)
class Hypothesis:
    """For each slot, the chosen word or "", and the probability that the choice is right.

    A scorer that chose every character gives its `reading`, and then no style is voted on.
    """

    confusion_net: ConfusionNetwork
    words: Strings
    sureness: Floats
    suggestions: Mapping[int, Suggestion] = field(default_factory=dict)
    reading: Reading | None = None

    def texts(self) -> dict[Any, str]:
        words = self.words.tolist()
        texts = (join_words(filter(None, words[slots])) for slots in self.confusion_net.task_slots)
        return dict(zip(self.confusion_net.tasks, texts, strict=True))

    def typed_whole(self) -> Bools:
        """(tasks, answers): whether the answer has just the chosen words."""
        agrees = self.confusion_net.words[self.confusion_net.grid] == self.words[:, None]
        return np.logical_and.reduceat(agrees, self.confusion_net.task_starts)

    def task_features(self) -> Floats:
        """The first is the logit of all slots being right, were they independent."""
        confusion_net, risk = self.confusion_net, 1 - self.sureness
        starts = confusion_net.task_starts

        def total(values: Any) -> Floats:
            return np.asarray(np.bincount(confusion_net.slot_task, values), dtype=float)

        log_all = total(np.log(self.sureness.clip(1e-6, 1 - 1e-6)))
        traits = confusion_net.crowd.traits.reshape(len(starts), confusion_net.voters, -1)
        is_word = self.words != ""
        typed_whole = self.typed_whole()
        return columns(
            log_all - np.log(-np.expm1(log_all)),
            np.maximum.reduceat(risk, starts),
            np.log1p(total(risk * is_word)).clip(max=2),
            np.log1p(total(risk * ~is_word)).clip(max=2),
            np.log1p(total(is_word)).clip(1.5, 4) - 2.5,
            np.log(min(confusion_net.voters, USUAL_VOTERS)),
            confusion_net.is_english,
            typed_whole.any(1),
            (typed_whole * confusion_net.weights).sum(1),
            (traits[:, :, 0] * confusion_net.weights).sum(1),
        )

    def confidences(self, weights: Weights) -> Floats:
        features = self.task_features()
        return probabilities(plain_logits(weights, features), np.arange(len(features)))


def candidate_probabilities(features: Features, stack: Weights) -> Floats:
    """From the mean logit of a stack of networks."""
    logits, members = [], networks(stack)
    for start in range(0, len(features.cells), SLOTS_IN_A_BLOCK):
        rows = slice(*np.searchsorted(features.slot, [start, start + SLOTS_IN_A_BLOCK]))
        cells = features.cells[start : start + SLOTS_IN_A_BLOCK].copy("F")
        block = Features(cells, features.slot[rows] - start, *(each[rows] for each in features[2:]))
        logits.append(np.mean([candidate_logits(each, block) for each in members], 0))
    return probabilities(np.concatenate(logits), features.slot)


def likeliest_hypothesis(confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
    """The likeliest candidate of each slot, which gives the fewest expected errors."""
    slot, answer = confusion_net.candidates
    by_answer = np.zeros(confusion_net.grid.shape)
    by_answer[slot, answer] = probability
    slots, chosen = np.arange(len(by_answer)), by_answer.argmax(1)
    return Hypothesis(
        confusion_net, confusion_net.words[confusion_net.grid[slots, chosen]], by_answer[slots, chosen]
    )


def score_part(
    part: tuple[Crowd, int], weights: Weights, phonetics: bool = True
) -> tuple[ConfusionNetwork, Floats]:
    """The confusion network of one of `parts`, with its candidates' probabilities."""
    confusion_net = build_confusion_network(*part)
    return confusion_net, candidate_probabilities(extract(confusion_net, phonetics), weights)


def score_crowd(
    crowd: Crowd, weights: Weights, phonetics: bool = True
) -> Iterator[tuple[ConfusionNetwork, Floats]]:
    """The network's view of every task, whatever its kind."""
    return map_jobs(partial(score_part, weights=weights, phonetics=phonetics), parts(crowd), seconds=0)
