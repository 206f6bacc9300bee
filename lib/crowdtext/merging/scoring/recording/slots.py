"""The slots of a task as one row, across its segments, and the choices that such rows make."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.as_typed import elect_style
from crowdtext.merging.deciding.hypothesis import Hypothesis, Suggestion
from crowdtext.merging.merger import Choice
from crowdtext.merging.scoring.recording.edits import Words, spoken_key
from crowdtext.runtime.arrays import Bools, Floats
from crowdtext.text.tokens import split_typed, to_keys

NEW = -1


class Slot(NamedTuple):
    """A `row` of a confusion network, or a NEW one. `typed` has each answer's word there.

    The workers' `form` of the text's own choice has a gap `after` it and, at a segment's start, `before` it.
    A recogniser's token, such as "don't", was spelt out for the vote. It is one slot here, made of `parts`.
    """

    segment: int
    row: int = NEW
    word: str = ""
    sureness: float = 1.0
    typed: tuple[str, ...] = ()
    is_english: bool = False
    form: str = ""
    before: str = ""
    after: str = ""
    suggestion: Suggestion | None = None
    parts: tuple["Slot", ...] = ()


def slots_by_task(choices: list[Choice], owners: pd.Index) -> dict[Any, list[Slot]]:
    """`owners` has each segment's task."""
    found, tasks = defaultdict(list), owners.tolist()
    for slot in sorted(slot for each in choices for slot in _slots(each.hypothesis)):
        found[tasks[slot.segment]].append(slot)
    return found


def _slots(hypothesis: Hypothesis) -> Iterator[Slot]:
    net, style = hypothesis.confusion_net, elect_style(hypothesis)
    is_first = np.diff(net.slot_task[style.slots], prepend=-1) != 0
    before, after = style.gaps * is_first, np.roll(style.gaps * ~is_first, -1) + style.endings
    styles = dict(zip(style.slots, zip(style.forms, before, after, strict=True), strict=True))
    rows = zip(net.slot_task, hypothesis.words, hypothesis.sureness, net.words[net.grid], strict=True)
    for row, (task, word, sureness, typed) in enumerate(rows):
        written = styles.get(row, ("", "", ""))
        yield Slot(net.tasks[task], row, word, sureness, tuple(typed), net.is_english[task], *written)


def as_written(slots: list[Slot]) -> list[Slot]:
    """With the tokens that are written, in place of the spoken words on which recognisers voted."""
    tokens: list[list[Slot]] = []
    for slot in slots:
        own = [slot]
        while (own[0].word and not own[0].form) or (len(own) > 1 and not own[0].word):
            own = tokens.pop() + own
        tokens.append(own)
    return list(map(_token, tokens))


def _token(parts: list[Slot]) -> Slot:
    first, word = parts[0], to_keys(parts[0].form)
    if word == first.word and len(parts) == 1:
        return first
    sureness = prod(each.sureness for each in parts)
    return first._replace(word=word, sureness=sureness, after=parts[-1].after, parts=tuple(parts))


def _as_voted(slot: Slot) -> list[Slot]:
    """Undoes `as_written`."""
    if not slot.parts:
        return [slot]
    if slot.suggestion:
        dropped = Suggestion("")
        rest = (each._replace(word="", suggestion=dropped) if each.word else each for each in slot.parts[1:])
        return [slot, *(each._replace(sureness=1.0) for each in rest)]
    return [each._replace(sureness=slot.sureness ** (1 / len(slot.parts))) for each in slot.parts]


def chosen_words(slots: list[Slot]) -> tuple[Words, Floats]:
    """With their sureness. Two words share a slot where some worker joined them."""
    words, sureness = Words([], [], [""]), []
    for slot in slots:
        if keys := slot.word.split():
            pieces = split_typed(slot.form)[1:-1] if len(keys) > 1 else [slot.form]
            if len(pieces) != 2 * len(keys) - 1:  # A short form stands for them.
                pieces = re.split("( )", slot.word)
            words.gaps[-1:] = [words.gaps[-1] + slot.before, *pieces[1::2], slot.after]
            words.keys.extend(map(spoken_key, keys))
            words.forms.extend(pieces[::2])
            sureness += [slot.sureness] * len(keys)
    return words, np.array(sureness, dtype=float)


def with_slots(choices: list[Choice], rows: Iterable[list[Slot]], is_heard: Bools) -> list[Choice]:
    """`is_heard` goes by segment. Every answer has a gap in a new slot."""
    by_segment, revised = defaultdict[int, list[Slot]](list), []
    for slot in chain.from_iterable(rows):
        by_segment[slot.segment] += _as_voted(slot)
    for choice in choices:
        net = choice.hypothesis.confusion_net
        slots = [slot for segment in net.tasks for slot in by_segment[segment]]
        places, sizes = np.array([slot.row for slot in slots]), [len(by_segment[each]) for each in net.tasks]
        grid = np.where(places[:, None] == NEW, GAP, net.grid[places])
        hypothesis = Hypothesis(
            replace(net, grid=grid, slot_task=np.repeat(np.arange(len(sizes)), sizes)),
            np.array([slot.word for slot in slots], dtype=object),
            np.array([slot.sureness for slot in slots], dtype=choice.hypothesis.sureness.dtype),
            {at: slot.suggestion for at, slot in enumerate(slots) if slot.suggestion},
        )
        revised.append(choice.revised(hypothesis, is_heard[net.tasks]))
    return revised
