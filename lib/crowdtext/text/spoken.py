"""The ways in which English says a number, a unit, an abbreviation or a contraction."""

import re
from functools import lru_cache

from num2words import num2words

from crowdtext.text.normalising import americanise, normalise

ABBREVIATIONS = {
    "mr": ["mister"],
    "mrs": ["missus", "misses"],
    "dr": ["doctor", "drive"],
    "st": ["saint", "street"],
    "mt": ["mount"],
    "prof": ["professor"],
    "capt": ["captain"],
    "lt": ["lieutenant"],
    "sgt": ["sergeant"],
    "jr": ["junior"],
    "sr": ["senior"],
    "ave": ["avenue"],
    "rd": ["road"],
    "etc": ["et cetera", "etcetera"],
    "vs": ["versus"],
    "ok": ["okay"],
    "km": ["kilometers", "kilometres", "kilometer", "kilometre"],
    "kg": ["kilograms", "kilogram"],
    "ft": ["feet", "foot"],
    "lbs": ["pounds"],
    "mph": ["miles per hour", "miles an hour"],
}
# Crowds that are told to spell everything out still shorten these, from habit.
TITLES = ("mr", "mrs", "dr")
UNITS = {
    "$": ["dollars", "dollar"],
    "£": ["pounds", "pound"],
    "€": ["euros", "euro"],
    "%": ["percent", "per cent"],
    "°": ["degrees", "degree"],
}
# What every filler, and every tag such as [music], is said as. Many systems leave them out on purpose.
FILLER = "uh"
_FILLERS = re.compile(r"u+[hm]+|m+h?m+|h+m+|erm?|err+|ah+|eh")
SCALES = ("hundred", "thousand", "million", "billion", "trillion")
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
_SIGNS = {"-": "minus", "+": "plus", "<": "under", ">": "over"}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would", "'s": "is"}
_CONTRACTION = re.compile(r"(\w+?)(n't|'re|'ve|'ll|'m|'d)|(it|s?he|that|t?here|what|who|how|where)('s)")
_NUMBER = re.compile(r"([$£€]?)(\d{1,3}(?:,\d{3}){1,4}|\d{1,12})?(?:\.(\d+))?(%|st|nd|rd|th|'?s)?")
_NUMBER_PARTS = re.compile(r"[$£€]?\d[\d,.]*(?:%|(?:st|nd|rd|th|'?s)\b)?|[^\W\d_]+")


def _say(number: str | int, kind: str = "cardinal") -> str:
    return normalise(num2words(int(number), to=kind))


@lru_cache(maxsize=10_000)
def long_forms(short: str) -> list[str]:
    """The ways to say a number, a unit or an abbreviation, longest first."""
    if known := ABBREVIATIONS.get(short) or UNITS.get(short):
        return known
    if symbol := next((each for each in short if each in UNITS), ""):
        amount = short.replace(symbol, "")
        forms = [f"{form} {unit}" for form in [amount, *long_forms(amount)] for unit in UNITS[symbol]]
        if money := re.fullmatch(r"(\d+)\.(\d\d)", amount):
            whole, cents = map(_say, money.groups())
            ends = (cents, f"{cents} cents", f"and {cents} cents")
            forms += [f"{whole} {unit} {end}" for unit in UNITS[symbol] for end in ends]
    elif short[0] == "-":
        forms = [f"{sign} {form}" for sign in ("minus", "negative") for form in long_forms(short[1:])]
    else:
        forms = _number_forms(short)
        forms += [form.replace(" and ", " ") for form in forms]
        forms += [re.sub("^one (?=hundred|thousand|million)", "a ", form) for form in forms]
        forms += [form.replace("zero", "oh") for form in forms]
    return sorted(set(forms), key=lambda form: (-len(form), form))


def _number_forms(short: str) -> list[str]:
    digits = short.rstrip("'stndrh")
    first, *rest = re.split("[,.:-]", digits)
    whole = first + "".join(rest)
    if not first or any(len(group) != 3 for group in rest):
        opening, after = [_say(first)] if first else [], "".join(rest)
        in_groups = ["zero " * (group[0] == "0" != group) + _say(group) for group in rest]
        decimal = " ".join([*opening, "point", *map(_say, after)])
        return [decimal, " ".join(opening + in_groups)] if first else [decimal]
    if short.endswith("s"):
        return [re.sub("y$", "ie", _say(whole, "year")) + "s"]
    cardinals = [_say(whole), _say(whole, "year"), " ".join(map(_say, whole))]
    return [_say(whole, "ordinal"), *(cardinals if digits == short else [])]


@lru_cache(maxsize=100_000)
def said(key: str) -> tuple[str, ...]:
    """The usual way to say a token.

    >>> said("it's"), said("$21"), said("um")
    (('it', 'is'), ('twenty', 'one', 'dollars'), ('uh',))
    """
    if (key[0] in "[<…" and key[-1] in "]>)}?_") or _FILLERS.fullmatch(key):
        return (FILLER,)
    if key in _SAID_AS:
        return tuple(_SAID_AS[key].split())
    if match := _CONTRACTION.fullmatch(key):
        return (match[1] or match[3], _ENDINGS[match[2] or match[4]])
    if re.search("[0-9]", key):
        sign = _SIGNS.get(key[0], "").split()
        parts = [key] if _NUMBER.fullmatch(key) else _NUMBER_PARTS.findall(key)
        words = (
            *sign,
            *(
                word
                for part in parts
                for word in _number_said(part).split()
                if word != "and" or part == "and"
            ),
        )
        return words or (key,)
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
    words = _say(whole, "year" if is_year else "cardinal") if digits else ""
    if digits.startswith("0"):
        words = " ".join(_say(int(digit)) for digit in digits.replace(",", ""))
    if decimals:
        words += " point " + " ".join(_say(int(digit)) for digit in decimals)
    if ending.endswith("s"):
        return re.sub("y$", "ie", words) + "s"
    return f"{words} {UNITS[currency or ending][0]}" if currency or ending else words
