"""English words that could have been misheard as a given text."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from crowdtext.runtime.arrays import Floats
from crowdtext.text.english import comparable, english

SEARCHED_WORDS = 60_000
QUERIES_IN_A_BATCH = 500


@cache
def lexicon() -> tuple[list[str], Floats]:
    """The words that are searched, from the commonest, and the logs of their counts."""
    return english().words[:SEARCHED_WORDS], english().log_counts[:SEARCHED_WORDS]


@cache
def _forms() -> list[str]:
    return list(map(comparable, lexicon()[0]))


def likeness(texts: list[str]) -> Floats:
    """(texts, words of `lexicon`): how alike they are in spelling and sound, in percent."""
    return cdist(list(map(comparable, texts)), _forms(), scorer=fuzz.ratio, dtype=np.float32)


def sound_alikes(texts: Iterable[str], count: int) -> dict[str, list[str]]:
    """For each text its nearest words, from the nearest. Of two as near, the commoner comes first."""
    queries, words, found = sorted(set(texts)), lexicon()[0], {}
    for start in range(0, len(queries), QUERIES_IN_A_BATCH):
        batch = queries[start : start + QUERIES_IN_A_BATCH]
        for text, row in zip(batch, likeness(batch), strict=True):
            near = np.flatnonzero(row >= max(50, row.max() - 45))
            near = near[np.argsort(-row[near], kind="stable")[: count + 1]]
            found[text] = [words[rank] for rank in near if words[rank] != text][:count]
    return found
