"""Numbers and abbreviations, matched with the words in which another worker spelt them out."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from num2words import num2words

from crowdtext.aggregation.text.normalising import normalise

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
LEAST_CASES, LEAST_SPELT = 8, 0.7
_NUMBER = r"[0-9]{1,12}(?:[,.:-][0-9]{1,4}){0,3}"
_SHORT_FORM = re.compile(rf"[-.$£€]?{_NUMBER}(?:st|nd|rd|th|'?s|[$£€%°])?|[$£€%°]|{'|'.join(ABBREVIATIONS)}")
_THOUSANDS = re.compile(r"[-$£€]?\d{1,3}([,_]\d{3})+(\.\d+)?")
_TIME = re.compile(r"\d\d?[:.]\d\d")


class Edit(NamedTuple):
    """The keys from `start` to `stop` of one answer become `keys`."""

    answer: int
    start: int
    stop: int
    keys: list[str]


class _Meeting(NamedTuple):
    """A short form and a long one that stand for each other, and the edits that would remove each."""

    short: str
    expansions: list[Edit]
    contractions: list[Edit]


def _say(number: str, kind: str = "cardinal") -> str:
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


def _is_unusual(short: str, form: str) -> bool:
    """Such a form needs a second worker: "second" for 2, "seven" for 007, or "drive" for dr."""
    if not short.isdigit():
        return form == "drive"
    drops_zeros = short.startswith("0") and len(form.split()) < len(short)
    return drops_zeros or form.endswith(("first", "second", "third", "th"))


@lru_cache(maxsize=100_000)
def _is_short(key: str) -> bool:
    return bool(_SHORT_FORM.fullmatch(key))


@lru_cache(maxsize=100_000)
def _without_format(key: str) -> str:
    """What "555-1234" shares with "555 1234", and "1,000" with "1000". "1.5" and "1/5" share nothing."""
    groups = re.split("[-./:_]", key)
    if _THOUSANDS.fullmatch(key) or "-_" in key:
        return re.sub("-_|[,_]", "", key)
    is_time, digits = bool(_TIME.fullmatch(key)), sum(map(str.isdigit, key))
    is_code = digits > 0 and (key[0].isalpha() or len(groups) > 2 or digits > 6)
    return " ".join(groups) if all(groups) and (is_time or is_code) else key


def _places(form: str, answers: list[str]) -> dict[tuple[int, int, int], set[tuple[int, str]]]:
    """Each answer, start and stop at which `form` stands, and its neighbours there."""
    found, wanted = {}, form.split()
    for answer in (at for at, text in enumerate(answers) if form in text):
        keys = ["", *answers[answer].split(), ""]
        for start in (at for at in range(len(keys)) if keys[at + 1 : at + 1 + len(wanted)] == wanted):
            stop = start + len(wanted)
            found[answer, start, stop] = {(-1, keys[start]), (1, keys[stop + 1])}
    return found


def _reformatting_edits(answers: list[str]) -> Iterator[Edit]:
    """Figures that differ only in format take the key that most workers typed."""
    variants: dict[str, list[str]] = {}
    for key in sorted(key for key in set(" ".join(answers).split()) if not key.isalpha()):
        if (bare := _without_format(key)) != key:
            variants.setdefault(bare, []).append(key)
    for bare, keys in variants.items():
        places = {form: _places(form, answers) for form in [*keys, bare]}
        usual = max(keys if " " in bare else [bare, *keys], key=lambda form: len(places[form]))
        yield from (Edit(*place, [usual]) for form in places if form != usual for place in places[form])


def _meetings(answers: list[str]) -> Iterator[_Meeting]:
    """Two forms stand for each other in two answers if they have a neighbour in common."""
    shorts = sorted(filter(_is_short, set(" ".join(answers).split())))
    if not shorts:
        return
    padded = [f" {answer} " for answer in answers]

    for short in shorts:
        own, best, most = _places(short, answers), None, 0
        for form in long_forms(short):
            if not any(f" {form} " in text for text in padded):
                continue
            others = _places(form, answers)
            # An answer that has both forms, as in "the second of 2", doesn't use one for the other.
            both = {place[0] for place in own} & {place[0] for place in others}
            if both and len(both) == len({place[0] for place in others}):
                continue
            pairs = [
                (one, two) for one in own for two in others if two[0] not in both and own[one] & others[two]
            ]
            spelt = sorted({two for _, two in pairs})
            if (votes := len(spelt) - _is_unusual(short, form)) > most:
                expansions = [Edit(*one, form.split()) for one in sorted({one for one, _ in pairs})]
                best, most = _Meeting(short, expansions, [Edit(*two, [short]) for two in spelt]), votes
        if best:
            yield best


def spells_numbers_out(tasks: Iterable[list[str]]) -> bool:
    """Whether words clearly beat digits in the tasks that have both, as when workers are told so."""
    numbers = [each for answers in tasks for each in _meetings(answers) if each.short[0].isdigit()]
    leads = [len(each.contractions) - len(each.expansions) for each in numbers]
    return sum(lead > 0 for lead in leads) >= max(LEAST_CASES, LEAST_SPELT * sum(lead != 0 for lead in leads))


def unifying_edits(answers: list[str], spelt_out: bool) -> list[Edit]:
    """What makes a short form and its long one vote together: both take the form that most workers typed.

    A unit always takes the long form, since plain words have no symbols. So do numbers and titles in a file
    whose numbers are `spelt_out`. The edits are in order, and don't overlap.
    """
    wanted: list[Edit] = []
    for short, expansions, contractions in _meetings(answers):
        is_due = spelt_out and (short in TITLES or short not in ABBREVIATIONS)
        expands = is_due or len(contractions) >= len(expansions) or not UNITS.keys().isdisjoint(short)
        wanted += expansions if expands else contractions
    edits: list[Edit] = []
    taken: set[tuple[int, int]] = set()
    for edit in [*wanted, *_reformatting_edits(answers)]:
        if taken.isdisjoint(keys := {(edit.answer, at) for at in range(edit.start, edit.stop)}):
            edits.append(edit)
            taken |= keys
    return sorted(edits)


def unify(answers: list[str], spelt_out: bool = False) -> list[str]:
    """One task's answers, as keys, after `unifying_edits`."""
    unified = list(answers)
    for answer, start, stop, new in reversed(unifying_edits(answers, spelt_out)):
        keys = unified[answer].split()
        unified[answer] = " ".join([*keys[:start], *new, *keys[stop:]])
    return unified
