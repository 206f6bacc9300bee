"""Raw text as words with offsets, and those words as the tokens that the training data uses."""

from dataclasses import dataclass

import regex

# The training data keeps web and mail addresses, hashtags and handles whole.
_HOST = r"https?://\w+|\w++(?:[-.@+]\w++){0,8}?\.(?:com|org|net|edu|gov|io|co)\b"
_ADDRESS = rf"(?:{_HOST})(?:[/?#=&%.~+-]{{1,2}}\w+)*/?"
_WORD = r"(?:(?<!\w)[#@])?[\w\p{No}]+(?:[-'’/][\w\p{No}]+|(?<=\d)[.,:]\d+)*"
_WORD_OR_SYMBOL = regex.compile(rf"{_ADDRESS}|{_WORD}|\.{{2,}}|(?!\s)\X")
_CLITIC = regex.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)$", regex.IGNORECASE)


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


def word_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD_OR_SYMBOL.finditer(text)]


def training_tokens(word: str) -> list[str]:
    """The shared task's data splits contractions: "don't" is "do" and "n't"."""
    return [token for token in _CLITIC.split(word.replace("’", "'")) if token]
