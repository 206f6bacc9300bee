"""Workers who hand in the same wrong answers. Agreement alone rewards them, so it takes true texts to tell.

A few true texts only raise a suspicion, since corrections come from the very tasks in which honest workers
erred together. It stands if, throughout the file, the suspects side with each other against those who were
right.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Floats, Ints

# An answer sides with another if it lies this many times nearer to it than to the alternative.
NEARER = 2
LEAST_RING = 2
STANDARD_ERRORS = 2


class Case(NamedTuple):
    """What makes a ring.

    Attributes:
        true_texts: On at least this many, a suspect shares an error, and a proven worker avoids it.
        misled: The share of a suspect's telling answers to true texts that this must exceed.
        better: The same for a proven worker.
        siding: The share of the file in which a member clearly sides with suspects against proven workers.
    """

    true_texts: int
    misled: float
    better: float
    siding: float


# A few true texts expose a ring that always colludes. It takes more for one that often answers honestly.
CASES = (Case(2, 0.49, 0.66, 0.6), Case(6, 0.66, 0.8, 0.25))


def find_colluders(answers: pd.DataFrame, truths: Mapping[Any, str]) -> set[Any]:
    """`answers` are from `clean_answers`, as keys and sorted, and `truths` are keys too."""
    worker, names = pd.factorize(answers["worker"])
    is_known = answers["task"].isin(list(truths)).to_numpy()
    if not is_known.any():
        return set()
    known, own = answers[is_known], worker[is_known]
    error = np.array(
        [
            Indel.normalized_distance(text, truths[task])
            for task, text in zip(known["task"], known["text"], strict=True)
        ]
    )
    peer, distance = _distances(known)
    exists = np.isfinite(distance)
    shares_error = NEARER * distance.min(1) < error
    is_misled = shares_error & (exists & (error[peer] < error[:, None])).any(1)
    # An error that nobody avoided tells nothing, and nor does being right where nobody was misled.
    is_telling = np.where(shares_error, is_misled, (error > 0) | (exists & is_misled[peer]).any(1))

    def mostly(holds: Bools, among: Bools, least: int, share: float) -> Bools:
        count, total = (np.bincount(own, each, len(names)) for each in (holds, among))
        return np.asarray((count >= least) & (count > share * total))

    found = set()
    for case in CASES:
        is_suspect = mostly(is_misled, is_telling, case.true_texts, case.misled)
        rivals = exists & (is_misled & is_suspect[own])[peer]
        did_better = (rivals & (error[:, None] < error[peer])).any(1)
        is_proven = mostly(did_better, rivals.any(1), case.true_texts, case.better) & ~is_suspect
        if is_proven.any():
            is_member = _side_together(answers, worker, is_suspect, is_proven, case.siding)
            found |= set(names[is_member]) if (is_member & is_suspect).sum() >= LEAST_RING else set()
    return found


def _side_together(
    answers: pd.DataFrame, worker: Ints, is_suspect: Bools, is_proven: Bools, share: float
) -> Bools:
    """By worker. This also finds the members who never met a true text."""
    rows = answers["task"].isin(answers["task"][is_suspect[worker]].unique()).to_numpy()
    own, (peer, distance) = worker[rows], _distances(answers[rows])
    to_suspect = np.where(is_suspect[own][peer], distance, np.inf).min(1)
    proven = is_proven[own][peer] & np.isfinite(distance)
    has_both = np.isfinite(to_suspect) & proven.any(1)
    sides = 2 * (proven & (NEARER * to_suspect[:, None] < distance)).sum(1) > proven.sum(1)
    count, total = (np.bincount(own, each, len(is_suspect)) for each in (sides, has_both))
    margin = STANDARD_ERRORS * np.sqrt(total * share * (1 - share))
    return np.asarray((count > share * total + margin) & ~is_proven)


def without_colluders(answers: pd.DataFrame, colluders: set[Any]) -> pd.DataFrame:
    """Where nobody else answered, they have one vote between them."""
    if not colluders:
        return answers
    is_out = answers["worker"].isin(colluders)
    is_alone = (is_out | (answers["text"] == "")).groupby(answers["task"], observed=True).transform("all")
    return answers[~is_out | (is_alone & ~answers["task"].duplicated(keep="last"))]


def _distances(answers: pd.DataFrame) -> tuple[Ints, Floats]:
    """(answers, peers): each peer's row, and how far off it is. One that doesn't exist is infinitely far."""
    peers = Peers(pd.factorize(answers["task"])[0], answers["text"])
    return peers.index.astype(np.int64), np.where(peers.exists, 1 - peers.similarity, np.inf)
