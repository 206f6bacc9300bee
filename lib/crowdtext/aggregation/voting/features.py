"""What the network sees of each answer in a slot, and of each candidate word."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from crowdtext.aggregation.voting.alignment import GAP
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, Strings, columns
from crowdtext.aggregation.voting.english import (
    UNKNOWN,
    UNKNOWN_LOG_COUNT,
    UNKNOWN_SURPRISAL,
    english,
    letters,
    trigrams,
)
from crowdtext.aggregation.voting.lattice import Lattice

# Votes are scaled to this many answers at most, the number that the network was trained with.
USUAL_VOTERS = 7
COMMON_WORDS = 300
ENDINGS = ("'s", "n't", "ss", "s", "ed", "ing", "ly", "er", "")
# Kinds of word: 0 for no knowledge, the gap, an unknown word, each ending, and each common word.
KINDS = 3 + len(ENDINGS) + COMMON_WORDS


class Features(NamedTuple):
    """NumPy arrays, or torch tensors in training.

    Attributes:
        cells: (slots, answers, features).
        slot: Each candidate's slot.
        pools: (candidates, pools, answers): how much each answer counts for a candidate, in several ways.
        candidates: (candidates, features). The first is the log of the weighted vote.
        kinds: (candidates, 3): the kinds of the word before, the candidate and the word after.
    """

    cells: Any
    slot: Any
    pools: Any
    candidates: Any
    kinds: Any


class _Words:
    """Facts about each of a lattice's words. A word of two parts begins as one and ends as the other."""

    def __init__(self, lattice: Lattice) -> None:
        words, lexicon = lattice.words.tolist(), english()
        self.first = lexicon.look_up(word.partition(" ")[0] for word in words)
        self.last, self.is_split = self.first.copy(), np.array([" " in word for word in words])
        self.last[self.is_split] = lexicon.look_up(word.split()[1] for word in lattice.words[self.is_split])
        self.rank = np.where(
            np.minimum(self.first, self.last) < 0, UNKNOWN, np.maximum(self.first, self.last)
        )
        self.is_unknown = (self.rank == UNKNOWN) & (lattice.words != "")
        self.commonness = (lexicon.log_counts[self.rank] - UNKNOWN_LOG_COUNT) / 8
        self.letters = np.array([letters(word) for word in words], dtype=object)
        self.length = np.array([len(word) for word in self.letters])
        self.has_apostrophe = np.array(["'" in word for word in words])
        self.has_digit = np.array([word[:1].isdigit() for word in words])
        self.other_tasks = np.log([max(lattice.crowd.tasks_with[word], 1) for word in words]).clip(max=3) / 3
        text = lattice.words.astype(np.dtypes.StringDType())
        self.kind = 3 + np.argmax([np.strings.endswith(text, ending) for ending in ENDINGS], axis=0)
        is_common = (self.rank < COMMON_WORDS) & ~self.has_apostrophe & ~self.is_split
        self.kind[is_common] = 3 + len(ENDINGS) + self.rank[is_common]
        self.kind[self.is_unknown], self.kind[GAP] = 2, 1
        halves = [(one, two or one) for one, _, two in (word.partition(" ") for word in words)]
        ids, parts = pd.factorize(np.array(halves, dtype=object).ravel())
        self._first_part, self._last_part = ids[::2], ids[1::2]
        # After a word that Sphinx doesn't know, a word's surprisal is its own alone.
        self._parts, unknown = np.append(parts, "?"), np.full(len(words), len(parts))
        self.rarity = trigrams().surprisals(self._parts, self._first_part, unknown, unknown)
        second_half = np.where(self.is_split, self._last_part, GAP), np.where(self.is_split, ids[::2], GAP)
        self._second_surprisal = trigrams().surprisals(self._parts, *second_half, unknown) * self.is_split

    def window(self, word: Ints, earlier: Ints, before: Ints, after: Ints, later: Ints) -> Floats:
        """(3, words): the surprisal of each word, which is 0 for a gap, and of the two that follow it."""
        is_gap = word == GAP
        last, second_last = np.where(is_gap, before, word), np.where(is_gap, earlier, before)
        targets, before = np.stack([word, after, later]), np.stack([before, last, after])
        earlier = np.stack([earlier, second_last, last])
        earlier = np.where(self.is_split[before], self._first_part[before], self._last_part[earlier])
        first = trigrams().surprisals(
            self._parts, self._first_part[targets], self._last_part[before], earlier
        )
        counted = np.stack([~is_gap, np.ones_like(is_gap), after != GAP])
        return np.asarray((first + self._second_surprisal[targets]) * counted)

    def affinity(self, before: Ints, after: Ints) -> tuple[Bools, Floats, Floats]:
        """Whether a word pair is listed, how far it beats chance, and how odd it is that it isn't listed."""
        lexicon, first, second = english(), self.last[before], self.first[after]
        count = lexicon.pair_log_counts(first, second)
        chance = lexicon.log_counts[first] + lexicon.log_counts[second] - 24
        return count > 0, (count > 0) * (count - chance) / 3, (count == 0) * (chance - 10).clip(min=0) / 4


