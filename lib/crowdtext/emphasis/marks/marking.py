"""Which parts of a scored line to mark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crowdtext.emphasis.marks.layout import Layout, Span
from crowdtext.emphasis.marks.phrases import PhraseRule
from crowdtext.emphasis.marks.units import Unit, units_of, with_needs
from crowdtext.emphasis.vocabulary import Vocabulary
from crowdtext.emphasis.word import Word
from crowdtext.errors import InputError
from crowdtext.text.writing_systems import count_unspaced


@dataclass(frozen=True)
class MarkedLine:
    """`marked` are the chosen places in `words`, and `phrases` the spans of `text` that hold them."""

    text: str
    words: Sequence[Word]
    layout: Layout
    marked: list[int]
    phrases: list[Span]
    is_readable: bool = True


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

    def mark(self, text: str, words: Sequence[Word], layout: Layout, vocabulary: Vocabulary) -> MarkedLine:
        unread = {at for at, word in enumerate(words) if not vocabulary.reads(word.word)}
        trusted = [replace(word, score=0.0) if at in unread else word for at, word in enumerate(words)]
        units = units_of(text, trusted, layout, vocabulary.is_name)
        if not _is_readable([words[at].word for unit in units for at in unit.words], vocabulary):
            return MarkedLine(text, words, layout, [], [], is_readable=False)
        place_of = {at: place for place, unit in enumerate(units) for at in unit.words}
        markable = [at for at in place_of if at not in unread]
        if self.top is not None:  # The sort is stable, so earlier words win ties.
            highest = sorted(markable, key=lambda at: -words[at].score)[: self.top]
            places = with_needs((place_of[at] for at in highest), units)
        elif self.threshold is not None:
            places = with_needs((place_of[at] for at in markable if words[at].score >= self.threshold), units)
        elif layout.has_bold or (len(units) == 1 and " " in text[units[0].start : units[0].end]):
            places = set()  # The writer has chosen already, or a mark would take every one of several words.
        else:
            places = set(PhraseRule().choose(units))
        marked = [at for at, place in place_of.items() if place in places]
        return MarkedLine(text, words, layout, marked, _phrases(units, places))


def _is_readable(words: list[str], vocabulary: Vocabulary) -> bool:
    """Whether the model reads most of the words. In a script without spaces, a word is about two letters."""
    balance = sum(
        (1 if vocabulary.reads(word) else -1) * max(count_unspaced(word) / 2, 1)
        for word in words
        if any(map(str.isalpha, word))
    )
    return balance > 0 or all(map(vocabulary.reads, words))


def _phrases(units: list[Unit], places: set[int]) -> list[Span]:
    phrases: list[Span] = []
    for place in sorted(places):
        unit = units[place]
        phrases.append((phrases.pop()[0] if place - 1 in places and unit.follows else unit.start, unit.end))
    return phrases
