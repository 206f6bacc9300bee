"""Whole columns of text at once. Arrow makes no Python object for a word, and lets other threads run."""

from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crowdtext.runtime.arrays import Bools, Ints, Strings

SPACES = r"\t-\r\x1c-\x1f\x85\pZ"  # Python's \s, for a class in a pattern of `matches`.


def in_arrow(texts: "pd.Series[str] | list[str]") -> Any:
    """An array, which may be chunked."""
    return pa.array(texts if len(texts) else [], pa.large_string())  # An empty column may be of any type.


def matches(texts: "pd.Series[str]", pattern: str) -> Bools:
    """Whether each text holds a match. The syntax is RE2's, whose classes such as \\s are of ASCII alone."""
    return np.asarray(pc.match_substring_regex(in_arrow(texts), pattern), dtype=bool)


def word_counts(texts: "pd.Series[str]") -> Ints:
    """One more than each text's spaces."""
    return np.asarray(pc.count_substring(in_arrow(texts), " "), dtype=np.int64) + 1


def map_distinct(texts: Any, function: Callable[[str], Any]) -> npt.NDArray[Any]:
    """`function` of each text of an Arrow array, called once for each distinct one."""
    distinct = pc.unique(texts)
    return np.take(list(map(function, distinct.to_pylist())), np.asarray(pc.index_in(texts, distinct)))


def numbered_words(texts: "pd.Series[str] | list[str]") -> tuple[Ints, Strings, Ints]:
    """The words between the spaces, end to end, as ids. Then each id's word, and each text's number of words.

    Id 0 is the empty word, which no text has.

    >>> [each.tolist() for each in numbered_words(["to be", "", "be  it"])]
    [[1, 2, 2, 3], ['', 'to', 'be', 'it'], [2, 0, 2]]
    """
    joined = pa.concat_arrays([in_arrow([""]), *pa.chunked_array(in_arrow(texts)).chunks])
    split = pc.split_pattern(joined, " ")
    encoded = split.flatten().dictionary_encode()
    ids = encoded.indices.to_numpy()
    sizes = np.add.reduceat(ids > 0, split.offsets.to_numpy()[:-1], dtype=np.int64)
    return ids[ids > 0].astype(np.int64), encoded.dictionary.to_numpy(zero_copy_only=False), sizes[1:]
