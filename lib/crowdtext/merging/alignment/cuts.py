"""Where to cut a long task's answers, so that each segment holds the same stretch of the recording in all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import LCSseq

from crowdtext.runtime.arrays import Floats, Ints

LONG_WORDS = 100
SHORTEST_SEGMENT, LONGEST_SEGMENT = 12, 30
# An answer that lacks this many words in a row has skipped a passage.
SKIP_WORDS = 12
ANCHOR_WORDS = 3
WINDOW_WORDS = 3000
# The share of words that anchor in unrelated texts that repeat their phrases, and the least to beat it by.
BY_CHANCE, LEAST_GAIN = 0.25, 10

Words = Sequence[str] | Sequence[int]
Pairs = list[int]
# Its start in the guide, its start in the other answer, and its length.
Match = tuple[int, int, int]
_Word = TypeVar("_Word", str, int)


def cut_points(answers: Sequence[Words]) -> Ints:
    """(answers, segments + 1) positions, from 0 to each answer's length. A short task is one segment."""
    lengths = np.array([len(answer) for answer in answers])
    if lengths.max() < LONG_WORDS:
        return np.column_stack([0 * lengths, lengths])
    points = _cut_along(answers[most_central(answers)], answers)
    if np.diff(points).max() == lengths.max():
        points = _cut_along(max(answers, key=len), answers)
    # A passage that the guide lacks is still whole.
    inner = [
        starts[:, None]
        + cut_points([own[a:b] for own, a, b in zip(answers, starts, ends, strict=True)])[:, 1:]
        for starts, ends in pairwise(points.T)
    ]
    return np.column_stack([0 * lengths, *inner])


def most_central(answers: Sequence[Words]) -> int:
    """The answer whose word pairs the others have most."""
    pairs = [set(pairwise(answer)) for answer in answers]
    holders = Counter(pair for own in pairs for pair in own)
    return int(np.argmax([sum(map(holders.__getitem__, own)) - len(own) for own in pairs]))


def _runs(guide: Pairs, answer: Pairs, at: int, own: int) -> tuple[list[Match], Floats]:
    """The runs that two windows share, and up to each, the anchoring words beyond what chance would give."""
    blocks = LCSseq.editops(
        guide[at : at + WINDOW_WORDS], answer[own : own + WINDOW_WORDS]
    ).as_matching_blocks()
    runs = [(at + run.a, own + run.b, run.size) for run in blocks if run.size]
    anchored = np.cumsum([0, *((size + 1) * (size + 1 >= ANCHOR_WORDS) for _, _, size in runs)])
    return runs, anchored - BY_CHANCE * np.array([0, *(max(a - at, b - own) + size for a, b, size in runs)])


def _after_a_skip(guide: Pairs, answer: Pairs, at: int, own: int) -> list[Match]:
    """The densest stretch of runs in which one of the two goes on, however far down the other that is."""
    step, best, most = WINDOW_WORDS // 2, [], float(LEAST_GAIN)
    starts = [(each, own) for each in range(at, len(guide), step)]
    for start in starts + [(at, each) for each in range(own + step, len(answer), step)]:
        runs, gains = _runs(guide, answer, *start)
        last = int((gains - np.minimum.accumulate(gains)).argmax())
        first = max(int(gains[: last + 1].argmin()) - 1, 0)
        if (gain := gains[last] - gains[: last + 1].min()) > most:
            best, most = runs[first:last], gain
    return best[:1]


