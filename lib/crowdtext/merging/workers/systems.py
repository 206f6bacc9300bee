"""Workers who all answer the same tasks, as recognisers do: which err together, and which have a style."""

import numpy as np
import pandas as pd

from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

# Made-up words, in which any two systems lie this far apart, so that a short text leaves all systems alike.
PRIOR_WORDS, PRIOR_DISTANCE = 20, 0.05
# Two systems share a vote once their distance is under this share of their distance from the others.
AKIN = 0.6
MOST_SYSTEMS = 100


def are_a_panel(task: Ints, worker: Ints) -> bool:
    """Whether the same few workers answer most tasks."""
    count = worker.max() + 1
    return bool(count <= MOST_SYSTEMS and len(task) > 0.75 * count * (task.max() + 1))


def own_shares(worker: Ints, peers: Peers, lengths: Ints) -> Floats:
    """By answer, its share of one vote: 1, or less where its worker is a near copy of another."""
    count = worker.max() + 1
    if count < 3:
        return np.ones(len(worker))
    pair, words = (worker[:, None] * count + worker[peers.index]).ravel(), lengths[:, None] * peers.exists
    apart, shared = (
        np.bincount(pair, each.ravel(), count**2).reshape(count, count)
        for each in (words * (1 - peers.similarity), words)
    )
    distance = (apart + PRIOR_WORDS * PRIOR_DISTANCE) / (shared + PRIOR_WORDS) * (1 - np.eye(count))
    sums = distance.sum(1)
    from_others = (sums[:, None] + sums[None, :] - 2 * distance) / (2 * (count - 2))
    typical = np.minimum(from_others, np.median(distance[np.triu_indices(count, 1)]))
    return np.asarray(1 / (1 - distance / (AKIN * typical)).clip(min=0).sum(1))[worker]


def have_style(worker: Ints, typed: "pd.Series[str]") -> Bools:
    """By answer, whether its system ever writes punctuation or both cases."""
    is_styled = typed.str.contains(r"[.,?!。，、？！](?:\s|$|[^\x00-\x7f])") | (
        (typed != typed.str.lower()) & (typed != typed.str.upper())
    )
    return np.asarray(spread(worker, is_styled.to_numpy(dtype=bool)) > 0)
