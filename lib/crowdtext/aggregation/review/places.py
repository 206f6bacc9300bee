"""Where a merged text's words are in it, and where it departs from what the workers typed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import pandas as pd
import regex

from crowdtext.aggregation.fast import Fast
from crowdtext.text.writing_systems import UNSPACED

LONGEST_GAP = 200  # In characters, between two words.

_WORD = regex.compile(rf"{UNSPACED}[\p{{M}}\p{{Po}}]*|[\S--{UNSPACED}]+", regex.V1)
_PUNCTUATION = regex.compile(r"\p{P}+")
_CLOSING = regex.compile(r"\p{P}*")


class Word(NamedTuple):
    start: int
    stop: int
    confidence: float


class Departure(NamedTuple):
    """The text has its characters from `start` to `stop`, which may be none, in place of what was `typed`."""

    start: int
    stop: int
    reason: str
    typed: str


class Located(NamedTuple):
    text: str
    words: list[Word]
    departures: list[Departure]


def starts_and_keys(text: str) -> tuple[list[int], list[str]]:
    """Where the text may be cut, and the word there without its case and punctuation.

    >>> starts_and_keys("We sail!")
    ([0, 3], ['we', 'sail'])
    """
    found = list(_WORD.finditer(text))
    return [each.start() for each in found], [_PUNCTUATION.sub("", each[0]).lower() for each in found]


def located(fitted: Fast, tasks: Collection[Any]) -> Iterator[Located]:
    """For each of the `tasks`, its rows of `words_` and `departures_`, by their places in its text."""
    words = _by_task(fitted.words_, tasks, "word", "confidence")
    departures = _by_task(fitted.departures_, tasks, "position", "length", "reason", "typed")
    texts = fitted.texts_.to_dict()
    for task in tasks:
        own = list(_words_in(texts[task], words[task]))
        yield Located(texts[task], own, [_departure(texts[task], own, *row) for row in departures[task]])


def _by_task(table: pd.DataFrame, tasks: Collection[Any], *columns: str) -> dict[Any, list[list[Any]]]:
    own, rows = table[table["task"].isin(tasks)], defaultdict(list)
    for task, *row in zip(*(own[column].tolist() for column in ("task", *columns)), strict=True):
        rows[task].append(row)
    return rows


def _words_in(text: str, words: list[list[Any]]) -> Iterator[Word]:
    """A word that was respelt or recased since gets no characters."""
    done = 0
    for word, confidence in words:
        at = text.find(word, done, done + len(word) + LONGEST_GAP)
        start, done = (at, at + len(word)) if at >= 0 else (done, done)
        yield Word(start, done, confidence)


def _departure(
    text: str, words: list[Word], position: int, length: int, reason: str, typed: str
) -> Departure:
    if own := words[position : position + length]:
        return Departure(own[0].start, own[-1].stop, reason, typed)
    after = max((word.stop for word in words[:position]), default=0)
    closing = _CLOSING.match(text, after, words[position].start if position < len(words) else len(text))
    at = closing.end() if closing and after else after
    return Departure(at, at, reason, typed)
