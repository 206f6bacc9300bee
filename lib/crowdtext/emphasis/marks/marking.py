"""Which parts of a scored line to mark."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdtext.emphasis.marks.layout import Layout, Span
from crowdtext.emphasis.marks.phrases import PhraseRule
from crowdtext.emphasis.marks.units import Unit, units_of
from crowdtext.emphasis.raw_text import Word
from crowdtext.errors import InputError


@dataclass(frozen=True)
class MarkedLine:
    """`marked` are the chosen places in `words`, and `phrases` the spans of `text` that hold them."""

    text: str
    words: Sequence[Word]
    layout: Layout
    marked: list[int]
    phrases: list[Span]


@dataclass(frozen=True)
class Marking:
    """The `top` words, or those from `threshold` up. With neither, the phrases that `PhraseRule` chooses."""

    top: int | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top is {self.top}: give a number of words, from 1.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"--threshold is {self.threshold}: give a score from 0 to 1.")

    def mark(self, text: str, words: Sequence[Word], layout: Layout) -> MarkedLine:
        units = units_of(text, words, layout)
        markable = [at for unit in units for at in unit.words]
        if self.top is not None:  # The sort is stable, so earlier words win ties.
            marked = sorted(sorted(markable, key=lambda at: -words[at].score)[: self.top])
        elif self.threshold is not None:
            marked = [at for at in markable if words[at].score >= self.threshold]
        elif layout.has_bold or (len(units) == 1 and " " in text[units[0].start : units[0].end]):
            marked = []  # The writer has chosen already, or a mark would take every one of several words.
        else:
            marked = [at for place in PhraseRule().choose(units) for at in units[place].words]
        return MarkedLine(text, words, layout, marked, _phrases(units, set(marked)))


def _phrases(units: list[Unit], marked: set[int]) -> list[Span]:
    phrases: list[Span] = []
    is_open = False
    for unit in units:
        is_marked = not marked.isdisjoint(unit.words)
        if is_marked:
            phrases.append((phrases.pop()[0] if is_open and unit.follows else unit.start, unit.end))
        is_open = is_marked
    return phrases
