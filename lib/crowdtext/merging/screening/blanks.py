"""Whether a task holds anything at all, where some workers left it blank or wrote an excuse.

A blank and "no speech" are votes for nothing. Each weighs by how seldom its worker gives one where others
read something. An excuse or a gap mark says only that its worker couldn't tell.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from crowdtext.merging.doubts import LEFT_OUT, Departure, Doubts, despite_abstainers
from crowdtext.merging.screening.excuses import ALIKE, Says, in_context, what_they_say
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread, starts_of
from crowdtext.runtime.texts import word_counts

# How often even a careful worker leaves a blank by mistake, or types where there is nothing.
SLIPS = 0.05
USUAL_BLANKS, USUAL_BLANKS_TASKS = 0.1, 10
# One other worker's reading may be an invention, so it counts for less in a record.
LONE_READING = 0.3
SHIRKING = 0.5
# In log odds against nothing: to begin with, and for each factor of e in a reading's words.
FOR_A_READING, FOR_ITS_LENGTH = 1.0, 0.5
CORRELATION, MOST_SURE = 0.3, 0.98
LEAST_REAL_WORDS, TIMES_LONGER = 8, 3
MANY_EXCUSES = 3


def vote_on_blanks(answers: pd.DataFrame, doubts: Doubts, by_heads: bool) -> tuple[Bools, Bools]:
    """Which answers had a say, and which won. `by_heads` lets a strict majority win whatever its record.

    `answers` are keys, sorted by a `task` that counts from 0. Every task has one that isn't blank.
    """
    task, texts = answers["task"].to_numpy(), answers["text"]
    words = word_counts(texts)
    text, says, is_blank = pd.factorize(texts)[0], what_they_say(answers, words), (texts == "").to_numpy()
    is_first_copy = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    is_own = (says == Says.READING) & (spread(text, is_first_copy) == 1)

    starts = np.flatnonzero(np.diff(task, prepend=-1))
    longest = np.maximum.reduceat(words * is_own, starts)
    is_slight = (longest[task] >= LEAST_REAL_WORDS) & (TIMES_LONGER * words <= longest[task])
    sizes = np.bincount(task)
    is_contested = (3 * np.bincount(task, says > 0) >= sizes) | (2 * np.bincount(task, is_slight) >= sizes)
    is_read = np.bincount(task, (says != Says.UNREAD) & ~is_blank) > 0
    has_say = ~((says == Says.UNREAD) & (is_read[task] | is_blank))
    wins = has_say & ~is_blank
    if not is_contested.any():
        return has_say, wins

    blanking = _blanking(task, pd.factorize(answers["worker"])[0], text, says)
    has_say &= ~is_blank | (blanking < SHIRKING) | by_heads
    weights = np.log((1 - SLIPS) / blanking.clip(SLIPS, 1 - SLIPS))
    usual = float(np.median(words[~is_contested[task]])) if not is_contested.all() else None
    for number, rows in _rows_of(np.flatnonzero(is_contested), starts, sizes):
        own = texts.iloc[rows].tolist()
        kinds = in_context(own, says[rows], is_own[rows], is_slight[rows], usual)
        voters = (kinds != Says.UNREAD) & (kinds != Says.READING)
        if not (readings := np.flatnonzero(kinds == Says.READING)).size:
            # Nobody read anything, so what most wrote instead stands against the blanks.
            usual_kind = np.bincount(says[rows][~is_blank[rows]]).argmax()
            readings = np.flatnonzero((says[rows] == usual_kind) & ~is_blank[rows])
            voters &= is_blank[rows]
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


def _blanking(task: Ints, worker: Ints, text: Ints, says: Ints) -> Floats:
    """By answer, how often its worker reads nothing in other tasks where others read something."""
    reads = says == Says.READING
    others = spread(task, reads) - reads
    counted = np.select([others > 1, others > 0], [1, LONE_READING]) * (says != Says.UNREAD)
    # What a minority types into one empty task after another, such as "none", is one reading and not many.
    is_first = reads & (np.diff(text, prepend=-1) != 0)
    is_filler = reads & (spread(text, 2 * spread(task, reads) > spread(task, says >= 0)) == 0)
    worth = np.where(is_filler, 1 / spread(text, is_first).clip(min=1), reads)
    is_lapse = ~reads & (spread(worker, reads) > 0)
    counted *= np.where(is_lapse, np.maximum.reduceat(worth, starts_of(np.bincount(task)))[task], 1)
    blank = counted * ~reads
    usual = (blank.sum() - spread(task, blank) + USUAL_BLANKS * USUAL_BLANKS_TASKS) / (
        counted.sum() - spread(task, counted) + USUAL_BLANKS_TASKS
    )
    usual /= 1 + (says == Says.NOTHING)  # Nobody types "no speech" by a slip.
    return np.asarray((spread(worker, blank) - blank + usual) / (spread(worker, counted) - counted + 1))


def _support(readings: list[str]) -> Floats:
    """1 for a reading that resembles the one beside it, and a half for any other. Copies lie side by side."""
    is_alike = [fuzz.ratio(one[:500], two[:500]) > ALIKE for one, two in pairwise(readings)]
    return np.where(np.logical_or([False, *is_alike], [*is_alike, False]), 1.0, 0.5)


def _emptiness(kinds: Ints, weights: Floats, support: Floats, length: int) -> float:
    """The probability that there is nothing to read. An excuse that several gave may be the text itself."""
    if not len(kinds):
        return 0.0
    is_excuse, one_reader = kinds >= Says.EXCUSE, np.log((1 - SLIPS) / SLIPS)
    against = weights * np.where(is_excuse & (is_excuse.sum() < MANY_EXCUSES), 0.5, 1)
    readers = support.sum() - support.max() + 1
    odds = against.sum() - one_reader * readers - FOR_A_READING - FOR_ITS_LENGTH * np.log(length)
    # Workers miss the same faint words, so n of them are worth fewer than n independent ones.
    design_effect = 1 + CORRELATION * (readers + against.sum() / one_reader - 1)
    return float(1 / (1 + np.exp(-odds / design_effect)))
