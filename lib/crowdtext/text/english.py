"""What `Fast` knows of English: how common words and word pairs are, and how words sound."""

import threading
from bisect import bisect
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jellyfish import metaphone
from pocketsphinx import get_model_path
from pyarrow import csv

from crowdtext.runtime.arrays import Bools, Floats, Ints

# A text counts as English when this share of its words are.
ENGLISH_SHARE = 0.75
MOST_LETTERS = 200  # Of a word, for comparing it. That takes the square of the length.
NEARBY = 2000  # Bytes. The CMU dictionary is sorted only this nearly.
UNKNOWN = -1
RARE_PAIR = 17  # A log count, a little above the least that is listed.
UNKNOWN_LOG_COUNT = 8.0


def _counts(name: str, *word_columns: str) -> pa.Table:
    package: Any = find_spec("symspellpy")  # Only its lists are needed, so it isn't imported.
    return csv.read_csv(
        Path(package.origin).with_name(name),
        csv.ReadOptions(column_names=[*word_columns, "count"], use_threads=False),
        csv.ParseOptions(delimiter=" "),
    )


class English:
    """SymSpell's counts, which come from Google Books. A word's id is its rank, from 0 for "the"."""

    def __init__(self) -> None:
        singles = _counts("frequency_dictionary_en_82_765.txt", "word").sort_by([("count", "descending")])
        self.words: list[str] = singles["word"].to_numpy().tolist()
        self.ids = dict(zip(self.words, range(len(self.words)), strict=True))
        # The last entry answers for the id UNKNOWN.
        self.log_counts = np.append(np.log(singles["count"].to_numpy()), UNKNOWN_LOG_COUNT)

        pairs = _counts("frequency_bigramdictionary_en_243_342.txt", "first", "second")
        both = pa.chunked_array([*pairs["first"].chunks, *pairs["second"].chunks])
        ids = pc.index_in(both, singles["word"]).fill_null(UNKNOWN).to_numpy()
        first, second = ids.astype(np.int64).reshape(2, -1)
        kept = np.minimum(first, second) != UNKNOWN
        self._pairs = pd.Index((first * len(self.words) + second)[kept])
        # pandas builds the hash table lazily, and not thread-safely.
        self._pairs.get_indexer(self._pairs[:1])
        self._pair_log_counts = np.append(np.log(pairs["count"].to_numpy()[kept]), 0)

    def look_up(self, words: Iterable[str]) -> Ints:
        """The lists have no possessives and few contractions, so those count as their stems."""
        stems = [word.partition("'")[0] if "'" in word else word for word in words]
        return np.fromiter(map(self.ids.get, stems, repeat(UNKNOWN)), np.int64, len(stems))

    def is_rare_pair(self, ids: Ints) -> bool:
        """Whether few people write any two of these words in a row, as with "there after"."""
        return bool(self.pair_log_counts(ids[:-1], ids[1:]).min() < RARE_PAIR)

    def pair_log_counts(self, first: Ints, second: Ints) -> Floats:
        """0 for a pair that isn't listed."""
        keys = np.where(np.minimum(first, second) == UNKNOWN, -1, first * len(self.words) + second)
        found = self._pairs.get_indexer(pd.Index(keys.ravel("F"), copy=False))
        return np.asarray(self._pair_log_counts[found].reshape(keys.shape, order="F"))


_loading = threading.Lock()
_english = cache(English)


def english() -> English:
    with _loading:
        return _english()


def start_loading_english() -> None:
    """On another core, while this one reads the answers. A failure shows when `english` tries again."""
    ThreadPoolExecutor(1).submit(english)


def are_english(known: Floats, total: Floats) -> Bools:
    """By task. The file's share of known words counts as five more words, and so decides a short task."""
    return np.asarray((known + 5 * known.sum() / (total.sum() or 1)) / (total + 5) > ENGLISH_SHARE)


def letters(text: str) -> str:
    """What split and joined forms share: "mall's" and "malls", or "song writer" and "songwriter"."""
    return text.replace(" ", "").replace("'", "")


@lru_cache(maxsize=100_000)
def sound(text: str) -> str:
    """The Metaphone key, which sound-alikes share. Other scripts, and digits, stand for themselves."""
    plain = letters(text)[:MOST_LETTERS]
    return (metaphone(plain) if plain.isascii() and plain.isalpha() else "") or plain


@cache
def _pronunciations() -> bytes:
    return b"\n" + Path(get_model_path("en-us/cmudict-en-us.dict")).read_bytes()


def are_homophones(one: str, other: str) -> bool:
    """By the CMU dictionary, which is searched as it is: few words get this far. Else by Metaphone alone.

    >>> are_homophones("here", "hear"), are_homophones("run", "ran")
    (True, False)
    """
    if sound(one) != sound(other):
        return False
    first, second = _ways_to_say(one), _ways_to_say(other)
    return not (first and second and first.isdisjoint(second))


def _ways_to_say(word: str) -> set[str]:
    """A word's further pronunciations follow its first, as "read(2)"."""
    lines, wanted = _pronunciations(), f"\n{word} ".encode()
    near = bisect(range(len(lines)), wanted, key=lambda at: lines[lines.rfind(b"\n", 0, at + 1) : at + 99])
    at = lines.find(wanted, max(near - NEARBY, 0), near + NEARBY)
    entries = (line.partition(" ") for line in lines[at : at + 500].decode().splitlines() if at >= 0)
    return {phones for entry, _, phones in entries if entry.partition("(")[0] == word}


@lru_cache(maxsize=100_000)
def comparable(text: str) -> str:
    """Spelling and sound in one string, so that one edit distance weighs both."""
    return letters(text)[:MOST_LETTERS] + sound(text).upper()
