"""What one system says of each word of a merged text: its time, and its speaker."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.formats.transcripts.transcript import Cue
from crowdtext.runtime.arrays import Bools, Floats, Ints, Strings
from crowdtext.text.spoken import said
from crowdtext.text.tokens import to_keys

SLOW_WORD_SECONDS = 0.6
PAUSE_SECONDS = 1.0
RESTART_SECONDS = 10.0  # A clock that falls back this far has started again.
LONGEST_MISHEARING = 5  # In words.
GUESSED = 1e6


@dataclass(frozen=True)
class System:
    """A row for each merged word. Where the system has nothing for one, its times are NaN.

    `times` and `cues` are the starts and ends of the word and of the cue that holds it. `doubt` is how far
    off the times may be, in seconds. `opens` marks a cue's first word, whose start is the file's own.
    """

    name: str
    times: Floats
    cues: Floats
    doubt: Floats
    opens: Bools
    speakers: Strings
    has_overlaps: bool

    def moved(self, seconds: Floats) -> "System":
        return replace(self, times=self.times + seconds[:, None], cues=self.cues + seconds[:, None])


def spoken_words(text: str) -> list[tuple[str, ...]]:
    """For each token. In these, "$21" meets "twenty one dollars"."""
    return list(map(said, to_keys(text).split()))


def lined_up(name: str, cues: Sequence[Cue], words: list[str], sentences: Ints) -> System:
    """The system's `cues` against the merged `words`, which have the numbers of their `sentences`."""
    cues = list(_completed(list(_without_restarts(cues))))
    own, rows, speakers = [], [], []
    for cue in cues:
        tokens = spoken_words(cue.text)
        spoken = [word for token in tokens for word in token]
        letters = list(accumulate((len(word) + 1 for word in spoken), initial=0))
        pace, doubt = (cue.end - cue.start) / max(letters[-1], 1), (cue.end - cue.start) * (len(tokens) > 1)
        rows += [
            (cue.start + pace * first, cue.start + pace * last, cue.start, cue.end, doubt, not first)
            for first, last in pairwise(letters)
        ]
        own += spoken
        speakers += [" ".join(cue.speaker.split())] * len(spoken)
    # The last row is for the words that match none.
    table, speakers = np.array([*rows, (math.nan,) * 5 + (0,)]), [*speakers, ""]
    matches = _equal_words(words, own, sentences)
    found, labels = table[matches], np.array(speakers, dtype=object)[matches]
    # By a word's place, how clearly something ended before it.
    changes = [False, *(one != other for one, other in pairwise(speakers))]
    breaks = np.nan_to_num(np.append(0, table[1:, 0] - table[:-1, 1])) + changes
    for merged, heard in _differences(matches, sentences, breaks):
        if merged and heard:
            found[merged], places = _in_place_of(table[heard], len(merged))
            labels[merged] = [speakers[heard[place]] for place in places]
    overlaps = any(a.speaker != b.speaker and b.start < a.end - 0.1 for a, b in pairwise(cues))
    return System(name, found[:, :2], found[:, 2:4], found[:, 4], found[:, 5] > 0, labels, overlaps)


