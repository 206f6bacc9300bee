"""Words that one person said over another, put at the same place in every system's text.

One system writes them where they began, and another after the turn that they interrupt. An alignment keeps
each text's order, so it would find each copy alone, and outvote them all or keep them twice.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from crowdtext.formats.transcripts.timeline.systems import PAUSE_SECONDS
from crowdtext.formats.transcripts.transcript import Cue, Transcript, joined
from crowdtext.text.tokens import split_typed, to_keys

ALIKE = 65  # In percent of the words.
LEAST_WORDS = 3  # A shorter turn may recur by chance, so it moves only if its times show an overlap.
NEAR_TURNS, FARTHEST_WORDS, MARGIN_WORDS = 8, 150, 3
MOST_SPREAD = 3  # In order of time, two speakers' words alternate.
_OPENING_MARKS = re.compile(r"(?<=\s)\S*\Z")


class Turn(NamedTuple):
    """Its words' places, and those among which another system may have put them."""

    words: range
    around: range


def with_overlaps_in_place(systems: Sequence[Transcript]) -> list[Transcript]:
    """One recording's transcripts. The one that breaks up the fewest turns has the first say."""
    systems = list(systems)
    changes = [sum(one.speaker != other.speaker for one, other in pairwise(each.times)) for each in systems]
    leaders = [at for at, count in enumerate(changes) if count and len(systems) > 1]
    for leader in sorted(leaders, key=lambda at: (changes[at], systems[at].text)):
        words, turns = _turns(systems[leader].times)
        systems = [
            each if at == leader else _following(each, words, turns) for at, each in enumerate(systems)
        ]
    return systems


def _turns(cues: Sequence[Cue]) -> tuple[list[str], list[Turn]]:
    runs = _runs(cues)
    keys = [to_keys(" ".join(cue.text for cue in run)).split() for run in runs]
    edges, turns = list(accumulate(map(len, keys), initial=0)), []
    for at, (first, last) in enumerate(pairwise(edges)):
        own, near = runs[at], range(max(at - NEAR_TURNS, 0), min(at + NEAR_TURNS + 1, len(runs)))
        over = [
            other
            for other in near
            if runs[other][0].speaker != own[0].speaker
            if _overlap(own, runs[other]) or (abs(other - at) == 1 and last - first >= LEAST_WORDS)
        ]
        if over and first < last:
            start = max(edges[min(at, *over)] - MARGIN_WORDS, first - FARTHEST_WORDS, 0)
            stop = min(edges[max(at, *over) + 1] + MARGIN_WORDS, last + FARTHEST_WORDS, edges[-1])
            turns.append(Turn(range(first, last), range(start, stop)))
    return [word for own in keys for word in own], turns


def _runs(cues: Sequence[Cue]) -> list[list[Cue]]:
    """What one speaker says without a pause, cut where the speaker before falls silent."""
    runs, silent_from = [[cues[0]]], -math.inf
    for before, cue in pairwise(cues):
        if is_new := cue.speaker != before.speaker:
            silent_from = before.end
        if is_new or cue.start - before.end > PAUSE_SECONDS or before.start < silent_from <= cue.start:
            runs.append([])
        runs[-1].append(cue)
    return runs


def _overlap(one: list[Cue], other: list[Cue]) -> bool:
    return one[0].start < other[-1].end and other[0].start < one[-1].end


def _following(system: Transcript, words: list[str], turns: list[Turn]) -> Transcript:
    keys = to_keys(system.text).split()
    if (order := _order(keys, words, turns)) == sorted(order):
        return system
    text = joined(cue.text for cue in _rearranged([Cue(system.text, math.nan, math.nan)], order))
    # A service's text need not have quite the words that it times.
    keys = [key for cue in system.times for key in to_keys(cue.text).split()]
    return system._replace(text=text, times=tuple(_rearranged(system.times, _order(keys, words, turns))))


def _order(own: list[str], words: list[str], turns: list[Turn]) -> list[int]:
    """The places of a system's `own` words, in the order that the leader's `words` have."""
    matches, is_free = np.full(len(words), -1), np.ones(len(own), dtype=bool)
    for run in Levenshtein.editops(words, own, score_hint=len(words) // 10).as_matching_blocks():
        matches[run.a : run.a + run.size], is_free[run.b : run.b + run.size] = (
            range(run.b, run.b + run.size),
            0,
        )
    theirs = np.array([-1, *np.flatnonzero(matches >= 0), len(words)])
    ours, rank = np.array([-1, *matches[matches >= 0], len(own)]), np.arange(len(own), dtype=float)
    for turn, around in turns:
        left, first, last, right = np.searchsorted(theirs, [around.start, turn.start, turn.stop, around.stop])
        if 2 * (last - first) > len(turn):
            continue
        free = np.flatnonzero(is_free[ours[left - 1] + 1 : ours[right]]) + ours[left - 1] + 1
        found = free[_copy_of(words[turn.start : turn.stop], [own[at] for at in free])]
        if len(found) and found[-1] - found[0] < MOST_SPREAD * len(turn):
            place = max(ours[last] - (theirs[last] - turn.stop), ours[first - 1] + 1)
            is_free[found], rank[found] = False, place - 1 + (turn.start + 1) / (len(words) + 1)
    return list(np.argsort(rank, kind="stable").tolist())


def _copy_of(turn: list[str], words: list[str]) -> slice:
    if len(turn) > min(2 * len(words), FARTHEST_WORDS):
        return slice(0)
    best = fuzz.partial_ratio_alignment(turn, words, score_cutoff=ALIKE)
    copy = slice(best.dest_start, best.dest_end) if best else slice(0)
    return copy if fuzz.ratio(turn, words[copy]) >= ALIKE else slice(0)


def _rearranged(cues: Sequence[Cue], order: list[int]) -> Iterator[Cue]:
    """A cue that must be cut shares out its time by letters."""
    tokens = [(at, *edges) for at, cue in enumerate(cues) for edges in pairwise(_cuts(cue.text))]
    for (at, _), run in groupby(enumerate(order), key=lambda pair: (tokens[pair[1]][0], pair[1] - pair[0])):
        cue, own = cues[at], [tokens[token] for _, token in run]
        first, last, pace = own[0][1], own[-1][2], (cue.end - cue.start) / len(cue.text)
        start = cue.start + pace * first if first else cue.start
        end = cue.start + pace * last if last < len(cue.text) else cue.end
        yield Cue(cue.text[first:last].strip(), start, end, cue.speaker)


def _cuts(text: str) -> list[int]:
    """Around each token, which takes along the marks that open and close it."""
    pieces = split_typed(text)
    starts = list(accumulate(map(len, pieces)))[2:-1:2]
    opening = [len("".join(_OPENING_MARKS.findall(gap))) for gap in pieces[2:-1:2]]
    return [0, *(at - marks for at, marks in zip(starts, opening, strict=True)), len(text)] * (
        len(pieces) > 1
    )
