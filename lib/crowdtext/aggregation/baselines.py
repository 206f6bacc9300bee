"""The baselines of the VLDB 2021 challenge. ROVER and HRRASA are crowd-kit's, imported only when used."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.aggregation.base import TextOnlyAggregator, answer_lists
from crowdtext.aggregation.limits import MOST_WORDS_ALIGNED_WHOLE
from crowdtext.aggregation.orders import winner
from crowdtext.aggregation.text import join_words, split_words


class Majority(TextOnlyAggregator):
    """The most frequent whole answer. A tie goes to the earliest."""

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        return {task: winner(texts) for task, texts in answer_lists(answers).items()}


class RandomChoice(TextOnlyAggregator):
    """One answer a task, drawn at random."""

    def __init__(self, seed: int = 0, *, keep_case: bool = False, spelling: str | None = None) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.seed = seed

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        rng = np.random.default_rng(self.seed)
        return {task: texts[rng.integers(len(texts))] for task, texts in answer_lists(answers).items()}


class Rover(TextOnlyAggregator):
    """Aligns the answers and votes word by word (Fiscus, 1997)."""

    _most_words = MOST_WORDS_ALIGNED_WHOLE

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        from crowdkit.aggregation import ROVER

        return ROVER(split_words, join_words).fit_predict(answers).to_dict()


class Hrrasa(TextOnlyAggregator):
    """The answer nearest to a skill-weighted mean of sentence embeddings (Li, 2020).

    Attributes:
        skills_: Each worker's reliability, from the tasks that have two answers or more.
    """

    skills_: "pd.Series[float]"

    def __init__(
        self,
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        *,
        keep_case: bool = False,
        spelling: str | None = None,
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.encoder = encoder
        self.skills_ = pd.Series(index=pd.Index([], name="worker"), name="skill", dtype=float)

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        from crowdtext.aggregation.hrrasa import embed, run_hrrasa

        is_shared = answers["task"].duplicated(keep=False)
        texts = answers[~is_shared].set_index("task")["text"].to_dict()
        if is_shared.any():
            shared = answers[is_shared]
            chosen, self.skills_ = run_hrrasa(shared, embed(shared["text"].unique().tolist(), self.encoder))
            texts |= chosen
        return texts
