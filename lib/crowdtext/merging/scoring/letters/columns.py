"""Answers aligned letter by letter, each with the first of its task."""

import re
import unicodedata
from functools import cached_property
from itertools import accumulate, chain, groupby
from typing import cast

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from crowdtext.merging.alignment.progressive import GAP
from crowdtext.runtime.arrays import Bools, Ints, Strings, places_in, spread, starts_of

SIGNS = "+±<>≤≥≠%$£€"
END = 1  # The letter in each task's last column.
NO_LETTER = "\uffff"  # It takes a column, and is a gap there. Unicode keeps it out of all text.
_Edit = tuple[str, int, int]  # What is done, and where in the guide and in the answer.
_WORD = re.compile(r"[^ ]+ ?| ")


class Columns:
    """Tasks as rows of columns, in each of which every answer has a letter or a gap.

    Attributes:
        alphabet: The character of each letter's number.
        grid: (columns, answers) letters. Where a task has fewer answers, its first fills the row.
        task: By column.
        has: (tasks, answers), whether there is such an answer.
    """

    def __init__(self, texts: list[str], sizes: Ints) -> None:
        task, voter = np.repeat(np.arange(len(sizes)), sizes), places_in(sizes)
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        is_used = np.bincount(codes) > 0
        self.alphabet: Strings = np.array(["", "", *map(chr, np.flatnonzero(is_used))], dtype=object)
        column, self.task = _aligned(texts, task, starts_of(sizes))
        self.has: Bools = np.arange(sizes.max()) < sizes[:, None]
        grid = np.full((len(self.task), sizes.max()), GAP, dtype=np.int32)
        grid[column, np.repeat(voter, list(map(len, texts)))] = (END + np.cumsum(is_used))[codes]
        grid[(self.alphabet == NO_LETTER)[grid]] = GAP
        grid[np.diff(self.task, append=-1) != 0] = END
        self.grid = np.where(self.has[self.task], grid, grid[:, :1])

    @cached_property
    def is_space(self) -> Bools:
        """By letter."""
        return np.array([each.isspace() for each in self.alphabet])

    @cached_property
    def is_ink(self) -> Bools:
        """By letter."""
        return np.asarray(~self.is_space & (self.alphabet != ""))

    @cached_property
    def is_digit(self) -> Bools:
        """By letter."""
        return np.array([each.isdigit() for each in self.alphabet])

    @cached_property
    def folded(self) -> Ints:
        """By letter, one number for both cases, and 0 for what is no part of a word or sign."""
        codes = [
            ord(each.lower()[0]) if each and (unicodedata.category(each)[0] in "LMN" or each in SIGNS) else 0
            for each in self.alphabet
        ]
        return np.array(codes)

    def strings(self, letters: Ints, group: Ints) -> Strings:
        """One letter a column, as a string for each group of columns."""
        text = "".join(self.alphabet[letters].tolist())
        ends = np.cumsum(np.bincount(group, letters > END)).astype(int).tolist()
        return np.array([text[a:b] for a, b in zip([0, *ends], ends, strict=False)], dtype=object)


def compared(text: str) -> str:
    """Of the same length, in lower case and on one line."""
    return text.replace("İ", "i").lower().replace("\n", " ")


def editops(one: str, other: str) -> list[_Edit]:
    return cast("list[_Edit]", Levenshtein.editops(one, other, score_hint=32).as_list())


def _edits(guide: str, form: str) -> list[_Edit]:
    """Of the shortest ways, one that leaves shared words whole.

    Else two answers would add the same word in different columns, and each would be alone with it.
    """
    edits = editops(guide, form)
    if len(edits) < 2:
        return edits
    words = _WORD.findall(guide), _WORD.findall(form)
    ours, theirs = ([0, *accumulate(map(len, each))] for each in words)
    by_words, a, b = [], 0, 0
    for i, j, size in Indel.editops(*words).as_matching_blocks():
        between = editops(guide[a : ours[i]], form[b : theirs[j]])
        by_words += [(tag, a + source, b + own) for tag, source, own in between]
        a, b = ours[i + size], theirs[j + size]
    return _rightmost(by_words if len(by_words) <= len(edits) else edits, guide, form)


