"""The evidence for each candidate of a disputed slot. None of it names a system, so it suits any of them."""

from collections import Counter
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist
from scipy.ndimage import uniform_filter1d

from crowdtext.aggregation.recognisers.alignment import FILLER_ID, Slots
from crowdtext.aggregation.voting.alignment.progressive import GAP
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints
from crowdtext.aggregation.voting.english import comparable, trigrams

NEARBY, PASSAGE = 5, 41  # In slots.


class Candidates(NamedTuple):
    """A row for each word or gap that a system has in a disputed slot."""

    slot: Ints
    word: Ints
    evidence: dict[str, Floats]


def shares(votes: Ints, weights: Floats) -> Floats:
    """(slots, systems): the share of the vote that goes to what each system has."""
    return np.asarray((votes[:, :, None] == votes[:, None, :]) @ weights / weights.sum())


def voted(votes: Ints, weights: Floats) -> Ints:
    """Each slot's winner. A word wins a tie with a gap, since systems miss more words than they add."""
    return np.asarray(
        votes[np.arange(len(votes)), (shares(votes, weights) + 1e-6 * (votes != GAP)).argmax(1)]
    )


def candidates(slots: Slots, weights: Floats) -> Candidates:
    votes, weights = slots.votes, weights / weights.sum()
    is_disputed = np.asarray((votes != votes[:, :1]).any(1))
    is_first = ~np.tril(votes[:, :, None] == votes[:, None, :], -1).any(2)
    slot, system = np.nonzero(is_first & is_disputed[:, None])
    word = votes[slot, system]
    backing = (votes[slot] == word[:, None]) * weights
    share, opposing = backing.sum(1), weights - backing
    forms = np.array([comparable(each) for each in slots.words], dtype=object)
    likeness = cpdist(np.repeat(forms[word], len(weights)), forms[votes[slot].ravel()], scorer=fuzz.ratio)
    evidence = {
        "share": share,
        "log share": np.log(share),
        "share of any word": (votes[slot] != GAP) @ weights,
        "share of like words": (likeness.reshape(backing.shape) / 100 * opposing).sum(1),
        "few systems": np.full(len(slot), 1 / len(weights)),
        "rivals": np.log(np.bincount(slot)[slot]),
    }
    for name, values in _conduct(slots, weights).items():
        evidence[f"backers' {name}"] = (backing * values[slot]).sum(1) / share
        evidence[f"opponents' {name}"] = (opposing * values[slot]).sum(1) / (1 - share)
    return Candidates(slot, word, evidence | _context(slots, voted(votes, weights), slot, word, ~is_disputed))


def _conduct(slots: Slots, weights: Floats) -> dict[str, Floats]:
    """(slots, systems) arrays: how each system is doing around each slot, by the other systems' vote."""
    is_word, others = slots.votes != GAP, 1 - weights
    word_share = (is_word @ weights)[:, None]
    lacks, adds = ~is_word * word_share / others, is_word * (1 - word_share) / others
    support = (shares(slots.votes, weights) - weights) / others
    return {
        "skipped run": np.log1p(_run_sums(lacks, is_word)),
        "added run": np.log1p(_run_sums(adds, is_word & (adds < 0.5))),
        "support nearby": uniform_filter1d(support, NEARBY, axis=0) - support / NEARBY,
        "support in the passage": uniform_filter1d(support, PASSAGE, axis=0),
        "filler": 1.0 * (slots.grid == FILLER_ID),
    }


def _run_sums(values: Floats, breaks: Bools) -> Floats:
    """For each cell, the sum of its column's values between the two nearest `breaks`."""
    runs = np.cumsum(breaks, axis=0) + (len(breaks) + 1) * np.arange(breaks.shape[1])
    return np.asarray(np.bincount(runs.ravel(), values.ravel())[runs], dtype=float)


def _context(slots: Slots, draft: Ints, slot: Ints, word: Ints, is_agreed: Bools) -> dict[str, Floats]:
    """How each candidate fits among the words of the `draft`, in this recording and in English."""
    kept = np.flatnonzero(draft != GAP)
    padded, is_word = np.pad(draft[kept], 2), word != GAP
    left, right = np.searchsorted(kept, slot), np.searchsorted(kept, slot, "right") + 2
    earlier, before, after, later = padded[left], padded[left + 1], padded[right], padded[right + 1]
    pairs = Counter(pairwise(np.where(is_agreed, draft, -1)[kept].tolist()))

    def seen(first: Ints, second: Ints) -> Floats:
        return np.log1p([pairs[pair] for pair in zip(first.tolist(), second.tolist(), strict=True)])

    cost = partial(trigrams().surprisals, slots.words)
    without = cost(after, before, earlier) + cost(later, after, before)
    return {
        "repeats a neighbour": 1.0 * (is_word & ((word == before) | (word == after))),
        "repeats the next but one": 1.0 * (is_word & ((word == earlier) | (word == later))),
        "agreed elsewhere": is_word
        * np.log1p(np.bincount(draft[is_agreed], minlength=len(slots.words))[word]),
        "pairs agreed elsewhere": np.where(
            is_word, seen(before, word) + seen(word, after), seen(before, after)
        ),
        "surprisal": is_word * cost(word, before, earlier),
        "surprisal saved later": is_word * (without - cost(after, word, before) - cost(later, after, word)),
    }
