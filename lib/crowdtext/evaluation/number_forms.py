"""How many word errors are only a number that one text has in digits and the other spells out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from crowdtext.evaluation.edits import HINT
from crowdtext.evaluation.normalisers import PLAIN
from crowdtext.evaluation.word_errors import Errors

_DIGIT = re.compile("[0-9]")


def number_form_errors(scored: Iterable[Errors]) -> tuple[int, int]:
    """An estimate of those errors, in English, and the number of all word errors. (0, 0) without digits.

    >>> from crowdtext.evaluation.word_errors import errors_between
    >>> number_form_errors([errors_between("in twenty one or two days".split(), "in 21 or 3 days".split())])
    (2, 3)
    """
    pairs = [(_words(each.truth), _words(each.text)) for each in scored if each.places]
    with_digits = [pair for pair in pairs if any(_DIGIT.search("".join(words)) for words in pair)]
    found = sum(_in_text(*pair) for pair in with_digits)
    return found, found and sum(Levenshtein.distance(*pair, score_hint=HINT) for pair in pairs)


def _words(compared: Sequence[str]) -> Sequence[str]:
    return compared.split() if isinstance(compared, str) else compared


def _in_text(truth: Sequence[str], text: Sequence[str]) -> int:
    found = at = to = 0
    for same in Levenshtein.editops(truth, text, score_hint=HINT).as_matching_blocks():
        one, other = truth[at : same.a], text[to : same.b]
        if one and other:
            found += min(_spelt_out(one, other) + _spelt_out(other, one), max(len(one), len(other)))
        at, to = same.a + same.size, same.b + same.size
    return found


def _spelt_out(written: Sequence[str], other: Sequence[str]) -> int:
    """How many words of `other` say a number that is `written` in digits."""
    if not (numbers := list(filter(_DIGIT.search, written))):
        return 0
    from crowdtext.text.spoken import said  # num2words is slow to import.

    spoken = [
        word for number in PLAIN.words(" ".join(numbers)) if _DIGIT.search(number) for word in said(number)
    ]
    return (Counter(spoken) & Counter(PLAIN.words(" ".join(other)))).total()
