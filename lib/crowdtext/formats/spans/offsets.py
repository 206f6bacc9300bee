"""What a file's offsets count, where it doesn't say. People mark whole words, and that is the evidence."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import regex

from crowdtext.errors import InputError
from crowdtext.formats.spans.spans import Marks, Span, Tokens

UNITS = {"utf-16": "UTF-16 units", "code-points": "code points", "graphemes": "graphemes"}
# A careless selection may fit a wrong unit by chance, so a few spans may speak against the right one.
LEAST_ODDS = 3
NOWHERE = (-1, -1)
PAST_THE_TEXT, INSIDE_A_WORD, WHOLE_WORDS = range(3)

_GRAPHEME = regex.compile(r"\X")
# doccano's graphemes are older than Unicode's rule that joins the consonants of an Indic conjunct.
_IN_CONJUNCT = regex.compile(r"(?<=[\p{M}\u200d])(?=\p{Indic_Syllabic_Category=Consonant})")

logger = logging.getLogger(__name__)


@lru_cache(maxsize=8)
def code_points(text: str, unit: str, *, joins_crlf: bool = False) -> Sequence[int]:
    """The code point at each offset, up to the end of the text."""
    if text.isascii() and "\r" not in text:
        return range(len(text) + 1)
    if unit == "graphemes":
        starts = {found.start() for each in (_GRAPHEME, _IN_CONJUNCT) for found in each.finditer(text)}
        return [*sorted(starts), len(text)]
    return [
        at
        for at, character in enumerate(text + " ")
        if not (joins_crlf and text[at - 1 : at + 1] == "\r\n")
        for _ in range(1 + (unit == "utf-16" and ord(character) > 0xFFFF))
    ]


def moved(span: Span, points: Sequence[int]) -> Span:
    start, end = span
    return (points[start], points[end]) if 0 <= start <= end < len(points) else NOWHERE


def in_code_points(path: Path, answers: Iterable[Marks], unit: str | None, usual: str = "") -> list[Marks]:
    """With no `unit`, the spans decide. `usual` is the tool's own unit, which stands if they can't."""
    answers = list(answers)
    unit = unit or _evident_unit(path, list(_disputed(answers)), usual)
    return [
        replace(each, spans=[moved(span, code_points(each.text, unit)) for span in each.spans])
        if each.may_count_otherwise
        else each
        for each in answers
    ]


@dataclass(frozen=True)
class _Disputed:
    """A span that lies elsewhere in another unit. By unit: its text, the words it marks, and its fit."""

    place: str
    texts: dict[str, str]
    words: dict[str, range]
    fits: dict[str, int]


def _disputed(answers: list[Marks]) -> Iterator[_Disputed]:
    by_text = defaultdict(list)
    for marks in answers:
        if marks.may_count_otherwise and marks.spans and not marks.left_out_as:
            by_text[marks.text].append(marks)
    for text, own in by_text.items():
        points = {unit: code_points(text, unit) for unit in UNITS}
        if all(len(each) == len(text) + 1 for each in points.values()):
            continue
        tokens = Tokens(text)
        for place, span in ((marks.place, span) for marks in own for span in marks.spans):
            spans = {unit: moved(span, points[unit]) for unit in UNITS}
            if len(set(spans.values())) > 1:
                yield _Disputed(
                    place,
                    {unit: text[start:end][:40] for unit, (start, end) in spans.items()},
                    {unit: tokens.touched_by(each) for unit, each in spans.items()},
                    {unit: _fit(span, points[unit], tokens) for unit in UNITS},
                )


def _fit(given: Span, points: Sequence[int], tokens: Tokens) -> int:
    if (span := moved(given, points)) == NOWHERE:
        return PAST_THE_TEXT
    if any(at > 0 and points[at] == points[at - 1] for at in given):  # Between an emoji's two units.
        return INSIDE_A_WORD
    words = tokens.touched_by(span)
    is_whole = words and span[0] <= tokens.starts[words[0]] and tokens.ends[words[-1]] <= span[1]
    return WHOLE_WORDS if is_whole else INSIDE_A_WORD


def _evident_unit(path: Path, spans: list[_Disputed], usual: str) -> str:
    best = max(UNITS, key=lambda unit: (sum(span.fits[unit] for span in spans), unit == usual))
    at_stake = [span for span in spans if len(set(span.words.values())) > 1]
    for rival in UNITS:
        differing = [span for span in at_stake if span.words[rival] != span.words[best]]
        leads = Counter(
            span.fits[best] > span.fits[rival] for span in spans if span.fits[best] != span.fits[rival]
        )
        is_clear = leads[True] >= LEAST_ODDS * leads[False] and (leads[True] > 0 or best == usual)
        if differing and not is_clear:
            span = min(differing, key=lambda each: each.fits[best] - each.fits[rival])
            raise InputError(
                f"{span.place}: a span is {span.texts[best]!r} if offsets count {UNITS[best]}, and "
                f"{span.texts[rival]!r} if they count {UNITS[rival]}. The file's spans don't settle which. "
                "Give --offsets utf-16 for spans marked in doccano's editor, graphemes if the project counts "
                "grapheme clusters, or code-points for imported spans."
            )
    against = [span for span in at_stake if span.fits[best] < max(span.fits.values())]
    if against or (at_stake and best != usual):
        doubt = f" {len(against)} fit another unit better, first in {against[0].place}." if against else ""
        logger.warning(
            f"{path}: offsets were read as {UNITS[best]}, which fit the words best. {len(at_stake)} span(s) "
            f"depend on that.{doubt} --offsets sets the unit."
        )
    return best
