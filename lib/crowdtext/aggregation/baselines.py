"""The baselines of the VLDB 2021 challenge. ROVER and HRRASA are crowd-kit's, imported only when used."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdtext.aggregation.base import TextOnlyAggregator, winner
from crowdtext.merging.answers import answer_lists
from crowdtext.merging.limits import MOST_WORDS_ALIGNED_WHOLE
from crowdtext.text.normalising import join_words, split_words


class Majority(TextOnlyAggregator):
    """The most frequent whole answer. A tie goes to the earliest.

    Args:
        keep_case: Give each word the case in which most workers typed it there.
        spelling: "american" respells British words.

    >>> Majority().fit_predict(pd.DataFrame({"task": 1, "text": ["Red.", "bed", "red"]}))[1]
    'red'
    """

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        return {task: winner(texts) for task, texts in answer_lists(answers).items()}


class RandomChoice(TextOnlyAggregator):
    """One answer a task, drawn at random.

    Args:
        seed: Of the draws.
        keep_case: Give each word the case in which most workers typed it there.
        spelling: "american" respells British words.

    >>> RandomChoice(seed=1).fit_predict(pd.DataFrame({"task": 1, "text": ["red", "bed"]}))[1]
    'red'
    """

    def __init__(self, seed: int = 0, *, keep_case: bool = False, spelling: str | None = None) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.seed = seed

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        rng = np.random.default_rng(self.seed)
        return {task: texts[rng.integers(len(texts))] for task, texts in answer_lists(answers).items()}


class Rover(TextOnlyAggregator):
    """Aligns the answers and votes word by word, with crowd-kit's ROVER. Empty answers don't vote.

    Fiscus (1997), A post-processing system to yield reduced word error rates: ROVER.

    Args:
        tokenizer: Splits an answer into words, as in crowd-kit. With one, the answers are not normalised.
        detokenizer: Joins the chosen words. By default with spaces, in the scripts that have them.
        silent: False shows crowd-kit's progress bar.
        keep_case: Give each word the case in which most workers typed it there.
        spelling: "american" respells British words.

    >>> answers = pd.DataFrame({"task": 1, "text": ["A red cat", "A bed hat", "The red hat"]})
    >>> Rover().fit_predict(answers)[1], Rover(str.split, " ".join).fit_predict(answers)[1]
    ('a red hat', 'A red hat')
    """

    _most_words = MOST_WORDS_ALIGNED_WHOLE

    def __init__(
        self,
        tokenizer: Callable[[str], list[str]] | None = None,
        detokenizer: Callable[[list[str]], str] | None = None,
        silent: bool = True,
        *,
        keep_case: bool = False,
        spelling: str | None = None,
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.tokenizer, self.detokenizer, self.silent = tokenizer, detokenizer, silent
        if tokenizer is not None:
            self._normaliser = None

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        from crowdkit.aggregation import ROVER

        rover = ROVER(self.tokenizer or split_words, self.detokenizer or join_words, self.silent)
        return rover.fit_predict(answers).to_dict()


class Hrrasa(TextOnlyAggregator):
    """The answer nearest to a skill-weighted mean of sentence embeddings, with crowd-kit's HRRASA.

    Li (2020), Crowdsourced Text Sequence Aggregation based on Hybrid Reliability and Representation.

    Args:
        encoder: The name or folder of a sentence-transformers model.
        keep_case: Give each word the case in which most workers typed it there.
        spelling: "american" respells British words.

    Attributes:
        skills_: Each worker's reliability, from the tasks that have two answers or more.

    >>> Hrrasa().fit_predict(pd.DataFrame({"task": 1, "text": ["a red cat", "A red cat.", "no idea"]}))[1]
    'a red cat'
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

    def fit(self, data: pd.DataFrame) -> Self:
        self.skills_ = pd.Series(index=pd.Index([], name="worker"), name="skill", dtype=float)
        return super().fit(data)

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        from crowdtext.aggregation.hrrasa import embed, run_hrrasa

        is_shared = answers["task"].duplicated(keep=False)
        texts = answers[~is_shared].set_index("task")["text"].to_dict()
        if is_shared.any():
            shared = answers[is_shared]
            chosen, self.skills_ = run_hrrasa(shared, embed(shared["text"].unique().tolist(), self.encoder))
            texts |= chosen
        return texts
