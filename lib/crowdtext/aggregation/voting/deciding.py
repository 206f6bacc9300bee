"""Who has the last word in a slot: the learned model, or the vote."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from crowdtext.aggregation.voting.alignment import GAP
from crowdtext.aggregation.voting.english import comparable
from crowdtext.aggregation.voting.lattice import Lattice
from crowdtext.aggregation.voting.reading import Reading, likeliest_reading
from crowdtext.aggregation.voting.vote import FOR_WORDS, Ballots, vote

CLEAR_MAJORITY = 0.75
LEANING = 3.0
# In percent, for two words, and as a share of the rivals. On the real crowds that share is 0.6 to 0.7.
ALIKE, LEAST_ALIKE = 50, 0.4


def voted_readings(lattices: Sequence[Lattice]) -> list[Reading]:
    """By the vote alone. The lattices share their workers' records."""
    word_ids = pd.factorize(np.concatenate([each.words for each in lattices]))[0]
    slots, candidates, answers, words, parts = 0, [0], 0, 0, []
    for lattice in lattices:
        slot, first = lattice.candidates
        number = np.zeros(lattice.grid.shape, dtype=np.int64)
        number[slot, first] = candidates[-1] + np.arange(len(slot))
        at, voter = np.nonzero(lattice.votes)
        parts.append(
            (
                slots + slot,
                word_ids[words + lattice.grid[slot, first]],
                number[at, lattice.firsts[at, voter]],
                answers + lattice.slot_task[at] * lattice.voters + voter,
                lattice.crowd.answers["worker"].to_numpy(dtype=np.int64),
            )
        )
        slots, words = slots + len(lattice.grid), words + len(lattice.words)
        answers += len(lattice.crowd.answers)
        candidates.append(candidates[-1] + len(slot))
    # These weights know how like its rivals each answer is, and each worker's record in the whole file.
    leaning = LEANING * np.concatenate([each.shares[each.candidates] for each in lattices])
    probability = vote(Ballots(*map(np.concatenate, zip(*parts, strict=True))), leaning, FOR_WORDS)
    return list(map(likeliest_reading, lattices, np.split(probability, candidates[1:-1])))


def label_reading(lattice: Lattice) -> Reading:
    """Every answer here is the label that won. Its words share its doubt equally."""
    probability = lattice.crowd.answers["label_probability"].to_numpy(dtype=float)[:: lattice.voters]
    by_word = probability ** (1 / np.bincount(lattice.slot_task))
    return Reading(lattice, lattice.words[lattice.grid[:, 0]], by_word[lattice.slot_task])


def are_misheard(lattices: Sequence[Lattice]) -> bool:
    """Whether rival words tend to look or sound alike, as those on which the model was trained do."""
    alike: list[bool] = []
    for lattice in lattices:
        slot, answer = lattice.candidates
        word, leader = lattice.grid[slot, answer], lattice.leaders[slot]
        is_rival = (word != leader) & (word != GAP) & (leader != GAP)
        pairs = (list(map(comparable, lattice.words[each[is_rival]])) for each in (word, leader))
        alike += (cpdist(*pairs, scorer=fuzz.ratio) >= ALIKE).tolist() if is_rival.any() else []
    # A few rivals say little, and so do those of a crowd that mostly drops or adds words.
    if 5 * len(alike) <= sum(np.count_nonzero(each.firsts.any(1)) for each in lattices):
        return True
    return bool(np.mean(alike) + 0.75 / np.sqrt(len(alike)) >= LEAST_ALIKE)


def held_to_the_vote(learned: Reading) -> Reading:
    """The learned choice, unless it overrules a large majority, or a number or tag that several typed.

    The model has never seen a gap mark, so it has no say where one abstains.
    """
    lattice, slots = learned.lattice, np.arange(len(learned.words))
    counts = (lattice.same & lattice.votes[:, None, :]).sum(2) * lattice.votes
    leader = (counts + lattice.shares / 2).argmax(1)
    word, typists = lattice.grid[slots, leader], counts[slots, leader]
    is_clear = (typists > CLEAR_MAJORITY * lattice.voters) | (~lattice.is_wording[word] & (typists > 1))
    is_voted = (is_clear & (learned.words != lattice.words[word])) | ~lattice.votes.all(1)
    sureness = typists / (lattice.votes.sum(1) + 0.25)
    return Reading(
        lattice,
        np.where(is_voted, lattice.words[word], learned.words),
        np.where(is_voted, sureness, learned.sureness),
    )


def without_splices(reading: Reading) -> Reading:
    """Where one worker's number or tag stands against several words of another, one worker's tokens win."""
    lattice, words = reading.lattice, reading.words.copy()
    for slots in _contested(lattice):
        typed = lattice.words[lattice.grid[slots]]
        agrees = typed == words[slots, None]
        if not agrees.all(0).any():
            words[slots] = typed[:, (reading.sureness[slots] @ agrees * lattice.votes[slots].all(0)).argmax()]
    return Reading(lattice, words, reading.sureness)


def _contested(lattice: Lattice) -> list[slice]:
    """The slot of each whole token that not all typed, with the neighbouring slots that its typist lacks."""
    grid, found = lattice.grid, {}
    is_whole = ~lattice.is_wording[grid] & ~lattice.same.all(2) & lattice.votes.all(1, keepdims=True)
    for slot, voter in zip(*np.nonzero(is_whole), strict=True):
        task, start, stop = lattice.task_slots[lattice.slot_task[slot]], slot, slot + 1
        while start > task.start and grid[start - 1, voter] == GAP and slot - start < 4:
            start -= 1
        while stop < task.stop and grid[stop, voter] == GAP and stop - slot < 5:
            stop += 1
        if stop - start > 1:
            found[start, stop] = slice(start, stop)
    return [found[key] for key in sorted(found)]