def _similarity(texts: Strings, first: Ints, second: Ints) -> Floats:
    """Of the texts with these ids, from 0 to 1. Each distinct pair is compared once."""
    pair_ids, pairs = pd.factorize((first * len(texts) + second).ravel())
    one, other = np.divmod(pairs, len(texts))
    similarity = cpdist(texts[one], texts[other], scorer=Indel.normalized_similarity)
    return np.asarray(similarity[pair_ids].reshape(np.broadcast(first, second).shape))


def _shifted(values: Any, by: int, task: Ints, fill: float) -> Any:
    """The values of the slot `by` places on, or `fill` beyond the task's ends."""
    source = np.arange(len(task)) + by
    inside = (source >= 0) & (source < len(task))
    source = source.clip(0, len(task) - 1)
    shifted = values[source]
    shifted[~inside | (task[source] != task)] = fill
    return shifted


def _contexts(grid: Ints, task: Ints) -> Ints:
    """(4, slots, answers): each answer's two words before each slot and two after it, or the gap."""
    is_word = grid.T != GAP
    answer, slot = np.nonzero(is_word)
    words = np.pad(grid[slot, answer], 2)
    owners = np.pad(answer * len(task) + task[slot], 2, constant_values=-1)
    ends = np.cumsum(is_word).reshape(is_word.shape).T + 2
    starts = ends - is_word.T
    places = np.stack([starts - 2, starts - 1, ends, ends + 1])
    return np.where(
        owners[places] == np.arange(grid.shape[1]) * len(task) + task[:, None], words[places], GAP
    )


