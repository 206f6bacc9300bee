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
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
_NUMBER_PARTS = re.compile(r"[$£€]?\d[\d,.]*(?:%|(?:st|nd|rd|th|'?s)\b)?|[^\W\d_]+")


def spell(number: str | int, kind: str = "cardinal") -> str:
    """A whole number in plain words, as a "cardinal", an "ordinal" or a "year"."""
    return normalise(num2words(int(number), to=kind))


def _spellings(number: str, may_be_year: bool = True) -> list[str]:
    """The ways to say a number that has no sign or unit. The usual one is first."""
    digits = number.rstrip("'stndrh")
    first, *groups = re.split("[,.:-]", digits.replace(",", "") if _THOUSANDS.fullmatch(digits) else digits)
    forms, whole = [], first + "".join(groups)
    if groups:  # A decimal, or a time or code that is said group by group.
        opening = _spellings(first, may_be_year=False)[:1] if first else []
        forms = [" ".join([*opening, "point", *map(spell, "".join(groups))])]
        said_apart = ("zero " * (group[0] == "0" != group) + spell(group) for group in groups)
        forms += [" ".join([spell(first), *said_apart])] if first else []
    if first and all(len(group) == 3 for group in groups):
        cardinal, year, by_digit = spell(whole), spell(whole, "year"), " ".join(map(spell, whole))
        is_year = may_be_year and len(digits) == 4 and (1900 <= int(whole) < 2100 or number.endswith("s"))
        usual = by_digit if first[0] == "0" else year if is_year else cardinal
        if number.endswith("s"):
            forms += [usual, year]
        elif number != digits:
            return [spell(whole, "ordinal")]
        else:
            forms += [usual, cardinal, year, by_digit, spell(whole, "ordinal")]
    return [re.sub("y$", "ie", form) + "s" for form in forms] if number.endswith("s") else forms


def _with_cents(amount: str, unit: str) -> list[str]:
    """The ways to say a price that has two decimals. The usual one is first."""
    if not (price := re.fullmatch(r"([\d,]*)\.(\d\d)", amount)):
        return []
    whole, cents = int(price[1].replace(",", "") or 0), spell(price[2])
    forms = [f"{spell(whole)} {unit} {end}" for end in (f"{cents} cents", cents, f"and {cents} cents")]
    return forms if whole else [f"{cents} cents", *forms]


@lru_cache(maxsize=10_000)
def long_forms(short: str) -> list[str]:
    """The ways to say a number, a unit or an abbreviation, longest first."""
    if known := ABBREVIATIONS.get(short) or UNITS.get(short):
        return known
    if symbol := next((each for each in short if each in UNITS), ""):
        amount = short.replace(symbol, "")
        forms = [f"{form} {unit}" for form in [amount, *long_forms(amount)] for unit in UNITS[symbol]]
        forms += [form for unit in UNITS[symbol] for form in _with_cents(amount, unit)]
    elif short[0] == "-":
        forms = [f"{sign} {form}" for sign in ("minus", "negative") for form in long_forms(short[1:])]
    else:
        forms = _spellings(short)
        forms += [form.replace(" and ", " ") for form in forms]
        forms += [re.sub("^one (?=hundred|thousand|million)", "a ", form) for form in forms]
        forms += [form.replace("zero", "oh") for form in forms]
    return sorted(set(forms), key=lambda form: (-len(form), form))


@lru_cache(maxsize=100_000)
def said(key: str) -> tuple[str, ...]:
    """The usual way to say a token.

    >>> said("it's"), said("$21"), said("1850s"), said("um")
    (('it', 'is'), ('twenty', 'one', 'dollars'), ('eighteen', 'fifties'), ('uh',))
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
    symbol, amount = match[1] or "%" * (match[4] == "%"), written.strip("$£€%")
    if symbol == "$" and (price := _with_cents(amount, "dollars")):
        return price[0]
    return " ".join([_spellings(amount, may_be_year=not symbol)[0], *UNITS.get(symbol, [])[:1]])
