"""The US English trigram model of CMU Sphinx, which was made for speech: lower case, with no punctuation.

Sphinx scores one trigram a call. For the thousands of a confusion network, NumPy searches its file in place.
"""

import math
import mmap
import struct
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pocketsphinx import NGramModel, get_model_path

from crowdtext.runtime.arrays import Bools, Floats, Ints

# Ids for a word that the model lacks, and for the start or the end of a sentence.
UNSEEN, EDGE = -1, -2
UNKNOWN_SURPRISAL = 20.0
_PATH = get_model_path("en-us/en-us.lm.bin")
_NATS = -math.log(1.0001)  # Sphinx takes logarithms to the base 1.0001.
_HEADER = struct.Struct("<20s3I4x")
_UNIGRAM = np.dtype([("score", "<f4"), ("backoff", "<f4"), ("next", "<u4")])
_CODE_BITS = 16  # A longer n-gram's score and backoff are places in a table.


class _Level(NamedTuple):
    """The n-grams of one length, as records of `width` bits. `windows` has the 64 bits from each byte on."""

    windows: Ints
    width: int
    word_bits: int

    def read(self, records: Ints, skipped: int, bits: int) -> Ints:
        at = records * self.width + skipped
        return np.asarray((self.windows[at >> 3] >> (at & 7)) & ((1 << bits) - 1))

    def find(self, words: Ints, starts: Ints, stops: Ints) -> tuple[Ints, Bools]:
        """Each word's record in its own sorted range, and whether it is there."""
        order = np.argsort(starts - stops)  # The longest first, since each step halves only those.
        at, lasts, wanted, sizes = starts[order], stops[order] - 1, words[order], (stops - starts)[order]
        for step in 1 << np.arange(int(sizes.max(initial=0)).bit_length())[::-1]:
            long = slice(np.count_nonzero(sizes > step))
            probe = np.minimum(at[long] + step, lasts[long])
            at[long] = np.where(self.read(probe, 0, self.word_bits) <= wanted[long], probe, at[long])
        at[order] = at.copy()
        return at, (starts < stops) & (self.read(at, 0, self.word_bits) == words)


class Trigrams:
    """The file is a trie that leads from a word to those before it, as in KenLM."""

    def __init__(self) -> None:
        with Path(_PATH).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        _, words, pairs, triples = _HEADER.unpack_from(content)
        tables = np.frombuffer(content, "<f4", 3 << _CODE_BITS, _HEADER.size)
        self._pair_scores, self._pair_backoffs, self._triple_scores = tables.reshape(3, -1).copy()
        unigrams = np.frombuffer(content, _UNIGRAM, words + 1, _HEADER.size + tables.nbytes)
        self._scores, self._backoffs = unigrams["score"].copy(), unigrams["backoff"].copy()
        self._firsts = unigrams["next"].astype(np.int64)
        self._word_bits, self._next_bits = words.bit_length(), triples.bit_length()
        at, levels = _HEADER.size + tables.nbytes + unigrams.nbytes, []
        for count, bits in (pairs, 2 * _CODE_BITS + self._next_bits), (triples, _CODE_BITS):
            size = ((count + 1) * (self._word_bits + bits) + 7) // 8
            windows: Any = np.ndarray(size, "<i8", content, at, strides=(1,))
            levels.append(_Level(windows, self._word_bits + bits, self._word_bits))
            at += size + 8
        self._pairs, self._triples = levels
        self._ids = dict(zip(content[at + 4 : -1].decode().split("\0"), range(words), strict=True))
        self._ids[""] = EDGE

    def look_up(self, words: Iterable[str]) -> Ints:
        return np.fromiter(map(self._ids.get, words, repeat(UNSEEN)), np.int64)

    def rarities(self, word: Ints) -> Floats:
        """The surprisal of each word alone."""
        word = np.where(word == EDGE, self._ids["</s>"], word)
        return _in_nats(self._scores[word], word)

    def surprisals(self, word: Ints, before: Ints, earlier: Ints) -> Floats:
        """In nats, of each word after two others. A history begins after a word that is unseen."""
        shape, start = word.shape, self._ids["<s>"]
        word = np.where(word == EDGE, self._ids["</s>"], word).ravel()
        before, earlier = (np.where(each == EDGE, start, each).ravel() for each in (before, earlier))
        (pair, history), (has_pair, has_history) = self._find_pairs(
            np.stack([word, before]), np.stack([before, earlier])
        )
        scores = np.where(
            has_pair,
            self._pair_scores[self._pairs.read(pair, self._word_bits + _CODE_BITS, _CODE_BITS)],
            self._scores[word] + self._backoffs[before] * (before != UNSEEN),
        )
        scores += self._pair_backoffs[self._pairs.read(history, self._word_bits, _CODE_BITS)] * has_history
        rows = np.flatnonzero(has_pair & (earlier != UNSEEN))
        skipped = self._word_bits + 2 * _CODE_BITS
        ends = (self._pairs.read(pair[rows] + step, skipped, self._next_bits) for step in (0, 1))
        triple, is_found = self._triples.find(earlier[rows], *ends)
        codes = self._triples.read(triple[is_found], self._word_bits, _CODE_BITS)
        scores[rows[is_found]] = self._triple_scores[codes]
        return _in_nats(scores, word).reshape(shape)

    def _find_pairs(self, word: Ints, before: Ints) -> tuple[Ints, Bools]:
        """Each distinct pair is sought once."""
        keys = np.where(np.minimum(word, before) == UNSEEN, UNSEEN, word << self._word_bits | before)
        ids, keys = pd.factorize(keys.ravel())
        last, first = np.divmod(keys.clip(min=0), 1 << self._word_bits)
        at, is_found = self._pairs.find(first, self._firsts[last], self._firsts[last + 1])
        return at[ids].reshape(word.shape), (is_found & (keys != UNSEEN))[ids].reshape(word.shape)

    def cost(self, words: list[str]) -> float:
        """The summed surprisal of a run of words. For so few, Sphinx itself is quicker."""
        scores = (_sphinx().prob(words[max(0, end - 3) : end][::-1]) for end in range(1, len(words) + 1))
        return float(sum(min(_NATS * score, UNKNOWN_SURPRISAL) for score in scores))


def _in_nats(scores: Floats, word: Ints) -> Floats:
    """Sphinx cuts its scores to whole numbers."""
    nats = _NATS * np.trunc(scores, dtype=float)
    return np.where(word == UNSEEN, UNKNOWN_SURPRISAL, nats.clip(max=UNKNOWN_SURPRISAL))


@cache
def _sphinx() -> NGramModel:
    return NGramModel.readfile(_PATH)


@cache
def trigrams() -> Trigrams:
    return Trigrams()
