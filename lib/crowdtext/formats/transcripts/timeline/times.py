"""When each word was said: the median of the systems that know best, or else a time beside its neighbours."""

from itertools import pairwise

import numpy as np

from crowdtext.formats.transcripts.timeline.systems import (
    GUESSED,
    PAUSE_SECONDS,
    SLOW_WORD_SECONDS,
    System,
    rising,
)
from crowdtext.runtime.arrays import Floats, Ints, Strings

WORD_SECONDS, SHORTEST_SECONDS = 0.3, 0.02
OVERLAP_SECONDS = 0.25  # Less is only the systems' disagreement.


def times_of(systems: list[System], sentences: Ints, speakers: Strings) -> Floats:
    """(words, 2) starts and ends. They rise, except where a system has one speaker talk over another."""
    times, doubt = _medians(systems)
    cuts = []
    if any(each.has_overlaps for each in systems):
        known = np.flatnonzero(doubt < GUESSED)
        is_over = times[known[1:], 0] < times[known[:-1], 1] - OVERLAP_SECONDS
        turns = np.flatnonzero(np.append(True, speakers[1:] != speakers[:-1]))
        later = known[1:][is_over & (speakers[known[1:]] != speakers[known[:-1]])]
        cuts = turns[np.searchsorted(turns, later, side="right") - 1].tolist()
    parts = [slice(*edges) for edges in pairwise([0, *cuts, len(times)])]
    return np.concatenate([_filled(_in_order(times[at], doubt[at]), sentences[at]) for at in parts]).round(3)


def _medians(systems: list[System]) -> tuple[Floats, Floats]:
    """A system that times each word is believed before one that times phrases, and short ones before long."""
    doubts = np.nan_to_num([each.doubt for each in systems], nan=np.inf)
    least = doubts.min(axis=0)
    has_say = (doubts <= 2 * least) & np.isfinite(doubts)
    times = np.sort(np.where(has_say[..., None], [each.times for each in systems], np.nan), axis=0)
    says, words = has_say.sum(axis=0), np.arange(len(least))
    lower, upper = times[(says - 1) // 2, words], times[says // 2, words]
    # Halfway between two distant times, nobody heard the word.
    return np.where(upper[:, :1] - lower[:, :1] > PAUSE_SECONDS, lower, (lower + upper) / 2), least


def _in_order(times: Floats, doubt: Floats) -> Floats:
    """The times that fit together, from the surest. The others become NaN."""
    kept = np.full_like(times, np.nan)
    for is_offered in (doubt == 0, (doubt > 0) & (doubt < GUESSED), doubt == GUESSED):
        floor = np.fmax.accumulate(kept[:, 1]) - SHORTEST_SECONDS / 2
        ceiling = np.fmin.accumulate(kept[::-1, 0])[::-1] - SHORTEST_SECONDS
        fits = is_offered & ~(times[:, 0] < floor) & ~(times[:, 0] > ceiling)
        is_new = rising(np.where(fits, times[:, 0].round(2), np.nan))
        kept[is_new] = times[is_new]
    known = np.flatnonzero(~np.isnan(kept[:, 0]))
    kept[known[:-1], 1] = np.minimum(kept[known[:-1], 1], kept[known[1:], 0])
    return kept


def _filled(times: Floats, sentences: Ints) -> Floats:
    """Words with no time stay beside their own sentence. With no room, they share their neighbour's."""
    known = np.flatnonzero(~np.isnan(times[:, 0])).tolist()
    for left, right in pairwise([-1, *known, len(times)]):
        if not (missing := right - left - 1):
            continue
        has_left, has_right = left >= 0, right < len(times)
        start = times[left, 1] if has_left else 0.0
        end = times[right, 0] if has_right else start + WORD_SECONDS * missing
        # The first of those that go with the word on their right.
        turn = right if has_left else 0
        if has_left and has_right and sentences[left] != sentences[right]:
            turn = left + int(np.searchsorted(sentences[left:right], sentences[right]))
        if end - start < 3 * SHORTEST_SECONDS * missing:
            first, last = left + (turn == left + 1), right + (turn < right)
            _spread(
                times[first:last],
                times[left, 0] if first == left else start,
                times[right, 1] if last > right else end,
            )
        elif has_left and end - start < SLOW_WORD_SECONDS * missing:
            _spread(times[left + 1 : right], start, end)
        else:
            _spread(times[left + 1 : turn], start, start + WORD_SECONDS * (turn - left - 1))
            _spread(times[turn:right], max(start, end - WORD_SECONDS * (right - turn)), end)
    # Whole milliseconds are written, and each word needs one.
    steps = 0.002 * np.arange(len(times))
    starts = np.maximum.accumulate(times[:, 0].clip(min=0) - steps) + steps
    ends = np.minimum(np.maximum(times[:, 1], starts + SHORTEST_SECONDS), np.append(starts[1:], np.inf))
    return np.column_stack([starts, ends])


def _spread(times: Floats, start: float, end: float) -> None:
    edges = np.linspace(start, end, len(times) + 1)
    times[:, 0], times[:, 1] = edges[:-1], edges[1:]
