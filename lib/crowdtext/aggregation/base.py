"""What every aggregator shares: crowd-kit's interface, clean answers in, and a confidence out."""

import inspect
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.errors import InputError, NotFittedError
from crowdtext.merging.answers import answer_lists, as_text, clean_answers
from crowdtext.merging.limits import MOST_WORDS
from crowdtext.text.casing import restore_case
from crowdtext.text.lost_figures import warn_of_lost_figures
from crowdtext.text.normalising import americanise, normalise, split_words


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
        ids = tasks.tolist()
        styled = [texts.get(task, "") for task in ids]
        if plain:
            warn_of_lost_figures(data["task"], as_text(data["text"]), texts, plain)
        if self.spelling:
            styled = list(map(americanise, styled))
        if self.keep_case and plain:
            typed = answer_lists(answers, "typed")
            styled = [restore_case(text, typed.get(task, [])) for task, text in zip(ids, styled, strict=True)]
        self.texts_ = pd.Series(styled, index=tasks, name="agg_text", dtype=str)
        confidences = [sureness.get(task, 0.0) for task in ids]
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
