"""The edits between two texts, the very ones that jiwer finds, and sooner where the texts are long.

Aligning takes time with the length times the errors, so at a steady error rate with the length squared.
Where alignments tie, the counts of each kind depend on where rapidfuzz halves the texts. So long ones are
halved at those same places, which are found from the nearest points that every best alignment passes.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import cast

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

SEED = 16  # Characters: enough to occur once in a book, and few enough for most seeds to be free of errors.
PIECE = 100_000
FEW_ERRORS = 500  # rapidfuzz may not halve a part with no more, and it is quick to align anyway.
# With a hint, only a band as wide as the errors is aligned. On short texts it settles ties otherwise.
HINT, SHORTEST_FOR_HINT = 64, 4096

Point = tuple[int, int]
Edit = tuple[str, int, int]


def edits(truth: Sequence[str], text: Sequence[str]) -> list[Edit]:
    """Each edit's kind, and its place in `truth` and in `text`, which are strings or lists of words.

    >>> edits("we sail".split(), "we sell it".split())
    [('insert', 1, 1), ('replace', 1, 2)]
    """
    if len(truth) < SHORTEST_FOR_HINT:
        return cast("list[Edit]", Levenshtein.editops(truth, text).as_list())
    found = []
    for start, end in pieces(truth, text):
        one, other = truth[start[0] : end[0]], text[start[1] : end[1]]
        own = Levenshtein.editops(one, other, score_hint=HINT if len(one) >= SHORTEST_FOR_HINT else None)
        found += [(kind, start[0] + at, start[1] + to) for kind, at, to, *_ in own.as_list()]
    return found


def pieces(truth: Sequence[str], text: Sequence[str]) -> Iterator[tuple[Point, Point]]:
    """The start and end of each part that has edits. Lists of words stay whole."""

    def trimmed(start: Point, end: Point) -> tuple[Point, Point]:
        one, other = truth[start[0] : end[0]], text[start[1] : end[1]]
        before = Prefix.similarity(one, other)
        after = Postfix.similarity(one[before:], other[before:])
        return (start[0] + before, start[1] + before), (end[0] - after, end[1] - after)

    def has_many_errors(start: Point, end: Point) -> bool:
        one, other = truth[start[0] : end[0]], text[start[1] : end[1]]
        is_long = min(len(one), len(other)) > PIECE // 4
        return is_long and Levenshtein.distance(one, other, score_cutoff=FEW_ERRORS) > FEW_ERRORS

    pending = [trimmed((0, 0), (len(truth), len(text)))]
    is_worth_it = isinstance(truth, str) and len(truth) > 2 * PIECE and has_many_errors(*pending[0])
    sure = _sure_points(str(truth), str(text)) if is_worth_it else []
    while pending:
        start, end = pending.pop()
        middle = _middle(truth, text, start, end, sure) if end[1] - start[1] > PIECE // 2 else None
        halves = [trimmed(middle, end), trimmed(start, middle)] if middle else []
        if halves and all(has_many_errors(*half) for half in halves):
            pending += halves
        else:
            yield start, end


def _middle(
    truth: Sequence[str], text: Sequence[str], start: Point, end: Point, sure: list[Point]
) -> Point | None:
    """The first point at which a best alignment reaches the middle of `text`, if `sure` ones are near."""
    to = (start[1] + end[1]) // 2
    after = bisect(sure, to, key=lambda point: point[1])
    if not 1 < after < len(sure):
        return None
    low, high = sure[after - 2], sure[after]
    if low < start or high > end or 4 * (high[1] - low[1]) > end[1] - start[1]:
        return None

    def cost(first: Point, last: Point) -> int:
        return Levenshtein.distance(truth[first[0] : last[0]], text[first[1] : last[1]], score_hint=HINT)

    at, least = low[0], cost(low, high)
    while excess := cost(low, (at, to)) + cost((at, to), high) - least:
        at += (excess + 1) // 2  # A step changes each of the two costs by 1 at most.
    return at, to


def _sure_points(truth: str, text: str) -> list[Point]:
    """Points that every best alignment passes.

    The truth is split into seeds. An alignment pays an edit for each seed that the text lacks, and for each
    anchor, a seed that the text has once, which it doesn't match there. So every best alignment matches an
    anchor if any way round it costs more than the way through all anchors.
    """
    anchors, lacking = _seeds(truth, text)
    points = [(0, 0), *anchors, (len(truth), len(text))]
    costs = [Levenshtein.distance(*pair, score_hint=HINT) for pair in _between(points, truth, text)]
    # From one point to another, a way round those between costs the rise in this, less 1, or more.
    lead = (
        np.arange(len(points)) + np.searchsorted(lacking, [at for at, _ in points]) - np.cumsum([0, *costs])
    )
    is_sure = np.minimum.accumulate(lead[::-1])[::-1][2:] - np.maximum.accumulate(lead)[:-2] > 1
    return [(at + SEED // 2, to + SEED // 2) for at, to in compress(anchors, is_sure)]


def _between(points: list[Point], truth: str, text: str) -> list[tuple[str, str]]:
    return [(truth[one[0] : other[0]], text[one[1] : other[1]]) for one, other in pairwise(points)]


def _seeds(truth: str, text: str) -> tuple[list[Point], list[int]]:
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
