"""The default aggregator: a skill-weighted vote, corrected by a small network. It needs no torch."""

from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.base import Aggregator, clean_answers
from crowdtext.aggregation.text import split_normalised
from crowdtext.aggregation.voting.merging import Merged, Merger
from crowdtext.aggregation.voting.trust import judge
from crowdtext.aggregation.voting.weights import SHIPPED, Model, load_model, save_model
from crowdtext.defaults import REVIEW_BELOW
from crowdtext.errors import InputError
from crowdtext.packs import release_memory
from crowdtext.progress import progress, progress_bar
from crowdtext.saved_model import loading, saving

KIND, WEIGHTS = "fast aggregation", "fast.safetensors"


class Fast(Aggregator):
    """Aligns each task's answers, judges the workers from the file itself, and chooses word by word.

    Args:
        model: A folder from `crowdtext train aggregation`, in place of the shipped model.
        scheduler: The address of a Dask scheduler, whose workers then do the merging.

    Attributes:
        confidences_: For each task, the probability that its text is exactly right.
    """

    def __init__(
        self,
        *,
        keep_case: bool = False,
        spelling: str | None = None,
        model: str | Path | None = None,
        scheduler: str | None = None,
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.scheduler = scheduler
        self._merger = Merger(load_model(SHIPPED / WEIGHTS) if model is None else _load_own(Path(model)))

    def fit(self, data: pd.DataFrame) -> Self:
        answers = clean_answers(data, any_order=True)
        self._merged = self._merge(answers) if len(answers) else []
        self._texts = {task: text for part in self._merged for task, text in part.texts.items()}
        confidences = dict(zip(self._texts, chain(*(part.confidences for part in self._merged)), strict=True))
        self._store(data, answers, self._texts, confidences)
        self._answers = answers[["task", "worker", "text", "named"]]
        return self

    def _merge(self, answers: pd.DataFrame) -> list[Merged]:
        crowd, merged = judge(answers), []
        release_memory()
        with progress_bar("Merging", answers["task"].nunique(), unit=" tasks") as bar:
            for part in self._merger.merge(crowd, self.scheduler):
                merged.append(part)
                bar.update(len(part.texts))
        return merged

    @property
    def words_(self) -> pd.DataFrame:
        """`task`, normalised `word`, and the `confidence` that it is right, in the texts' order."""
        rows = []
        for part in self._merged:
            tasks = list(part.texts)
            for task, words, sureness in zip(part.slot_task, part.words, part.sureness, strict=True):
                rows += [(tasks[task], word, sureness) for word in words.split()]
        table = pd.DataFrame(rows, columns=["task", "word", "confidence"])
        return table.sort_values("task", kind="stable", ignore_index=True)

    @property
    def workers_(self) -> pd.DataFrame:
        """By `worker`: the number of `answers`, and `skill`, their mean likeness to the merged texts.

        Skill runs from 0 to 1. A task's only answer doesn't count, so a worker with no other has NaN.
        """
        answers = self._answers
        pairs = zip(answers["task"], answers["text"], strict=True)
        errors = [
            Levenshtein.normalized_distance(split_normalised(text), split_normalised(self._texts[task]))
            for task, text in progress(pairs, "Scoring workers", len(answers))
        ]
        accuracy = np.where(answers["task"].duplicated(keep=False), 1 - np.array(errors), np.nan)
        named = answers.assign(accuracy=accuracy)[answers["named"]].infer_objects()
        return named.groupby("worker").agg(answers=("task", "size"), skill=("accuracy", "mean"))

    @property
    def skills_(self) -> "pd.Series[float]":
        return self.workers_["skill"]

    def needs_another(self, below: float = REVIEW_BELOW) -> pd.Index:
        """The tasks to send out again, from the least sure: those with a confidence under `below`."""
        if not 0 <= below <= 1:
            raise InputError(f"below is {below}: give a probability from 0 to 1.")
        return self.confidences_[self.confidences_ < below].sort_values(kind="stable").index


def save_fast(model: Model, folder: Path) -> None:
    with saving(folder, KIND, {}) as scratch:
        save_model(model, scratch / WEIGHTS)


def _load_own(folder: Path) -> Model:
    with loading(folder, KIND):
        model = load_model(folder / WEIGHTS)
        for network, arrays in load_model(SHIPPED / WEIGHTS).items():
            for name, shipped in arrays.items():
                own = model[network][name]
                if own.shape != shipped.shape or not np.isfinite(own).all():
                    raise ValueError(f"{network}/{name} doesn't fit")
        return model