def _without_restarts(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Some tools count each half minute from 0."""
    offset = 0.0
    for at, cue in enumerate(cues):
        earlier, before = cues[max(at - 2, 0)], cues[max(at - 1, 0)]
        falls_back = at > 0 and cue.start <= before.start and cue.start < min(before.end / 3, earlier.end)
        if falls_back and before.end - cue.start > RESTART_SECONDS and cue.speaker == before.speaker:
            offset += before.end * all(after.start < before.end for after in cues[at + 1 : at + 2])
        yield cue._replace(start=cue.start + offset, end=cue.end + offset) if offset else cue


def _completed(cues: list[Cue]) -> Iterator[Cue]:
    """A cue with one edge reaches to its neighbour, or as far as its words can. So does one that lingers."""
    for at, cue in enumerate(cues):
        start, end = cue.start, cue.end
        before, after = cues[at - 1] if at else cue, cues[at + 1] if at + 1 < len(cues) else cue
        if math.isnan(start) != math.isnan(end):
            longest = SLOW_WORD_SECONDS * sum(map(len, spoken_words(cue.text)))
            if math.isnan(start):
                start = max(end - longest, before.end if before.end < end else 0.0)
            else:
                end = min(start + longest, after.start if after.start > start else math.inf)
        if after.speaker == cue.speaker and start < after.start < end:
            end = after.start
        yield Cue(cue.text, start, start if end < start else end, cue.speaker)


def _equal_words(words: list[str], own: list[str], sentences: Ints) -> Ints:
    """The place of each of the `words` among the system's `own`, or -1."""
    matches = np.full(len(words), -1)
    for step in Levenshtein.opcodes(words, own, score_hint=len(words) // 10):
        if step.tag == "equal":
            matches[step.src_start : step.src_end] = range(step.dest_start, step.dest_end)
    # Beside a passage that one side lacks, a word may have met its like in there. Longer runs take it back.
    starts = np.flatnonzero((np.diff(matches, prepend=-9) != 1) | (np.diff(sentences, prepend=-1) > 0))
    runs = [(first, last) for first, last in pairwise([*starts, len(words)]) if matches[first] >= 0]
    is_settled = np.zeros(len(words), dtype=bool)
    for first, last in sorted(runs, key=lambda run: run[0] - run[1]):
        if is_settled[first] or is_settled[last - 1]:
            continue
        is_settled[first:last], lead = True, matches[first] - first
        for outwards in (range(first - 1, -1, -1), range(last, len(words))):
            for at in outwards:
                is_equal = 0 <= at + lead < len(own) and own[at + lead] == words[at]
                if is_settled[at] or sentences[at] != sentences[first] or not is_equal:
                    break
                matches[at], is_settled[at] = at + lead, True
    return np.where(rising(np.where(matches < 0, np.nan, matches)), matches, -1)


def _differences(matches: Ints, sentences: Ints, breaks: Floats) -> Iterator[tuple[range, range]]:
    """The merged words and the system's between two matches. Where both have a break, each side is apart."""
    pairs = [(at, match) for at, match in enumerate(matches.tolist()) if match >= 0]
    for (left, first), (right, last) in pairwise([(-1, -1), *pairs, (len(matches), len(breaks) - 1)]):
        merged, heard = range(left + 1, right), range(first + 1, last)
        if not (merged and heard):
            continue
        ends = np.flatnonzero(np.diff(sentences[max(left, 0) : right + 1])) + (left < 0)
        pause = int(breaks[first + 1 : last + 1].argmax())
        if len(ends) and breaks[first + 1 + pause] > PAUSE_SECONDS / 4:
            end = ends[np.abs(ends / len(merged) - pause / len(heard)).argmin()]
            yield from [(merged[:end], heard[:pause]), (merged[end:], heard[pause:])]
        else:
            yield merged, heard


def _in_place_of(rows: Floats, count: int) -> tuple[Floats, list[int]]:
    """Rows for `count` merged words, where the system heard others, and which of those each stands for."""
    places = (np.arange(count) + 0.5) * len(rows) // count
    found = rows[places.astype(int)]
    if len(rows) != count:
        edges = np.linspace(0, len(rows), count + 1)
        whole, start, length = np.arange(len(rows)), rows[:, 0], rows[:, 1] - rows[:, 0]
        for side, (points, at) in enumerate(
            [(edges[:-1], edges[:-1] // 1), (edges[1:], np.ceil(edges[1:]) - 1)]
        ):
            own = at.astype(int)
            found[:, side] = start[own] + length[own] * (points - whole[own])
        if max(len(rows), count) > LONGEST_MISHEARING or (rows[1:, 0] - rows[:-1, 1] > PAUSE_SECONDS).any():
            found[:, 4] = GUESSED
    found[np.isnan(found[:, :5]).any(axis=1), :5] = np.nan  # Part of what it stands for had no time.
    found[:, 5] = 0
    return found, places.astype(int).tolist()


def rising(values: Floats) -> Bools:
    """The most values that rise from first to last, so that a stray one has no hold on the others.

    >>> rising(np.array([1, 90, 2, np.nan, 3])).tolist()
    [True, False, True, False, True]
    """
    tops: list[float] = []
    ends, before = [-1], {}
    for at, value in enumerate(values.tolist()):
        if not math.isnan(value) and tops[(length := bisect_left(tops, value)) : length + 1] != [value]:
            before[at] = ends[length]
            tops[length : length + 1], ends[length + 1 : length + 2] = [value], [at]
    is_kept, at = np.zeros(len(values), dtype=bool), ends[-1]
    while at >= 0:
        is_kept[at], at = True, before[at]
    return is_kept
