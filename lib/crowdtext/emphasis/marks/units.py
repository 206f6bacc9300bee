"""What is marked whole or not at all: a word, a price or other amount, a date, a compound or a link."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from crowdtext.emphasis.marks.layout import Layout, Span
from crowdtext.emphasis.raw_text import Word

_SPACE = r"[ \xa0\u2009\u202f]"
_CURRENCY = r"(?:\p{Sc}|\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR)\b)"
_LETTERS = r"(?:\\?[\w\p{No}\p{Sc}%‰°#@+™®])++"
_SIGN = r"(?:(?<![^\s(])[-−–~±](?=[\d\p{Sc}]))?"
_SCALE = r"(?i:per ?cent|[mb]illion|trillion|thousand)\b"
_MEASURE = r"(?:[kcm]m|[km]g|ml|lbs?|oz|ft|mph|[KMGT]B|kWh?|[ap]m|[AP]M)\b"
_MONTH = r"\b(?:January|February|March|April|May|June|July|August|September|October|November|December)\b"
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
_NEGATION = regex.compile(r"(?i)no|not|never|cannot|\w+n['’]t")


@dataclass(frozen=True)
class Unit:
    """`words` are places in the line's list, and `score` is the highest of theirs.

    It `follows` the unit before if no punctuation parts them, so that both can be in one phrase.
    It `leads_on` if it is a word such as "the" or "is" that leaves a reader waiting for the next.
    It `is_negated` if it follows a word such as "never", without which it would say the opposite.
    """

    start: int
    end: int
    words: tuple[int, ...]
    score: float
    follows: bool
    leads_on: bool
    is_negated: bool


def units_of(text: str, words: Sequence[Word], layout: Layout) -> list[Unit]:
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

    units: list[Unit] = []
    markable.reverse()
    for start, end in _unions(spans):
        own = []
        while markable and words[markable[-1]].start < end:
            own.append(markable.pop())
        if own:
            follows = bool(units and _BETWEEN_NEIGHBOURS.fullmatch(text, units[-1].end, start))
            score, leads_on = max(words[at].score for at in own), bool(_LEADING_ON.match(text, start))
            is_negated = follows and bool(_NEGATION.fullmatch(text, units[-1].start, units[-1].end))
            units.append(Unit(start, end, tuple(own), score, follows, leads_on, is_negated))
    return units


def _unions(spans: Iterable[Span]) -> list[Span]:
    unions: list[Span] = []
    for start, end in sorted(spans):
        if unions and start <= unions[-1][1]:
            unions[-1] = unions[-1][0], max(end, unions[-1][1])
        else:
            unions.append((start, end))
    return unions
