"""Annotators' marked spans, as one row a word with the tags of those who saw it."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import regex

from crowdtext.errors import InputError
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.times import is_earlier
from crowdtext.text.words import training_tokens, word_spans
from crowdtext.text.writing_systems import UNSPACED

MOST_ANNOTATORS = 1000  # Of one text: agreement looks at every pair.
_BY_CHARACTER = regex.compile(rf"({UNSPACED}\p{{M}}*)")

Span = tuple[int, int]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marks:
    """What one annotator, who may be unnamed, marked in one text.

    Offsets count code points, unless the file leaves that open: see `in_code_points`.
    """

    place: str
    key: str
    text: str
    annotator: str
    spans: list[Span]
    left_out_as: str = ""
    labels: tuple[str, ...] = ()
    may_count_otherwise: bool = False
    time: str = ""

    def or_later(self, above: "Marks | None") -> "Marks":
        """Of two answers, the one that was submitted later, or else this one, which is lower in the file."""
        return above if above and is_earlier(self.time, above.time) else self


class Tokens:
    """The words of a text as the model reads them, with their offsets."""

    def __init__(self, text: str) -> None:
        found = list(_tokens(text))
        self.words = [word for word, _ in found]
        self.starts = [start for _, start in found]
        self.ends = [start + len(word) for word, start in found]

    def touched_by(self, span: Span) -> range:
        start, end = span
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end) if start < end else 0)


def words_of(path: Path, answers: Iterable[Marks]) -> pd.DataFrame:
    texts: dict[tuple[str, str], dict[str, Marks]] = {}
    unnamed: Counter[tuple[str, str]] = Counter()
    left_out: list[str] = []
    labels: set[str] = set()
    overruns = []
    for marks in answers:
        if marks.left_out_as or not marks.text.strip():
            left_out.append(marks.left_out_as or "on an empty text")
            continue
        if not all(0 <= start <= end <= len(marks.text) for start, end in marks.spans):
            overruns.append(marks.place.removeprefix(f"{path}, "))
            left_out.append(f"with a span that doesn't fit its text (first in {overruns[0]})")
            continue
        labels.update(filter(None, marks.labels))
        text = marks.key, marks.text
        unnamed[text] += not marks.annotator
        annotator, own = marks.annotator or f"unnamed {unnamed[text]}", texts.setdefault(text, {})
        if annotator in own:
            left_out.append("replaced by the same annotator's later answer")
        own[annotator] = marks.or_later(own.get(annotator))
        if len(own) > MOST_ANNOTATORS:
            raise InputError(f"{marks.place}: its text has over {MOST_ANNOTATORS:,} annotators. Keep fewer.")
    report_left_out(path, left_out)
    if not texts:
        raise InputError(f"{path}: has no accepted annotations. Export a project that has some.")
    if len(labels) > 1:
        some = ", ".join(sorted(labels)[:5]) + ", ..." * (len(labels) > 5)
        logger.warning(
            f"{path}: its {len(labels)} labels ({some}) were ignored. Annotators who mark the same words "
            "count as agreeing, whichever labels they chose."
        )
    rows = (
        (sentence, key or str(sentence + 1), *row)
        for sentence, ((key, text), own) in enumerate(texts.items())
        for row in _tagged_words(text, own)
    )
    return pd.DataFrame(rows, columns=["sentence", "id", "word", "typed", "annotators", "tags", "emphasis"])


def _tagged_words(text: str, own: dict[str, Marks]) -> Iterator[tuple[object, ...]]:
    tokens, annotators = Tokens(text), tuple(sorted(own))
    by_word = zip(*(_tags(own[name].spans, tokens) for name in annotators), strict=True)
    for word, after, end, tags in zip(tokens.words, (0, *tokens.ends), tokens.ends, by_word, strict=False):
        yield word, text[after:end], annotators, "|".join(tags), (len(tags) - tags.count("O")) / len(tags)


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    for start, end in word_spans(text):
        for token in training_tokens(text[start:end]):
            for part in [token] if token.isascii() else filter(None, _BY_CHARACTER.split(token)):
                yield part, start
                start += len(part)


def _tags(spans: list[Span], tokens: Tokens) -> list[str]:
    """A span marks every word that it touches."""
    tags = ["O"] * len(tokens.words)
    for span in sorted(spans):
        if touched := tokens.touched_by(span):
            first = touched.start
            tags[first : touched.stop] = [
                "B" if tags[first] == "O" else tags[first],
                *"I" * (len(touched) - 1),
            ]
    return tags
