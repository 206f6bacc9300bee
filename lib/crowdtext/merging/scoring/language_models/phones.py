"""How English text is pronounced, by the CMU dictionary that comes with Sphinx."""

from functools import cache, lru_cache
from pathlib import Path

from pocketsphinx import get_model_path

from crowdtext.text.english import MOST_LETTERS

# Phones that listeners confuse share a class. The vowels come first.
VOWELS = {"a": "AA AE AH AO AW AY", "e": "EH EY", "r": "ER", "i": "IH IY", "o": "OW OY UH UW"}
CONSONANTS = {
    "p": "B D G K P T",
    "c": "CH JH",
    "f": "DH F TH V",
    "s": "S SH Z ZH",
    "n": "M N NG",
    "h": "HH",
    "l": "L",
    "r": "R",
    "w": "W",
    "y": "Y",
}
VOWEL = "V"
_MARKS = {
    phone: prefix + kind
    for prefix, classes in ((VOWEL, VOWELS), ("", CONSONANTS))
    for kind, phones in classes.items()
    for phone in phones.split()
}
_CODES = {phone: marks + chr(0xE000 + number) for number, (phone, marks) in enumerate(_MARKS.items())}
_USUAL_SOUNDS = "AE B K D EH F G HH IH JH K L M N AA P K R S T AH V W S IY Z"
_LETTERS = dict(zip("abcdefghijklmnopqrstuvwxyz", _USUAL_SOUNDS.split(), strict=True))
SHORTEST_PART, LONGEST_PART = 4, 20


@cache
def _dictionary() -> dict[str, str]:
    lines = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def phones_of(word: str) -> list[str]:
    """A word that the dictionary lacks is read by its longest known parts, and else letter by letter.

    >>> phones_of("knight"), phones_of("knightz")
    (['N', 'AY', 'T'], ['N', 'AY', 'T', 'Z'])
    """
    known, phones = _dictionary(), list[str]()
    if word in known:
        return known[word].split()
    while word:
        length = next(
            (n for n in range(min(len(word), LONGEST_PART), SHORTEST_PART - 1, -1) if word[:n] in known), 1
        )
        if length > 1:
            phones += known[word[:length]].split()
        elif word[0] in _LETTERS and phones[-1:] != [_LETTERS[word[0]]]:
            phones.append(_LETTERS[word[0]])
        word = word[length:]
    return phones


@lru_cache(maxsize=100_000)
def spoken(text: str) -> str:
    """Each phone as its class and then itself, so that to an edit distance like phones partly match."""
    return "".join(_CODES[phone] for word in text[:MOST_LETTERS].split() for phone in phones_of(word))
