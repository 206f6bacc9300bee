"""How a crowd marks spans, fitted by EM with no true ones.

An annotator finds a true span or misses it whole. If they find it, each edge is exact or slips by some words,
they may break it into pieces, and they give it a label. All their other marks are strays. Each annotator has
their own rates for these, and the file's words tell where spans tend to be.

Simpson and Gurevych (2019) model each annotator's tags, word by word, given their previous tag. That forgets,
within a long span, that it was missed or where it began, so here the unit is the span.
"""

from typing import NamedTuple

import numpy as np

from crowdtext.merging.spans.candidates import Candidates, Replies, groups
from crowdtext.merging.spans.marks import Marks, ranges
from crowdtext.merging.spans.rates import USUAL_EVENTS, Chance, Elsewhere, Lexicon, chance_of_length, octave
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

ROUNDS = 8
# Weights, since words aren't independent. A stray's count for less, as the truth may be among the strays.
INNER_WORDS, EDGE_WORDS, STRAYS_WORDS = 1.3, 0.3, 0.5
# In the last step. People err together, so the odds are too sharp. And a span that few find looks like a
# stray, so the odds are too low.
TEMPERATURE, BENEFIT_OF_DOUBT = 2.0, 1.0


class Belief(NamedTuple):
    """By candidate: that a true span is there, and if so, that each edge isn't one which nobody marked."""

    there: Floats
    start: Floats
    end: Floats


def _log_chance(happened: Bools, chance: Floats) -> Floats:
    return np.log(np.where(happened, chance, 1 - chance))


class _Words:
    """The log odds that spans get from their words, and from those on both sides of each edge."""

    def __init__(self, marks: Marks, start: Ints, end: Ints, kind: Ints) -> None:
        self._span, position = ranges(start, end)
        self._inside, self._length = Lexicon(marks, position, kind[self._span]), end - start
        self._edges = [Lexicon(marks, position, kind) for position in (start - 1, start, end - 1, end)]

    def __call__(self, weight: Floats) -> Floats:
        inside = np.bincount(self._span, self._inside.log_lift(weight[self._span])) / np.sqrt(self._length)
        return np.asarray(
            INNER_WORDS * inside + EDGE_WORDS * sum(each.log_lift(weight) for each in self._edges)
        )


