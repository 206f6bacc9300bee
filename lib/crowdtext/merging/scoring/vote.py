"""The weighted vote, which needs no language: slot by slot, or on whole labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.scoring.mace import FOR_WORDS, Ballots, vote
from crowdtext.runtime.arrays import Floats, distinct_numbers, spread, starts_of
from crowdtext.text.variants import bare

LEANING = 3.0


def voted_probabilities(confusion_nets: Sequence[ConfusionNetwork]) -> list[Floats]:
    """Of each network's candidates, by the vote alone. The networks share their workers' records.

    A word's variants first vote together, and then against one another.
    """
    by_form, pooled = _probabilities(confusion_nets), list(map(_pooled, confusion_nets))
    if all((own.firsts == net.firsts).all() for own, net in zip(pooled, confusion_nets, strict=True)):
        return by_form
    found = []
    for net, own, form, word in zip(confusion_nets, pooled, by_form, _probabilities(pooled), strict=True):
        slot, answer = net.candidates
        which = distinct_numbers(own.firsts)[slot, answer]
        joint = word[which] * form / spread(which, form).clip(min=1e-30)
        # No form of a less likely word may pass the likeliest word's best.
        ranked = np.lexsort((-joint, -word[which], slot))[starts_of(np.bincount(slot))]
        is_rival = np.arange(len(joint)) != ranked[slot]
        found.append(np.where(is_rival, np.minimum(joint, 0.99 * joint[ranked][slot]), joint))
    return found


def _pooled(net: ConfusionNetwork) -> ConfusionNetwork:
    ids, words = pd.factorize(np.array(list(map(bare, net.words.tolist())), dtype=object))
    return net if len(words) == len(net.words) else replace(net, words=words, grid=ids[net.grid])


def _probabilities(confusion_nets: Sequence[ConfusionNetwork]) -> list[Floats]:
    word_ids = pd.factorize(np.concatenate([each.words for each in confusion_nets]))[0]
    slots, candidates, answers, words, parts = 0, [0], 0, 0, []
    for confusion_net in confusion_nets:
        slot, first = confusion_net.candidates
        at, voter = np.nonzero(confusion_net.votes)
        answer = confusion_net.slot_task[at] * confusion_net.voters + voter
        parts.append(
            (
                slots + slot,
                word_ids[words + confusion_net.grid[slot, first]],
                candidates[-1] + distinct_numbers(confusion_net.firsts)[at, voter],
                answers + answer,
                confusion_net.crowd.answers["worker"].to_numpy(dtype=np.int64),
                confusion_net.crowd.answers["own_share"].to_numpy()[answer],
                confusion_net.crowd.answers["subject"].to_numpy(dtype=np.int64),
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
