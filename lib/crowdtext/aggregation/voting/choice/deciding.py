"""Who has the last word in a slot: the learned model, or the vote."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crowdtext.aggregation.text.spoken import FILLER
from crowdtext.aggregation.voting.alignment.confusion_network import ConfusionNetwork
from crowdtext.aggregation.voting.alignment.progressive import GAP
from crowdtext.aggregation.voting.arrays import spread
from crowdtext.aggregation.voting.choice.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.aggregation.voting.reliability.mace import FOR_WORDS, Ballots, vote

CLEAR_MAJORITY = 0.75
LEANING = 3.0
PASSAGE_WORDS = 4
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


def held_to_the_vote(learned: Hypothesis) -> Hypothesis:
    """The learned choice, unless it overrules a large majority, or a number or tag that several typed.

    The model has never seen a gap mark, so it has no say where one abstains.
    """
    confusion_net, slots = learned.confusion_net, np.arange(len(learned.words))
    counts = (confusion_net.same & confusion_net.votes[:, None, :]).sum(2) * confusion_net.votes
    leader = (counts + confusion_net.shares / 2).argmax(1)
    word, typists = confusion_net.grid[slots, leader], counts[slots, leader]
    is_clear = (typists > CLEAR_MAJORITY * confusion_net.voters) | (
        ~confusion_net.is_wording[word] & (typists > 1)
    )
    is_voted = (is_clear & (learned.words != confusion_net.words[word])) | ~confusion_net.votes.all(1)
    # Nor can it tell one figure from another.
    is_figure = ~confusion_net.is_wording[confusion_net.grid]
    is_voted |= (
        is_clear
        & (is_figure & (confusion_net.grid != word[:, None])).any(1)
        & (typists <= CLEAR_MAJORITY * confusion_net.voters)
    )
    sureness = typists / (confusion_net.votes.sum(1) + 0.25)
    return Hypothesis(
        confusion_net,
        np.where(is_voted, confusion_net.words[word], learned.words),
        np.where(is_voted, sureness, learned.sureness),
    )


def without_holes(hypothesis: Hypothesis) -> Hypothesis:
    """In a passage that the same workers lack throughout, and that is mostly kept, every word stays.

    The model keeps such words for being fluent, and would drop the names and numbers among them.
    """
    confusion_net, words = hypothesis.confusion_net, hypothesis.words.copy()
    is_gap, is_kept = confusion_net.grid == GAP, words != ""
    changes = np.diff(is_gap, axis=0, prepend=False).any(1) | np.diff(
        confusion_net.slot_task, prepend=-1
    ).astype(bool)
    passage = np.cumsum(changes)
    kept = spread(passage, is_kept)
    for slot in np.flatnonzero(~is_kept & (kept >= PASSAGE_WORDS) & (kept >= spread(passage, ~is_kept))):
        words[slot] = confusion_net.words[
            confusion_net.grid[slot, (confusion_net.shares[slot] * ~is_gap[slot]).argmax()]
        ]
    return Hypothesis(confusion_net, words, np.where(words == hypothesis.words, hypothesis.sureness, 0.5))


def without_splices(hypothesis: Hypothesis) -> Hypothesis:
    """Where one worker's number or tag stands against several words of another, one worker's tokens win."""
    confusion_net, words = hypothesis.confusion_net, hypothesis.words.copy()
    for slots in _contested(confusion_net):
        typed = confusion_net.words[confusion_net.grid[slots]]
        agrees = typed == words[slots, None]
        if not agrees.all(0).any():
            words[slots] = typed[
                :, (hypothesis.sureness[slots] @ agrees * confusion_net.votes[slots].all(0)).argmax()
            ]
    return Hypothesis(confusion_net, words, hypothesis.sureness)


def _contested(confusion_net: ConfusionNetwork) -> list[slice]:
    """The slot of each whole token that not all typed, with the neighbouring slots that its typist lacks."""
    grid, found = confusion_net.grid, {}
    is_whole = (
        ~confusion_net.is_wording[grid]
        & ~confusion_net.same.all(2)
        & confusion_net.votes.all(1, keepdims=True)
    )
    for slot, voter in zip(*np.nonzero(is_whole), strict=True):
        task, start, stop = confusion_net.task_slots[confusion_net.slot_task[slot]], slot, slot + 1
        while start > task.start and grid[start - 1, voter] == GAP and slot - start < 4:
            start -= 1
        while stop < task.stop and grid[stop, voter] == GAP and stop - slot < 5:
            stop += 1
        if stop - start > 1:
            found[start, stop] = slice(start, stop)
    return [found[key] for key in sorted(found)]
