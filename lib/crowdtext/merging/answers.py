"""A table of answers made ready to merge: checked, normalised, and with one vote for each worker."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crowdtext.errors import InputError
from crowdtext.merging.limits import MOST_WORDS, check_limits
from crowdtext.runtime.chunks import moved, release_memory
from crowdtext.text.columns import normalised
from crowdtext.text.normalising import normalise

logger = logging.getLogger(__name__)


def answer_lists(answers: pd.DataFrame, column: str = "text") -> dict[Any, list[str]]:
    lists: dict[Any, list[str]] = {}
    for task, text in zip(answers["task"].tolist(), answers[column].tolist(), strict=True):
        lists.setdefault(task, []).append(text)
    return lists


def clean_answers(
    data: pd.DataFrame,
    any_order: bool = False,
    normaliser: Callable[[str], str] = normalise,
    most_words: int = MOST_WORDS,
    with_blanks: bool = False,
) -> pd.DataFrame:
    """`task`, `worker`, normalised `text`, `typed` and `named`, with no second vote.

    Of a worker's answers to one task, the last that isn't blank counts. With `any_order` the rows are then
    sorted, so that nothing else depends on the order in which they came.
    """
    if missing := [column for column in ("task", "text") if column not in data]:
        raise InputError(f"The answers lack the column {missing[0]!r}. They have {list(data.columns)}.")
    release_memory(len(data))
    data = data.reset_index(drop=True)
    if data["task"].isna().any():
        raise InputError(f"Row {data['task'].isna().idxmax()} of the answers has no task. Give it one.")
    if len({isinstance(task, str) for task in data["task"].unique().tolist()}) > 1:
        raise InputError("Some task ids are text and some are not. Convert the column with .astype(str).")
    check_limits(data["task"], as_text(data["text"]), most_words)
    answers = every_answer(data, normaliser)
    is_blank = answers["text"] == ""
    kept = _last_answers(answers, is_blank)
    kept = kept if with_blanks else kept[~is_blank[kept]]
    if any_order and len(kept):
        kept = _sorted(answers, kept)
    return moved(answers, kept.to_numpy()).set_axis(kept)


def every_answer(data: pd.DataFrame, normaliser: Callable[[str], str]) -> pd.DataFrame:
    """The columns of `clean_answers`, whose index counts these rows."""
    data = data.reset_index(drop=True)
    typed, workers = as_text(data["text"]), data.get("worker", pd.Series(index=data.index))
    if not isinstance(workers.dtype, pd.StringDtype):
        workers = workers.astype(object)
    named = (workers.notna() & (workers != "")).astype(bool)
    # An answer with no worker counts as the only one of a worker of its own.
    if not named.all():
        workers = workers.mask(~named, "unnamed " + data.index.astype(str))
    texts = normalised(typed, normaliser)
    return pd.DataFrame(
        {"task": data["task"], "worker": workers, "text": texts, "typed": typed, "named": named}
    )


def _sorted(answers: pd.DataFrame, kept: pd.Index) -> pd.Index:
    """Arrow compares texts only where the keys before them tie. pandas would rank them all."""
    workers = answers["worker"].where(answers["named"], "")
    keys = {
        "task": pd.factorize(answers["task"], sort=True)[0],
        "length": answers["text"].str.len(),
        "text": answers["text"],
        "typed": answers["typed"],
        "worker": workers if isinstance(workers.dtype, pd.StringDtype) else workers.map(str),
    }
    order = np.asarray(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]), dtype=np.int64)
    return answers.index[order[np.isin(order, kept)]]


def _last_answers(answers: pd.DataFrame, is_blank: "pd.Series[bool]") -> pd.Index:
    """The rows that count: one for each worker and task."""
    ids = answers[["task", "worker"]].iloc[np.argsort(~is_blank, kind="stable")]
    is_earlier = ids.duplicated(keep="last").sort_index()
    if len(replaced := answers[is_earlier & ~is_blank]):
        logger.warning(
            f"Left out {len(replaced)} earlier answer(s) by workers who answered a task again, such as "
            f"worker {replaced['worker'].iloc[0]} on task {replaced['task'].iloc[0]}. "
            "Each worker has one vote."
        )
    return answers.index[~is_earlier]


def as_text(column: "pd.Series[Any]") -> "pd.Series[str]":
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype(str)
    # A column of whole numbers with a gap in it comes as floats, and 12.0 would be two words.
    return column.convert_dtypes().astype(object).fillna("").map(str).astype(str)