def extract(lattice: Lattice, phonetics: bool = True) -> Features:
    """Without `phonetics`, which is for an ablation, any two different words count as unlike."""
    grid, task, words = lattice.grid, lattice.slot_task, _Words(lattice)
    (slot, answer), is_english = lattice.candidates, lattice.english_slots
    weights, share, leader = lattice.weights[task].astype(np.float32), lattice.shares, lattice.leaders
    is_gap, follows = grid == GAP, grid == leader[:, None]
    own_context, context = _contexts(grid, task), _contexts(leader[:, None], task)[:, :, 0]
    (own_before, own_after), (before, after) = own_context[1:3], context[1:3]

    def near(values: Any, fill: float, *steps: int) -> list[Any]:
        return [_shifted(values, by, task, fill) for by in steps]

    traits = lattice.crowd.traits.reshape(len(lattice.tasks), lattice.voters, -1)[task]
    drops = is_gap & ~follows
    in_english = [
        words.is_unknown[own_before],
        words.is_unknown[own_after],
        *words.affinity(own_before, np.where(is_gap, own_after, grid))[1:],
        *words.affinity(grid, own_after)[1:],
    ]
    own = columns(
        weights * lattice.voters / 2,
        share,
        is_gap,
        is_gap & (own_before == GAP),
        is_gap & (own_after == GAP),
        *near(share, 1, -2, -1, 1, 2),
        *near(follows, 1, -1, 1),
        *near(drops, 0, -2, -1, 1, 2),
        *near(~is_gap & (leader == GAP)[:, None], 0, -1, 1),
        *(each * is_english[:, None] for each in in_english),
    )

    word, row, voted = grid[slot, answer], grid[slot], lattice.same[slot, answer]
    spelt = _similarity(words.letters, word[:, None], row)
    heard = _similarity(lattice.sounds, word[:, None], row)
    if not phonetics:
        spelt, heard = np.zeros_like(spelt), np.zeros_like(heard)
    scale = min(1, USUAL_VOTERS / lattice.voters) / 3
    pools = np.stack([voted, ~voted, ~voted * spelt**2, ~voted * heard**2], axis=1, dtype=np.float32) * scale

    def weighted(values: Any) -> Any:
        return (values * weights[slot]).sum(1)

    before, after, rivals = before[slot], after[slot], ~voted & (row != GAP)
    closeness = rivals * spelt**2
    window = words.window(word, *context[:, slot])
    total, first_rows = window.sum(0), np.flatnonzero(answer == 0)
    leader_total = total[word == leader[slot]]
    in_english = [
        1,
        (total - np.minimum.reduceat(total, first_rows)[slot]) / 5,
        (total - leader_total[slot]) / 5,
        words.rarity[word] * (word != GAP) / 10,
        words.rarity[word] == UNKNOWN_SURPRISAL,
        (window[0] - words.rarity[word] * (word != GAP)) / 3,
        (window[1] - words.rarity[after]) / 3,
        (window[2] - words.rarity[context[3, slot]] * (after != GAP)) / 3,
        words.commonness[word],
        words.is_unknown[word],
        words.has_digit[word],
        *words.affinity(before, np.where(word == GAP, after, word)),
        *words.affinity(word, after),
        *words.affinity(before, after),
        words.commonness[before],
        words.commonness[after],
        weighted(closeness * words.is_unknown[row]),
        (closeness * words.commonness[row]).max(1),
        (rivals * words.commonness[row]).max(1),
    ]
    candidates = columns(
        np.log(share[slot, answer]).clip(min=-7),
        share[slot, answer],
        share.max(1)[slot],
        voted.mean(1),
        voted.all(1),
        voted.sum(1) == 1,
        np.log(min(lattice.voters, USUAL_VOTERS)),
        lattice.voters == 1,
        np.log(np.bincount(task, leader != GAP) + 1).clip(1.5, 4)[task[slot]] - 2.5,
        4 * (1 - np.bincount(task, share.max(1)) / np.bincount(task))[task[slot]],
        word == GAP,
        word == leader[slot],
        weighted(row == GAP),
        weighted(spelt),
        weighted(heard),
        weighted(rivals & (spelt == 1)),
        weighted(rivals & (heard == 1)),
        (rivals * spelt).max(1),
        (rivals * heard).max(1),
        weighted(closeness * np.sign(words.length[row] - words.length[word, None])),
        np.log1p(words.length[word]).clip(max=3) / 2,
        np.log1p(weighted(words.length[row])).clip(max=3) / 2,
        words.has_apostrophe[word],
        words.is_split[word],
        words.other_tasks[word],
        before == GAP,
        after == GAP,
        (word != GAP) & ((word == before) | (word == after)),
        *(each[slot] for each in near(share.max(1), 1, -2, -1, 1, 2)),
        *(each[slot] for each in near(leader == GAP, 0, -1, 1)),
        *(each * is_english[slot] for each in in_english),
    )
    kinds = words.kind[np.stack([before, word, after], axis=1)] * is_english[slot, None]
    return Features(np.concatenate([traits, own], axis=2), slot, pools, candidates, kinds)
