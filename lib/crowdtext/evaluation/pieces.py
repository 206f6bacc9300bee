"""Cutting two long texts where every best alignment of their characters passes.

Aligning takes time with the length times the errors, so at a steady error rate with the length squared.
"""

from itertools import compress, pairwise

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

SEED = 16  # Characters: enough to occur once in a book, and few enough for most seeds to be free of errors.
PIECE = 20_000
FEW_ERRORS = 2000  # With no more, aligning is quicker than looking for cuts.


def pieces(truth: str, text: str) -> list[tuple[str, str]]:
    """Pairs whose edit distances add up to exactly that of `truth` and `text`.

    The truth is split into seeds. An alignment pays an edit for each seed that the text lacks, and for each
    anchor, a seed that the text has once, which it doesn't match there. So every best alignment matches an
    anchor if any way round it costs more than the way through all anchors.
    """
    if len(truth) < 2 * PIECE:
        return [(truth, text)]
    if Levenshtein.distance(truth, text, score_cutoff=FEW_ERRORS, score_hint=64) <= FEW_ERRORS:
        return [(truth, text)]
    anchors, lacking = _seeds(truth, text)
    points = [(0, 0), *anchors, (len(truth), len(text))]
    costs = [Levenshtein.distance(*pair, score_hint=64) for pair in _between(points, truth, text)]
    # From one point to another, a way round those between costs the rise in this, less 1, or more.
    lead = (
        np.arange(len(points)) + np.searchsorted(lacking, [at for at, _ in points]) - np.cumsum([0, *costs])
    )
    is_sure = np.minimum.accumulate(lead[::-1])[::-1][2:] - np.maximum.accumulate(lead)[:-2] > 1
    cuts = {at // PIECE: (at + SEED // 2, to + SEED // 2) for at, to in compress(anchors, is_sure)}
    return _between([points[0], *cuts.values(), points[-1]], truth, text)


def _between(points: list[tuple[int, int]], truth: str, text: str) -> list[tuple[str, str]]:
    return [(truth[one[0] : other[0]], text[one[1] : other[1]]) for one, other in pairwise(points)]


def _seeds(truth: str, text: str) -> tuple[list[tuple[int, int]], list[int]]:
    """Each anchor's start in both texts, rising in both, and the starts of the seeds that the text lacks."""
    seeds = {at: truth[at : at + SEED] for at in range(0, len(truth) - SEED + 1, SEED)}
    found: dict[str, list[int]] = {seed: [] for seed in seeds.values()}
    for at in range(len(text)):
        if (seed := text[at : at + SEED]) in found:
            found[seed].append(at)
    places = pd.Series({at: found[seed][0] for at, seed in seeds.items() if len(found[seed]) == 1}, dtype=int)
    # A phrase that is wrong in its own place may be found in another, far from its neighbours.
    shifts = places - places.index
    places = places[(shifts - shifts.rolling(51, center=True, min_periods=1).median()).abs() < 10 * SEED]
    places = places[places >= places.cummax().shift(fill_value=-SEED) + SEED]
    anchors = list(zip(places.index.tolist(), map(int, places), strict=True))
    return anchors, [at for at, seed in seeds.items() if not found[seed]]
