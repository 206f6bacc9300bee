"""Aligning as NIST's `sclite -D` does: with its costs and its ties, to a true text that has alternatives."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt
from rapidfuzz.distance import Levenshtein

from crowdtext.evaluation.word_errors import ErrorCounts, Errors


class OptionalWord(NamedTuple):
    """A word that may be left out. It counts as a true word even then."""

    word: str


# Words, optional words, and lists of alternatives. None is an unscored stretch, which takes up any words.
Reading: TypeAlias = list["str | OptionalWord | list[Reading] | None"]
Costs: TypeAlias = npt.NDArray[np.float32]

SUBSTITUTION, GAP, OPTIONAL_GAP, NO_WORD = 4, 3, 2, 0.001
_MOST_PATHS, _MOST_WORDS = 64, 100


def align(truth: Reading, words: list[str]) -> Errors:
    """
    >>> align(["we", [["can", "not"], ["can't"]], OptionalWord("uh"), "stay"], ["we", "can't", "say"]).counts
    ErrorCounts(substitutions=1, deletions=0, insertions=0, length=4)
    """
    return (_if_untied(truth, words) if len(words) <= _MOST_WORDS else None) or _Search(truth, words).errors()


def _if_untied(truth: Reading, words: list[str]) -> Errors | None:
    """Several times as quick, where all the cheapest alignments have the same counts. It places no error."""
    if (paths := _paths(truth)) is None:
        return None
    if words in paths:
        return Errors(ErrorCounts(0, 0, 0, len(words)), [], words, words)
    # With the costs scaled up, the remainder tells the fewest substitutions of any, or the most.
    scale, least, outcomes = 2 * _MOST_WORDS + 2, math.inf, {}
    for path in paths:
        kept = list(filter(None, path))
        skipping = OPTIONAL_GAP * (len(path) - len(kept))
        if skipping + GAP * Levenshtein.distance(kept, words) > least:
            continue
        for nudge in (1, -1):
            weights = GAP * scale, GAP * scale, SUBSTITUTION * scale + nudge
            total = Levenshtein.distance(kept, words, weights=weights)
            cost = round(total / scale)
            substitutions = abs(total - cost * scale)
            gaps = (cost - SUBSTITUTION * substitutions) // GAP
            deletions = (gaps + len(kept) - len(words)) // 2
            outcomes[cost + skipping, substitutions, deletions, gaps - deletions, len(path)] = kept
            least = min(least, cost + skipping)
    best, *others = sorted(outcomes)
    if others and others[0][0] == least:
        return None
    counts = ErrorCounts(*best[1:])
    return Errors(counts, [len(outcomes[best]) // 2] * counts.errors, outcomes[best], words)


def _paths(truth: Reading) -> list[list[str]] | None:
    """Every way to read it, with "" for a word left out. None if there are many, or a stretch is unscored."""
    paths: list[list[str]] = [[]]
    for part in truth:
        if isinstance(part, str):
            for path in paths:
                path.append(part)
            continue
        if part is None:
            return None
        ways = [[[part.word], [""]]] if isinstance(part, OptionalWord) else list(map(_paths, part))
        ends = [end for way in ways for end in way or ()]
        if None in ways or len(paths) * len(ends) > _MOST_PATHS:
            return None
        paths = [path + end for path in paths for end in ends]
    return paths


class _Step(NamedTuple):
    """`moves` has two rows of bits: whether a cost is reached by pairing two words, or by inserting one."""

    part: "str | OptionalWord | None"
    before: "_Step | _Join | None"
    moves: npt.NDArray[np.uint8]


class _Join(NamedTuple):
    before: "list[_Step | _Join | None]"
    chosen: npt.NDArray[Any]


class _Search:
    """A row of costs for each true word, with a column for each number of words that are used up.

    The costs are single precision, as sclite's are, since their rounding settles some ties.
    """

    def __init__(self, truth: Reading, words: list[str]) -> None:
        self.truth, self.words = truth, words
        self.ids = {word: at for at, word in enumerate(words)}
        self.heard = np.array([self.ids[word] for word in words], dtype=np.int32)
        self.slope = GAP * np.arange(len(words) + 1.0)

    def errors(self) -> Errors:
        _, step = self._through(self.truth, self.slope.astype(np.float32), None)
        at, length, true, given = len(self.words), 0, list[str](), list[str]()
        wrong: list[tuple[str, int]] = []
        while step is not None or at:
            if isinstance(step, _Join):
                step = step.before[step.chosen[at]]
                continue
            is_paired, is_inserted = step.moves[:, at // 8] & (128 >> at % 8) if step else (False, True)
            part = step.part if step else ""
            word = part.word if isinstance(part, OptionalWord) else part
            if is_paired or is_inserted:
                at -= 1
                given += [self.words[at]] * (part is not None)
            if is_inserted and not is_paired:
                wrong += [("insert", len(true))] * (part is not None)
                continue
            if word and (is_paired or word is part):
                if not is_paired or word != self.words[at]:
                    wrong.append(("replace" if is_paired else "delete", len(true)))
                true.append(word)
            length += bool(word)
            step = step.before if step else None
        counts = ErrorCounts.of([kind for kind, _ in wrong], length)
        return Errors(counts, [len(true) - after for _, after in wrong], true[::-1], given[::-1])

    def _through(
        self, truth: Reading, costs: Costs, step: _Step | _Join | None
    ) -> tuple[Costs, _Step | _Join | None]:
        for part in truth:
            if isinstance(part, list):
                rows, steps = zip(*(self._through(each or [""], costs, step) for each in part), strict=True)
                chosen = np.argmin(rows, axis=0).astype(np.min_scalar_type(len(rows)))
                costs, step = np.min(rows, axis=0), _Join(list(steps), chosen)
            else:
                costs, moves = self._next_row(part, costs)
                step = _Step(part, step, moves)
        return costs, step

    def _next_row(self, part: str | OptionalWord | None, above: Costs) -> tuple[Costs, npt.NDArray[np.uint8]]:
        word = part.word if isinstance(part, OptionalWord) else part
        own = above + (OPTIONAL_GAP if isinstance(part, OptionalWord) else GAP if word else NO_WORD)
        moves = np.zeros((2, len(above)), dtype=bool)
        if word:
            paired = np.where(self.heard == self.ids.get(word, -1), above[:-1], above[:-1] + SUBSTITUTION)
            np.minimum(own[1:], paired, out=own[1:])
        costs = np.minimum.accumulate(own) if part is None else self._with_insertions(own)
        if word:
            np.equal(paired, costs[1:], out=moves[0, 1:])
        np.equal(costs[:-1] + (0 if part is None else GAP), costs[1:], out=moves[1, 1:])
        return costs, np.packbits(moves, axis=1)

    def _with_insertions(self, own: Costs) -> Costs:
        """A run of insertions is added at once, and again from wherever adding each would round otherwise."""
        costs = (np.minimum.accumulate(own - self.slope) + self.slope).astype(np.float32)
        while len(wrong := np.flatnonzero((stepped := np.minimum(own[1:], costs[:-1] + GAP)) != costs[1:])):
            at = wrong[0] + 1
            rest = np.append(stepped[at - 1], own[at + 1 :])
            costs[at:] = np.minimum.accumulate(rest - self.slope[at:]) + self.slope[at:]
        return costs


def share_out(middles: Sequence[float], ends: Sequence[float]) -> list[slice]:
    """Each segment in turn gets the words whose middles come before its end, and the last gets the rest.

    >>> share_out([0.5, 1.5, 2.5, 9.0], [1.0, 3.0])
    [slice(0, 1, None), slice(1, 4, None)]
    """
    cuts, at = [0], 0
    for end in np.array(ends[:-1], dtype=np.float32).tolist():
        while at < len(middles) and middles[at] < end:
            at += 1
        cuts.append(at)
    return list(map(slice, cuts, [*cuts[1:], len(middles)]))
