"""Lines that workers typed in different places, as they do a note in the margin, put in one place.

An alignment keeps the order of each answer, so it would find each copy alone, and outvote them all.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from crowdtext.merging.alignment.cuts import ANCHOR_WORDS, WINDOW_WORDS, most_central, shared_runs
from crowdtext.merging.doubts import Doubts
from crowdtext.runtime.arrays import Bools
from crowdtext.text.tokens import split_typed

# A shorter text with no line or sentence break has no parts to move. Nor is a shorter run of words a part.
LEAST_UNBROKEN, LEAST_WORDS = 30, 6
PHRASE_WORDS = 4
ALIKE, IN_PLACE = 75, 60  # In percent. A part that is full of slips is in place if its counterpart is.
MOST_PLACES = 20
_BREAK = r"\S[^\S\n]*\n\s*\S|[.!?]\s+\S"
_OPENING_MARKS = re.compile(r"(?<=\s)\S*\Z")


def with_lines_in_place(answers: pd.DataFrame, doubts: Doubts) -> dict[int, str]:
    """By row, each answer whose lines must move to where the most central answer has them."""
    task, texts = answers["task"].to_numpy(), answers["text"]
    has_parts = answers["typed"].str.contains(_BREAK) | (texts.str.count(" ") >= LEAST_UNBROKEN)
    rows = np.flatnonzero((np.bincount(task, has_parts) > 1)[task])
    all_keys, all_typed = texts.iloc[rows].tolist(), answers["typed"].iloc[rows].tolist()
    found: dict[int, str] = {}
    for start, stop in pairwise([*np.flatnonzero(np.diff(task[rows], prepend=-1)).tolist(), len(rows)]):
        keys, typed = [each.split() for each in all_keys[start:stop]], all_typed[start:stop]
        if not _differ_in_order(keys, 1 if any("\n" in each.strip() for each in typed) else PHRASE_WORDS):
            continue
        at = most_central(keys)
        guide, guide_lines = keys[at], _line_starts(typed[at], len(keys[at]))
        own = {
            int(row): text
            for row, words, form in zip(rows[start:stop], keys, typed, strict=True)
            if words != guide and (text := _moved(words, form, guide, guide_lines)) is not None
        }
        doubts.add(task[rows[start]], 1 - len(own) / (len(keys) + 1))
        found |= own
    return found


def _differ_in_order(answers: list[list[str]], least: int) -> bool:
    """Whether some answer shares more words with the longest than it does in their order. That is quick."""
    longest = answers[-1]
    if len(longest) > WINDOW_WORDS:
        return True
    in_order = sorted(longest)
    return any(
        LCSseq.similarity(sorted(each), in_order) - LCSseq.similarity(each, longest) >= least
        for each in answers[:-1]
        if each != longest
    )


def _line_starts(typed: str, tokens: int) -> list[int]:
    """The tokens that open a line, and their number."""
    gaps = split_typed(typed)[2:-1:2] if "\n" in typed.strip() else []
    return [0, *(at for at, gap in enumerate(gaps, 1) if "\n" in gap), tokens]


def _loose(is_matched: Bools, is_anchored: Bools, lines: list[int]) -> Bools:
    """The words that lack a partner. A line goes as a whole, unless a long run says otherwise."""
    loose = ~is_anchored
    for start, stop in pairwise(lines if len(lines) > 2 else []):
        if 2 * is_matched[start:stop].sum() <= stop - start:
            loose[start:stop] = is_anchored[start:stop].sum() < PHRASE_WORDS or loose[start:stop]
        elif (~is_matched[start:stop]).sum() < PHRASE_WORDS:
            loose[start:stop] = False
    return loose


def _parts(loose: Bools, lines: list[int]) -> Iterator[tuple[int, int]]:
    edges, starts = sorted({*lines, *(np.flatnonzero(np.diff(loose)) + 1).tolist()}), set(lines)
    for start, stop in pairwise(edges):
        if loose[start] and (stop - start >= LEAST_WORDS or (len(lines) > 2 and {start, stop} <= starts)):
            yield start, stop


def _moved(keys: list[str], typed: str, guide: list[str], guide_lines: list[int]) -> str | None:
    """The answer with its parts in the guide's order, or None if they are."""
    place = np.full(len(keys), -1)
    matched, anchored = (tuple(np.zeros(len(each), dtype=bool) for each in (guide, keys)) for _ in range(2))
    for at, own, size in shared_runs(guide, keys):
        place[own : own + size] = range(at, at + size)
        for theirs, ours in (matched, anchored) if size >= ANCHOR_WORDS else (matched,):
            theirs[at : at + size] = ours[own : own + size] = True
    lines = _line_starts(typed, len(keys))
    is_free = _loose(matched[0], anchored[0], guide_lines)
    free: dict[str, list[int]] = defaultdict(list)
    for at in np.flatnonzero(is_free).tolist():
        free[guide[at]].append(at)

    loose = _loose(matched[1], anchored[1], lines)
    place[loose] = -1
    order, run = np.maximum.accumulate(place).astype(float), np.cumsum(~is_free)
    line_starts = set(lines if len(lines) > 2 else ())
    room = np.bincount(run, is_free)[run]
    for start, stop in _parts(loose, lines):
        part, here = keys[start:stop], int(order[start]) + 1
        if fuzz.ratio(" ".join(part), " ".join(guide[here : here + len(part)])) >= IN_PLACE:
            continue
        votes = Counter(at - step for step, word in enumerate(part) for at in free[word][:MOST_PLACES])
        at = max(votes.most_common(1)[0][0], 0) if votes else 0
        there = slice(at, at + len(part))
        if fuzz.ratio(" ".join(part), " ".join(guide[there])) < ALIKE or 2 * is_free[there].sum() <= len(
            part
        ):
            continue
        # A long passage that the worker skipped may hold any phrase by chance, as may a text that repeats.
        if start in line_starts or (room[there].max() <= 2 * len(part) and not _recurs(guide[there], guide)):
            is_free[there], order[start:stop] = False, at + len(part) / 2 - 0.25
    tokens = np.argsort(order, kind="stable")
    if not (np.diff(tokens) < 0).any():
        return None
    return _rearranged(split_typed(typed), tokens.tolist(), "\n" if len(lines) > 2 else " ")


def _recurs(part: list[str], whole: list[str]) -> bool:
    middle = max(len(part) - PHRASE_WORDS, 0) // 2
    return " ".join(whole).count(" ".join(part[middle : middle + PHRASE_WORDS])) > 1


def _rearranged(pieces: list[str], tokens: list[int], separator: str) -> str:
    """Each token takes along the marks that open and close it."""
    gaps = pieces[2:-1:2]
    opening = [pieces[0], *("".join(_OPENING_MARKS.findall(gap)) for gap in gaps)]
    closing = [gap.removesuffix(mark) for gap, mark in zip(gaps, opening[1:], strict=True)]
    closing.append(pieces[-1].rstrip() + separator)
    written = []
    for at, following in pairwise([*tokens, -1]):
        is_parted = following == at + 1 or closing[at][-1:].isspace()
        written.append(opening[at] + pieces[2 * at + 1] + closing[at] + separator * (not is_parted))
    return "".join(written).rstrip()