def _rightmost(edits: list[_Edit], guide: str, form: str) -> list[_Edit]:
    """Either "e" of "ee" may be the added one. So each run moves right, until it is whole words."""
    moved: list[_Edit] = []
    free = len(guide)  # Up to here the guide's letters are matched.
    for (tag, _), group in groupby(reversed(edits), lambda edit: (edit[0], edit[1 + (edit[0] == "delete")])):
        run = list(group)
        (_, source, own), size, step = run[-1], len(run), 0
        text, start = (form, own) if tag == "insert" else (guide, source)
        room = (free - source - size * (tag == "delete")) * (tag != "replace")
        while step < room and text[start + step] == text[start + step + size]:
            if (
                text[start + step + size - 1] == " "
                and size > 1
                and text[start + step - 1 : start + step] in " "
            ):
                break
            step += 1
        moved += [(tag, source + step, own + step) for tag, source, own in run]
        free = source + step
    return moved[::-1]


def _aligned(texts: list[str], task: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Each character's column, and each column's task. A *place* is a letter of a guide, or its end."""
    forms = list(map(compared, texts))
    edits = [_edits(forms[first], form) for first, form in zip(firsts[task].tolist(), forms, strict=True)]
    answer = np.repeat(np.arange(len(edits)), list(map(len, edits)))
    table = np.array(list(chain.from_iterable(chain.from_iterable(edits))), dtype=object).reshape(-1, 3)
    adds, drops = table[:, 0] == "insert", table[:, 0] == "delete"
    source, own = table[:, 1:].astype(np.int64).T
    lengths = np.array(list(map(len, texts)))
    places, guided = lengths[firsts] + 1, lengths[firsts][task]

    is_added, is_kept = np.zeros(lengths.sum(), dtype=bool), np.ones(guided.sum(), dtype=bool)
    is_added[starts_of(lengths)[answer[adds]] + own[adds]] = True
    is_kept[starts_of(guided)[answer[drops]] + source[drops]] = False
    # What answers add before a place takes columns of its own.
    before = starts_of(places)[task[answer[adds]]] + source[adds]
    is_new = (np.diff(before, prepend=-1) != 0) | (np.diff(answer[adds], prepend=-1) != 0)
    runs = zip(answer[adds][is_new].tolist(), own[adds][is_new].tolist(), strict=True)
    sizes = np.bincount(np.cumsum(is_new) - 1).tolist()
    added = [forms[at][start : start + size] for (at, start), size in zip(runs, sizes, strict=True)]
    rank = _among_themselves(added, before[is_new])
    widths = np.ones(places.sum(), dtype=np.int64)
    np.maximum.at(widths, before, rank + 2)

    column, kept = np.empty(lengths.sum(), dtype=np.int64), np.repeat(starts_of(places)[task], guided)
    column[is_added] = starts_of(widths)[before] + rank
    column[~is_added] = (np.cumsum(widths) - 1)[(kept + places_in(guided))[is_kept]]
    return column, np.repeat(np.repeat(np.arange(len(places)), places), widths)


def _among_themselves(added: list[str], place: Ints) -> Ints:
    """Each letter's column within its place. Several answers may have a passage that the guide lacks."""
    sizes = np.array(list(map(len, added)), dtype=np.int64)
    rank, order = places_in(sizes), np.lexsort((-sizes, place))
    order = order[(spread(place, sizes > 0) > 1)[order]]
    if len(order):
        group = np.unique(place[order], return_inverse=True)[1]
        column, owner = _aligned([added[at] for at in order], group, starts_of(np.bincount(group)))
        letters = np.repeat(starts_of(sizes)[order], sizes[order]) + places_in(sizes[order])
        rank[letters] = places_in(np.bincount(owner))[column]
    return rank
