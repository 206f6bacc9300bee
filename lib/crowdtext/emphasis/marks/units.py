"""What is marked whole or not at all: a word, an amount, a date, a compound, a name or a link."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from crowdtext.emphasis.marks.layout import Layout, Span
from crowdtext.emphasis.marks.names import NameTest, name_spans
from crowdtext.emphasis.marks.negation import needs_of
from crowdtext.emphasis.marks.word_classes import MONTHS
from crowdtext.emphasis.word import Word

_SPACE = r"[ \xa0\u2009\u202f]"
_CURRENCY = r"(?:\p{Sc}|\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR)\b)"
_LETTERS = r"(?:\\?[\w\p{No}\p{Sc}%‰°#@+™®])++"
_SIGN = r"(?:(?<![^\s(])[-−–~±](?=[\d\p{Sc}]))?"
_SCALE = r"(?i:per ?cent|[mb]illion|trillion|thousand)\b"
_MEASURE = r"(?:[kcm]m|[km]g|ml|lbs?|oz|ft|mph|[KMGT]B|kWh?|[ap]m|[AP]M)\b"
_MONTH = rf"\b(?:{'|'.join(map(str.title, sorted(MONTHS)))})\b"
_DAY = r"(?<![\d.,:])\b[0-3]?\d(?:st|nd|rd|th)?\b(?![.,:]\d|%)"
_JOINS = [
    r"[-‐‑'’/&×]",
    r"(?<=[\d%\p{Sc}])–(?=[\d\p{Sc}])",
    r"(?<=\d)[,:](?=\d)",
    r"\.(?=\d)|(?<=\b\p{L})\.",
    rf"(?<=(?<![\d]{_SPACE}?){_CURRENCY}){_SPACE}(?=\d)",
    rf"(?<=\d){_SPACE}(?=(?:[%‰]|{_CURRENCY})(?!\d)|\d{{3}}\b|°|{_SCALE}|{_MEASURE})",
    rf"(?<={_DAY}){_SPACE}(?={_MONTH})|(?<={_MONTH}){_SPACE}(?={_DAY})",
]
_COMPOUND = regex.compile(rf"{_SIGN}{_LETTERS}(?:(?:{'|'.join(_JOINS)}){_LETTERS})*+(?:(?<=\.\p{{L}})\.)?")
_BETWEEN_NEIGHBOURS = regex.compile(rf"{_SPACE}++(?:[&+]{_SPACE}++)?")
_LEADING_ON = regex.compile(
    r"(?i)(?:an?|the|my|your|our|their|its|and|or|but|of|to|for|with|from|at|by|than|as|is|are|was|were)"
    rf"{_SPACE}+\w"
)


@dataclass(frozen=True)
class Unit:
    """`words` are places in the line's list, and `score` is the highest of theirs.

    It `follows` the unit before if no punctuation parts them, so that both can be in one phrase.
    It `leads_on` if it is a word such as "the" or "is" that leaves a reader waiting for the next.
    It `needs` the units at those places marked with it, or it could say the opposite of its line.
    """

    start: int
    end: int
    words: tuple[int, ...]
    score: float
    follows: bool
    leads_on: bool
    needs: tuple[range, ...]
    is_negation: bool


def units_of(text: str, words: Sequence[Word], layout: Layout, is_name: NameTest) -> list[Unit]:
    """Each has a letter or a digit, since punctuation alone is never marked."""
    is_syntax = bytearray(len(text))
    for start, end in layout.syntax:
        is_syntax[start:end] = b"\1" * len(is_syntax[start:end])
    prose = "".join("\0" if hidden else letter for letter, hidden in zip(text, is_syntax, strict=True))
    markable = [
        at
        for at, word in enumerate(words)
        if any(map(str.isalnum, word.word)) and not any(is_syntax[word.start : word.end])
    ]
    spans = [found.span() for found in _COMPOUND.finditer(prose)]
    spans += [*layout.wholes, *((words[at].start, words[at].end) for at in markable)]
    starts = [words[at].start for at in markable]

    def words_in(start: int, end: int) -> tuple[int, ...]:
        return tuple(markable[bisect_left(starts, start) : bisect_left(starts, end)])

    spans = [span for span in _unions(spans) if words_in(*span)]
    spans = _unions([*spans, *name_spans(prose, spans, is_name)])
    units: list[Unit] = []
    for (start, end), needs in zip(spans, needs_of(prose, spans), strict=True):
        own = words_in(start, end)
        follows = bool(units and _BETWEEN_NEIGHBOURS.fullmatch(text, units[-1].end, start))
        score, leads_on = max(words[at].score for at in own), bool(_LEADING_ON.match(text, start))
        units.append(Unit(start, end, own, score, follows, leads_on, needs.places, needs.is_negation))
    return units


def with_needs(places: Iterable[int], units: Sequence[Unit]) -> set[int]:
    """The places in `units`, and all that they need."""
    whole: set[int] = set()
    seen: set[range] = set()
    new = set(places)
    while new:
        whole |= new
        needed = {each for at in new for each in units[at].needs} - seen
        seen |= needed
        new = set[int]().union(*needed) - whole
    return whole


def _unions(spans: Iterable[Span]) -> list[Span]:
    unions: list[Span] = []
    for start, end in sorted(spans):
        if unions and start <= unions[-1][1]:
            unions[-1] = unions[-1][0], max(end, unions[-1][1])
        else:
            unions.append((start, end))
    return unions
