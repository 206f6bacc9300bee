"""Settling a task's disputes, and how sure each word then is."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from crowdtext.merging.scoring.network import Weights, networks, plain_logits, probabilities
from crowdtext.merging.scoring.recording.disputes import Comparison, Dispute
from crowdtext.merging.scoring.recording.evidence import logit, phrase_features, word_features
from crowdtext.merging.weights import Model
from crowdtext.runtime.arrays import Floats


class Verdict(NamedTuple):
    """Each dispute's `chosen` option, and the probability that it is right. Then the merged words' own."""

    chosen: list[int]
    phrase_sureness: Floats
    word_sureness: Floats


def _logits(stack: Weights, features: Floats) -> Floats:
    return np.asarray(np.mean([plain_logits(each, features) for each in networks(stack)], 0))


def _probabilities(stack: Weights, features: Floats) -> Floats:
    return probabilities(_logits(stack, features), np.arange(len(features)))


def choose(dispute: Dispute, features: Floats, stack: Weights) -> tuple[int, Floats]:
    """The allowed option with the fewest expected errors, and the features from which to judge it."""
    logits = _logits(stack, features)
    odds = np.exp(logits - logits.max())
    phrases = [option.keys for option in dispute.options]
    risk = cdist(phrases, phrases, scorer=Levenshtein.distance) @ odds
    chosen = int(np.where(dispute.allowed, risk, np.inf).argmin())
    size = np.log(min(max(map(len, phrases)), 20))
    return chosen, np.r_[logit(odds[chosen] / odds.sum()) / 2, size, features[chosen, 1:]].astype(np.float32)


def settle(task: Comparison, error: float, model: Model) -> Verdict:
    """`error` is the recogniser's in the whole file."""
    choices = [choose(each, phrase_features(task, each, error), model["phrases"]) for each in task.disputes]
    sureness = task.sureness.copy()
    sureness[task.agreed] = _probabilities(model["agreed"], word_features(task, error))
    if not choices:
        return Verdict([], np.empty(0), sureness)
    chosen, features = zip(*choices, strict=True)
    return Verdict(list(chosen), _probabilities(model["chosen"], np.array(features)), sureness)
