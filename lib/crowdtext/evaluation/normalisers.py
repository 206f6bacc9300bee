"""What is done to both texts before they are compared."""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import regex

from crowdtext.text.normalising import join_words, lower, split_words

_PUNCTUATION_OR_SYMBOL = regex.compile(r"[\p{P}\p{S}]")


class Normaliser(NamedTuple):
    words: Callable[[str], list[str]]
    join: Callable[[list[str]], str] = " ".join

    def characters(self, text: str) -> str:
        return text.strip() if self is AS_TYPED else self.join(self.words(text))


def _composed(text: str) -> str:
    """An accent looks the same whether or not it is stored apart from its letter."""
    return unicodedata.normalize("NFC", text)


def folded_words(text: str) -> list[str]:
    """
    >>> folded_words("L'été, $3.50")
    ['l', 'été', '3', '50']
    """
    return str(_PUNCTUATION_OR_SYMBOL.sub(" ", _composed(text).lower())).split()


def whisper_words(text: str) -> list[str]:
    """After Whisper's English normaliser, with breame's list of British spellings."""
    return _whisper()(text).split()


@cache
def _whisper() -> Callable[[str], str]:
    from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    return EnglishTextNormalizer(BRITISH_ENGLISH_SPELLINGS)


PLAIN = Normaliser(lambda text: split_words(lower(text)), join_words)
AS_TYPED = Normaliser(str.split)
WHOLE = Normaliser(lambda label: [label.strip()])
NORMALISERS = {
    "plain": PLAIN,
    "whisper": Normaliser(whisper_words),
    "folded": Normaliser(folded_words),
    "lower": Normaliser(lambda text: _composed(text).lower().split()),
    "spaces": Normaliser(lambda text: _composed(text).split()),
}
