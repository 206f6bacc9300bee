"""Lines that workers typed in different places, as they do a note in the margin, put in one place.

An alignment keeps the order of each answer, so it would find each copy alone, and outvote them all.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, LCSseq

from crowdtext.merging.alignment.cuts import ANCHOR_WORDS, WINDOW_WORDS, most_central, shared_runs
from crowdtext.merging.doubts import Doubts
from crowdtext.runtime.arrays import Bools, Floats, Ints
from crowdtext.runtime.texts import SPACES, matches, word_counts
from crowdtext.text.tokens import split_typed

# A shorter text with no break has no parts to move. Nor is a shorter run of words within a line a part.
LEAST_UNBROKEN, LEAST_WORDS = 30, 6
PHRASE_WORDS = 4
ALIKE, IN_PLACE = 75, 60  # In percent. A part that is full of slips is in place if its counterpart is.
MOST_PLACES = 20
_BREAK = rf"[^{SPACES}][{SPACES}]*\n[{SPACES}]*[^{SPACES}]|[.!?][{SPACES}]+[^{SPACES}]"
_ENDS_A_LINE = re.compile(r"\n|[.!?]\S*\s")
_OPENING_MARKS = re.compile(r"(?<=\s)\S*\Z")


def with_lines_in_place(answers: pd.DataFrame, doubts: Doubts, skipped: Bools) -> dict[int, str]:
    """By row, each answer whose lines must move to where the most central has them. `skipped` is by task."""
    task, texts = answers["task"].to_numpy(), answers["text"]
    has_parts = matches(answers["typed"], _BREAK) | (word_counts(texts) > LEAST_UNBROKEN)
    rows = np.flatnonzero((np.bincount(task, has_parts) > 1)[task] & ~skipped[task])
    all_keys, all_typed = texts.iloc[rows].tolist(), answers["typed"].iloc[rows].tolist()
    found: dict[int, str] = {}
    for start, stop in pairwise([*np.flatnonzero(np.diff(task[rows], prepend=-1)).tolist(), len(rows)]):
        keys, typed = [each.split() for each in all_keys[start:stop]], all_typed[start:stop]
        if not _differ_in_order(keys, 1 if any("\n" in each.strip() for each in typed) else ANCHOR_WORDS):
            continue
        at = _guide(keys)
        guide, guide_lines = keys[at], _line_starts(typed[at], len(keys[at]))
        own = {
            int(row): text
            for row, words, form in zip(rows[start:stop], keys, typed, strict=True)
            if words != guide and (text := _moved(words, form, guide, guide_lines)) is not None
        }
        doubts.add(task[rows[start]], 1 - len(own) / (len(keys) + 1))
        found |= own
    return found


def _guide(answers: list[list[str]]) -> int:
    """The answer whose order is nearest to all. Where most have one text, that is it."""
    copies = Counter(map(tuple, answers)).most_common(MOST_PLACES)
    if max(map(len, answers)) > WINDOW_WORDS and 2 * copies[0][1] <= len(answers):
        return most_central(answers)
    candidates = [
        list(each) for each, count in copies if count == copies[0][1] or 2 * copies[0][1] <= len(answers)
    ]
    if len(candidates) > 1:
        candidates.sort(key=lambda own: sum(Indel.distance(own, each) for each in answers))
    return answers.index(candidates[0])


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
    """The tokens that open a line or a sentence, which count alike here, and then their number."""
    gaps = split_typed(typed)[2:-1:2] if _ENDS_A_LINE.search(typed.strip()) else []
    return [0, *(at for at, gap in enumerate(gaps, 1) if gap != " " and _ENDS_A_LINE.search(gap)), tokens]


def _loose(is_matched: Bools, is_anchored: Bools, lines: list[int]) -> Bools:
    """The words that lack a partner. A line goes as a whole, unless a long run says otherwise."""
    if len(lines) == 2:
        return ~is_anchored
    sizes = np.diff(lines)
    matched, anchored = (
        np.add.reduceat(each, lines[:-1], dtype=np.int64) for each in (is_matched, is_anchored)
    )
    is_lone = 2 * matched <= sizes
    is_loose, is_in_place = is_lone & (anchored < PHRASE_WORDS), ~is_lone & (sizes - matched < PHRASE_WORDS)
    return np.repeat(is_loose, sizes) | (~is_anchored & ~np.repeat(is_in_place, sizes))


def _parts(loose: Bools, lines: list[int]) -> Iterator[tuple[int, int, bool]]:
    """Each run of loose words and then its lines, with whether that is of whole lines."""
    starts = set(lines if len(lines) > 2 else ())
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(loose)) + 1).tolist(), len(loose)]):
        inner = lines[bisect_right(lines, start) : bisect_left(lines, stop)] if loose[start] else []
        for first, last in [(start, stop), *pairwise([start, *inner, stop] if inner else [])]:
            is_whole = {first, last} <= starts
            if loose[first] and (is_whole or last - first >= LEAST_WORDS):
                yield first, last, is_whole


def _order(place: Ints, lines: list[int]) -> Floats:
    """A word with no place of its own stays with its line, beside a word that has one."""
    line = np.repeat(np.arange(len(lines) - 1), np.diff(lines))
    placed = pd.Series(np.where(place < 0, np.nan, place))
    within = placed.groupby(line).ffill().groupby(line).bfill()
    return within.ffill().fillna(-1).to_numpy(dtype=float, copy=True)


def _moved(keys: list[str], typed: str, guide: list[str], guide_lines: list[int]) -> str | None:
    """The answer with its parts in the guide's order, or None if they are."""
    place = np.full(len(keys), -1)
    matched, anchored = (tuple(np.zeros(len(each), dtype=bool) for each in (guide, keys)) for _ in range(2))
    for at, own, size in shared_runs(guide, keys):
        place[own : own + size] = range(at, at + size)
        for theirs, ours in (matched, anchored) if size >= ANCHOR_WORDS else (matched,):
            theirs[at : at + size] = ours[own : own + size] = True
    lines, is_free = _line_starts(typed, len(keys)), _loose(matched[0], anchored[0], guide_lines)
    free: dict[str, list[int]] = defaultdict(list)
    for at in np.flatnonzero(is_free).tolist():
        free[guide[at]].append(at)
    loose, run, whole = _loose(matched[1], anchored[1], lines), np.cumsum(~is_free), f" {' '.join(guide)} "
    place[loose | is_free[place]] = -1
    before, room, moves = np.maximum.accumulate(place), np.bincount(run, is_free)[run], {}
    for start, stop, is_whole in _parts(loose.copy(), lines):
        part, here = keys[start:stop], before[start] + 1
        if not loose[start] or _likeness(part, guide[here : here + len(part)]) >= IN_PLACE:
            continue
        votes = Counter(at - step for step, word in enumerate(part) for at in free[word][:MOST_PLACES])
        at = max(votes.most_common(1)[0][0], 0) if votes else 0
        there = slice(at, at + len(part))
        if _likeness(part, guide[there]) < ALIKE or 2 * is_free[there].sum() <= len(part):
            continue
        # A long passage that the worker skipped may hold any phrase by chance, as may a text that repeats.
        middle = at + max(len(part) - PHRASE_WORDS, 0) // 2
        phrase = " ".join(guide[middle : middle + min(len(part), PHRASE_WORDS)])
        if (is_whole or room[there].max() <= 2 * len(part)) and whole.count(f" {phrase} ") == 1:
            is_free[there] = loose[start:stop] = False
            moves[start, stop] = at + len(part) / 2 - 0.25
    if not moves:
        return None
    order = _order(place, lines)
    for (start, stop), middle_place in moves.items():
        order[start:stop] = middle_place
    tokens = np.argsort(order, kind="stable")
    is_moved = (np.diff(tokens) < 0).any()
    return (
        _rearranged(split_typed(typed), tokens.tolist(), "\n" if "\n" in typed.strip() else " ")
        if is_moved
        else None
    )


def _likeness(one: list[str], other: list[str]) -> float:
    return fuzz.ratio(" ".join(one), " ".join(other), score_cutoff=IN_PLACE)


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
