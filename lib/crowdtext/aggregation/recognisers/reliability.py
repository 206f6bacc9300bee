"""How much each system's vote counts: more if it is accurate, and less if it errs together with another."""

from collections.abc import Iterable

import numpy as np

from crowdtext.aggregation.voting.arrays import Floats, Ints

# Made-up slots, in a tenth of which any two systems differ, so that a short text leaves all systems alike.
PRIOR_SLOTS, PRIOR_DISTANCE = 100, 0.1
SHARPNESS = 1.0
# Two systems share a vote once their distance is under this share of their distance from the others.
AKIN = 0.8


def distances(recordings: Iterable[tuple[Ints, Ints]], count: int) -> Floats:
    """(systems, systems): the share of slots in which two differ, from each recording's systems and votes."""
    differing, shared = (
        np.full((count, count), PRIOR_SLOTS * PRIOR_DISTANCE),
        np.full((count, count), PRIOR_SLOTS),
    )
    for systems, votes in recordings:
        differing[np.ix_(systems, systems)] += (votes[:, :, None] != votes[:, None, :]).sum(0)
        shared[np.ix_(systems, systems)] += len(votes)
    return np.asarray(differing / shared * (1 - np.eye(count)))


def independence(distance: Floats) -> Floats:
    """One over the number of systems that each is a near copy of, itself included."""
    count = len(distance)
    if count < 3:
        return np.ones(count)
    sums = distance.sum(1)
    from_others = (sums[:, None] + sums[None, :] - 2 * distance) / (2 * (count - 2))
    typical = np.minimum(from_others, np.median(distance[np.triu_indices(count, 1)]))
    return np.asarray(1 / (1 - distance / (AKIN * typical)).clip(min=0).sum(1))


def weights_from(distance: Floats) -> Floats:
    """Each system's share of the vote."""
    own = independence(distance)
    if len(own) < 3:
        return np.asarray(own / own.sum())
    error = distance @ own / (own.sum() - own)
    weights = own * error**-SHARPNESS
    return np.asarray(weights / weights.sum())
