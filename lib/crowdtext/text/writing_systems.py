"""What both tasks need to know about scripts."""

import regex

# A character class for the `regex` package. These scripts have no spaces, so each character counts as a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_UNSPACED = regex.compile(UNSPACED)


def count_unspaced(text: str) -> int:
    return 0 if text.isascii() else len(_UNSPACED.findall(text))