class Model:
    """Each private method gives one factor of the likelihood, as a logarithm."""

    def __init__(self, marks: Marks, candidates: Candidates) -> None:
        self.marks, self.candidates = marks, candidates
        self.replies = replies = Replies(marks, candidates)
        place, worker = candidates.stretch[replies.candidate], marks.worker[replies.answer]
        size, kind = (
            octave(candidates.length).clip(max=4)[replies.candidate],
            candidates.kind[replies.candidate],
        )
        finds = replies.finds
        self._finding = Chance(place, size, worker, replies.answer)
        self._touching = Chance(place[~finds], worker[~finds])

        # From here on, by reply that finds its candidate.
        place, worker, self._size, self._kind = place[finds], worker[finds], size[finds], kind[finds]
        self._found = replies.candidate[finds]
        self._outwards = (
            candidates.start[self._found] - marks.start[replies.first],
            marks.end[replies.last] - candidates.end[self._found],
        )
        self._given = marks.kind[replies.first]
        self._habit, self._naming = Chance(place, self._size, worker), Chance(place, self._kind, worker)
        self._confusion = groups(self._kind, self._given)
        self._own_labels = Elsewhere(place, worker, self._confusion), Elsewhere(place, worker, self._kind)

        self._true_words = _Words(marks, candidates.start, candidates.end, candidates.kind)
        self._stray_words = _Words(marks, marks.start, marks.end, 0 * marks.kind)

    def fit(self) -> Belief:
        belief = self._first_belief()
        for _ in range(ROUNDS):
            weight = belief.there[self._found]
            (starts, start), (ends, end) = (
                self._edge(slip, weight, marked)
                for slip, marked in zip(self._outwards, belief[1:], strict=True)
            )
            found = self._pieces(weight) + self._labels(weight) - self._as_strays(belief.there)
            log_odds = (
                self._prior(belief.there) + self._misses(belief.there) + starts + ends + self._total(found)
            )
            belief = Belief(self.candidates.probabilities(log_odds), start, end)
        return belief._replace(
            there=self.candidates.probabilities((log_odds + BENEFIT_OF_DOUBT) / TEMPERATURE)
        )

    def _total(self, by_find: Floats) -> Floats:
        return np.asarray(np.bincount(self._found, by_find, len(self.candidates.start)), dtype=float)

    def _first_belief(self) -> Belief:
        """A vote, in which a mark counts for more the more like the candidate it is."""
        slips, length = np.array(self._outwards), self.candidates.length[self._found]
        overlap = (length + slips.clip(max=0).sum(0)) / (length + slips.clip(min=0).sum(0))
        likeness = np.sqrt(overlap) * (2 + (slips == 0).sum(0)) / 4 * (1 + (self._given == self._kind)) / 2
        there = self.candidates.probabilities(2 * (self._total(likeness) - 0.4 * self.candidates.voters))
        return Belief(there, *np.full((2, len(there)), 0.9))

    def _prior(self, there: Floats) -> Floats:
        kind, length = self.candidates.kind, self.candidates.length
        rate = (spread(kind, there) + 1) / len(self.marks.layer_at)
        return np.asarray(np.log(rate * chance_of_length(length, there, kind)) + self._true_words(there))

    def _misses(self, there: Floats) -> Floats:
        """Who found it and who didn't. The latter may have run over it with a mark for something else."""
        candidate, finds = self.replies.candidate, self.replies.finds
        found = _log_chance(finds, self._finding(finds, there[candidate]))
        touches, missed = self.replies.touches[~finds], candidate[~finds]
        touched = _log_chance(touches, self._touching(touches, there[missed]))
        return np.asarray(np.bincount(candidate, found) + np.bincount(missed, touched, len(there)))

    def _edge(self, slip: Ints, weight: Floats, marked: Floats) -> tuple[Floats, Floats]:
        """Also the chance that the edge is just here. The candidate stands for those nearby too."""
        is_here, slipped = slip == 0, weight * (slip != 0)
        exact = self._habit(is_here * marked[self._found], weight)
        outward = self._habit(slip > 0, slipped)
        by_a_word = chance_of_length(abs(slip), slipped, self._size) / 2
        so_far = chance_of_length(abs(slip), slipped, 2 * self._size + (slip > 0))
        slipping = np.log(
            (1 - exact) * np.where(is_here, by_a_word, so_far * np.where(slip > 0, outward, 1 - outward))
        )
        here = self._total(np.where(is_here, np.log(exact), slipping))
        # There are about 1 / by_a_word places nearby, which the marks' different edges share.
        places = -self._total(is_here * np.log(by_a_word)) / self._total(1.0 * is_here).clip(min=1)
        nearby = self._total(slipping) + places - np.log1p(self._total(1.0 - is_here))
        either = np.logaddexp(here, nearby)
        return either, np.exp(here - either)

    def _pieces(self, weight: Floats) -> Floats:
        breaks = self.replies.last - self.replies.first
        where = breaks * np.log(2 * self.candidates.length[self._found])
        return np.asarray(_log_chance(breaks > 0, self._habit(breaks > 0, weight)) - where)

    def _labels(self, weight: Floats) -> Floats:
        """Each annotator's confusion matrix, which starts from their accuracy and everyone's confusions."""
        if len(self.marks.labels) == 1:
            return 0 * weight
        is_right = self._given == self._kind
        right = self._naming(is_right, weight)
        wrong = spread(self._kind, weight * ~is_right) + len(self.marks.labels) - 1
        usual = np.where(is_right, right, (1 - right) * (spread(self._confusion, weight) + 1) / wrong)
        so, at_all = (elsewhere(weight) for elsewhere in self._own_labels)
        return np.asarray(np.log((so + USUAL_EVENTS * usual) / (at_all + USUAL_EVENTS)))

    def _as_strays(self, there: Floats) -> Floats:
        """The rival account of the marks that find a candidate."""
        marks, candidates = self.marks, self.candidates
        covered = np.bincount(candidates.position, there[candidates.covering], len(marks.layer_at))
        stray = (1 - covered[self.replies.core]).clip(min=0)
        worker, words = marks.worker[marks.answer], marks.sizes[marks.layer]
        rate = (stray.sum() + 1) / words.sum()
        for group, seen in ((worker, np.bincount(marks.worker, words)), (marks.answer, words)):
            rate = rate * (spread(group, stray) - stray + USUAL_EVENTS) / (seen[group] * rate + USUAL_EVENTS)
        label = (spread(marks.kind, stray) + 1) / (stray.sum() + len(marks.labels))
        so, at_all = (spread(group, stray) - stray for group in (groups(worker, marks.kind), worker))
        label = (so + USUAL_EVENTS * label) / (at_all + USUAL_EVENTS)
        length = chance_of_length(marks.end - marks.start, stray, 0 * worker)
        so_far = np.cumsum(
            np.append(0, np.log(rate * label * length) + STRAYS_WORDS * self._stray_words(stray))
        )
        return np.asarray(so_far[self.replies.last + 1] - so_far[self.replies.first])
