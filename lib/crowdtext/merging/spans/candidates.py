"""The spans that may be true, and the ways to choose some that don't overlap."""

import numpy as np
import pandas as pd

from crowdtext.merging.spans.marks import Marks, ranges
from crowdtext.runtime.arrays import Bools, Floats, Ints, places_in, starts_of

# Both keep the candidates in proportion to the marks.
MOST_PROPOSERS, LEAST_OVERLAP = 12, 0.1


def groups(*keys: Ints) -> Ints:
    """A number for each combination of the keys."""
    number = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        number = pd.factorize(number * (key.max(initial=0) + 1) + key)[0]
    return number


class Candidates:
    """Each mark is one, and so is each mix of the edges and labels of two marks that overlap.

    Attributes:
        start, end, kind: As for marks.
        backers, voters: How many marked just this span, and how many saw its text.
        stretch: Candidates that overlap, or do so through others, have the same number.
        covering, position: For each word of each candidate: that candidate, and the word's position.
    """

    def __init__(self, marks: Marks) -> None:
        spans = np.column_stack([marks.start, marks.end, marks.kind])
        same = groups(*spans.T)
        layer = marks.layer[marks.answer]
        proposes = places_in(marks.voters)[marks.answer] < MOST_PROPOSERS
        proposes |= np.bincount(same)[same] * MOST_PROPOSERS >= marks.voters[layer]
        found = _distinct(_mixes(_distinct(spans[proposes])))
        self.start, self.end, self.kind = found.T
        self.length = self.end - self.start
        same = groups(*np.concatenate([found, spans]).T)
        self.backers = np.bincount(same)[: len(found)] - 1
        self.voters = marks.voters[marks.layer_at[self.start]]
        self.covering, self.position = ranges(self.start, self.end)

        # A graph whose nodes are the edges of spans. An arc is a candidate, or a step to the next node.
        nodes, ends = np.unique([self.start, self.end], return_inverse=True)
        sources, targets = ends.reshape(2, -1)
        opened = np.bincount(sources, minlength=len(nodes)) - np.bincount(targets)
        self._is_last = np.cumsum(opened) == 0
        self._is_first = np.roll(self._is_last, 1)
        stretch, steps = np.cumsum(self._is_first) - 1, np.flatnonzero(~self._is_last)
        self.stretch = stretch[sources]
        self._sources, self._targets = np.append(sources, steps), np.append(targets, steps + 1)
        # All stretches are walked at once.
        depth = places_in(np.bincount(stretch))[self._targets]
        self._levels = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])

    def probabilities(self, log_odds: Floats) -> Floats:
        """That each is true, given its odds against an empty place, since true spans don't overlap."""
        return np.exp(self._through(log_odds, np.logaddexp)).clip(max=1)

    def best(self, gains: Floats) -> Bools:
        """Those that gain most together. Whole numbers add up exactly, and their noise settles ties."""
        noise = np.random.default_rng(0).integers(2**20, size=len(gains))
        is_best = self._through(np.round(gains * 1e4) * 2**20 + noise, np.maximum) == 0
        rows = np.flatnonzero(is_best)
        is_best[rows[1:][self.start[rows[1:]] < self.end[rows[:-1]]]] = False
        return np.asarray(is_best)

    def _through(self, scores: Floats, combine: np.ufunc) -> Floats:
        """Forward and backward: the score of the paths through each candidate, less that of all paths."""
        arcs = np.pad(scores, (0, len(self._sources) - len(scores)))
        before, after = np.where(self._is_first, 0, -np.inf), np.where(self._is_last, 0, -np.inf)
        for level in self._levels:
            combine.at(before, self._targets[level], before[self._sources[level]] + arcs[level])
        for level in reversed(self._levels):
            combine.at(after, self._sources[level], after[self._targets[level]] + arcs[level])
        through = before[self._sources] + arcs + after[self._targets]
        return np.asarray(through[: len(scores)] - before[self._is_last][self.stretch])


class Replies:
    """What each annotator of its text did at each candidate. A mark answers a candidate that has its core.

    Attributes:
        candidate, answer: By reply.
        finds: Whether it has a mark that answers the candidate.
        touches: Whether it has a mark that overlaps the candidate.
        first, last: By reply that finds: those of its marks.
        core: By mark: the position that most others marked too, and of those the most central.
    """

    def __init__(self, marks: Marks, candidates: Candidates) -> None:
        mark, position = ranges(marks.start, marks.end)
        off_centre = abs(2 * position + 1 - (marks.start + marks.end)[mark])
        order = np.lexsort((-position, off_centre, -marks.votes_at()[position], mark))
        self.core = position[order[starts_of(marks.end - marks.start)]]

        first = starts_of(marks.voters)[marks.layer_at[candidates.start]]
        self.candidate, self.answer = ranges(first, first + candidates.voters)
        own, replying = (answer * len(marks.layer_at) for answer in (marks.answer, self.answer))
        start, end = (replying + edge[self.candidate] for edge in (candidates.start, candidates.end))
        first, after = (np.searchsorted(own + self.core, edge) for edge in (start, end))
        self.finds = after > first
        self.first, self.last = first[self.finds], after[self.finds] - 1
        self.touches = np.searchsorted(own + marks.start, end) > np.searchsorted(
            own + marks.end, start, "right"
        )


def _distinct(spans: Ints) -> Ints:
    spans = spans[np.lexsort(spans.T[::-1])]
    return np.asarray(spans[np.append(True, np.diff(spans, axis=0).any(1))])


def _mixes(spans: Ints) -> Ints:
    start, end, kind = spans.T
    one, two = ranges(np.arange(len(spans)), np.searchsorted(start, end))
    overlap, length = np.minimum(end[one], end[two]) - start[two], end - start
    are_alike = overlap >= LEAST_OVERLAP * np.maximum(length[one], length[two])
    one, two = np.append(one[are_alike], two[are_alike]), np.append(two[are_alike], one[are_alike])
    ways = ((two, one), (two, two), (one, two))
    return np.concatenate(
        [np.column_stack([start[one], end[ending], kind[naming]]) for ending, naming in ways]
    )
