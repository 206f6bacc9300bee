"""The words on which annotators' spans are compared, and in which a consensus is written."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from crowdtext.formats.spans.spans import MarkedText, Span, Tokens

_SPACED_MARK, _JOINED_MARK = re.compile(r" [,.](?!\S)"), re.compile(r"\S[,.](?!\S)|[，。]")


def words_of_texts(texts: Sequence[MarkedText]) -> Iterator[Tokens]:
    """Texts that come tokenised, with a space before each comma, keep their tokens."""
    spaced, joined = (
        sum(len(mark.findall(each.text)) for each in texts) for mark in (_SPACED_MARK, _JOINED_MARK)
    )
    for each in texts:
        chunks = [found.span() for found in re.finditer(r"\S+", each.text)] if spaced > joined else None
        words = Tokens(each.text, each.words or chunks)
        if cuts := _cuts(each, words):
            words = Tokens(each.text, list(_cut(words, cuts)))
        yield words


def _cuts(text: MarkedText, words: Tokens) -> dict[int, list[int]]:
    """By word: the edges inside it that weren't slips, as two annotators made them, or all who marked it."""
    edges: Counter[tuple[int, int]] = Counter()
    for spans in text.answers.values():
        for edge in {edge for start, end, _ in spans if start < end for edge in (start, end)}:
            if (word := bisect_right(words.ends, edge)) < len(words.ends) and words.starts[word] < edge:
                edges[word, edge] += 1
    if not edges:
        return {}
    markers = Counter(
        word
        for spans in text.answers.values()
        for word in {word for span in spans for word in words.touched_by(span[:2])}
    )
    cuts: dict[int, list[int]] = {}
    for (word, edge), count in sorted(edges.items()):
        if count >= min(2, markers[word]):
            cuts.setdefault(word, []).append(edge)
    return cuts


def _cut(words: Tokens, cuts: dict[int, list[int]]) -> Iterator[Span]:
    for word, (start, end) in enumerate(zip(words.starts, words.ends, strict=True)):
        yield from pairwise([start, *cuts.get(word, ()), end])
