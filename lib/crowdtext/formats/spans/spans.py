"""Annotators' marked spans: text by text, or as one row a word with the tags of those who saw it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import regex

from crowdtext.errors import InputError
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.times import is_earlier
from crowdtext.text.words import training_tokens, word_spans
from crowdtext.text.writing_systems import UNSPACED

MOST_ANNOTATORS = 1000  # Of one text: agreement looks at every pair.
_BY_CHARACTER = regex.compile(rf"({UNSPACED}\p{{M}}*)")

NO_ANSWER = "no answer"  # Marks that are left out as this only keep a text that nobody has annotated.

Span = tuple[int, int]
Labelled = tuple[int, int, str]


@dataclass(frozen=True)
class Marks:
    """What one annotator, who may be unnamed, marked in one text.

    Offsets count code points, unless the file leaves that open: see `in_code_points`. Each span has one
    of the `labels`.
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

    @property
    def labelled(self) -> list[Labelled]:
        return [(*span, label) for span, label in zip(self.spans, self.labels, strict=True)]


class MarkedText(NamedTuple):
    """`answers` has the spans of each annotator who saw the text, in code points. They may be none."""

    task: str
    text: str
    answers: dict[str, list[Labelled]]
    words: list[Span] | None = None  # If the file gives them.


class Tokens:
    """The words of a text with their offsets: those `given`, or else as the emphasis model reads them."""

    def __init__(self, text: str, given: list[Span] | None = None) -> None:
        found = list(_tokens(text)) if given is None else [(text[start:end], start) for start, end in given]
        self.words = [word for word, _ in found]
        self.starts = [start for _, start in found]
        self.ends = [start + len(word) for word, start in found]

    def touched_by(self, span: Span) -> range:
        start, end = span
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end) if start < end else 0)


def texts_of(source: object, answers: Iterable[Marks]) -> list[MarkedText]:
    """Every text, in the order in which they first come, with the answers that count."""
    texts: dict[tuple[str, str], dict[str, Marks]] = {}
    unnamed: Counter[tuple[str, str]] = Counter()
    left_out: list[str] = []
    overruns = []
    for marks in answers:
        text = marks.key, marks.text
        own = texts.setdefault(text, {})
        if marks.left_out_as or not marks.text.strip():
            left_out.append(marks.left_out_as or "on an empty text")
            continue
        if not all(0 <= start <= end <= len(marks.text) for start, end in marks.spans):
            overruns.append(marks.place.removeprefix(f"{source}, "))
            left_out.append(f"with a span that doesn't fit its text (first in {overruns[0]})")
            continue
        unnamed[text] += not marks.annotator
        annotator = marks.annotator or f"unnamed {unnamed[text]}"
        if annotator in own:
            left_out.append("replaced by the same annotator's later answer")
        own[annotator] = marks.or_later(own.get(annotator))
        if len(own) > MOST_ANNOTATORS:
            raise InputError(f"{marks.place}: its text has over {MOST_ANNOTATORS:,} annotators. Keep fewer.")
    report_left_out(source, (reason for reason in left_out if reason != NO_ANSWER))
    if not any(texts.values()):
        raise InputError(f"{source}: has no accepted annotations. Export a project that has some.")
    return [
        MarkedText(key or str(number), text, {name: own[name].labelled for name in sorted(own)})
        for number, ((key, text), own) in enumerate(texts.items(), start=1)
    ]


def labels_in(texts: Iterable[MarkedText]) -> list[str]:
    return sorted({label for text in texts for own in text.answers.values() for _, _, label in own})


def words_of(texts: Iterable[MarkedText], labels: Sequence[str] = ()) -> pd.DataFrame:
    """The table of `read_highlights`. The second of the `labels` is tagged B1 and I1, and so on."""
    seen, endings = (
        (text for text in texts if text.answers),
        {label: str(at or "") for at, label in enumerate(labels)},
    )
    rows = (
        (sentence, text.task, *row)
        for sentence, text in enumerate(seen)
        for row in _tagged_words(text, endings)
    )
    return pd.DataFrame(rows, columns=["sentence", "id", "word", "typed", "annotators", "tags", "emphasis"])


def _tagged_words(marked: MarkedText, endings: dict[str, str]) -> Iterator[tuple[object, ...]]:
    text, tokens, annotators = marked.text, Tokens(marked.text, marked.words), tuple(marked.answers)
    by_word = zip(*(_tags(own, tokens, endings) for own in marked.answers.values()), strict=True)
    for word, after, end, tags in zip(tokens.words, (0, *tokens.ends), tokens.ends, by_word, strict=False):
        yield word, text[after:end], annotators, "|".join(tags), (len(tags) - tags.count("O")) / len(tags)


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    for start, end in word_spans(text):
        for token in training_tokens(text[start:end]):
            for part in [token] if token.isascii() else filter(None, _BY_CHARACTER.split(token)):
                yield part, start
                start += len(part)


def _tags(spans: list[Labelled], tokens: Tokens, endings: dict[str, str]) -> list[str]:
    """A span marks every word that it touches."""
    tags = ["O"] * len(tokens.words)
    for start, end, label in sorted(spans):
        if touched := tokens.touched_by((start, end)):
            first, ending = touched.start, endings.get(label, "")
            tags[first : touched.stop] = [
                f"B{ending}" if tags[first] == "O" else tags[first],
                *[f"I{ending}"] * (len(touched) - 1),
            ]
    return tags
