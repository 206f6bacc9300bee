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


def _is_unusual(short: str, form: str) -> bool:
    """Such a reading needs a second worker: "second" for 2, "seven" for 007, or "drive" for dr."""
    if not short.isdigit():
        return form == "drive"
    drops_zeros = short.startswith("0") and len(form.split()) < len(short)
    return drops_zeros or form.endswith(("first", "second", "third", "th"))


def spell_out(answers: list[str]) -> list[str]:
    """One task's answers, each short form replaced by the reading that most others have in its stead."""
    if not _SHORT_FORM.search(" | ".join(answers)):
        return answers

    padded = [f" ^ {answer} $ " for answer in answers]

    @cache
    def counts(phrase: str) -> list[int]:
        return [answer.count(f" {phrase} ") for answer in padded]

    def read(short: str, own: int, places: list[str]) -> str:
        """A reading must stand in one of `places`, which are templates such as "her {}"."""
        lacking = [other for other, count in enumerate(counts(short)) if count < counts(short)[own]]
        votes = {
            form: sum(
                counts(form)[other] > counts(form)[own]
                and any(counts(place.format(form))[other] for place in places)
                for other in lacking
            )
            - _is_unusual(short, form)
            for form in readings(short)
        }
        if max(votes.values()) > 0:
            return max(votes, key=votes.__getitem__)
        return " ".join(read(part, own, ["{}"]) for part in short.split()) if " " in short else short

    def rewrite(own: int) -> str:
        text = padded[own]

        def replace(found: re.Match[str]) -> str:
            start, end = found.span()
            before = text[text.rindex(" ", 0, start - 1) + 1 : start]
            after = text[end : text.index(" ", end + 1)]
            return read(found[0], own, [before + "{}", "{}" + after])

        return _SHORT_FORM.sub(replace, text)[3:-3]

    return [rewrite(own) for own in range(len(answers))]
