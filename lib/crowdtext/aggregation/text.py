"""One normalisation for answers, true texts and predictions, and the words that it yields."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex
from breame.spelling import get_american_spelling

from crowdtext.writing_systems import UNSPACED

_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_RUN = rf"{_LETTER}(?:{_LETTER}|\p{{M}}|[\u200c\u200d]+{_LETTER})*"
_WORD = regex.compile(rf"[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*|{_RUN}(?:'{_RUN})*", regex.V1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_GAP_IN_UNSPACED = regex.compile(rf"(?<={UNSPACED}\p{{M}}*) | (?={UNSPACED})", regex.V1)
_LOOKALIKES = str.maketrans(dict.fromkeys("’‘ʼ`´", "'") | dict.fromkeys("\u00ad\u2060\ufeff", ""))
# breame respells these too, though they are the usual American forms, or other words when respelt.
_ALREADY_AMERICAN = regex.compile(
    r"(mini)?bus(es|ing)|gases|gaug.+|(dia|mono|pro|epi|trave)logues?|aesthet.+|archaeolog.+|(video)?discs?"
    r"|analyses|paralyses|exorcis.+|axe|tonnes?|louvre|sheikh|tranquilly|pummell.+|groynes?|philtres?"
)


def split_words(text: str) -> list[str]:
    """Runs of letters, digits and marks, with inner apostrophes. Scripts without spaces go by character."""
    if text.isascii():  # The same words, several times as fast.
        return _ASCII_WORD.findall(text.replace("`", "'"))
    words: list[str] = _WORD.findall(unicodedata.normalize("NFC", text.translate(_LOOKALIKES)))
    return words


def split_normalised(text: str) -> list[str]:
    """`split_words`, but quicker, for text that is already normalised."""
    return text.split() if text.isascii() else split_words(text)


def join_words(words: Iterable[str]) -> str:
    text = " ".join(words)
    return text if text.isascii() else str(_GAP_IN_UNSPACED.sub("", text))


def normalise(text: str) -> str:
    """Lower case, with every punctuation mark and symbol but an inner apostrophe read as a space."""
    return join_words(split_words(text.lower()))


def americanise(text: str) -> str:
    """British spellings in normalised text made American, possessives included."""
    parts = (word.partition("'") for word in text.split(" "))
    return " ".join(
        (stem if _ALREADY_AMERICAN.fullmatch(stem) else get_american_spelling(stem)) + mark + ending
        for stem, mark, ending in parts
    )


def restore_case(text: str, answers: Iterable[str]) -> str:
    """Give each word of normalised `text` the case in which most of the raw `answers` typed it."""
    typed = Counter(word for answer in answers for word in split_words(answer))
    forms = {word.lower(): word for word, _ in reversed(typed.most_common())}
    # A respelt word takes the case of the British word that was typed.
    for lower, word in list(forms.items()):
        respelt = americanise(lower)
        forms.setdefault(respelt, respelt.upper() if word.isupper() else word[0] + respelt[1:])
    return join_words(forms.get(word, word) for word in split_words(text))
