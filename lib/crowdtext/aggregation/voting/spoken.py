"""Numbers and abbreviations, read as another worker spelt them out."""

import re
from functools import cache, lru_cache

from num2words import num2words

from crowdtext.aggregation.text import normalise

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
# Normalising has turned "1,000" into "1 000", and "3.5" and "3:05" into two numbers.
_SHORT_FORM = re.compile(
    rf"(?<!\S)(?:[0-9]{{1,12}}(?: [0-9]{{1,3}}){{0,3}}(?:st|nd|rd|th|'?s)?|{'|'.join(ABBREVIATIONS)})(?!\S)"
)


@lru_cache(maxsize=10_000)
def readings(short: str) -> list[str]:
    """The ways to say a number or an abbreviation, longest first."""
    if short in ABBREVIATIONS:
        return ABBREVIATIONS[short]
    digits = short.rstrip("'stndrh")
    first, *rest = digits.split()

    def say(number: str, kind: str = "cardinal") -> str:
        return normalise(num2words(int(number), to=kind))

    if rest and any(len(group) != 3 for group in rest):
        forms = [f"{say(first)} point {' '.join(map(say, ''.join(rest)))}"]
    elif short.endswith("s"):
        forms = [re.sub("y$", "ie", say(digits.replace(" ", ""), "year")) + "s"]
    else:
        whole = digits.replace(" ", "")
        forms = [say(whole, "ordinal")]
        if digits == short:
            forms += [say(whole), say(whole, "year"), " ".join(map(say, whole))]
    forms += [form.replace(" and ", " ") for form in forms]
    forms += [re.sub("^one (?=hundred|thousand|million)", "a ", form) for form in forms]
    forms += [form.replace("zero", "oh") for form in forms]
    return sorted(set(forms), key=lambda form: (-len(form), form))


def spell_out(answers: list[str]) -> list[str]:
    """One task's answers, each short form replaced by the reading that most others have in its stead."""
    if not _SHORT_FORM.search(" | ".join(answers)):
        return answers

    @cache
    def counts(phrase: str) -> list[int]:
        return [f" {answer} ".count(f" {phrase} ") for answer in answers]

    def read(short: str, own: int) -> str:
        lacking = [other for other, count in enumerate(counts(short)) if count < counts(short)[own]]
        votes = {
            form: sum(counts(form)[other] > counts(form)[own] for other in lacking)
            for form in readings(short)
        }
        if any(votes.values()):
            return max(votes, key=votes.__getitem__)
        return " ".join(read(part, own) for part in short.split()) if " " in short else short

    def rewrite(own: int) -> str:
        return _SHORT_FORM.sub(lambda found: read(found[0], own), answers[own])

    return [rewrite(own) for own in range(len(answers))]
