"""The text so far, cut at its spaces, and the rival hypotheses for each span where answers differ."""

from functools import cached_property

import numpy as np

from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.scoring.letters.columns import END, Columns
from crowdtext.runtime.arrays import Bools, Floats, Ints, distinct_numbers, places_in, starts_of

FLIPS = 3
_MIXER = np.int64(0x2545F4914F6CDD1D)


class Candidates:
    """The distinct letters of each column: its `column` and `letter`, and what the workers `typed` there.

    `of` is (columns, answers), the candidate that each answer has.
    """

    def __init__(self, columns: Columns) -> None:
        grid = columns.grid
        firsts = np.zeros(grid.shape, dtype=np.int64)
        self.disputed = np.flatnonzero((grid != grid[:, :1]).any(1))
        firsts[self.disputed] = (grid[self.disputed, :, None] == grid[self.disputed, None, :]).argmax(2)
        self.column, voter = np.nonzero(firsts == np.arange(grid.shape[1]))
        self.of = distinct_numbers(firsts)
        self.letter = grid[self.column, voter].astype(np.int64)

    def best(self, scores: Floats) -> Ints:
        """By column."""
        best, rivals = self.of[:, 0].copy(), self.of[self.disputed]
        best[self.disputed] = rivals[np.arange(len(rivals)), scores[rivals].argmax(1)]
        return best


class Spans:
    """A span is a word of the `chosen` candidates with the space after it, or a word that they leave out.

    Attributes:
        text: The chosen letter of each column.
        of: Each column's span.
        disputed: The spans in which answers differ.
    """

    def __init__(self, columns: Columns, candidates: Candidates, chosen: Ints) -> None:
        self.chosen, self.text = chosen, candidates.letter[chosen]
        ends, is_gap = columns.is_space[self.text] | (self.text == END), self.text == GAP
        inner = np.flatnonzero(is_gap & np.roll(is_gap, 1) & np.roll(is_gap, -1))
        ends[inner] = columns.is_space[columns.grid[inner]].any(1)
        self.of = np.cumsum(ends) - ends
        self.sizes = np.bincount(self.of)
        self.starts = starts_of(self.sizes)
        self.task = columns.task[self.starts]
        self.disputed = np.unique(self.of[candidates.disputed])

    def total(self, by_column: Floats | Bools) -> Floats:
        return np.add.reduceat(by_column, self.starts, dtype=np.float32)


class Hypotheses:
    """For each disputed span: every answer, the likeliest letters, and the text with one letter changed.

    Attributes:
        span: Each hypothesis's span. `rank` counts the disputed spans alone.
        cells: Their candidates, end to end.
        of: (disputed spans, answers), the hypothesis that each answer is.
    """

    def __init__(self, columns: Columns, candidates: Candidates, spans: Spans, scores: Floats) -> None:
        self._columns, self._candidates = columns, candidates
        sizes = spans.sizes[spans.disputed]
        column = np.repeat(spans.starts[spans.disputed], sizes) + places_in(sizes)
        typed, chosen = candidates.of[column], spans.chosen[column]
        rivals, rows = np.where(typed == chosen[:, None], -np.inf, scores[typed]), np.arange(len(column))
        second, margin = typed[rows, rivals.argmax(1)], scores[chosen] - rivals.max(1)
        nearest = np.empty(len(column), dtype=np.int64)
        nearest[np.lexsort((margin, spans.of[column]))] = places_in(sizes)
        flips = [(nearest == each) & (margin < np.inf) for each in range(FLIPS)]
        options = np.column_stack(
            [typed, *(np.where(each, second, chosen) for each in (False, margin < 0, *flips))]
        )

        prints = np.add.reduceat(_scrambled(options), starts_of(sizes))
        firsts = (prints[:, :, None] == prints[:, None, :]).argmax(2)
        self.rank, option = np.nonzero(firsts == np.arange(options.shape[1]))
        numbers = distinct_numbers(firsts)
        self.of = numbers[:, : typed.shape[1]]
        self.span, self.sizes = spans.disputed[self.rank], sizes[self.rank]
        self.starts, self._firsts = starts_of(self.sizes), numbers[:, 0]
        rows = np.repeat(starts_of(sizes)[self.rank], self.sizes) + places_in(self.sizes)
        self.cells = options[rows, np.repeat(option, self.sizes)]
        self.letters = candidates.letter[self.cells]

    def total(self, by_cell: Floats | Bools) -> Floats:
        return np.add.reduceat(by_cell, self.starts, dtype=np.float32)

    def highest(self, by_hypothesis: Floats) -> Floats:
        """Each gets its span's."""
        return np.asarray(np.maximum.reduceat(by_hypothesis, self._firsts)[self.rank])

    @cached_property
    def words(self) -> Ints:
        """A number that is the same for those of a span that differ in case, spaces or punctuation alone."""
        columns, inked = self._columns, np.flatnonzero(self.letters != GAP)
        codes = columns.folded[self.letters]
        # A minus or a point before a digit is part of the number.
        marks = inked[:-1][columns.is_digit[self.letters[inked[1:]]]]
        marks = marks[np.isin(columns.alphabet, list("-−."))[self.letters[marks]]]
        codes[marks] = self.letters[marks]
        return self._spelling(codes)

    @cached_property
    def is_splice(self) -> Bools:
        """Whether no answer has its digits."""
        digits = self._spelling(self.letters * self._columns.is_digit[self.letters])
        return np.asarray((digits[self.of][self.rank] != digits[:, None]).all(1))

    def _spelling(self, codes: Ints) -> Ints:
        so_far = np.cumsum(codes > 0)
        place: Ints = so_far - np.repeat((so_far - (codes > 0))[self.starts], self.sizes)
        return np.add.reduceat(_scrambled(codes + (place << 21)) * (codes > 0), self.starts)


def _scrambled(numbers: Ints) -> Ints:
    """So that the sums of two different sets of numbers differ."""
    mixed = (numbers + 1) * _MIXER
    return np.asarray((mixed ^ (mixed >> 29)) * _MIXER)
