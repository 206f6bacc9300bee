"""Aligning several word sequences in one grid, for many tasks at once."""

from itertools import chain

import numpy as np
import numpy.typing as npt
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from crowdtext.runtime.arrays import Floats, Ints, Strings, places_in, starts_of
from crowdtext.runtime.batching import batches_within

GAP = 0
CELLS_IN_A_BATCH = 150_000
# By similarity in percent. Any two words gain a little by sharing a slot, and like words gain much more.
_GAINS = (25 + 75 * np.linspace(0, 1, 101) ** 2).astype(np.uint8)
_EXACT_GAIN, _TAG_GAIN = 120, 40  # A tag must not pull a word away from its fellows.

# Whole numbers, so that ties fall alike in any batch.
Gains = npt.NDArray[np.int32]


def end_to_end(pieces: list[list[list[int]]]) -> tuple[Ints, Ints]:
    """The `words` and `lengths` for `align`, from each piece's answers."""
    words = np.fromiter(chain.from_iterable(chain.from_iterable(pieces)), np.int64)
    return words, np.array([list(map(len, piece)) for piece in pieces])


def align(
    words: Ints, lengths: Ints, weights: Floats, forms: Strings, last_is_truth: bool = False
) -> tuple[Ints, Ints]:
    """A (slots, answers) grid of word ids, in which each column reads as its answers, and each slot's piece.

    Each answer in turn is aligned with all the earlier ones of its piece. A truth takes the slots that hold
    its very words.

    Args:
        words: The word ids of all answers, end to end, piece by piece.
        lengths: (pieces, answers).
        weights: (pieces, answers).
        forms: The text by which each word id is compared.
    """
    exact = np.where(np.isin(forms.astype("U1"), list("<[{")), _TAG_GAIN, _EXACT_GAIN)
    totals, grids, owners = lengths.sum(1), [], []
    for batch in map(np.array, batches_within(((lengths.max(1) + 5) ** 2).tolist(), CELLS_IN_A_BATCH)):
        own = words[np.repeat(starts_of(totals)[batch], totals[batch]) + places_in(totals[batch])]
        answers, vocabularies = _encode(own, lengths[batch], len(forms))
        gains = _gains(vocabularies, forms, exact)
        whole_weights = 1 + (100 * weights[batch].T).astype(np.int32)
        grid, sizes = answers[0][None], lengths[batch, 0]
        for answer in answers[1:]:
            slot_gains = _slot_gains(grid, answer, gains, whole_weights)
            if last_is_truth and answer is answers[-1]:
                is_typed = (grid[..., None] == answer[:, None]).any(0) & (slot_gains > 0)
                slot_gains += is_typed * (2 * _EXACT_GAIN * whole_weights.sum(0)[:, None, None])
            grid, sizes = _add_answer(grid, sizes, answer, slot_gains)
        grids.append(vocabularies.take(grid[:, np.arange(grid.shape[2]) < sizes[:, None]]))
        owners.append(np.repeat(batch, sizes))
    piece = np.concatenate(owners)
    order = np.argsort(piece, kind="stable")
    return np.hstack(grids).take(order, axis=1).T, piece[order]


def _encode(words: Ints, lengths: Ints, count: int) -> tuple[list[Ints], Ints]:
    """Each answer as (pieces, words) places in the flattened vocabularies, and those: (pieces, word ids).

    A vocabulary starts with the gap, and each answer ends with at least one.
    """
    piece = np.repeat(np.arange(len(lengths)), lengths.sum(1))
    numbers, keys = pd.factorize(piece * count + words)
    sizes = np.bincount(keys // count, minlength=len(lengths))
    vocabularies = np.zeros((len(lengths), sizes.max() + 1), dtype=np.int64)
    gaps = np.arange(len(lengths)) * vocabularies.shape[1]
    places = np.repeat(gaps, sizes) + 1 + places_in(sizes)
    vocabularies.put(places, keys % count)
    padded = np.tile(gaps[:, None, None], (1, lengths.shape[1], lengths.max() + 1))
    padded[np.arange(padded.shape[2]) < lengths[:, :, None]] = places[numbers]
    return [padded[:, at, : longest + 1] for at, longest in enumerate(lengths.max(0))], vocabularies


def _gains(vocabularies: Ints, forms: Strings, exact: Ints) -> npt.NDArray[np.uint8]:
    """For each place in the vocabularies, the gain of its word with each word of its own vocabulary."""
    count, width = vocabularies.shape
    similarity = np.zeros((count, width, width), dtype=np.uint8)
    stops = (np.count_nonzero(vocabularies, axis=1) + 1).tolist()
    for square, own, stop in zip(similarity, forms[vocabularies].tolist(), stops, strict=True):
        square[1:stop, 1:stop] = cdist(own[1:stop], own[1:stop], scorer=fuzz.ratio, dtype=np.uint8)
    gains = _GAINS.take(similarity)
    gains[:, np.arange(width), np.arange(width)] = exact[vocabularies]
    gains[:, GAP] = gains[:, :, GAP] = 0
    return gains.reshape(-1, width)


def _slot_gains(grid: Ints, answer: Ints, gains: npt.NDArray[np.uint8], weights: Gains) -> Gains:
    """(pieces, slots, words): the weighted gain of each word with everything that a slot holds."""
    with_answer = gains.take(answer, axis=0).transpose(0, 2, 1).astype(np.int32, "C").reshape(len(gains), -1)
    total = np.zeros((*grid.shape[1:], answer.shape[1]), dtype=np.int32)
    for column, weight in zip(grid, weights, strict=False):
        total += with_answer.take(column, axis=0) * weight[:, None, None]
    return total


def _add_answer(grid: Ints, sizes: Ints, answer: Ints, slot_gains: Gains) -> tuple[Ints, Ints]:
    """The grid with one more answer, placed for the highest total gain, and its `sizes`. Gaps are free.

    `grid` is (answers, pieces, slots). Each piece has a slot of gaps after its last one.
    """
    gains = np.ascontiguousarray(slot_gains[:, :-1, :-1].transpose(2, 1, 0))
    length, slots, count = gains.shape
    best = np.zeros((length + 1, slots + 1, count), dtype=np.int32)
    for word in range(length):
        reached = np.maximum(best[word, 1:], best[word, :-1] + gains[word])
        np.maximum.accumulate(reached, out=best[word + 1, 1:])

    # Walk back from the end. A step takes a slot alone if that loses nothing, or else a word, or else both.
    moves, pieces, row = np.zeros(best.shape, dtype=np.uint8), np.arange(count), (slots + 1) * count
    moves[:, 1:] = best[:, 1:] == best[:, :-1]
    moves[1:] += np.uint8(2) * (best[1:] == best[:-1])
    moves[0, 0], strides = 4, np.array([row + count, count, row, count, 0])
    path = [np.count_nonzero(answer != answer[:, -1:], axis=1) * row + sizes * count + pieces]
    while (step := strides.take(moves.take(path[-1]))).any():
        path.append(path[-1] - step)
    cells = np.array([*path, pieces]).T // count
    sizes = np.count_nonzero(cells, axis=1)

    cells = np.take_along_axis(cells, (sizes[:, None] - np.arange(len(path) + 1)).clip(min=0), 1)
    words, old_slots = (
        np.where(np.diff(each) > 0, each[:, :-1], last) + pieces[:, None] * (last + 1)
        for each, last in zip(np.divmod(cells, slots + 1), (length, slots), strict=True)
    )
    return np.vstack([grid.reshape(len(grid), -1).take(old_slots, axis=1), [answer.take(words)]]), sizes
