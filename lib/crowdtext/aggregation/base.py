"""What every aggregator shares: crowd-kit's interface, clean answers in, and a confidence out."""

import inspect
import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.limits import MOST_WORDS, check_limits
from crowdtext.aggregation.text.casing import restore_case
from crowdtext.aggregation.text.lost_figures import warn_of_lost_figures
from crowdtext.aggregation.text.normalising import americanise, normalise, split_words
from crowdtext.errors import InputError, NotFittedError
from crowdtext.runtime.chunks import map_chunked, release_memory

logger = logging.getLogger(__name__)


class Aggregator(ABC):
    """Merges each task's answers into one normalised text.

    Args:
        keep_case: Give each word the case in which most workers typed it, rather than lower case.
        spelling: "american" respells British words. None keeps the workers' spelling.

    Attributes:
        texts_: The merged texts, named `agg_text`, with a sorted index named `task`.
        confidences_: For each task, a number from 0 to 1.
    """

    texts_: "pd.Series[str]"
    confidences_: "pd.Series[float]"

    def __init__(self, *, keep_case: bool = False, spelling: str | None = None) -> None:
        if spelling not in (None, "american"):
            raise InputError(f"spelling is {spelling!r}: choose 'american' or None.")
        self.keep_case, self.spelling = keep_case, spelling

    def __repr__(self) -> str:
        defaults = {name: each.default for name, each in inspect.signature(type(self)).parameters.items()}
        own = {name: vars(self).get(name, default) for name, default in defaults.items()}
        given = (f"{name}={value!r}" for name, value in own.items() if value != defaults[name])
        return f"{type(self).__name__}({', '.join(given)})"

    if not TYPE_CHECKING:  # mypy would take any misspelt attribute for a right one.

        def __getattr__(self, name):
            if name.endswith("_") and not name.startswith("_") and "texts_" not in vars(self):
                raise NotFittedError(f"{self!r} has no {name} yet. Call fit(answers) first.")
            return super().__getattribute__(name)

    @abstractmethod
    def fit(self, data: pd.DataFrame) -> Self:
        """`data` has one answer a row, in the columns `task`, `text` and, optionally, `worker`."""

    def fit_predict(self, data: pd.DataFrame) -> "pd.Series[str]":
        """`fit` on `data`, and return `texts_`."""
        return self.fit(data).texts_

    def _store(
        self,
        data: pd.DataFrame,
        answers: pd.DataFrame,
        texts: Mapping[Any, str],
        sureness: Mapping[Any, float],
        plain: Callable[[str], str] | None = normalise,
    ) -> None:
        """Style the texts, which `plain` normalised. A task with none is empty, with confidence 0."""
        tasks = pd.Index(data["task"].unique(), name="task").sort_values()
        styled = [texts.get(task, "") for task in tasks]
        if plain:
            warn_of_lost_figures(data["task"], as_text(data["text"]), texts, plain)
        if self.spelling:
            styled = list(map(americanise, styled))
        if self.keep_case and plain:
            typed = answer_lists(answers, "typed")
            styled = [
                restore_case(text, typed.get(task, [])) for task, text in zip(tasks, styled, strict=True)
            ]
        self.texts_ = pd.Series(styled, index=tasks, name="agg_text", dtype=str)
        confidences = [sureness.get(task, 0.0) for task in tasks]
        self.confidences_ = pd.Series(confidences, index=tasks, name="confidence", dtype=float)


class TextOnlyAggregator(Aggregator):
    """A method with no confidence of its own, which therefore reports `agreement`."""

    _most_words = MOST_WORDS
    _normaliser: Callable[[str], str] | None = staticmethod(normalise)

    @abstractmethod
    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        """Task to text, from normalised, non-empty answers with at most one a worker and task."""

    def fit(self, data: pd.DataFrame) -> Self:
        normaliser = self._normaliser or (lambda text: text if text.strip() else "")
        answers = clean_answers(data, normaliser=normaliser, most_words=self._most_words)
        merged = self._merge(answers[["task", "worker", "text"]]) if len(answers) else {}
        lists = answer_lists(answers)
        sureness = {task: agreement(merged[task], lists[task]) for task in lists}
        self._store(data, answers, merged, sureness, self._normaliser)
        return self


def agreement(text: str, answers: list[str]) -> float:
    """The answers' summed similarity to `text`, over their number plus one.

    Similarity is one minus the word edit distance over the longer length. The extra one makes a lone
    answer (0.5) less sure than three that agree (0.75).
    """
    words = split_words(text)
    total = sum(Levenshtein.normalized_similarity(words, split_words(answer)) for answer in answers)
    return total / (len(answers) + 1)


def winner(votes: list[str]) -> str:
    """The most frequent text. A tie goes to the earliest."""
    return Counter(votes).most_common(1)[0][0]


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
    release_memory()
    data = data.reset_index(drop=True)
    if data["task"].isna().any():
        raise InputError(f"Row {data['task'].isna().idxmax()} of the answers has no task. Give it one.")
    if len({isinstance(task, str) for task in data["task"].unique()}) > 1:
        raise InputError("Some task ids are text and some are not. Convert the column with .astype(str).")
    typed = as_text(data["text"])
    check_limits(data["task"], typed, most_words)
    workers = data.get("worker", pd.Series(index=data.index))
    if not isinstance(workers.dtype, pd.StringDtype):
        workers = workers.astype(object)
    named = (workers.notna() & (workers != "")).astype(bool)
    # An answer with no worker counts as the only one of a worker of its own.
    if not named.all():
        workers = workers.mask(~named, "unnamed " + data.index.astype(str))
    answers = pd.DataFrame(
        {
            "task": data["task"],
            "worker": workers,
            "text": map_chunked(typed, normaliser, "Normalising"),
            "typed": typed,
            "named": named,
        }
    )
    is_blank = answers["text"] == ""
    kept = _last_answers(answers, is_blank)
    kept = kept if with_blanks else kept[~is_blank[kept]]
    if any_order and len(kept):
        keys = answers.assign(
            length=answers["text"].str.len(), worker=map_chunked(workers.where(named, ""), str, "Sorting")
        )
        ranks = pd.DataFrame(
            {
                key: pd.factorize(keys[key], sort=True)[0]
                for key in ("task", "length", "text", "typed", "worker")
            }
        )
        kept = ranks.loc[kept].sort_values(ranks.columns.tolist()).index
    return answers.loc[kept]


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
