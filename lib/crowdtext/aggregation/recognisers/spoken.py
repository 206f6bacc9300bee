"""A transcript as the words that were said, so that "$5" and "five dollars" vote together."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from num2words import num2words

from crowdtext.aggregation.text.normalising import americanise, normalise
from crowdtext.aggregation.text.tokens import is_unread, split_typed, to_keys
from crowdtext.aggregation.voting.alignment.short_forms import UNITS

# What fillers and tags such as [music] are compared as. Many systems leave them out on purpose.
FILLER = "<uh>"
_FILLERS = re.compile(r"u+[hm]+|m+h?m+|h+m+|erm?|err+|ah+|eh")
_SCALES = ("hundred", "thousand", "million", "billion", "trillion")
_SAID_AS = {
    "ok": "okay",
    "alright": "all right",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "got to",
    "kinda": "kind of",
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "ain't": "ain't",
    "let's": "let us",
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor",
    "mg": "milligrams",
    "%": "percent",
}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would", "'s": "is"}
_CONTRACTION = re.compile(r"(\w+?)(n't|'re|'ve|'ll|'m|'d)|(it|s?he|that|t?here|what|who|how|where)('s)")
_NUMBER = re.compile(r"([$£€]?)(\d{1,3}(?:,\d{3}){1,4}|\d{1,12})?(?:\.(\d+))?(%|st|nd|rd|th|'?s)?")
_NUMBER_PARTS = re.compile(r"[$£€]?\d[\d,.]*(?:%|(?:st|nd|rd|th|'?s)\b)?|[^\W\d_]+")


class Token(NamedTuple):
    """A `form` as it was written, what stood `before` and `after` it, and the `words` that it stands for."""

    form: str
    before: str
    after: str
    words: tuple[str, ...]


def tokens_of(text: str, in_english: bool = True) -> list[Token]:
    """In another language each token is one word, however it is written.

    >>> [token.words for token in tokens_of("Um, it's $2.5 million.")]
    [('<uh>',), ('it', 'is'), ('two', 'point', 'five', 'million', 'dollars')]
    """
    pieces = split_typed(text)
    tokens: list[Token] = []
    for before, form, after in zip(pieces[:-1:2], pieces[1::2], pieces[2::2], strict=True):
        token = Token(form, before, after, _said(form, in_english))
        last = tokens[-1] if tokens and in_english and before == " " else None
        if last and last.form[0] in "$£€" and len(last.words) > 1 and token.words[0] in _SCALES:
            words = (*_said(last.form[1:], True), *token.words, UNITS[last.form[0]][0])
            tokens[-1] = Token(f"{last.form} {form}", last.before, after, words)
        else:
            tokens.append(token)
    return tokens


@lru_cache(maxsize=100_000)
def _said(form: str, in_english: bool) -> tuple[str, ...]:
    key = to_keys(form).replace(" ", "_") or form
    if key[0] in "[<" or is_unread(key) or (in_english and _FILLERS.fullmatch(key)):
        return (FILLER,)
    if not in_english:
        return (key,)
    if key in _SAID_AS:
        return tuple(_SAID_AS[key].split())
    if match := _CONTRACTION.fullmatch(key):
        return (match[1] or match[3], _ENDINGS[match[2] or match[4]])
    if re.search("[0-9]", key):
        sign = ["minus"] * key.startswith("-")
        parts = [key] if _NUMBER.fullmatch(key) else _NUMBER_PARTS.findall(key)
        return (*sign, *(word for part in parts for word in _number_said(part).split()))
    return (americanise(key),)


def _number_said(written: str) -> str:
    """The usual way to say it. What isn't a number stays as it is."""
    if not (match := _NUMBER.fullmatch(written)) or not (match[2] or match[3]):
        return written
    currency, digits, decimals, ending = (group or "" for group in match.groups())
    whole = int(digits.replace(",", "") or 0)
    if ending in ("st", "nd", "rd", "th"):
        return _say(whole, "ordinal")
    if currency == "$" and len(decimals) == 2:
        return f"{_say(whole)} dollars " * (whole > 0) + f"{_say(int(decimals))} cents"
    is_year = len(digits) == 4 and 1900 <= whole < 2100 and not (currency or decimals)
    said = _say(whole, "year" if is_year else "cardinal") if digits else ""
    if digits.startswith("0"):
        said = " ".join(_say(int(digit)) for digit in digits.replace(",", ""))
    if decimals:
        said += " point " + " ".join(_say(int(digit)) for digit in decimals)
    if ending.endswith("s"):
        return re.sub("y$", "ie", said) + "s"
    return f"{said} {UNITS[currency or ending][0]}" if currency or ending else said


def _say(number: int, kind: str = "cardinal") -> str:
    return normalise(num2words(number, to=kind)).replace(" and ", " ")


def compounds_parted(systems: Sequence[Sequence[str]]) -> dict[str, tuple[str, str]]:
    """The words of one system that another has as two: "healthcare" and "health care"."""
    words = set().union(*systems)
    pairs = (pair for own in systems for pair in pairwise(own) if "".join(pair) not in own)
    return {"".join(pair): pair for pair in pairs if "".join(pair) in words}
