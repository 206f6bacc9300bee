"""How like each answer is to the others of its task."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from crowdtext.aggregation.voting.arrays import Floats, Ints, places_in, starts_of

MOST_PEERS = 12


class Peers:
    """Each answer's similarity to the other answers of its task, as (answers, peers) arrays."""

    def __init__(self, task: Ints, texts: "pd.Series[str]") -> None:
        sizes = np.bincount(task)
        size, steps = sizes[task, None], np.arange(1, min(max(sizes.max(), 2), MOST_PEERS + 1))
        # In a large task the peers are spread over it, because copies lie side by side.
        strides = np.where(size > MOST_PEERS, steps * size // (MOST_PEERS + 1), steps)
        self.index = starts_of(sizes)[task, None] + (places_in(sizes)[:, None] + strides) % size
        self.exists = steps < size
        strings = texts.to_numpy(dtype=object)
        similarities = [
            cpdist(strings, strings[peer], scorer=Indel.normalized_similarity, workers=-1)
            for peer in self.index.T
        ]
        self.similarity = np.stack(similarities, axis=1) * self.exists

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """Of (answers, peers) values, by the peers' weights. 0 for a lone answer."""
        peer_weights = weights[self.index] * self.exists
        return np.asarray((values * peer_weights).sum(1) / peer_weights.sum(1).clip(min=1e-9))
