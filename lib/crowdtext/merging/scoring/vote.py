"""The weighted vote, which needs no language: slot by slot, or on whole labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.scoring.mace import FOR_WORDS, Ballots, vote
from crowdtext.runtime.arrays import Floats

LEANING = 3.0


def voted_probabilities(confusion_nets: Sequence[ConfusionNetwork]) -> list[Floats]:
    """Of each network's candidates, by the vote alone. The networks share their workers' records."""
    word_ids = pd.factorize(np.concatenate([each.words for each in confusion_nets]))[0]
    slots, candidates, answers, words, parts = 0, [0], 0, 0, []
    for confusion_net in confusion_nets:
        slot, first = confusion_net.candidates
        number = np.zeros(confusion_net.grid.shape, dtype=np.int64)
        number[slot, first] = candidates[-1] + np.arange(len(slot))
        at, voter = np.nonzero(confusion_net.votes)
        answer = confusion_net.slot_task[at] * confusion_net.voters + voter
        parts.append(
            (
                slots + slot,
                word_ids[words + confusion_net.grid[slot, first]],
                number[at, confusion_net.firsts[at, voter]],
                answers + answer,
                confusion_net.crowd.answers["worker"].to_numpy(dtype=np.int64),
                confusion_net.crowd.answers["own_share"].to_numpy()[answer],
            )
        )
        slots, words = slots + len(confusion_net.grid), words + len(confusion_net.words)
        answers += len(confusion_net.crowd.answers)
        candidates.append(candidates[-1] + len(slot))
    # These weights know how like its rivals each answer is, and each worker's record in the whole file.
    leaning = LEANING * np.concatenate([each.shares[each.candidates] for each in confusion_nets])
    probability = vote(Ballots(*map(np.concatenate, zip(*parts, strict=True))), leaning, FOR_WORDS)
    return np.split(probability, candidates[1:-1])


def label_hypothesis(confusion_net: ConfusionNetwork) -> Hypothesis:
    """Every answer here is the label that won. Its words share its risk equally."""
    probability = confusion_net.crowd.answers["label_probability"].to_numpy(dtype=float)[
        :: confusion_net.voters
    ]
    by_word = probability ** (1 / np.bincount(confusion_net.slot_task))
    return Hypothesis(
        confusion_net, confusion_net.words[confusion_net.grid[:, 0]], by_word[confusion_net.slot_task]
    )
