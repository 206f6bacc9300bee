"""Lines in any order, as OCR engines read a label or a page, put in the order of the best worker."""

import re

import numpy as np
from rapidfuzz import fuzz

from crowdtext.merging.scoring.letters.columns import NO_LETTER, compared, editops

LEAST_LINES = 3
# In percent. A short line finds its like by chance, so it must be nearer.
ALIKE, SHORT_ALIKE, SHORT_LINE, SHORTEST_LINE = 60, 75, 6, 3
WORTH_A_MOVE = 2.5  # In letters.
_LINE = re.compile(r"\S[^\n]*\n\s*")


def in_order_of(guide: str, text: str) -> str:
    """Each line goes where the guide has its like. One with none follows its neighbour.

    What the text lacks is filled with `NO_LETTER`, or the alignment would scatter the next line over it.

    >>> moved = in_order_of("Lone Pine\\nInyo County\\nJune 1937", "Juue 1937\\nLone Pne")
    >>> moved.replace(NO_LETTER, " ").split(), NO_LETTER in moved
    (['Lone', 'Pne', 'Juue', '1937'], True)
    """
    if text == guide or guide.count("\n") < LEAST_LINES - 1:
        return text
    lines = _LINE.findall(text + ("\r\n" if "\r\n" in text else "\n"))
    found, places = _likes(lines, compared(guide)), [-1]
    for at in range(len(lines)):
        places.append(found[at][0] if at in found else places[-1])
    written, reached = [], 0
    for at in sorted(range(len(lines)), key=lambda at: places[at + 1]):
        start, stop = found.get(at, (reached, reached + len(lines[at]) - 1))
        written.append(NO_LETTER * (start - reached) * (start - reached > SHORT_LINE) + lines[at])
        reached = stop + 1
    return "".join(written).rstrip() + NO_LETTER * (len(guide) - reached) * (
        len(guide) - reached > SHORT_LINE
    )


def _in_place(lines: list[str], guide: str) -> dict[int, tuple[int, int]]:
    """The lines whose like is hardly better elsewhere. On a page that repeats itself, they must stay."""
    text, found, start = compared("".join(lines)), {}, 0
    shifts = np.zeros(len(text) + 2, dtype=np.int64)
    for tag, own, _ in editops(text, guide):
        shifts[own + (tag == "delete")] += (tag == "insert") - (tag == "delete")
    place = (np.arange(len(shifts)) + np.cumsum(shifts)).tolist()
    for at, line in enumerate(lines):
        stop = start + len(line.rstrip())
        like = place[start], min(place[stop - 1] + 1, place[stop])
        form = text[start:stop]
        here = fuzz.ratio(form, guide[slice(*like)])
        better = here + 100 * WORTH_A_MOVE / len(form)
        if here >= ALIKE and (better > 100 or not fuzz.partial_ratio(form, guide, score_cutoff=better)):
            found[at] = like
        start += len(line)
    return found


def _likes(lines: list[str], free: str) -> dict[int, tuple[int, int]]:
    """By line, where its like starts and stops. The surest choose first, and no place is taken twice."""
    forms, found, letters = [compared(line).strip() for line in lines], _in_place(lines, free), list(free)
    for start, stop in found.values():
        letters[start:stop] = NO_LETTER * (stop - start)
    free = "".join(letters)
    worth = {
        at: len(form) * fuzz.partial_ratio(form, free) ** 2
        for at, form in enumerate(forms)
        if at not in found
    }
    for at in sorted(worth, key=lambda at: -worth[at]):
        least = ALIKE if len(forms[at]) > SHORT_LINE else SHORT_ALIKE
        if len(forms[at]) >= SHORTEST_LINE and (
            like := fuzz.partial_ratio_alignment(forms[at], free, score_cutoff=least)
        ):
            start, stop = found[at] = like.dest_start, like.dest_end
            free = free[:start] + NO_LETTER * (stop - start) + free[stop:]
    return found
