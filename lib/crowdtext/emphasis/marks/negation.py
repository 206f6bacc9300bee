"""What must be marked along with a word, so that the marks alone don't say the opposite of their line.

No list holds every word that turns a meaning, as "forget" does in "Don't forget to vote". So a mark after a
negation reaches back to it without a gap, and a negation brings the word that it denies.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from crowdtext.emphasis.marks.layout import Span
from crowdtext.emphasis.marks.word_classes import FORMS_OF_BE, SUBJECTS, is_function_word, word_set

# These deny their whole clause: "Smoking is not allowed".
_OF_THE_CLAUSE = r"""
    (?<!\bor\s)not|or\snot(?=\s+\w)|no(?![,!]|\.\s?\d)|(?<=\w\W{1,3})no(?=[,!])|never|cannot|\p{L}*n['’‘ʼ´`′]t
    |(?:do|does|did|ca|wo|is|are|was|were|has|have|had|could|would|should|must|need|ai)nt
    |nobody|no-one|none|nothing|nowhere|neither|nor|hardly|scarcely|barely|rarely|seldom
    |unable|unlikely|unavailable|impossible|untrue|false|myths?|illegal|fail(?:s|ed)?
    |prohibited|forbidden|banned|denied|refused|rejected|cancell?ed|discontinued|ruled\sout|sold\sout
    |(?:anything|everything)\sbut|far\sfrom|out\sof\s(?:stock|order|service)
    |nicht|nichts|nie|niemals|niemand|kein(?:e[mnrs]?)?|verboten|niet|geen|nooit|verboden
    |ne|n['’]\p{L}+|pas|jamais|rien|aucune?|interdite?s?|non|nunca|jamás|nada|nadie|ni|ning[uú]n[oa]?
    |prohibid[oa]|não|nem|proibid[oa]|mai|niente|nessun[oa]?|vietato|inte|ikke|aldrig|ingen
    |не|нет|ни|нельзя|никогда|запрещ\p{L}+|δεν|μην?|لا|ليس|لم|لن|לא|אין|नहीं|मत
"""
# These deny only what follows: "Coffee without sugar" is still coffee.
_OF_WHAT_FOLLOWS = r"""
    without|w/o|zero|few|except|excluding|unless|against|instead\sof|rather\sthan|free\s(?:of|from)|too\s\w+\sto
    |stop(?:s|ped|ping)?|quit(?:s|ting)?|avoid(?:s|ed|ing)?|prevent(?:s|ed|ing)?|ceas(?:e|es|ed|ing)
    |refus(?:e|es|ing)|reject(?:s|ing)?|den(?:y|ies|ying)|lack(?:s|ed|ing)?|refrain|beware|forg[eo]t
    |bans?|forbids?|prohibits?|cancels?|failing|failure\sto|rules?\sout|(?:cleared|acquitted)\sof
    |g[ai]ve\sup(?=\s+\w+ing\b)|(?<=(?:^|[.!?:]|\bto)\W{0,4})end
    |ohne|zonder|sans|senza|sem|(?<!\b(?:a|the|of|original)\s)sin(?!\s(?:is|and|of)\b)|без|χωρίς|بدون
"""
_NEGATION = regex.compile(
    rf"(?<![\p{{L}}\p{{N}}]-?)(?:(?P<of_clause>{_OF_THE_CLAUSE})|{_OF_WHAT_FOLLOWS})(?!-?[\p{{L}}\p{{N}}])",
    regex.IGNORECASE | regex.VERBOSE,
)
_SENTENCE_END = regex.compile(r"[!;|\p{Sentence_Terminal}--[.?]]|(?<!\.)\.(?!\.)", regex.V1)
_PAUSE = regex.compile(r"[,:?()…–—•]|\.\.|\s-")
_ABBREVIATIONS = word_set("mr mrs ms dr prof st vs etc approx inc")
_CONJUNCTIONS = word_set("because although whereas if when while until")
_OPENERS = SUBJECTS | word_set("just only so please then instead let start")
_FILLERS = FORMS_OF_BE | word_set("ever even really")
_PARTICLES = word_set("up down out off back away more less enough")


@dataclass(frozen=True)
class Needs:
    """`places` are the units that are marked whenever this one is."""

    places: tuple[range, ...] = ()
    is_negation: bool = False


def needs_of(text: str, spans: Sequence[Span]) -> list[Needs]:
    """For each of a line's units."""
    line = _Line(text, spans)
    places: list[tuple[range, ...]] = [() for _ in spans]
    for clause in line.clauses():
        for at, needed in line.needs_in(clause):
            places[at] = needed
    for at, word in enumerate(line.words[1:]):
        if word == "free" and line.gaps[at + 1].isspace() and not is_function_word(line.words[at]):
            places[at] += (range(at + 1, at + 2),)  # "Sugar free"
    return [Needs(needed, at in line.negations) for at, needed in enumerate(places)]


class _Line:
    """`gaps` stand before the `words`. `negations` says of each one's place if it denies its whole clause."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        starts, ends = [start for start, _ in spans], [end for _, end in spans]
        self.words = [text[start:end].lower().strip("*_~") for start, end in spans]
        self.gaps = [text[end:start] for end, start in zip([0, *ends], starts, strict=False)]
        self.negations: dict[int, bool] = {}
        self._holding_more: set[int] = set()  # A link or a name may hold both a negation and what it denies.
        for found in _NEGATION.finditer(text):
            for at in range(bisect_right(ends, found.start()), bisect_left(starts, found.end())):
                self.negations[at] = self.negations.get(at, False) or bool(found["of_clause"])
                if any(map(str.isalnum, text[found.end() : ends[at]])):
                    self._holding_more.add(at)

    def _can_be_denied(self, at: int) -> bool:
        return at in self._holding_more or not (at in self.negations or is_function_word(self.words[at]))

    def clauses(self) -> Iterator[range]:
        """A comma alone ends none, since it may part a list or an aside."""
        start, is_waiting, is_negative = 0, False, False
        for at in range(len(self.words)):
            # "Never. Give. Up." and "Don't: run" go on, but "Why not? Come in" doesn't.
            is_bare = is_waiting and start in self.negations
            if (
                at
                and not is_bare
                and (self._starts_sentence(at) or (not is_waiting and self._opens(at, is_negative)))
            ):
                yield range(start, at)
                start, is_waiting, is_negative = at, False, False
            is_negative |= at in self.negations
            is_waiting = not self._can_be_denied(at) and (is_waiting or at in self.negations)
        yield range(start, len(self.words))

    def _starts_sentence(self, at: int) -> bool:
        before, gap = self.words[at - 1], self.gaps[at]
        if self.words[at] in _PARTICLES and at + 1 == len(self.words):
            return False
        if "?" in gap:  # "Safe? Hardly."
            return at not in self.negations
        is_abbreviation = before in _ABBREVIATIONS or (len(before) == 1 and before.isalpha())
        return bool(_SENTENCE_END.search(gap.removeprefix(".") if is_abbreviation else gap))

    def _opens(self, at: int, after_negation: bool) -> bool:
        word = regex.split("['’]", self.words[at])[0]
        if word == "but":
            return at not in self.negations
        if (
            word in _CONJUNCTIONS
        ):  # Not in "Texting while driving is banned" or "Don't go, if you can, to town".
            return after_negation and not _PAUSE.search(self.gaps[at])
        if self.words[at - 1] in ("and", "so") or "," in self.gaps[at]:
            return word in _OPENERS or (at in self.negations and not self._ends_bare(at))
        return word in _OPENERS and bool(_PAUSE.search(self.gaps[at]))

    def _ends_bare(self, at: int) -> bool:
        """As in "Parking, never", where the negation can only deny what came before."""
        return at + 1 == len(self.words) or self._starts_sentence(at + 1)

    def needs_in(self, clause: range) -> Iterator[tuple[int, tuple[range, ...]]]:
        negations = [at for at in clause if at in self.negations]
        if not negations:
            return
        first, last = negations[0], negations[-1]
        denied = next(filter(self._can_be_denied, range(last, clause.stop)), clause.stop - 1)
        end = self._with_particles(denied, clause)
        resumed = next((at for at in range(first + 1, end) if self.words[at] not in _FILLERS), end)
        is_next_to_denied = resumed < end and not is_function_word(self.words[resumed])
        core = (range(first, first + 1), range(resumed, end)) if is_next_to_denied else (range(first, end),)
        reaches_back = any(self.negations[at] for at in negations)
        for at in clause:
            if at >= end:
                yield at, (range(first, self._with_particles(at, clause)),)
            elif at >= first or reaches_back:
                yield at, core

    def _with_particles(self, at: int, clause: range) -> int:
        """The end of "give up"."""
        end = at + 1
        while end < clause.stop and self.words[end] in _PARTICLES:
            end += 1
        return end
