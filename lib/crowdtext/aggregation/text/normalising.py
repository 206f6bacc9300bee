"""One normalisation for answers, true texts and predictions, and the words that it yields."""

import re
import unicodedata
from collections.abc import Iterable

import regex
from breame.spelling import get_american_spelling

from crowdtext.writing_systems import UNSPACED

LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
# A joiner after a mark is part of the spelling, as at the end of a Malayalam word.
RUN = rf"{LETTER}(?:{LETTER}|\p{{M}}\u200d?|[\u200c\u200d]+{LETTER})*"
CHARACTER = rf"[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*"
APOSTROPHES, INVISIBLE = "’‘ʼ`´", "\u00ad\u2060\ufeff"
_WORD = regex.compile(rf"{CHARACTER}|{RUN}(?:'{RUN})*", regex.V1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_GAP_IN_UNSPACED = regex.compile(rf"(?<={UNSPACED}\p{{M}}*) | (?={UNSPACED})", regex.V1)
_LOOKALIKES = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys(INVISIBLE, ""))
# breame respells these too, though they are the usual American forms, or other words when respelt.
_ALREADY_AMERICAN = regex.compile(
    r"(mini)?bus(es|ing)|gases|gaug.+|(dia|mono|pro|epi|trave)logues?|aesthet.+|archaeolog.+|(video)?discs?"
    r"|analyses|paralyses|exorcis.+|axe|tonnes?|louvre|sheikh|tranquilly|pummell.+|groynes?|philtres?"
)


def lower(text: str) -> str:
    """Composed and in lower case. Python alone would leave the dot of a Turkish İ behind."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.translate(_LOOKALIKES)).replace("İ", "i").lower()


def split_words(text: str) -> list[str]:
    """Runs of letters, digits and marks, with inner apostrophes. Scripts without spaces go by character."""
    if text.isascii():  # The same words, several times as fast.
        return _ASCII_WORD.findall(text.replace("`", "'"))
    words: list[str] = _WORD.findall(unicodedata.normalize("NFC", text.translate(_LOOKALIKES)))
    return words


def join_words(words: Iterable[str]) -> str:
    text = " ".join(words)
    return text if text.isascii() else str(_GAP_IN_UNSPACED.sub("", text))


def normalise(text: str) -> str:
    """Lower case, with every punctuation mark and symbol but an inner apostrophe read as a space.

    Args:
        text: In any script.

    >>> normalise("Don’t pay £3.50, Ann!")
    "don't pay 3 50 ann"
    """
    return join_words(split_words(lower(text)))


def americanise(text: str) -> str:
    """British spellings in normalised text made American, possessives included."""
    parts = (word.partition("'") for word in text.split(" "))
    return " ".join(
        (stem if _ALREADY_AMERICAN.fullmatch(stem) else get_american_spelling(stem)) + mark + ending
        for stem, mark, ending in parts
    )
