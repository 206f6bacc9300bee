"""Workers who all answer the same tasks, as recognisers do: which err together, and which have a style."""

import numpy as np
import pandas as pd

from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

# Made-up words, in which any two systems lie this far apart, so that a short text leaves all systems alike.
PRIOR_WORDS, PRIOR_DISTANCE = 10, 0.05
# Two systems share a vote once their distance is under this share of their distance from the others.
# At twice that, two good systems beside a poor one pass for copies, and the poor one wins.
AKIN = 0.25
# Beside systems that fail outright, all good ones would seem akin. So no distance counts as more than this.
FAR = 0.1
MOST_SYSTEMS = 100


def are_a_panel(task: Ints, worker: Ints) -> bool:
    """Whether the same few workers answer most tasks."""
    count = worker.max() + 1
    return bool(count <= MOST_SYSTEMS and len(task) > 0.75 * count * (task.max() + 1))


def kinship(worker: Ints, peers: Peers, lengths: Ints) -> Floats:
    """(answers, peers): from 0, to 1 where the two workers are copies of each other."""
    count = worker.max() + 1
    if count < 4:
        return np.zeros(peers.index.shape)
    pair, words = (worker[:, None] * count + worker[peers.index]).ravel(), lengths[:, None] * peers.exists
    apart, shared = (
        np.bincount(pair, each.ravel(), count**2).reshape(count, count)
        for each in (words * (1 - peers.similarity), words)
    )
    distance = (apart + PRIOR_WORDS * PRIOR_DISTANCE) / (shared + PRIOR_WORDS) * (1 - np.eye(count))
    sums = distance.sum(1)
    from_others = (sums[:, None] + sums[None, :] - 2 * distance) / (2 * (count - 2))
    typical = np.minimum(from_others, min(np.median(distance[np.triu_indices(count, 1)]), FAR))
    # Flawless workers agree too. Copies share errors, which show where two others agree against them.
    is_other = distance >= AKIN * typical
    are_others = is_other[:, :, None] & is_other[:, None, :] & ~np.eye(count, dtype=bool)
    against = np.where(are_others, distance[:, :, None] + distance[:, None, :] - distance, np.inf).min((1, 2))
    typical = np.minimum(typical, np.where(against < np.inf, against, 0)[:, None])
    akin = (1 - distance / (AKIN * np.maximum(typical, typical.T)).clip(min=1e-9)).clip(min=0)
    return np.asarray(akin.ravel()[pair].reshape(peers.index.shape) * peers.exists)


def have_style(worker: Ints, typed: "pd.Series[str]") -> Bools:
    """By answer, whether its system ever writes punctuation or both cases."""
    is_styled = typed.str.contains(r"[.,?!。，、？！](?:\s|$|[^\x00-\x7f])") | (
        (typed != typed.str.lower()) & (typed != typed.str.upper())
    )
    return np.asarray(spread(worker, is_styled.to_numpy(dtype=bool)) > 0)
