"""How much a speech recogniser's vote counts: more if it is accurate, and less if it errs with another."""

import numpy as np
import pandas as pd

from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

# Made-up words, in which any two systems lie this far apart, so that a short text leaves all systems alike.
PRIOR_WORDS, PRIOR_DISTANCE = 20, 0.05
# Two systems share a vote once their distance is under this share of their distance from the others.
AKIN = 0.6
MOST_SYSTEMS = 100


def system_weights(worker: Ints, peers: Peers, lengths: Ints) -> Floats:
    """By answer: more for a system that lies near the others, and shared between near copies."""
    count = worker.max() + 1
    if not 3 <= count <= MOST_SYSTEMS:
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
    own = 1 / (1 - distance / (AKIN * typical)).clip(min=0).sum(1)
    return np.asarray(own * (own.sum() - own) / (distance @ own))[worker]


def have_style(worker: Ints, typed: "pd.Series[str]") -> Bools:
    """By answer, whether its system ever writes punctuation or both cases."""
    is_styled = typed.str.contains(r"[.,?!。，、？！](?:\s|$|[^\x00-\x7f])") | (
        (typed != typed.str.lower()) & (typed != typed.str.upper())
    )
    return np.asarray(spread(worker, is_styled.to_numpy(dtype=bool)) > 0)
