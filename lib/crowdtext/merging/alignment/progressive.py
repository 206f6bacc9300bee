"""Aligning several word sequences in one grid, for many tasks at once."""

import numpy as np
import numpy.typing as npt
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from crowdtext.runtime.arrays import Floats, Ints, Strings, starts_of
from crowdtext.runtime.batching import batches_within

GAP = 0
CELLS_IN_A_BATCH = 150_000
# By similarity in percent. Any two words gain a little by sharing a slot, and like words gain much more.
_GAINS = (25 + 75 * np.linspace(0, 1, 101) ** 2).astype(np.int32)
_EXACT_GAIN, _TAG_GAIN = 120, 40  # A tag must not pull a word away from its fellows.

Piece = list[list[int]]
# Whole numbers, so that ties fall alike in any batch.
Gains = npt.NDArray[np.int32]


def align(pieces: list[Piece], weights: Floats, forms: Strings, last_is_truth: bool = False) -> list[Ints]:
    """For each piece, a (slots, answers) grid of word ids, in which each column reads as its answer.

    Each answer in turn is aligned with all the earlier ones. `weights` is (pieces, answers), and `forms`
    has the text by which each word id is compared. A truth takes the slots that hold its very words.
    """
    grids: list[Ints] = [np.empty(0, dtype=np.int64)] * len(pieces)
    exact = np.array(
        [_TAG_GAIN if form.startswith(("<", "[", "{")) else _EXACT_GAIN for form in forms.tolist()]
    )
    for batch in batches_within([(max(map(len, piece)) + 5) ** 2 for piece in pieces], CELLS_IN_A_BATCH):
        words, vocabularies, gains = _encode([pieces[index] for index in batch], forms, exact)
        whole_weights = 1 + (100 * weights[batch]).astype(np.int32)
        grid = words[0][:, :, None]
        for answer in words[1:]:
            slot_gains = _slot_gains(grid, answer, gains, whole_weights)
            if last_is_truth and answer is words[-1]:
                is_typed = (grid[:, :, None] == answer[:, None, :, None]).any(3) & (slot_gains > 0)
                slot_gains += is_typed * (2 * _EXACT_GAIN * whole_weights.sum(1)[:, None, None])
            grid = _add_answer(grid, answer, slot_gains)
        for index, own_grid, vocabulary in zip(batch, grid, vocabularies, strict=True):
            grids[index] = vocabulary[own_grid[own_grid.any(1)]]
    return grids


def _encode(pieces: list[Piece], forms: Strings, exact: Ints) -> tuple[list[Ints], Ints, Gains]:
    """Number the words within each piece. Gives each answer's numbers, their word ids, and the gains."""
    words = np.zeros(
        (len(pieces), len(pieces[0]), 1 + max(len(a) for p in pieces for a in p)), dtype=np.int64
    )
    lengths = np.array([[len(answer) for answer in piece] for piece in pieces])
    words[np.arange(words.shape[2]) < lengths[:, :, None]] = [w for p in pieces for a in p for w in a]
    keys, numbers = np.unique(words + np.arange(len(pieces))[:, None, None] * len(forms), return_inverse=True)
    sizes = np.bincount(keys // len(forms))
    numbers -= starts_of(sizes)[:, None, None]
    vocabularies = np.zeros((len(pieces), sizes.max()), dtype=np.int64)
    vocabularies[np.arange(sizes.max()) < sizes[:, None]] = keys % len(forms)

    similarity = np.zeros((len(pieces), sizes.max(), sizes.max()), dtype=np.uint8)
    for square, own_forms, size in zip(similarity, forms[vocabularies].tolist(), sizes, strict=True):
        square[:size, :size] = cdist(own_forms[:size], own_forms[:size], scorer=fuzz.ratio, dtype=np.uint8)
    gains = _GAINS[similarity]
    gains[:, np.arange(sizes.max()), np.arange(sizes.max())] = exact[vocabularies]
    gains[:, GAP] = gains[:, :, GAP] = 0
    answers = [numbers[:, column, : max(longest, 1)] for column, longest in enumerate(lengths.max(0))]
    return answers, vocabularies, gains


def _slot_gains(grid: Ints, answer: Ints, gains: Gains, weights: Gains) -> Gains:
    """(pieces, slots, words): the weighted gain of each word with everything that a slot holds."""
    pieces = np.arange(len(grid))[:, None]
    with_answer = np.ascontiguousarray(gains[pieces, answer].transpose(0, 2, 1))
    total = np.zeros((*grid.shape[:2], answer.shape[1]), dtype=np.int32)
    for column in range(grid.shape[2]):
        total += with_answer[pieces, grid[:, :, column]] * weights[:, column, None, None]
    return total


def _add_answer(grid: Ints, answer: Ints, slot_gains: Gains) -> Ints:
    """The grid with one more column, placed for the highest total gain. Gaps are free."""
    count, slots, length = slot_gains.shape
    gains = np.ascontiguousarray(slot_gains.transpose(2, 1, 0))
    best = np.zeros((length + 1, slots + 1, count), dtype=np.int64)
    for word in range(length):
        reached = np.maximum(best[word, 1:], best[word, :-1] + gains[word])
        np.maximum.accumulate(reached, out=best[word + 1, 1:])

    # Walk back from the end, noting for each step the slot and the word that it takes, or -1.
    pieces = np.arange(count)
    slot, word = grid.any(2).sum(1), (answer != GAP).sum(1)
    steps = []
    while (slot + word).any():
        here = best[word, slot, pieces]
        skips_slot = (slot > 0) & (best[word, slot - 1, pieces] == here)
        skips_word = ~skips_slot & (word > 0) & (best[word - 1, slot, pieces] == here)
        takes_slot, takes_word = (slot > 0) & ~skips_word, (word > 0) & ~skips_slot
        slot, word = slot - takes_slot, word - takes_word
        steps.append((np.where(takes_slot, slot, -1), np.where(takes_word, word, -1)))
    if not steps:
        return np.dstack([grid, np.zeros_like(grid[:, :, 0])])
    old_slots, words = np.array(steps).transpose(1, 2, 0)
    sizes = (np.maximum(old_slots, words) >= 0).sum(1, keepdims=True)
    forwards = (sizes - 1 - np.arange(len(steps))) % len(steps)
    old_slots, words = old_slots[pieces[:, None], forwards], words[pieces[:, None], forwards]
    kept = grid[pieces[:, None], old_slots] * (old_slots >= 0)[:, :, None]
    return np.dstack([kept, answer[pieces[:, None], words] * (words >= 0)])
