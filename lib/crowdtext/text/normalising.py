"""One normalisation for answers, true texts and predictions, and the words that it yields."""

import re
import unicodedata
from collections.abc import Iterable

import regex
from breame.spelling import get_american_spelling

from crowdtext.text.writing_systems import UNSPACED

# Historical print has its ligatures and abbreviations among the private-use characters.
LETTER = rf"[[\p{{L}}\p{{N}}\p{{Co}}]--{UNSPACED}]"
# A joiner after a mark is part of the spelling, as at the end of a Malayalam word.
RUN = rf"{LETTER}(?:{LETTER}|\p{{M}}\u200d?|[\u200c\u200d]+{LETTER})*"
CHARACTER = rf"[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*"
APOSTROPHES, INVISIBLE = "’‘ʼ`´", "\u00ad\u2060\ufeff"
MINUS_SIGNS = "−–‐‑‒－"
_MINUS, _FIGURE = rf"[\-{MINUS_SIGNS}]", r"\.?\p{N}"
# Before a number. A dash that follows a number makes a range, even with spaces around it.
SIGN = (
    rf"(?=[\-{MINUS_SIGNS}+±<>≤≥])(?<![{LETTER}\p{{M}}.)%\-+<>])"
    rf"(?:(?:[<>]=?|[≤≥])(?:{_MINUS}|\+)?|\+/-|[+±]|{_MINUS}(?=(?:\p{{Sc}}[ _]?)?{_FIGURE})"
    rf"|{_MINUS}(?=[ _]\p{{Sc}}?{_FIGURE})(?<!\p{{N}}[^\p{{L}}\p{{N}}]+))"
)
_WORD = regex.compile(
    rf"{CHARACTER}|{SIGN}(?=[ _]{_FIGURE})|(?:{SIGN}(?={_FIGURE}))?(?:(?<![{LETTER}\p{{M}}.])\.(?=\d))?"
    rf"{RUN}(?:(?:'|(?<=\d)[.,:/٫٬·．](?=\d)|(?<=\d[eE])[\-+](?=\d)){RUN})*",
    regex.V1,
)
_BENCHMARK_WORD = regex.compile(rf"{CHARACTER}|{RUN}(?:'{RUN})*".replace(r"\p{Co}", ""), regex.V1)
_ASCII_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")
_DIGIT = re.compile("[0-9]")
# A currency between a sign and its number, and the unbreakable space that groups thousands.
_WITHIN_A_NUMBER = regex.compile(
    rf"(?<=[\-+±<>≤≥][ _]?)\p{{Sc}}[ _]?(?={_FIGURE})|(?<=\d)[\u00a0\u202f](?=\d{{3}}(?!\d))"
)
_GAP_IN_UNSPACED = regex.compile(rf"(?<={UNSPACED}\p{{M}}*) | (?={UNSPACED})", regex.V1)
_LOOKALIKES = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys(INVISIBLE, ""))
DASHES = str.maketrans(dict.fromkeys(MINUS_SIGNS, "-"))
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


def split_words(text: str, *, benchmark: bool = False) -> list[str]:
    """The words of `normalise`, in their own case. Scripts without spaces go by character."""
    if text.isascii() and not _DIGIT.search(text):  # The same words, several times as fast.
        return _ASCII_WORD.findall(text.replace("`", "'"))
    text = unicodedata.normalize("NFC", text.translate(_LOOKALIKES))
    words: list[str] = (
        _BENCHMARK_WORD.findall(text)
        if benchmark
        else _WORD.findall(_WITHIN_A_NUMBER.sub("", text.translate(DASHES)))
    )
    return words


def join_words(words: Iterable[str]) -> str:
    text = " ".join(words)
    return text if text.isascii() else str(_GAP_IN_UNSPACED.sub("", text))


def normalise(text: str, *, benchmark: bool = False) -> str:
    """Lower case, with punctuation and symbols read as spaces. Inner apostrophes and numbers stay whole.

    Args:
        text: In any script.
        benchmark: Part numbers at their marks too, and drop their signs and any private-use letters. The
            benchmarks are scored so, and BART models learn from such text.

    >>> normalise("Don’t pay £3.50, Ann!"), normalise("It fell to -4.5", benchmark=True)
    ("don't pay 3.50 ann", 'it fell to 4 5')
    """
    return join_words(split_words(lower(text), benchmark=benchmark))


def benchmark_text(text: str) -> str:
    """`normalise` at the benchmarks' setting, for mapping over a column."""
    return normalise(text, benchmark=True)


def americanise(text: str) -> str:
    """British spellings in normalised text made American, possessives included."""
    return " ".join(map(_in_american, text.split(" ")))


def _in_american(word: str) -> str:
    stem, mark, ending = word.partition("'")
    respelt: str = get_american_spelling(stem)
    return word if respelt == stem or _ALREADY_AMERICAN.fullmatch(stem) else respelt + mark + ending
