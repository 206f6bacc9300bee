"""A scored word of a text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    """A word or symbol that `EmphasisModel.emphasize` has scored.

    Args:
        word: As the text has it.
        start: Where it starts in the text.
        end: Where it ends, so that `text[start:end]` is the word.
        score: Its emphasis, from 0 to 1.

    Example:
        >>> word = Word("stop", start=6, end=10, score=0.8)
        >>> "Never stop learning"[word.start : word.end]
        'stop'
    """

    word: str
    start: int
    end: int
    score: float
