"""English words that could have been misheard as a given text."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from crowdtext.aggregation.voting.english import comparable, english

SEARCHED_WORDS = 60_000
QUERIES_IN_A_BATCH = 500


@cache
def _lexicon() -> list[str]:
    return [comparable(word) for word in english().words[:SEARCHED_WORDS]]


def sound_alikes(texts: Iterable[str], count: int) -> dict[str, list[str]]:
    """For each text its nearest words, from the nearest. Of two as near, the commoner comes first."""
    queries, words, found = sorted(set(texts)), english().words, {}
    for start in range(0, len(queries), QUERIES_IN_A_BATCH):
        batch = queries[start : start + QUERIES_IN_A_BATCH]
        scores = cdist(
            list(map(comparable, batch)), _lexicon(), scorer=fuzz.ratio, dtype=np.uint8, workers=-1
        )
        for text, row in zip(batch, scores, strict=True):
            near = np.flatnonzero(row >= max(50, int(row.max()) - 45))
            near = near[np.argsort(100 - row[near], kind="stable")[: count + 1]]
            found[text] = [words[rank] for rank in near if words[rank] != text][:count]
    return found