def _matches(guide: Pairs, answer: Pairs) -> Iterator[Match]:
    """The shared runs of word pairs, a window at a time, so that the time is linear while they keep in step.

    Single words would match all over a passage that one side has skipped.
    """
    at, own, failures = 0, 0, 0
    while at < len(guide) and own < len(answer):
        runs, gains = _runs(guide, answer, at, own)
        if at + WINDOW_WORDS >= len(guide) and own + WINDOW_WORDS >= len(answer):
            yield from runs
            return
        # The window's far end cuts through the text, so only its first half can be trusted.
        trusted = sum(max(a - at, b - own) < WINDOW_WORDS // 2 for a, b, _ in runs)
        kept = runs[: min(int(gains.argmax()), max(trusted, 1))]
        if not kept:
            # Ever more rarely, or an unrelated answer would take the square of its length.
            kept = _after_a_skip(guide, answer, at, own) if (failures + 1).bit_count() == 1 else []
            failures = 0 if kept else failures + 1
        kept = kept or runs[:trusted]
        yield from kept
        if kept:
            at, own = kept[-1][0] + kept[-1][2], kept[-1][1] + kept[-1][2]
        else:
            at, own = at + WINDOW_WORDS // 2, own + WINDOW_WORDS // 2


def shared_runs(guide: Words, answer: Words) -> list[Match]:
    """The runs of words that the two share in order. In long texts, a run has two words or more."""
    if max(len(guide), len(answer)) <= WINDOW_WORDS:
        blocks = LCSseq.editops(guide, answer).as_matching_blocks()
        return [(run.a, run.b, run.size) for run in blocks]
    return [(at, own, pairs + 1) for at, own, pairs in _matches(*_numbered_pairs([guide, answer]))]


def _numbered_pairs(answers: Sequence[Words]) -> list[Pairs]:
    numbers: dict[object, int] = {}
    return [[numbers.setdefault(pair, len(numbers)) for pair in pairwise(own)] for own in answers]


def _follow(guide: Pairs, answer: Pairs, ends: tuple[int, int]) -> tuple[Ints, Floats, list[tuple[int, int]]]:
    """For each border between the guide's words, the answer's own and how sure that is. Then its skips.

    `ends` are the two lengths in words.
    """
    knots, sureness, skips = [(0, 0)], np.zeros(ends[0] + 1), []
    loose: list[tuple[int, int]] = []
    for at, own, pairs in [*_matches(guide, answer), (*ends, -1)]:
        size = pairs + 1
        if 0 < size < ANCHOR_WORDS:
            loose += [(at, own), (at + size, own + size)]
            continue
        last_at, last_own = knots[-1]
        if abs((at - last_at) - (own - last_own)) >= SKIP_WORDS:
            # Short runs match anywhere in a passage that one side lacks. The other's stay by an anchor.
            shared = max(min(at - last_at, own - last_own), 0)
            left = shared if size == 0 else shared // 2 * (len(knots) > 1)
            loose = [(last_at + left, last_own + left), (at - shared + left, own - shared + left)]
            if loose[0][0] < loose[1][0]:
                skips.append((loose[0][0], loose[1][0]))
        knots += [*loose, (at, own), (at + size, own + size)]
        loose, depth = [], np.arange(size + 1)
        sureness[at : at + size + 1] = 1 + np.minimum(depth, depth[::-1]).clip(max=3)
    # Two runs may claim the same word.
    borders = np.interp(np.arange(ends[0] + 1), *np.maximum.accumulate(knots).T).round().astype(np.int64)
    borders[[0, -1]] = 0, ends[1]
    return borders, sureness, skips


def _cut_along(guide: Words, answers: Sequence[Words]) -> Ints:
    """Cuts where the answers agree, and at both ends of each skipped passage."""
    lead, *pairs = _numbered_pairs([guide, *answers])
    followed = (
        _follow(lead, own, (len(guide), len(answer))) for own, answer in zip(pairs, answers, strict=True)
    )
    borders, sureness, skips = zip(*followed, strict=True)
    agreement = np.sum(sureness, axis=0)

    def surest(start: int, stop: int, step: int = 1) -> int:
        return max(range(start, stop, step), key=agreement.__getitem__)

    edges = {0, len(guide)}
    for start, stop in (skip for own in skips for skip in own):
        edges |= {
            start and surest(start, start + 4),
            stop if stop == len(guide) else surest(stop, stop - 4, -1),
        }
    cuts = [0]
    for edge in sorted(edges)[1:]:
        while edge - cuts[-1] > LONGEST_SEGMENT:
            last = min(cuts[-1] + LONGEST_SEGMENT, edge - SHORTEST_SEGMENT // 2)
            cuts.append(surest(cuts[-1] + SHORTEST_SEGMENT, last))
        cuts.append(edge)
    return np.array([own[cuts if guide else [0, 0]] for own in borders])


def pieces_of(answers: Sequence[list[_Word]]) -> list[list[list[_Word]]]:
    """Between each two `cut_points`, every answer's words."""
    bounds = pairwise(cut_points(answers).T)
    return [[own[a:b] for own, a, b in zip(answers, *ends, strict=True)] for ends in bounds]
