"""What English and the file say of each word of a confusion network."""

from itertools import repeat
from typing import Any

import numpy as np
import pyarrow.compute as pc

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.runtime.texts import in_arrow
from crowdtext.text.english import UNKNOWN, UNKNOWN_LOG_COUNT, english, letters
from crowdtext.text.trigrams import UNSEEN, trigrams

COMMON_WORDS = 300
ENDINGS = ("'s", "n't", "ss", "s", "ed", "ing", "ly", "er", "")
# Kinds of word: 0 for no knowledge, the gap, an unknown word, each ending, and each common word.
KINDS = 3 + len(ENDINGS) + COMMON_WORDS
Named = dict[str, Any]


class WordFacts:
    """Arrays by word id. A word of two parts begins as one and ends as the other."""

    def __init__(self, confusion_net: ConfusionNetwork) -> None:
        words, lexicon = confusion_net.words.tolist(), english()
        text = in_arrow(words)
        self.is_split, self.has_apostrophe = (np.asarray(pc.match_substring(text, each)) for each in " '")
        split = [word.split() for word in confusion_net.words[self.is_split]]
        first_parts, last_parts = ([parts[at] for parts in split] for at in (0, 1))
        self.first, self.last = confusion_net.ranks, confusion_net.ranks.copy()
        self.last[self.is_split] = lexicon.look_up(last_parts)
        self.rank = np.where(
            np.minimum(self.first, self.last) < 0, UNKNOWN, np.maximum(self.first, self.last)
        )
        self.is_unknown = (self.rank == UNKNOWN) & (confusion_net.words != "")
        self.commonness = (lexicon.log_counts[self.rank] - UNKNOWN_LOG_COUNT) / 8
        self.letters = np.array(list(map(letters, words)), dtype=object)
        self.length = np.fromiter(map(len, self.letters), np.int64)
        self.has_digit = np.strings.isdigit(confusion_net.words.astype("U1"))
        tasks = np.fromiter(map(confusion_net.crowd.tasks_with.get, words, repeat(0)), np.int64)
        self.other_tasks = np.log(tasks.clip(min=1)).clip(max=3) / 3
        self.kind = 3 + np.argmax([np.asarray(pc.ends_with(text, ending)) for ending in ENDINGS], axis=0)
        is_common = (self.rank < COMMON_WORDS) & ~self.has_apostrophe & ~self.is_split
        self.kind[is_common] = 3 + len(ENDINGS) + self.rank[is_common]
        self.kind[self.is_unknown], self.kind[GAP] = 2, 1
        self._first_part, self._last_part = np.tile(trigrams().look_up(words), (2, 1))
        first, last = map(trigrams().look_up, (first_parts, last_parts))
        self._first_part[self.is_split], self._last_part[self.is_split] = first, last
        self.rarity, self._second_surprisal = trigrams().rarities(self._first_part), np.zeros(len(words))
        self._second_surprisal[self.is_split] = trigrams().surprisals(last, first, np.full_like(last, UNSEEN))

    def window(self, word: Ints, earlier: Ints, before: Ints, after: Ints, later: Ints) -> Floats:
        """(3, words): the surprisal of each word, which is 0 for a gap, and of the two that follow it."""
        is_gap = word == GAP
        last, second_last = np.where(is_gap, before, word), np.where(is_gap, earlier, before)
        targets, before = np.stack([word, after, later]), np.stack([before, last, after])
        earlier = np.stack([earlier, second_last, last])
        earlier = np.where(self.is_split[before], self._first_part[before], self._last_part[earlier])
        first = trigrams().surprisals(self._first_part[targets], self._last_part[before], earlier)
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
