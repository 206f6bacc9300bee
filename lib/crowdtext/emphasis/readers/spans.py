"""Annotators' marked spans, as one row a word with the tags of those who saw it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import regex

from crowdtext.emphasis.raw_text import training_tokens, word_spans
from crowdtext.errors import InputError
from crowdtext.exports.left_out import report_left_out
from crowdtext.writing_systems import UNSPACED

MOST_ANNOTATORS = 1000  # Of one text: agreement looks at every pair.
_BY_CHARACTER = regex.compile(rf"({UNSPACED}\p{{M}}*)")

Span = tuple[int, int]


@dataclass(frozen=True)
class Marks:
    """What one annotator, who may be unnamed, marked in one text. Offsets count code points."""

    place: str
    key: str
    text: str
    annotator: str
    spans: list[Span]
    left_out_as: str = ""


def words_of(path: Path, answers: Iterable[Marks]) -> pd.DataFrame:
    texts: dict[tuple[str, str], dict[str, Marks]] = {}
    unnamed: Counter[tuple[str, str]] = Counter()
    left_out = []
    for marks in answers:
        if marks.left_out_as or not marks.text.strip():
            left_out.append(marks.left_out_as or "on an empty text")
            continue
        text = marks.key, marks.text
        unnamed[text] += not marks.annotator
        annotator, own = marks.annotator or f"unnamed {unnamed[text]}", texts.setdefault(text, {})
        if annotator in own:
            left_out.append("replaced by the same annotator's later answer")
        own[annotator] = marks
        if len(own) > MOST_ANNOTATORS:
            raise InputError(f"{marks.place}: its text has over {MOST_ANNOTATORS:,} annotators. Keep fewer.")
    report_left_out(path, left_out)
    if not texts:
        raise InputError(f"{path}: has no accepted annotations. Export a project that has some.")
    rows = (
        (sentence, key or str(sentence + 1), *row)
        for sentence, ((key, text), own) in enumerate(texts.items())
        for row in _tagged_words(text, own)
    )
    return pd.DataFrame(rows, columns=["sentence", "id", "word", "typed", "annotators", "tags", "emphasis"])


def _tagged_words(text: str, own: dict[str, Marks]) -> Iterator[tuple[object, ...]]:
    words, starts, ends = zip(*_tokens(text), strict=True)
    annotators = tuple(sorted(own))
    by_word = zip(*(_tags(own[name], starts, ends) for name in annotators), strict=True)
    for word, after, end, tags in zip(words, (0, *ends), ends, by_word, strict=False):
        yield word, text[after:end], annotators, "|".join(tags), (len(tags) - tags.count("O")) / len(tags)


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    for start, end in word_spans(text):
        for token in training_tokens(text[start:end]):
            for part in filter(None, _BY_CHARACTER.split(token)):
                yield part, start, start + len(part)
                start += len(part)


def _tags(marks: Marks, starts: tuple[int, ...], ends: tuple[int, ...]) -> list[str]:
    """A span marks every word that it touches."""
    tags = ["O"] * len(starts)
    for start, end in sorted(marks.spans):
        if not 0 <= start <= end <= len(marks.text):
            raise InputError(
                f"{marks.place}: the span from {start} to {end} doesn't fit its text, which has "
                f"{len(marks.text)} characters. Mark it again, or remove it."
            )
        first, past = bisect_right(ends, start), bisect_left(starts, end)
        if start < end and first < past:
            tags[first:past] = ["B" if tags[first] == "O" else tags[first], *"I" * (past - first - 1)]
    return tags
