"""Raw text as words with offsets, and those words as the tokens that the emphasis data uses."""

import regex

# The training data keeps web and mail addresses, hashtags and handles whole.
_HOST = r"https?://\w+|\w++(?:[-.@+]\w++){0,8}?\.(?:com|org|net|edu|gov|io|co)\b"
_ADDRESS = rf"(?:{_HOST})(?:[/?#=&%.~+-]{{1,2}}\w+)*/?"
_WORD = r"(?:(?<!\w)[#@])?[\w\p{No}]+(?:[-'’/][\w\p{No}]+|(?<=\d)[.,:]\d+)*"
_WORD_OR_SYMBOL = regex.compile(rf"{_ADDRESS}|{_WORD}|\.{{2,}}|(?!\s)\X")
_CLITIC = regex.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)$", regex.IGNORECASE)


def word_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD_OR_SYMBOL.finditer(text)]


def training_tokens(word: str) -> list[str]:
    """The shared task's data splits contractions: "don't" is "do" and "n't"."""
    if word.isalpha():
        return [word]
    return [token for token in _CLITIC.split(word.replace("’", "'")) if token]
