"""Numbers and abbreviations, matched with the words in which another worker spelt them out."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.runtime.texts import matches
from crowdtext.text.spoken import ABBREVIATIONS, SCALES, TITLES, UNITS, long_forms, said

LEAST_CASES, LEAST_SPELT = 8, 0.7
_NUMBER = r"[0-9]{1,12}(?:[,.:-][0-9]{1,4}){0,3}"
_SHORT_FORM = re.compile(rf"[-.$£€]?{_NUMBER}(?:st|nd|rd|th|'?s|[$£€%°])?|[$£€%°]|{'|'.join(ABBREVIATIONS)}")
_MAY_BE_SHORT = rf"[^a-z' ]|(^| )({'|'.join(ABBREVIATIONS)})( |$)"
_THOUSANDS = re.compile(r"[-$£€]?\d{1,3}([,_]\d{3})+(\.\d+)?")
_SPACED_SIGN = re.compile("[-+±<>≤≥=]+_")
_TIME = re.compile(r"\d\d?[:.]\d\d")


class Numerals(IntEnum):
    """Which of a short form and a long one is compared. Recognisers each have a style of their own."""

    AS_MOST_TYPED = 0
    SPELT_OUT = 1
    AS_SPOKEN = 2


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
    if _SPACED_SIGN.match(key):
        return key.replace("_", "", 1)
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


def _speaking_edits(answers: list[str]) -> Iterator[Edit]:
    for answer, keys in enumerate(map(str.split, answers)):
        is_scale = False
        for at, (key, following) in enumerate(pairwise([*keys, ""])):
            words = list(said(key))
            if is_scale:
                is_scale = False
            elif is_scale := key[0] in "$£€" and len(words) > 1 and following in SCALES:
                yield Edit(answer, at, at + 2, [*said(key[1:]), following, UNITS[key[0]][0]])
            elif words != [key]:
                yield Edit(answer, at, at + 1, words)


def unifying_edits(answers: list[str], numerals: Numerals) -> list[Edit]:
    """What makes a short form and its long one vote together: both take the form that most workers typed.

    A unit always takes the long form, since plain words have no symbols. So do numbers and titles in a file
    whose numbers are spelt out. The edits are in order, and don't overlap.
    """
    if numerals == Numerals.AS_SPOKEN:
        return list(_speaking_edits(answers))
    wanted: list[Edit] = []
    for short, expansions, contractions in _meetings(answers):
        is_due = numerals == Numerals.SPELT_OUT and (short in TITLES or short not in ABBREVIATIONS)
        expands = is_due or len(contractions) >= len(expansions) or not UNITS.keys().isdisjoint(short)
        wanted += expansions if expands else contractions
    edits: list[Edit] = []
    taken: set[tuple[int, int]] = set()
    for edit in [*wanted, *_reformatting_edits(answers)]:
        if taken.isdisjoint(keys := {(edit.answer, at) for at in range(edit.start, edit.stop)}):
            edits.append(edit)
            taken |= keys
    return sorted(edits)


def edits_by_task(answers: pd.DataFrame, voters: int) -> dict[int, list[Edit]]:
    """The `unifying_edits` of a crowd's tasks, each of which has so many answers. Most tasks need no look."""
    texts, numerals = answers["text"], answers["numerals"].to_numpy()
    is_due = (matches(texts, _MAY_BE_SHORT) | (numerals == Numerals.AS_SPOKEN)).reshape(-1, voters).any(1)
    lists = np.reshape(texts[is_due.repeat(voters)].to_numpy(dtype=object), (-1, voters)).tolist()
    return {
        task: unifying_edits(own, numerals[task * voters])
        for task, own in zip(np.flatnonzero(is_due).tolist(), lists, strict=True)
    }


def edited(answers: list[str], edits: list[Edit]) -> list[str]:
    """One task's answers, as keys, after its `unifying_edits`."""
    unified = list(answers)
    for answer, start, stop, new in reversed(edits):
        keys = unified[answer].split()
        unified[answer] = " ".join([*keys[:start], *new, *keys[stop:]])
    return unified
