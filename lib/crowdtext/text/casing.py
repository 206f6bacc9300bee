"""Giving normalised words the capitals that workers typed."""

from collections import Counter
from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from crowdtext.text.normalising import americanise, join_words, lower, split_words


def cased_like(word: str, form: str) -> str:
    """`word` with the capitals of a similar `form`: "mcdonald" and "McDonold" give "McDonald"."""
    if form.isupper() and len(form) > 1:
        return word.upper()
    letters = list(word)
    for at, typed, size in Levenshtein.opcodes(word, lower(form)).as_matching_blocks():
        for step, letter in enumerate(form[typed : typed + size]):
            if letter.isupper():
                letters[at + step] = letters[at + step].upper()
    cased = "".join(letters)
    return cased[:1].upper() + cased[1:] if form[:1].isupper() else cased


def restore_case(text: str, answers: Iterable[str]) -> str:
    """Each word of normalised `text` in the case that most of the raw `answers` gave it at that place."""
    words = split_words(text)
    spellings, votes = list(map(americanise, words)), [Counter[str]() for _ in words]
    anywhere: dict[str, Counter[str]] = {}
    for answer in answers:
        forms = split_words(answer)
        own = [americanise(lower(form)) for form in forms]
        for spelling, form in zip(own, forms, strict=True):
            anywhere.setdefault(spelling, Counter())[form] += 1
        for at, start, size in Levenshtein.opcodes(spellings, own).as_matching_blocks():
            for counts, form in zip(votes[at : at + size], forms[start : start + size], strict=True):
                counts[form] += 1
    elected = (
        (counts or anywhere.get(spelling) or Counter([word])).most_common(1)[0][0]
        for word, spelling, counts in zip(words, spellings, votes, strict=True)
    )
    return join_words(
        form if lower(form) == word else cased_like(word, form)
        for word, form in zip(words, elected, strict=True)
    )
