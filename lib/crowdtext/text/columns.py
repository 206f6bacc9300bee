"""Normalising a whole column of answers."""

from collections.abc import Callable

import pandas as pd
import pyarrow.compute as pc

from crowdtext.runtime.chunks import row_chunks
from crowdtext.runtime.progress import progress
from crowdtext.runtime.texts import in_arrow, matches
from crowdtext.text.normalising import normalise
from crowdtext.text.tokens import to_keys, to_plain_keys

# Most answers are English letters with plain punctuation. There these agree, and Arrow can do their work.
_OF_WORDS = (normalise, to_keys, to_plain_keys)
_MAY_BE_MORE = r"""[^A-Za-z \n,;:!'".?-]|[.?][^ \n]|-([^A-Za-z]|$)|^[^A-Za-z]*$"""
_BETWEEN_WORDS = "[^a-z]{2,}|[^a-z' ]"


def normalised(typed: "pd.Series[str]", normaliser: Callable[[str], str]) -> "pd.Series[str]":
    """`typed.map(normaliser)`, quickly and in little memory.

    >>> normalised(pd.Series(["'Don't, Ann!'", "Pay $4.50."]), to_keys).tolist()
    ["don't ann", 'pay $4.50']
    """
    chunks: list[pd.Series[str]] = []
    for rows in progress(row_chunks(len(typed)), "Normalising"):
        texts = in_arrow(typed.iloc[rows])
        is_more = matches(typed.iloc[rows], _MAY_BE_MORE) | (normaliser not in _OF_WORDS)
        words = pc.ascii_trim(pc.replace_substring_regex(pc.ascii_lower(texts), _BETWEEN_WORDS, " "), " '")
        others = in_arrow(list(map(normaliser, texts.filter(is_more).to_pylist())))
        chunks.append(pc.replace_with_mask(words, is_more, others).to_pandas().astype(str))
    return pd.concat(chunks).set_axis(typed.index)
