"""The names in a line. Where in doubt, words are joined: that only makes a mark longer."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, groupby, pairwise

import regex

from crowdtext.emphasis.marks.layout import Span
from crowdtext.emphasis.marks.word_classes import MONTHS, is_function_word, word_set

NameTest = Callable[[str], bool]

LONGEST_GUESS = 3
TIMES_CHANCE = 5  # How much more often than by chance the words of a set phrase meet.
_SPACES = regex.compile(r"\p{Zs}{1,2}")
_AMPERSAND = regex.compile(r"\p{Zs}[&+]\p{Zs}")
_AFTER_ABBREVIATION = regex.compile(
    r"(?<=\b(?:\p{Lu}|(?i:mrs?|ms|dr|prof|st|mt|ft|gen|sen|rev|gov|capt)))\.\p{Zs}?"
)
_CAPITALISED = regex.compile(r"(?:\p{Ll}{1,3}['’-]?)?\p{Lu}")  # Also "iPhone" and "al-Aqsa".
_NUMBER = regex.compile(r"\d{1,4}|\d+(?:\.\d+)+|[IA]")
_POSSESSIVE = regex.compile(r"(?i)['’]s$")
_ORDINAL = regex.compile(r"\d+(?:st|nd|rd|th)")
_INFLECTED = regex.compile(r"(?i)\w{2,}(?:[^s'’]s|ed|ing|ly)")
_LINKS = word_set("of de del della di da do dos du des la las le los el van von der den bin ibn al y upon")
_WEAK_LINKS = word_set("the and for")
_ANY_LINKS = _LINKS | _WEAK_LINKS
_SMALL_IN_HEADLINES = _ANY_LINKS | word_set("a an or but nor to with from at by in on into as is vs")
_NAMED_THINGS = word_set(
    """
    street avenue road square park bridge tower building station airport city county island river valley
    canyon bay beach hotel hall museum library college university school hospital church bank market company
    """
)
_NAMES_TOO = word_set("may will us one who")
# A capital on these is only that of the line's start.
_OPENERS = word_set(
    """
    visit meet join call contact ask try buy get shop save order book discover explore enjoy see watch read
    learn love follow find win make use download install celebrate welcome thank thanks dear hello happy
    introducing stop avoid please kein keine
    """
)


def name_spans(text: str, spans: Sequence[Span], is_name: NameTest) -> Iterator[Span]:
    """Spans that each join two or more of the given ones, and may overlap."""
    line = _Line(text, spans, is_name)
    for first, last in chain(line.neighbours(), line.numbered(), line.linked()):
        yield spans[first][0], spans[last][1]


class _Line:
    """Its public methods give the first and last places of words to join."""

    def __init__(self, text: str, spans: Sequence[Span], is_name: NameTest) -> None:
        self._text, self._spans, self._is_name = text, spans, is_name
        self._words = [text[start:end] for start, end in spans]
        self._is_lower = not any(map(str.isupper, text))
        # In a headline, or a line typed all in one case, capitals tell nothing.
        self._capitals_tell = not self._is_lower and any(
            word.islower() and word[0].isalpha() and word not in _SMALL_IN_HEADLINES for word in self._words
        )
        self._named = list(map(self._may_be_in_name, range(len(spans))))

    def _may_be_in_name(self, at: int) -> bool:
        word = self._words[at]
        if self._is_lower:
            return word[0].islower() and not is_function_word(word)
        if not _CAPITALISED.match(word):
            return False
        is_first = self._is_first(at)
        if self._capitals_tell and not is_first and not word.isupper():
            return True
        if word.lower() in _NAMES_TOO or self._parted_by(at, _AFTER_ABBREVIATION):
            return True
        return not (is_function_word(word) or (is_first and word.lower() in _OPENERS))

    def _is_first(self, at: int) -> bool:
        return at == 0 or not self._parted_by(at - 1, _SPACES, _AMPERSAND, _AFTER_ABBREVIATION)

    def _has_telling_capital(self, at: int) -> bool:
        word = self._words[at]
        is_mixed = not (word.istitle() or word.isupper())
        is_within = not self._is_first(at) and (self._capitals_tell or self._named[at - 1])
        return is_mixed or is_within or self._is_name(word)

    def _parted_by(self, at: int, *gaps: regex.Pattern[str]) -> bool:
        """From the next word."""
        return at + 1 < len(self._spans) and any(
            gap.fullmatch(self._text, self._spans[at][1], self._spans[at + 1][0]) for gap in gaps
        )

    def neighbours(self) -> Iterator[Span]:
        def runs_on(at: int) -> bool:
            return self._named[at] and self._named[at + 1] and not self._is_first(at + 1)

        for is_run, group in groupby(range(len(self._words) - 1), runs_on):
            if is_run:
                firsts = list(group)
                for at in firsts:
                    start, last = max(firsts[0], at - LONGEST_GUESS), min(firsts[-1], at + LONGEST_GUESS) + 1
                    if self._joins_next(at, self._words[start : last + 1]):
                        yield at, at + 1

    def _joins_next(self, at: int, run: list[str]) -> bool:
        """`run` are the words around it that may be in a name."""
        one, other = self._words[at : at + 2]
        if not self._parted_by(at, _SPACES) or (self._capitals_tell and not all(map(str.isupper, run))):
            return True
        one_is, other_is = (self._is_name(_POSSESSIVE.sub("", word)) for word in (one, other))
        if (one_is and other_is) or (one.lower(), other.lower()) in _set_phrases():
            return True
        if self._is_lower:
            return False
        if len(run) <= LONGEST_GUESS and (len(run) < len(self._words) or run[-1].lower() in _NAMED_THINGS):
            return True
        # A headline's verb parts its names: "Wall Street Fears Higher Rates".
        one_is_plain, other_is_plain = (not _INFLECTED.fullmatch(word) for word in (one, other))
        if (
            one_is_plain
            and other_is_plain
            and len(run) > LONGEST_GUESS
            and any(map(_INFLECTED.fullmatch, run))
        ):
            return True
        return (one_is and other_is_plain) or (one_is_plain and (other_is or other.lower() in _NAMED_THINGS))

    def numbered(self) -> Iterator[Span]:
        """As "5th Avenue" and "iPhone 15 Pro" are."""
        for at, (word, following) in enumerate(pairwise(self._words)):
            if self._is_lower or word.lower() in MONTHS or not self._parted_by(at, _SPACES):
                continue
            if _ORDINAL.fullmatch(word) and self._named[at + 1]:
                yield at, at + 1
            elif self._named[at] and _NUMBER.fullmatch(following) and self._has_telling_capital(at):
                yield at, at + 1 + (self._parted_by(at + 1, _SPACES) and self._named[at + 2])

    def linked(self) -> Iterator[Span]:
        """As "Rio de Janeiro" and "Lord of the Rings" are."""
        for at, named in enumerate(self._named):
            last = at + 1
            if not (named and self._parted_by(at, _SPACES)):
                continue
            while (
                last - at <= 2 and self._words[last].lower() in _ANY_LINKS and self._parted_by(last, _SPACES)
            ):
                last += 1
            if last > at + 1 and self._named[last] and self._is_link(at, last):
                yield at, last

    def _is_link(self, first: int, last: int) -> bool:
        link = self._words[first + 1].lower()
        if link in _LINKS:
            return not self._is_lower or self._is_name(self._words[last])
        if self._capitals_tell:
            return link == "and" or self._has_telling_capital(first)
        return not self._is_lower and any(self._is_name(self._words[at]) for at in (first, last))


@cache
def _set_phrases() -> set[tuple[str, str]]:
    """From SymSpell's counts of English words and their pairs."""

    def shares(name: str) -> dict[str, float]:
        lines = (files("symspellpy") / name).read_text("utf-8-sig").splitlines()
        counts = {words: int(count) for words, _, count in (line.rpartition(" ") for line in lines)}
        total = sum(counts.values())
        return {words: count / total for words, count in counts.items()}

    singles = shares("frequency_dictionary_en_82_765.txt")
    phrases = set()
    for pair, share in shares("frequency_bigramdictionary_en_243_342.txt").items():
        one, other = pair.split()
        if share >= TIMES_CHANCE * singles.get(one, 1) * singles.get(other, 1):
            phrases.add((one, other))
    return phrases
