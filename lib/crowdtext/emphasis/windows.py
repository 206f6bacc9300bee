"""Cutting a text that is too long for the encoder into parts that it can read."""

from collections.abc import Iterator
from itertools import pairwise

import regex

_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]")
_TITLES = {"mr", "mrs", "ms", "dr", "prof", "st", "vs"}


def sentence_parts(words: list[str], sizes: list[int], window: int) -> Iterator[list[str]]:
    """Each sentence, in parts if its words' `sizes` don't fit. No one size may exceed `window`."""
    for start, end in pairwise([0, *_sentence_starts(words), len(words)]):
        used = 0
        for at in range(start, end):
            if used + sizes[at] > window:
                yield words[start:at]
                start, used = at, 0
            used += sizes[at]
        yield words[start:end]


def _sentence_starts(words: list[str]) -> Iterator[int]:
    has_ended = False
    for at, (before, word) in enumerate(pairwise(["", *words])):
        if _STOP.fullmatch(word):
            is_initial = len(before) == 1 and before.isalpha()
            has_ended = word != "." or not (is_initial or before.lower() in _TITLES)
        elif has_ended and not _CLOSER.fullmatch(word):
            has_ended = False
            yield at
