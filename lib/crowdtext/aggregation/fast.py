"""The default aggregator: a skill-weighted vote, corrected by a small network. It needs no torch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.base import Aggregator, clean_answers
from crowdtext.aggregation.text import split_normalised
from crowdtext.aggregation.voting.reading import Reading, likeliest_reading, read_crowd
from crowdtext.aggregation.voting.trust import Crowd, judge
from crowdtext.aggregation.voting.weights import SHIPPED, Model, load_model, save_model
from crowdtext.errors import InputError
from crowdtext.saved_model import loading, saving

KIND, WEIGHTS = "fast aggregation", "fast.safetensors"


class Fast(Aggregator):
    """Aligns each task's answers, judges the workers from the file itself, and chooses word by word.

    Args:
        model: A folder from `crowdtext train aggregation`, in place of the shipped model.

    Attributes:
        confidences_: For each task, the probability that its text is exactly right.
    """

    def __init__(
        self, *, keep_case: bool = False, spelling: str | None = None, model: str | Path | None = None
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self._model = load_model(SHIPPED / WEIGHTS) if model is None else _load_own(Path(model))

    def _read(self, crowd: Crowd) -> Iterator[Reading]:
        return (likeliest_reading(*each) for each in read_crowd(crowd, self._model["words"]))

    def fit(self, data: pd.DataFrame) -> Self:
        answers = clean_answers(data, any_order=True)
        texts: dict[Any, str] = {}
        confidences: dict[Any, float] = {}
        slots = []
        for reading in self._read(judge(answers)) if len(answers) else ():
            lattice = reading.lattice
            texts |= reading.texts()
            confidences.update(zip(lattice.tasks, reading.confidences(self._model["tasks"]), strict=True))
            slots.append((lattice.tasks, lattice.slot_task, reading.words, reading.sureness))
        self._store(data, answers, texts, confidences)
        self._answers, self._texts, self._slots = answers[["task", "worker", "text", "named"]], texts, slots
        return self

    @property
    def words_(self) -> pd.DataFrame:
        """`task`, normalised `word`, and the `confidence` that it is right, in the texts' order."""
        rows = [
            (tasks[task], word, sureness)
            for tasks, *slots in self._slots
            for task, words, sureness in zip(*slots, strict=True)
            for word in words.split()
        ]
        table = pd.DataFrame(rows, columns=["task", "word", "confidence"])
        return table.sort_values("task", kind="stable", ignore_index=True)

    @property
    def workers_(self) -> pd.DataFrame:
        """By `worker`: the number of `answers`, and `skill`, their mean likeness to the merged texts.

        Skill runs from 0 to 1. A task's only answer doesn't count, so a worker with no other has NaN.
        """
        answers = self._answers
        errors = [
            Levenshtein.normalized_distance(split_normalised(text), split_normalised(self._texts[task]))
            for task, text in zip(answers["task"].tolist(), answers["text"].tolist(), strict=True)
        ]
        accuracy = np.where(answers["task"].duplicated(keep=False), 1 - np.array(errors), np.nan)
        named = answers.assign(accuracy=accuracy)[answers["named"]].infer_objects()
        return named.groupby("worker").agg(answers=("task", "size"), skill=("accuracy", "mean"))

    @property
    def skills_(self) -> "pd.Series[float]":
        return self.workers_["skill"]

    def needs_another(self, below: float = 0.7) -> pd.Index:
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
