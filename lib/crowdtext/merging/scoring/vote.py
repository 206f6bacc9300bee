"""The weighted vote, which needs no language: by slot for people and for recognisers, or on whole labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.scoring.mace import FOR_WORDS, Ballots, vote
from crowdtext.text.spoken import FILLER

LEANING = 3.0
# As a share of the vote. Recognisers miss more words than they add.
FOR_A_WORD = 0.04
# How often a word is wrong though one system has it, and though any number do.
LONE_ERROR, SHARED_ERROR = 0.1, 0.02


def voted_hypotheses(confusion_nets: Sequence[ConfusionNetwork]) -> list[Hypothesis]:
    """By the vote alone. The confusion networks share their workers' records."""
    word_ids = pd.factorize(np.concatenate([each.words for each in confusion_nets]))[0]
    slots, candidates, answers, words, parts = 0, [0], 0, 0, []
    for confusion_net in confusion_nets:
        slot, first = confusion_net.candidates
        number = np.zeros(confusion_net.grid.shape, dtype=np.int64)
        number[slot, first] = candidates[-1] + np.arange(len(slot))
        at, voter = np.nonzero(confusion_net.votes)
        parts.append(
            (
                slots + slot,
                word_ids[words + confusion_net.grid[slot, first]],
                number[at, confusion_net.firsts[at, voter]],
                answers + confusion_net.slot_task[at] * confusion_net.voters + voter,
                confusion_net.crowd.answers["worker"].to_numpy(dtype=np.int64),
            )
        )
        slots, words = slots + len(confusion_net.grid), words + len(confusion_net.words)
        answers += len(confusion_net.crowd.answers)
        candidates.append(candidates[-1] + len(slot))
    # These weights know how like its rivals each answer is, and each worker's record in the whole file.
    leaning = LEANING * np.concatenate([each.shares[each.candidates] for each in confusion_nets])
    probability = vote(Ballots(*map(np.concatenate, zip(*parts, strict=True))), leaning, FOR_WORDS)
    return list(map(likeliest_hypothesis, confusion_nets, np.split(probability, candidates[1:-1])))


def weighted_hypothesis(confusion_net: ConfusionNetwork) -> Hypothesis:
    """By the weights alone, for speech recognisers. A filler says as a gap does that no word was spoken."""
    weights = confusion_net.weights[confusion_net.slot_task] * confusion_net.votes
    weights, slots = weights / weights.sum(1, keepdims=True), np.arange(len(weights))
    is_filler = (confusion_net.words == FILLER)[confusion_net.grid]
    votes = np.where(is_filler, GAP, confusion_net.grid)
    same = votes[:, :, None] == votes[:, None, :]
    shares = np.einsum("sab,sb->sa", same, weights)
    chosen = (shares + FOR_A_WORD * (votes != GAP)).argmax(1)
    words = confusion_net.words[votes[slots, chosen]]
    words[(is_filler * weights).sum(1) > 0.5 + 1e-6] = FILLER
    backers = same[slots, chosen].sum(1)
    return Hypothesis(
        confusion_net, words, shares[slots, chosen] * (1 - SHARED_ERROR - LONE_ERROR / backers**2)
    )


def label_hypothesis(confusion_net: ConfusionNetwork) -> Hypothesis:
    """Every answer here is the label that won. Its words share its risk equally."""
    probability = confusion_net.crowd.answers["label_probability"].to_numpy(dtype=float)[
        :: confusion_net.voters
    ]
    by_word = probability ** (1 / np.bincount(confusion_net.slot_task))
    return Hypothesis(
        confusion_net, confusion_net.words[confusion_net.grid[:, 0]], by_word[confusion_net.slot_task]
    )
