"""Whether a task holds anything at all, where some workers left it blank or wrote an excuse.

A blank and "no speech" are votes for nothing. Each weighs by how seldom its worker gives one where others
read something. An excuse or a gap mark says only that its worker couldn't tell.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from crowdtext.merging.doubts import LEFT_OUT, Departure, Doubts, despite_abstainers
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread
from crowdtext.text.tokens import UNREAD, is_unread

# How often even a careful worker leaves a blank by mistake, or types where there is nothing.
SLIPS = 0.05
USUAL_BLANKS, USUAL_BLANKS_TASKS = 0.1, 10
# One other worker's reading may be an invention, so it counts for less in a record.
LONE_READING = 0.3
SHIRKING = 0.5
# In log odds against nothing: to begin with, and for each factor of e in a reading's words.
FOR_A_READING, FOR_ITS_LENGTH = 1.0, 0.5
CORRELATION, MOST_SURE = 0.3, 0.98
ALIKE = 50  # In percent.
LONGEST_EXCUSE, LEAST_REAL_WORDS, TIMES_LONGER = 12, 8, 3

_NOTHING = (
    r"(there is |there's |it is |it's |just |only )*"
    r"(no (speech|audio|sound|voices?|words?|text|writing|talking)|n a|silen(ce|t)|blank( page| audio)?"
    r"|empty( page| audio| file)?|(background )?noise|nothing( is)? (said|spoken|written|here))( here| only)?"
)
_SUBJECT = r"(sorry )?((i|am|i'm|it|it's|this|the|audio|file|recording|clip|image|link|text|is|was) )*"
_CANNOT = r"(can ?not|can'?t|could ?not|couldn'?t|unable to|impossible to|hard to|do(es)? ?no?'?t|won'?t)"
_OBJECT = r"( (it|this|that|the|a|any|anything|out|word|one|audio|file|text|task|writing|well|at all|sorry))*"
_UNABLE = (
    rf"{_SUBJECT}({_CANNOT} (hear|read|transcribe|make|open|play|load)|not (playing|loading|audible|legible)"
    rf"|too (noisy|quiet|faint|blurry)|inaudible|illegible|unintelligible|unreadable){_OBJECT}"
)
# People say these too, so they are excuses only beside a much longer answer.
_EXCUSE = (
    rf"{_SUBJECT}({_CANNOT} (do|understand|tell|see|work|know)|not (working|clear)|unclear|no idea|idk"
    rf"|too (long|hard|difficult|fast|much)|skip(ped)?){_OBJECT}"
)


class _Says(IntEnum):
    READING = 0
    BLANK = 1
    NOTHING = 2
    EXCUSE = 3
    UNABLE = 4
    UNREAD = 5


def _what_they_say(answers: pd.DataFrame, words: Ints) -> Ints:
    """By answer, one of `_Says`, as far as its own words tell."""
    texts, says = answers["text"], np.zeros(len(answers), dtype=np.int64)
    short = np.flatnonzero(words <= LONGEST_EXCUSE)
    plain = texts.iloc[short].str.replace(r"[\[\](){}<>_/*-]+", " ", regex=True).str.strip()
    for kind, pattern in {_Says.EXCUSE: _EXCUSE, _Says.UNABLE: _UNABLE, _Says.NOTHING: _NOTHING}.items():
        says[short[plain.str.fullmatch(pattern)]] = kind
    marked, blank = (np.flatnonzero(each) for each in (texts.str.startswith(UNREAD), texts == ""))
    says[marked[list(map(is_unread, texts.iloc[marked]))]] = _Says.UNREAD
    says[blank] = np.where(
        answers["typed"].iloc[blank].str.contains("?", regex=False), _Says.UNREAD, _Says.BLANK
    )
    return says


def vote_on_blanks(answers: pd.DataFrame, doubts: Doubts, by_heads: bool) -> tuple[Bools, Bools]:
    """Which answers had a say, and which won. `by_heads` lets a strict majority win whatever its record.

    `answers` are keys, sorted by a `task` that counts from 0. Every task has one that isn't blank.
    """
    task, texts = answers["task"].to_numpy(), answers["text"]
    words = np.asarray(texts.str.count(" ") + 1, dtype=np.int64)
    text, says, is_blank = pd.factorize(texts)[0], _what_they_say(answers, words), (texts == "").to_numpy()
    is_first_copy = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    is_own = (says == _Says.READING) & (spread(text, is_first_copy) == 1)

    starts = np.flatnonzero(np.diff(task, prepend=-1))
    longest = np.maximum.reduceat(words * is_own, starts)
    is_slight = (longest[task] >= LEAST_REAL_WORDS) & (TIMES_LONGER * words <= longest[task])
    sizes = np.bincount(task)
    is_contested = (3 * np.bincount(task, says > 0) >= sizes) | (2 * np.bincount(task, is_slight) >= sizes)
    is_read = np.bincount(task, (says != _Says.UNREAD) & ~is_blank) > 0
    has_say = ~((says == _Says.UNREAD) & (is_read[task] | is_blank))
    wins = has_say & ~is_blank
    if not is_contested.any():
        return has_say, wins

    blanking = _blanking(task, pd.factorize(answers["worker"])[0], says)
    has_say &= ~is_blank | (blanking < SHIRKING) | by_heads
    weights = np.log((1 - SLIPS) / blanking.clip(SLIPS, 1 - SLIPS))
    usual = float(np.median(words[~is_contested[task]])) if not is_contested.all() else None
    for number, rows in _rows_of(np.flatnonzero(is_contested), starts, sizes):
        own = texts.iloc[rows].tolist()
        kinds = _in_context(own, says[rows], is_own[rows], is_slight[rows], usual)
        voters = (kinds != _Says.UNREAD) & (kinds != _Says.READING)
        if not (readings := np.flatnonzero(kinds == _Says.READING)).size:
            readings = np.flatnonzero(wins[rows])
            voters[readings] = False
        support = _support([own[at] for at in readings])
        best = readings[np.lexsort((words[rows][readings], support))[-1]]
        length = int(words[rows][best])
        empty = _emptiness(kinds[voters], weights[rows][voters], support, length)
        wins[rows] = False
        if voters.sum() > len(readings) if by_heads else empty > 0.5:
            doubts.add(number, min(empty, MOST_SURE), length)
            doubts.departures.append(
                Departure(number, 0, 0, answers["typed"].iloc[rows.start + best], LEFT_OUT)
            )
            blanks = np.count_nonzero(voters & is_blank[rows])
            wins[rows] = voters & ~is_blank[rows] & (2 * blanks < voters.sum())
        else:
            abstainers = len(own) - len(readings) - voters.sum()
            doubts.add(number, (1 - empty) * float(despite_abstainers(len(readings), abstainers)))
            wins[rows.start + readings] = True
    return has_say, wins


def _rows_of(numbers: Ints, starts: Ints, sizes: Ints) -> Iterator[tuple[int, slice]]:
    return ((number, slice(starts[number], starts[number] + sizes[number])) for number in numbers.tolist())


def _blanking(task: Ints, worker: Ints, says: Ints) -> Floats:
    """By answer, how often its worker reads nothing in other tasks where others read something."""
    reads = says == _Says.READING
    others = spread(task, reads) - reads
    counted = np.select([others > 1, others > 0], [1, LONE_READING]) * (says != _Says.UNREAD)
    blank = counted * ~reads
    usual = (blank.sum() - spread(task, blank) + USUAL_BLANKS * USUAL_BLANKS_TASKS) / (
        counted.sum() - spread(task, counted) + USUAL_BLANKS_TASKS
    )
    return np.asarray((spread(worker, blank) - blank + usual) / (spread(worker, counted) - counted + 1))


def _in_context(texts: list[str], says: Ints, is_own: Bools, is_slight: Bools, usual: float | None) -> Ints:
    """What each of a task's answers says, given the others. `usual` is the length of the file's answers.

    "I don't know" is a reading beside "I don't owe", and among stock replies. And a few words in any
    language are an excuse if they resemble no other answer, and the longest is more like the file's.
    """
    kinds = np.where((says == _Says.EXCUSE) & ~is_slight, _Says.READING, says)
    is_worded = np.isin(kinds, [_Says.NOTHING, _Says.EXCUSE, _Says.UNABLE])
    if not is_own.any():
        kinds[is_worded] = _Says.READING
        return kinds
    longest = max((keys for keys, own in zip(texts, is_own, strict=True) if own), key=len)
    real = [keys for keys, kind in zip(texts, says, strict=True) if kind == _Says.READING]
    for at in np.flatnonzero(is_worded | (is_slight & (says == _Says.READING))):
        keys = texts[at]
        rivals = real if is_worded[at] else texts[:at] + texts[at + 1 :]
        is_related = _is_part_of(keys, longest) or any(fuzz.ratio(keys, each) > ALIKE for each in rivals)
        is_usual = usual is not None and len(keys.split()) * len(longest.split()) > usual**2
        if is_related or (is_usual and not is_worded[at]):
            kinds[at] = _Says.READING
        elif kinds[at] != _Says.NOTHING and texts.count(keys) == 1:
            kinds[at] = _Says.UNREAD
    return kinds


def _is_part_of(keys: str, longest: str) -> bool:
    if fuzz.ratio(keys, longest[: len(keys)]) > 70:
        return True
    pairs = [" ".join(pair) for pair in pairwise(keys.split())]
    return len(pairs) > 2 and 2 * sum(pair in longest for pair in pairs) > len(pairs)


def _support(readings: list[str]) -> Floats:
    """1 for a reading that resembles the one beside it, and a half for any other. Copies lie side by side."""
    is_alike = [fuzz.ratio(one[:500], two[:500]) > ALIKE for one, two in pairwise(readings)]
    return np.where(np.logical_or([False, *is_alike], [*is_alike, False]), 1.0, 0.5)


def _emptiness(kinds: Ints, weights: Floats, support: Floats, length: int) -> float:
    """The probability that there is nothing to read. An excuse that several gave may be the text itself."""
    if not len(kinds):
        return 0.0
    against, one_reader = weights * np.where(kinds >= _Says.EXCUSE, 0.5, 1), np.log((1 - SLIPS) / SLIPS)
    readers = support.sum() - support.max() + 1
    odds = against.sum() - one_reader * readers - FOR_A_READING - FOR_ITS_LENGTH * np.log(length)
    # Workers miss the same faint words, so n of them are worth fewer than n independent ones.
    design_effect = 1 + CORRELATION * (readers + against.sum() / one_reader - 1)
    return float(1 / (1 + np.exp(-odds / design_effect)))
