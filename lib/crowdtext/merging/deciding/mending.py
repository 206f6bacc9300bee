"""Mending choices that were made slot by slot: against a large majority, within a passage or a figure."""

import numpy as np

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.runtime.arrays import spread

CLEAR_MAJORITY = 0.75
PASSAGE_WORDS = 4


def held_to_the_vote(learned: Hypothesis) -> Hypothesis:
    """The learned choice, unless it overrules a large majority, or a number or tag that several typed.

    The model has never seen a gap mark, so it has no say where one abstains.
    """
    confusion_net, slots = learned.confusion_net, np.arange(len(learned.words))
    counts = confusion_net.tally(confusion_net.votes) * confusion_net.votes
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
    """In a passage that the same workers lack throughout, every word stays, or none.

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
    dropped = spread(passage, ~is_kept)
    words[is_gap.any(1) & (dropped >= 2 * PASSAGE_WORDS) & (kept < dropped)] = ""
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
