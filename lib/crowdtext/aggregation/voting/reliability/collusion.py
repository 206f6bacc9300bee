"""Workers who hand in the same wrong answers. Agreement alone rewards them, so it takes true texts to tell.

A few true texts only raise a suspicion, since corrections come from the very tasks in which honest workers
erred together. It stands if, throughout the file, the suspects side with each other against those who were
right.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints
from crowdtext.aggregation.voting.reliability.peers import Peers

# An answer sides with another if it lies this many times nearer to it than to the alternative.
NEARER = 2
# Each is a least number of answers, and the share of a worker's answers that they must exceed.
SUSPECT, PROVEN, SIDING = (2, 0.49), (2, 0.66), (4, 0.6)


def find_colluders(answers: pd.DataFrame, truths: Mapping[Any, str]) -> set[Any]:
    """`answers` are from `clean_answers`, as keys and sorted, and `truths` are keys too."""
    worker, names = pd.factorize(answers["worker"])
    is_known = answers["task"].isin(list(truths)).to_numpy()
    if not is_known.any():
        return set()

    def mostly(rows: Bools, holds: Bools, among: Bools, bar: tuple[int, float]) -> Bools:
        count, total = (np.bincount(worker[rows], each, len(names)) for each in (holds & among, among))
        return np.asarray((count >= bar[0]) & (count > bar[1] * total))

    known = answers[is_known]
    error = np.array(list(map(Indel.normalized_distance, known["text"], map(truths.get, known["task"]))))
    peer, distance = _distances(known)
    exists = np.isfinite(distance)
    shares_error = NEARER * distance.min(1) < error
    is_misled = shares_error & (exists & (error[peer] < error[:, None])).any(1)
    # An error that nobody avoided says nothing about those who made it.
    is_suspect = mostly(is_known, is_misled, is_misled | ~shares_error, SUSPECT)
    rivals = exists & is_misled[peer] & is_suspect[worker[is_known]][peer]
    did_better = (rivals & (error[:, None] < error[peer])).any(1)
    is_proven = mostly(is_known, did_better, rivals.any(1), PROVEN) & ~is_suspect
    if not is_proven.any():
        return set()

    rows = answers["task"].isin(answers["task"][is_suspect[worker]].unique()).to_numpy()
    peer, distance = _distances(answers[rows])
    to_suspect, to_proven = (
        np.where(each[worker[rows]][peer], distance, np.inf).min(1) for each in (is_suspect, is_proven)
    )
    has_both = np.isfinite(to_suspect + to_proven)
    return set(names[mostly(rows, NEARER * to_suspect < to_proven, has_both, SIDING) & ~is_proven])


def without_colluders(answers: pd.DataFrame, colluders: set[Any]) -> pd.DataFrame:
    """Where nobody else answered, they have one vote between them."""
    if not colluders:
        return answers
    is_out = answers["worker"].isin(colluders)
    is_alone = is_out.groupby(answers["task"], observed=True).transform("all")
    return answers[~is_out | (is_alone & ~answers["task"].duplicated(keep="last"))]


def _distances(answers: pd.DataFrame) -> tuple[Ints, Floats]:
    """(answers, peers): each peer's row, and how far off it is. One that doesn't exist is infinitely far."""
    peers = Peers(pd.factorize(answers["task"])[0], answers["text"])
    return peers.index.astype(np.int64), np.where(peers.exists, 1 - peers.similarity, np.inf)
