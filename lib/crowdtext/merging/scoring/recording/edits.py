"""Texts as words, and the edits that turn the recogniser's words into someone else's."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.text.english import letters
from crowdtext.text.gaps import is_title, replace_words
from crowdtext.text.normalising import americanise, join_words, lower
from crowdtext.text.spoken import ABBREVIATIONS, FILLER, said
from crowdtext.text.tokens import split_typed, to_keys

LONGEST_EDIT = 5  # In words. A longer one is a skipped or invented passage, and is neither parted nor scored.
# A worker may stop early. So a text's start, of this many letters or more, counts for nearly as much.
LEAST_START, WORTH_OF_A_START = 25, 0.9
_SHORTENED = {long: short for short, longs in ABBREVIATIONS.items() for long in longs[:1] if " " not in long}
_SHORTENED["miss"] = "ms"  # Whisper writes either for both.
_SENTENCE_END = re.compile(r'[.!?…。"“\n]')

Phrase = tuple[str, ...]
Place = tuple[int, int, Phrase]  # An edit, whoever made it.


class Words(NamedTuple):
    """Each word's `form` as it was typed, and its `key`. There is a gap before each, and one at the end."""

    keys: list[str]
    forms: list[str]
    gaps: list[str]

    @property
    def text(self) -> str:
        return "".join(gap + form for gap, form in zip(self.gaps, [*self.forms, ""], strict=True))

    def text_with(self, start: int, stop: int, phrase: str) -> str:
        other = Words([], list(self.forms), list(self.gaps))
        replace_words(other.forms, other.gaps, start, stop, phrase)
        return other.text

    def opens_a_sentence(self, at: int) -> bool:
        """Whether a sentence ends before this word, or the text does."""
        if at in (0, len(self.keys)):
            return True
        is_shortened = is_title(self.forms[at - 1]) or self.keys[at - 1] == "st"
        return bool(_SENTENCE_END.search(self.gaps[at])) and not is_shortened


class Edit(NamedTuple):
    """The recogniser's words from `start` to `stop` give way to `keys`, which stand `at` in another text."""

    start: int
    stop: int
    keys: Phrase
    at: int

    @property
    def is_short(self) -> bool:
        return max(self.stop - self.start, len(self.keys)) <= LONGEST_EDIT


@lru_cache(maxsize=100_000)
def spoken_key(key: str) -> str:
    """The same for "colour" and "color", or "mr" and "mister": sound can't choose between those."""
    return _SHORTENED.get(key := americanise(key), key)


def spoken_words(keys: Iterable[str]) -> list[str]:
    """As recognisers' texts are compared: spelt out, and without fillers."""
    return [word for key in keys for word in said(key) if word != FILLER]


@lru_cache(maxsize=100_000)
def _key(form: str) -> str:
    return spoken_key(to_keys(form).replace(" ", "_") or form)


def words_of(text: str) -> Words:
    """
    >>> words_of("Mister Grey, $5!")
    Words(keys=['mr', 'gray', '$5'], forms=['Mister', 'Grey', '$5'], gaps=['', ' ', ', ', '!'])
    """
    pieces = split_typed(text)
    return Words(list(map(_key, pieces[1::2])), pieces[1::2], pieces[::2])


class Hearing(NamedTuple):
    """The recogniser's `words`, and what the workers' edits of them gain in log probability."""

    words: Words
    log_probabilities: Floats
    gains: dict[Place, float]
    is_english: bool = True


def resemblances(text: Words, answers: list[Words]) -> Floats:
    """The share of their letters that it has in common with each, in order.

    Words would not do: "quin plane was amount to bank" has just one of "Gwynplaine was a mountebank".
    """
    said, *typed = (letters("".join(spoken_words(each.keys))) for each in (text, *answers))
    starts = [Indel.normalized_similarity(each, said[: max(len(each), LEAST_START)]) for each in typed]
    whole = [Indel.normalized_similarity(each, said) for each in typed]
    return np.asarray(np.maximum(whole, WORTH_OF_A_START * np.array(starts)) * bool(said))


def joined(texts: Iterable[Words]) -> Words:
    whole = Words([], [], [""])
    for keys, forms, gaps in texts:
        whole.gaps[-1:] = [whole.gaps[-1] + " " * bool(whole.keys and keys) + gaps[0], *gaps[1:]]
        whole.keys.extend(keys)
        whole.forms.extend(forms)
    return whole


def edits_between(heard: list[str], other: list[str]) -> list[Edit]:
    """One for each stretch between words that the two share."""
    shared = Levenshtein.opcodes(heard, other).as_matching_blocks()
    blocks = [(0, 0, 0), *((each.a, each.b, each.size) for each in shared)]
    stretches = ((a + size, stop, b + size, end) for (a, b, size), (stop, end, _) in pairwise(blocks))
    return [Edit(a, stop, tuple(other[b:end]), b) for a, stop, b, end in stretches if a < stop or b < end]


def shared_places(heard: list[str], other: list[str]) -> Ints:
    """For each word of `other`, its place in `heard`, or -1 if it is in one of `edits_between`."""
    places = np.full(len(other), -1)
    for place, at, size in Levenshtein.opcodes(heard, other).as_matching_blocks():
        places[at : at + size] = range(place, place + size)
    return places


def parts_of(edit: Edit, heard: list[str]) -> list[Edit]:
    """Cut wherever the two phrases' spaces meet, letter by letter.

    >>> [part.keys for part in parts_of(Edit(0, 3, ("the", "alone"), 0), ["they", "a", "loan"])]
    [('the',), ('alone',)]
    """
    if not edit.is_short:
        return [edit]
    old, new = " ".join(heard[edit.start : edit.stop]), " ".join(edit.keys)
    cuts = [
        (old.count(" ", 0, a + step + 1), new.count(" ", 0, b + step + 1))
        for a, b, size in Levenshtein.opcodes(old, new).as_matching_blocks()
        for step in range(size)
        if old[a + step] == " "
    ]
    bounds = pairwise([(0, 0), *cuts, (edit.stop - edit.start, len(edit.keys))])
    return [Edit(edit.start + a, edit.start + c, edit.keys[b:d], edit.at + b) for (a, b), (c, d) in bounds]


def scorable(heard: Words, answer: Words) -> dict[Place, list[str]]:
    """An answer's short edits, whole and in parts, each as the recogniser might write it."""
    whole = [edit for edit in edits_between(heard.keys, answer.keys) if edit.is_short]
    found: dict[Place, list[str]] = {}
    for start, stop, keys, at in [*whole, *(part for edit in whole for part in parts_of(edit, heard.keys))]:
        typed = answer.forms[at : at + len(keys)]
        plain = [form.capitalize() if form.partition("'")[0] == "i" else form for form in map(lower, typed)]
        # A capital is a name's, if either side gave one.
        if start == 0 or (start < stop and heard.forms[start][:1].isupper() and heard.forms[start] != "I"):
            plain[:1] = [form.capitalize() for form in plain[:1]]
        is_name = at > 0 and any(form.istitle() for form in typed)
        found[start, stop, keys] = [join_words(plain), *[join_words(typed)] * is_name]
    return found
