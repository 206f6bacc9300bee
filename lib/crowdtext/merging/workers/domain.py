"""Which tasks are like those on which the learned model beats a vote: running English."""

from enum import IntEnum
from itertools import islice
from unicodedata import name

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.short_forms import spells_numbers_out
from crowdtext.merging.workers.bags import Bags
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread, starts_of
from crowdtext.runtime.texts import matches
from crowdtext.text.english import are_english
from crowdtext.text.trigrams import EDGE, UNKNOWN_SURPRISAL, trigrams

SENTENCE_WORDS = 4
# In a file of sentences, shorter tasks are speech too while they are this rare.
MOST_SHORT = 0.05
# In nats a word: how much less surprising words are after their two neighbours than alone.
LEAST_FLUENCY = 0.3
FLUENCY_TASKS, STYLE_TASKS = 300, 5000


class Kind(IntEnum):
    """SENTENCE goes to the learned model. The rest go by word as TEXT, whole as a LABEL, or by LETTERS."""

    SENTENCE = 0
    TEXT = 1
    LABEL = 2
    LETTERS = 3


def english_tasks(task: Ints, bags: Bags, weight: Floats) -> Bools:
    """By answer."""
    words, task_weight = bags.lengths * weight, spread(task, weight)
    known, total = (spread(task, each) / task_weight for each in (bags.known * words, words))
    return are_english(known, total)


def sentence_tasks(
    task: Ints, lengths: Ints, is_english: Bools, texts: "pd.Series[str]", order: Ints
) -> Bools:
    """By answer, whether its task is running English. `order` has each task's most reliable answer first."""
    firsts = order[starts_of(np.bincount(task))]
    is_long = (np.bincount(task, lengths >= SENTENCE_WORDS) * 2 >= np.bincount(task)) & is_english[firsts]
    sample = firsts[is_long][:: is_long.sum() // FLUENCY_TASKS + 1]
    if not is_long.any() or fluency(texts.iloc[sample].tolist()) < LEAST_FLUENCY:
        return np.zeros(len(task), dtype=bool)
    is_speech = np.mean(is_english[firsts] & ~is_long) <= MOST_SHORT
    return np.asarray(is_english if is_speech else is_long[task])


def subjects(task: Ints, texts: "pd.Series[str]", fields: Ints | int) -> Ints:
    """By answer, a number for its task's field and script. The script is that of a middle answer's start."""
    sizes = np.bincount(task)
    first, letters = pd.factorize(texts.iloc[starts_of(sizes) + sizes // 2].str[0])
    scripts = [name(each, "").split(" ")[0] if each.isalpha() else "LATIN" for each in letters]
    script = pd.factorize(np.array(scripts, dtype=object))[0]
    return np.asarray(fields * (script.max() + 1) + script[first][task])


def fluency(texts: list[str]) -> float:
    """Near 1 for sentences, and below 0 for lists of words. Unknown words don't count."""
    ids = trigrams().look_up(["", *(word for text in texts for word in ["", *text.split()])])
    word, alone = ids[2:], trigrams().rarities(ids[2:])
    is_counted = (word != EDGE) & (alone < UNKNOWN_SURPRISAL)
    gains = (alone - trigrams().surprisals(word, ids[1:-1], ids[:-2]))[is_counted]
    return float(gains.sum() / max(len(gains), 1))


def are_spelt_out(task: Ints, texts: "pd.Series[str]") -> bool:
    """Whether the custom of these tasks is to write numbers in words. A large file is judged by a sample."""
    is_drawn = task % (task[-1] // STYLE_TASKS + 1) == 0
    task, texts = task[is_drawn], texts[is_drawn]
    has_digit = np.isin(task, task[matches(texts, "[0-9]")])
    waiting, sizes = iter(texts[has_digit].tolist()), np.unique(task[has_digit], return_counts=True)[1]
    return spells_numbers_out(list(islice(waiting, size)) for size in sizes.tolist())
