"""Answers as bags of words, which show how well each agrees with its task before anything is aligned."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.runtime.chunks import task_chunks
from crowdtext.runtime.texts import matches, numbered_words
from crowdtext.text.english import english
from crowdtext.text.tokens import UNREAD


class Bags:
    """`task` numbers the answers' tasks, in order. An entry is one distinct word of one task.

    Attributes:
        lengths: Each answer's number of words.
        known: The share of them that are English, or are no word of any language, such as a number.
        is_marked: Whether it has a gap mark.
        tasks_with: For each word, the number of tasks in which someone typed it.
    """

    def __init__(self, task: Ints, texts: "pd.Series[str]") -> None:
        self._task = task
        self.tasks_with: Counter[str] = Counter()
        self._groups: list[tuple[Any, ...]] = []
        self.is_marked = matches(texts, UNREAD)
        self.lengths, self.known = np.zeros(len(texts), dtype=np.int64), np.zeros(len(texts))
        for rows in task_chunks(task, "Counting words"):
            self._add(rows, texts.iloc[rows])

    def _add(self, rows: slice, texts: "pd.Series[str]") -> None:
        word, distinct, self.lengths[rows] = numbered_words(texts)
        answer, task = np.repeat(np.arange(len(texts)), self.lengths[rows]), self._task[rows]
        word, words = word - 1, distinct[1:].tolist()
        is_known = (english().look_up(words) >= 0) | ~np.strings.isalpha(distinct[1:].astype("U1"))
        self.known[rows] = np.bincount(answer, is_known[word]) / self.lengths[rows]

        entry, entries = pd.factorize((task[answer] - task[0]) * len(words) + word)
        self.tasks_with.update(dict(zip(words, np.bincount(entries % len(words)).tolist(), strict=True)))
        answer, entry = np.divmod(pd.unique(answer * len(entries) + entry), len(entries))
        kept = np.bincount(answer), entry, np.bincount(entries // len(words))
        self._groups.append((rows, *(each.astype(np.min_scalar_type(each.max())) for each in kept)))

    def faults(self, weights: Floats) -> list[Floats]:
        """Six by answer, against the words that the answers' `weights` make likely.

        The share of extra words, of missing words and of words that are the answer's alone, then how far
        the answer beats its task on the likely words that many missed, and on all disputed words. Last is
        the share of its own words that are likely. It frees the bags, and so works once.
        """
        faults: list[Floats] = [np.zeros(len(weights)) for _ in range(6)]
        while self._groups:
            rows, *kept = self._groups.pop()
            distinct, entry, by_task = (each.astype(np.int64) for each in kept)
            answer, entry_task = (np.repeat(np.arange(len(each)), each) for each in (distinct, by_task))
            task = self._task[rows] - self._task[rows.start]
            support = np.bincount(entry, weights[rows][answer]) / np.bincount(task, weights[rows])[entry_task]
            typists = np.bincount(entry)
            share = typists / np.bincount(task)[entry_task]
            likely = ((support - 0.2) / 0.35).clip(0, 1)
            size, found = np.bincount(entry_task, likely)[task], np.bincount(answer, likely[entry])
            scale = size + 2
            own = [
                (distinct - found) / scale,
                (size - found) / scale,
                np.bincount(answer, (typists == 1)[entry]) / scale,
                *(
                    np.bincount(answer, worth[entry]) - np.bincount(entry_task, worth * share)[task]
                    for worth in (likely * (1 - share), (2 * likely - 1) * share * (1 - share) * 2)
                ),
                found / distinct,
            ]
            for fault, values in zip(faults, own, strict=True):
                fault[rows] = values
        return faults
