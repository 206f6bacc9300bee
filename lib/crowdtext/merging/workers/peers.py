"""How like each answer is to the others of its task."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from crowdtext.runtime.arrays import Bools, Floats, Ints, places_in
from crowdtext.runtime.chunks import row_chunks, task_chunks

MOST_PEERS = 12


class Peers:
    """Each answer's similarity to the other answers of its task, as (answers, peers) arrays."""

    def __init__(self, task: Ints, texts: "pd.Series[str]") -> None:
        sizes = np.bincount(task)
        steps, places = np.arange(1, min(max(sizes.max(), 2), MOST_PEERS + 1)), places_in(sizes)
        # Stored peer by peer, along which NumPy sums quickly.
        self.exists: Bools = (steps[:, None] < sizes[task]).T
        self.index = np.empty_like(self.exists, dtype=np.int32)
        self.similarity: Floats = np.zeros_like(self.exists, dtype=np.float32)
        for rows in task_chunks(task, "Comparing answers"):
            size, place = sizes[task[rows]], places[rows]
            # In a large task the peers are spread over it, because copies lie side by side.
            strides = np.where(size > MOST_PEERS, steps[:, None] * size // (MOST_PEERS + 1), steps[:, None])
            peers = np.arange(len(size)) - place + (place + strides) % size
            self.index[rows] = rows.start + peers.T
            # In a small one, the second half of an answer's peers have it in their first half.
            exists, similarity = self.exists[rows].T, self.similarity[rows].T
            is_mirrored = exists & (size <= MOST_PEERS) & (2 * strides > size)
            strings, (step, answer) = (
                texts.iloc[rows].to_numpy(dtype=object),
                np.nonzero(exists & ~is_mirrored),
            )
            pairs = strings[answer].tolist(), strings[peers[step, answer]].tolist()
            similarity[step, answer] = cpdist(*pairs, scorer=Indel.normalized_similarity, workers=-1)
            step, answer = np.nonzero(is_mirrored)
            similarity[step, answer] = similarity[size[answer] - step - 2, peers[step, answer]]

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """Over each answer's peers, by their weights. `values` is by answer, or by answer and peer."""
        means = []
        for rows in row_chunks(len(weights)):
            index = self.index[rows].astype(np.intp)
            own, peer_weights = (
                values[index if values.ndim == 1 else rows],
                weights[index] * self.exists[rows],
            )
            means.append((own * peer_weights).sum(1) / peer_weights.sum(1).clip(min=1e-9))
        return np.concatenate(means)
