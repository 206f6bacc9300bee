"""Which changes to English words may turn what a text says, or how its writer spelt it."""

import re
from collections.abc import Iterable
from itertools import compress, product

from crowdtext.text.english import UNKNOWN, are_homophones, english
from crowdtext.text.spoken import FILLER, said, spell
from crowdtext.text.tokens import is_wording

# By rank. On the train tasks, the network gains next to nothing by overruling a rarer word.
COMMON_WORDS = 2500

_NEGATIONS = "no not never none nor neither nobody nothing nowhere without cannot hardly barely scarcely yes"
_AMOUNTS = "half halves quarter once twice double triple dozen nil nought"
_SIGNS = (
    "plus minus positive negative more less most least above below over under up down before after left "
    "right high low higher lower north south east west"
)
_UNITS = (
    "g mg mcg kg l ml cc m mm cm km oz lb gram milligram microgram kilo kilogram litre liter metre meter "
    "inch inches foot feet yard mile ounce pound ton unit percent cent dollar euro penny pence degree point "
    "minute hour day week month year decade century daily weekly monthly pm"
)
_DAYS = (
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august "
    "september october november december"
)
_NUMBERS = [*range(21), *range(30, 101, 10), 10**3, 10**6, 10**9, 10**12]
_TITLES = "mr mister mrs missus ms miss dr doctor saint st sir lady lord captain professor"
_COUNTING = frozenset([*_TITLES.split(), *(spell(each).split()[-1] for each in _NUMBERS if each != 1)])
_WEIGHTY = frozenset(
    word + plural
    for word in [
        *" ".join([_NEGATIONS, _AMOUNTS, _SIGNS, _UNITS, _DAYS]).split(),
        *(spell(each, kind).split()[-1] for each in _NUMBERS for kind in ("cardinal", "ordinal")),
    ]
    for plural in ("", "s")
)
_OPPOSING = "un in im il ir non dis mis anti de ex en a ab over under hyper hypo up down pre post"


def turns_meaning(typed: list[str], other: list[str], before: str = "", after: str = "") -> bool:
    """Whether writing the `other` words in place of the `typed` ones is more than a mended mishearing.

    It is if a negation, number, sign or unit comes or goes, or a hesitation goes. It is if a typed word gives
    way to its opposite or to another spelling of its sound, or a rare one to more than another ending. And
    the word after a number or a title is a unit or a name. `before` and `after` are the words around them.

    >>> turns_meaning(["this"], ["the"]), turns_meaning(["able"], ["unable"]), turns_meaning([], ["not"])
    (False, True, True)
    """
    if not all(map(_is_ordinary, typed + other)):
        return True
    if typed and (before in _COUNTING or before[-1:].isdigit()):
        return True
    if len(other) == 1 and is_compound(typed, other[0]):
        return False
    lost, new = set(typed) - set(other), set(other) - set(typed)
    if len(other) < len(typed) and (lost & {before, after} or (FILLER,) in map(said, lost) or not lost):
        return True
    if any(are_homophones(*pair) for pair in [*product(lost, new), (" ".join(typed), " ".join(other))]):
        return True
    is_rare = (not 0 <= rank < COMMON_WORDS for rank in english().look_up(lost))
    return not _stems(lost).isdisjoint(_stems(new)) or not all(
        _is_inflected(word, new) for word in compress(lost, is_rare)
    )


def is_compound(parts: list[str], word: str) -> bool:
    """Whether `word` just closes a space that few people leave, as in "passage way"."""
    return (
        len(parts) == 2
        and "".join(parts) == word
        and parts[0] not in _OPPOSING.split()
        and english().look_up([word])[0] != UNKNOWN
        and english().is_rare_pair(english().look_up(parts))
    )


def _is_inflected(word: str, others: Iterable[str]) -> bool:
    pairs = (sorted([word, other], key=len) for other in others)
    return english().look_up([word])[0] != UNKNOWN and any(
        long.removeprefix(short) in ("s", "es", "d", "ed") for short, long in pairs
    )


def _is_ordinary(word: str) -> bool:
    return is_wording(word) and word not in _WEIGHTY and not word.endswith("n't")


def _stems(words: Iterable[str]) -> set[str]:
    """Each word, and what is left of it without a prefix or an ending that reverses it."""
    forms = (re.sub("(less|ful)$", "", word) for word in words)
    prefixes = ["", *_OPPOSING.split()]
    return {stem for form in forms for each in prefixes if len(stem := form.removeprefix(each)) > 2}
