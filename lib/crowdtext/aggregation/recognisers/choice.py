"""Each slot's word, and the probability that it is right: the weighted vote, corrected by a linear model."""

import json
from functools import cache

import numpy as np

from crowdtext.aggregation.recognisers.alignment import FILLER_ID, Slots
from crowdtext.aggregation.recognisers.features import Candidates, candidates, shares, voted
from crowdtext.aggregation.voting.alignment.progressive import GAP
from crowdtext.aggregation.voting.arrays import Floats, Ints
from crowdtext.aggregation.voting.choice.network import probabilities
from crowdtext.aggregation.weights import SHIPPED
from crowdtext.runtime.files import read_text

COEFFICIENTS = SHIPPED / "recognisers.json"
# The model learnt from one kind of speech, so the choice is drawn back to the vote, and towards a word.
VOTE_BONUS, GAP_PENALTY = 3.0, 0.3
# How often a word is wrong though one system has it, and though any number do.
LONE_ERROR, SHARED_ERROR = 0.1, 0.02


@cache
def coefficients() -> dict[str, float]:
    return dict(json.loads(read_text(COEFFICIENTS)))


def terms(found: Candidates) -> dict[str, Floats]:
    """Each piece of evidence counts one way for a word, and another for a gap."""
    evidence = {"bias": np.ones(len(found.slot))} | found.evidence
    kinds = {"word": found.word != GAP, "gap": found.word == GAP}
    return {f"{kind}: {name}": is_it * own for kind, is_it in kinds.items() for name, own in evidence.items()}


def choose(slots: Slots, weights: Floats) -> tuple[Ints, Floats]:
    """For each slot, a word's id or the gap, and the probability that it is right."""
    votes, weights = slots.votes, weights / weights.sum()
    chosen = voted(votes, weights)
    backers = (votes == chosen[:, None]).sum(1)
    sureness = shares(votes, weights).max(1) * (1 - SHARED_ERROR - LONE_ERROR / backers**2)
    if slots.in_english and (votes != votes[:, :1]).any():
        found = candidates(slots, weights)
        logits = np.sum([coefficients().get(name, 0) * own for name, own in terms(found).items()], axis=0)
        order = np.argsort(logits + VOTE_BONUS * found.evidence["share"] - GAP_PENALTY * (found.word == GAP))
        best = order[::-1][np.unique(found.slot[order[::-1]], return_index=True)[1]]
        chosen[found.slot[best]] = found.word[best]
        sureness[found.slot[best]] = probabilities(logits, found.slot)[best]
    # A filler or a tag is written where most systems have one.
    chosen[(chosen == GAP) & ((slots.grid == FILLER_ID) @ weights > 0.5 + 1e-6)] = FILLER_ID
    return chosen, sureness
