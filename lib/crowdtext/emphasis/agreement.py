"""Light's kappa: the mean, over pairs of annotators, of Cohen's kappa on the words that both tagged.

The cost is linear in the number of labels for a given number of annotators a text, however many there are
in all. Each pair has its own chance agreement, so every pair that shares a text must be visited.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Self

import numpy as np
import numpy.typing as npt
from scipy import sparse

from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import MISSING

Ints = npt.NDArray[np.int64]
Floats = npt.NDArray[np.float64]
KAPPAS_AT_ONCE = 2**16  # Few enough to stay in the processor's cache.
UNDEFINED = (
    "Kappa is undefined: it needs two annotators who tagged the same words, and more than one tag in use. "
    "Set sigma yourself."
)


class AnnotatorPairs:
    """The pairs of annotators who share a text, with the counts from which their kappas follow.

    Args:
        texts: For each, its annotators' numbers, and their tags as (words, those annotators).
        annotators: How many there are in all.
        classes: How many tags there are.

    Attributes:
        members: The two annotators of each pair, as (2, pairs).
        shared_texts: How many texts have a pair.
    """

    def __init__(self, texts: Iterable[tuple[Ints, Ints]], annotators: int, classes: int) -> None:
        pairs, rows, totals, answers = [], [], [], 0
        for text, (numbers, tags) in enumerate(texts):
            first, second = np.triu_indices(len(numbers), 1)
            chose = np.eye(classes).take(tags.T, axis=0).reshape(len(numbers), len(tags) * classes)
            same = (chose @ chose.T)[first, second]
            pairs.append(numbers[first] * annotators + numbers[second])
            rows.append(
                np.array([np.full_like(first, text), same, answers + first, answers + second], np.int32)
            )
            totals.append([(tags == tag).sum(0, dtype=float) for tag in range(classes)])
            answers += len(numbers)
        self.shared_texts, self._text_count = sum(len(each) > 0 for each in pairs), len(pairs)
        pair = np.concatenate(pairs)
        pairs.clear()
        # For each pair on each text: the text, the words that they tagged alike, and their two answers.
        self._rows = np.concatenate(rows, axis=1)
        rows.clear()
        order = pair.argsort(kind="stable")
        for each in (pair, *self._rows):  # One at a time, since a copy of them all is the peak of memory.
            each[:] = each[order]
        self._totals = np.concatenate(totals, axis=1)  # (classes, answers)
        firsts = np.flatnonzero(np.append(len(pair) > 0, pair[1:] != pair[:-1]))
        self.members, self._starts = np.array(divmod(pair[firsts], annotators)), np.append(firsts, len(pair))

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """That many of the pairs, or all if there are no more."""
        if size >= self.members.shape[1]:
            return self
        kept, sizes = rng.permutation(self.members.shape[1]) < size, np.diff(self._starts)
        some = copy(self)
        some.members, some._rows = self.members[:, kept], self._rows[:, kept.repeat(sizes)]
        some._starts = np.append(0, sizes[kept].cumsum())
        return some

    def weighted_kappas(self, weights: Floats) -> Iterator[Floats]:
        """Cohen's kappa as (some pairs, draws), when each text counts `weights` (texts, draws) times."""
        step = max(KAPPAS_AT_ONCE // weights.shape[1], 1)
        for at in range(0, self.members.shape[1], step):
            starts = self._starts[at : at + step + 1]
            text, same, first, second = self._rows[:, starts[0] : starts[-1]]
            layout, shape = (text, starts - starts[0]), (len(starts) - 1, len(weights))
            (agreed,), ones, others = (
                [sparse.csr_array((each, *layout), shape) @ weights for each in counts]
                for counts in ([same], self._totals[:, first], self._totals[:, second])
            )
            words = sum(ones)
            by_chance = sum(one * other for one, other in zip(ones, others, strict=True))
            with np.errstate(invalid="ignore"):
                kappas = (agreed * words - by_chance) / (words**2 - by_chance)
            yield kappas

    def kappas(self) -> Floats:
        """Cohen's kappa of each pair, or NaN if both used one and the same tag throughout."""
        return np.concatenate([np.empty((0, 1)), *self.weighted_kappas(np.ones((self._text_count, 1)))])[:, 0]


def _pairs_in(tags: Ints) -> AnnotatorPairs:
    """Words that the same annotators tagged count as one text."""
    seen = tags != MISSING
    order = np.lexsort(np.packbits(seen, axis=1).T)
    groups = np.split(order, np.flatnonzero(np.diff(seen[order], axis=0).any(1)) + 1)
    texts = ((np.flatnonzero(seen[rows[0]]), tags[rows][:, seen[rows[0]]]) for rows in groups)
    return AnnotatorPairs(texts, tags.shape[1], tags.max(initial=0) + 1)


def pairwise_kappa(tags: Ints) -> Floats:
    """Cohen's kappa for each pair of the columns of `tags`. NaN on the diagonal, and where undefined."""
    pairs, kappa = _pairs_in(tags), np.full((tags.shape[1], tags.shape[1]), np.nan)
    first, second = pairs.members
    kappa[first, second] = kappa[second, first] = pairs.kappas()
    return kappa


def lights_kappa(tags: Ints) -> float:
    """The mean of Cohen's kappa over the pairs of annotators for which it is defined.

    Args:
        tags: Classes from 0, as (words, annotators), with -1 where an annotator didn't see a word.

    Example:
        >>> lights_kappa(np.array([[0, 0], [0, 1], [1, 1], [1, 1]]))
        0.5
    """
    kappa = _pairs_in(tags).kappas()
    if np.isnan(kappa).all():
        raise InputError(UNDEFINED)
    return float(np.nanmean(kappa))
