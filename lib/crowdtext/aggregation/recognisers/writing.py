"""Writing the chosen words as the systems wrote them. Digits, case and punctuation go by vote."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crowdtext.aggregation.recognisers.alignment import Slots
from crowdtext.aggregation.recognisers.spoken import FILLER, Token
from crowdtext.aggregation.text.normalising import join_words
from crowdtext.aggregation.voting.alignment.progressive import GAP
from crowdtext.aggregation.voting.arrays import Floats, Ints

# The say in matters of style of a system that writes no punctuation, or only one case.
UNSTYLED = 0.01
_SENTENCE_END = re.compile(r"[.?!]\s")


class Written(NamedTuple):
    """A `form` that stands for the chosen words of these `slots`, and what comes `before` it."""

    before: str
    form: str
    slots: list[int]


class _Offer(NamedTuple):
    """A system's token, its `place` among that system's tokens, and the slots of its words."""

    system: int
    place: int
    token: Token
    slots: list[int]


def write(slots: Slots, chosen: Ints, weights: Floats) -> tuple[list[Written], str]:
    """The forms for the `chosen` word of each slot, and what ends the text."""
    say = (weights * [1 if _has_style(own) else UNSTYLED for own in slots.tokens]).tolist()
    offers, kept = _offers(slots, chosen), np.flatnonzero(chosen != GAP).tolist()
    written: list[Written] = []
    previous: list[_Offer] = []
    at = 0
    while at < len(kept):
        fitting = [each for each in offers[kept[at]] if each.slots == kept[at : at + len(each.slots)]]
        if fitting:
            spelling = _elect((each.token.form.lower(), say[each.system]) for each in fitting)
            size = next(len(each.slots) for each in fitting if each.token.form.lower() == spelling)
            fitting = [each for each in fitting if len(each.slots) == size]
            before, fitting_here = _between(previous, fitting, say, bool(written))
            alike = [each for each in fitting if each.token.form.lower() == spelling]
            form = _cased(before, [each for each in alike if each in fitting_here] or alike, say)
        else:  # Only a part of any token was chosen, such as the "is" of "it's".
            size, before, form = 1, " " * bool(written), slots.words[chosen[kept[at]]]
        if form != FILLER:
            if written and not before and not _are_neighbours(previous, fitting):
                before = " " * (" " in join_words([written[-1].form[-1], form[0]]))
            written.append(Written(before, form, kept[at : at + size]))
        previous, at = fitting, at + size
    last = [each for each in previous if each.place == len(slots.tokens[each.system]) - 1] or previous
    return written, _elect((each.token.after, say[each.system]) for each in last).rstrip()


def _has_style(tokens: list[Token]) -> bool:
    text = "".join(token.form + token.after for token in tokens)
    return text not in (text.lower(), text.upper()) or any(token.after.strip(" -") for token in tokens)


def _offers(slots: Slots, chosen: Ints) -> dict[int, list[_Offer]]:
    """By their first slot, the tokens all of whose words were chosen."""
    offers = defaultdict(list)
    for system, (column, tokens) in enumerate(zip(slots.grid.T, slots.tokens, strict=True)):
        filled, agrees, at = np.flatnonzero(column != GAP).tolist(), (column == chosen).tolist(), 0
        for place, token in enumerate(tokens):
            own, at = filled[at : at + len(token.words)], at + len(token.words)
            if all(agrees[slot] for slot in own):
                offers[own[0]].append(_Offer(system, place, token, own))
    return offers


def _elect(votes: Iterable[tuple[str, float]]) -> str:
    totals: dict[str, float] = defaultdict(float)
    for value, weight in votes:
        totals[value] += weight
    return max(totals, key=totals.__getitem__, default="")


def _are_neighbours(left: list[_Offer], right: list[_Offer]) -> list[_Offer]:
    """Those of `right` that come straight after one of `left` in their own system's text."""
    places = {(each.system, each.place + 1) for each in left}
    return [each for each in right if (each.system, each.place) in places]


def _between(
    left: list[_Offer], right: list[_Offer], say: list[float], is_inside: bool
) -> tuple[str, list[_Offer]]:
    """What parts two forms, and those of `right` that have it before them."""
    voters = _are_neighbours(left, right) if is_inside else [each for each in right if each.place == 0]
    if voters and max(say[each.system] for each in voters) > max(say[each.system] for each in right) / 10:
        before = _elect((each.token.before, say[each.system]) for each in voters)
    else:
        # No system that punctuates has the two side by side, so only a clause end carries over.
        before = _elect((each.token.before, say[each.system]) for each in right)
        before = before if is_inside and re.fullmatch(r"[.,?!;:。，、？！]?\s*", before) else " " * is_inside
    return before, [each for each in right if each.token.before == before]


def _cased(before: str, offers: list[_Offer], say: list[float]) -> str:
    """A capital depends on what stands before it, so a system with other sentence ends has less say."""
    is_first = bool(_SENTENCE_END.search(before))
    return _elect(
        (
            each.token.form,
            say[each.system] * (1 + (bool(_SENTENCE_END.search(each.token.before)) == is_first)),
        )
        for each in offers
    )
