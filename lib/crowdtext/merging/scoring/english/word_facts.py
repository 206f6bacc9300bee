"""What English and the file say of each word of a confusion network."""

from typing import Any

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.text.english import (
    UNKNOWN,
    UNKNOWN_LOG_COUNT,
    english,
    letters,
    trigrams,
)

COMMON_WORDS = 300
ENDINGS = ("'s", "n't", "ss", "s", "ed", "ing", "ly", "er", "")
# Kinds of word: 0 for no knowledge, the gap, an unknown word, each ending, and each common word.
KINDS = 3 + len(ENDINGS) + COMMON_WORDS
Named = dict[str, Any]


class WordFacts:
    """Arrays by word id. A word of two parts begins as one and ends as the other."""

    def __init__(self, confusion_net: ConfusionNetwork) -> None:
        words, lexicon = confusion_net.words.tolist(), english()
        self.first = lexicon.look_up(word.partition(" ")[0] for word in words)
        self.last, self.is_split = self.first.copy(), np.array([" " in word for word in words])
        self.last[self.is_split] = lexicon.look_up(
            word.split()[1] for word in confusion_net.words[self.is_split]
        )
        self.rank = np.where(
            np.minimum(self.first, self.last) < 0, UNKNOWN, np.maximum(self.first, self.last)
        )
        self.is_unknown = (self.rank == UNKNOWN) & (confusion_net.words != "")
        self.commonness = (lexicon.log_counts[self.rank] - UNKNOWN_LOG_COUNT) / 8
        self.letters = np.array([letters(word) for word in words], dtype=object)
        self.length = np.array([len(word) for word in self.letters])
        self.has_apostrophe = np.array(["'" in word for word in words])
        self.has_digit = np.array([word[:1].isdigit() for word in words])
        self.other_tasks = (
            np.log([max(confusion_net.crowd.tasks_with[word], 1) for word in words]).clip(max=3) / 3
        )
        text = confusion_net.words.astype(np.dtypes.StringDType())
        self.kind = 3 + np.argmax([np.strings.endswith(text, ending) for ending in ENDINGS], axis=0)
        is_common = (self.rank < COMMON_WORDS) & ~self.has_apostrophe & ~self.is_split
        self.kind[is_common] = 3 + len(ENDINGS) + self.rank[is_common]
        self.kind[self.is_unknown], self.kind[GAP] = 2, 1
        halves = [(one, two or one) for one, _, two in (word.partition(" ") for word in words)]
        ids, parts = pd.factorize(np.array(halves, dtype=object).ravel())
        self._first_part, self._last_part = ids[::2], ids[1::2]
        # After a word that Sphinx doesn't know, a word's surprisal is its own alone.
        self._parts, unknown = np.append(parts, "?"), np.full(len(words), len(parts))
        self.rarity = trigrams().surprisals(self._parts, self._first_part, unknown, unknown)
        second_half = np.where(self.is_split, self._last_part, GAP), np.where(self.is_split, ids[::2], GAP)
        self._second_surprisal = trigrams().surprisals(self._parts, *second_half, unknown) * self.is_split

    def window(self, word: Ints, earlier: Ints, before: Ints, after: Ints, later: Ints) -> Floats:
        """(3, words): the surprisal of each word, which is 0 for a gap, and of the two that follow it."""
        is_gap = word == GAP
        last, second_last = np.where(is_gap, before, word), np.where(is_gap, earlier, before)
        targets, before = np.stack([word, after, later]), np.stack([before, last, after])
        earlier = np.stack([earlier, second_last, last])
        earlier = np.where(self.is_split[before], self._first_part[before], self._last_part[earlier])
        first = trigrams().surprisals(
            self._parts, self._first_part[targets], self._last_part[before], earlier
        )
        counted = np.stack([~is_gap, np.ones_like(is_gap), after != GAP])
        return np.asarray((first + self._second_surprisal[targets]) * counted)

    def affinity(self, name: str, before: Ints, after: Ints, listed: bool = True) -> Named:
        """Whether a word pair is `listed`, how far it beats chance, and how odd its absence is."""
        lexicon, first, second = english(), self.last[before], self.first[after]
        count = lexicon.pair_log_counts(first, second)
        chance = lexicon.log_counts[first] + lexicon.log_counts[second] - 24
        return ({f"{name}: listed": count > 0} if listed else {}) | {
            f"{name}: over chance": (count > 0) * (count - chance) / 3,
            f"{name}: oddly absent": (count == 0) * (chance - 10).clip(min=0) / 4,
        }
