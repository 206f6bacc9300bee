"""Several taggers at once, and recipes compared by cross-validation."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.emphasis.tuned.design import Design
from crowdtext.emphasis.tuned.tuning import TunedRun, Tuning, tune
from crowdtext.runtime.jobs import map_jobs

FOLDS = 2  # Together they cost one run on all the sentences, and score every one of them.


class Recipe(NamedTuple):
    design: Design
    tuning: Tuning

    def but(self, **changes: Any) -> Self:
        """A copy with some settings of either part changed."""
        of_design = {name: changes.pop(name) for name in Design.model_fields if name in changes}
        return type(self)(self.design.but(**of_design), self.tuning.but(**changes))


def text_hashes(words: pd.DataFrame) -> "pd.Series[int]":
    """For each word, a hash of its sentence in lower case. Splitting by it keeps repeats on one side."""
    texts = words.groupby("sentence")["word"].transform(" ".join).str.lower()
    return texts.map(lambda text: crc32(text.encode()))


def tune_each(
    plans: Mapping[Any, tuple[Recipe, pd.DataFrame] | tuple[Recipe, pd.DataFrame, TunedRun]],
    select: pd.DataFrame | None,
    cache: Path,
    jobs: int = 1,
) -> dict[Any, TunedRun]:
    """A run for each plan, `jobs` at a time. No two plans may be the same.

    A plan is a recipe, its training words, and perhaps an earlier run to go on from.
    """
    calls = [
        partial(tune, *recipe, train, select, cache, *(run.adapter for run in earlier))
        for recipe, train, *earlier in plans.values()
    ]
    return dict(zip(plans, map_jobs(call, calls, jobs), strict=True))


def scores_of_each(
    runs: Mapping[Any, TunedRun], words: pd.DataFrame, jobs: int = 1
) -> dict[Any, npt.NDArray[np.float64]]:
    scores = map_jobs(call, [partial(run.scores, words) for run in runs.values()], jobs)
    return dict(zip(runs, scores, strict=True))


def folds_of(words: pd.DataFrame) -> npt.NDArray[np.int64]:
    return np.asarray(text_hashes(words) // 10 % FOLDS)  # The last digit picks the select sentences.


def held_out_scores(runs: Sequence[TunedRun], words: pd.DataFrame, jobs: int = 1) -> npt.NDArray[np.float64]:
    """Each word's score from the run for its fold, which must have learnt from the other folds alone."""
    folds = folds_of(words)
    found = map_jobs(call, [partial(run.scores, words[folds == at]) for at, run in enumerate(runs)], jobs)
    scores = np.empty(len(words))
    for fold, own in enumerate(found):
        scores[folds == fold] = own
    return scores


def cross_validate(
    recipe: Recipe, words: pd.DataFrame, cache: Path, jobs: int = 1
) -> tuple[npt.NDArray[np.float64], list[TunedRun]]:
    """Each word's score from the last epoch of a run that didn't see its sentence, and those runs."""
    folds = folds_of(words)
    plans = {fold: (recipe, words[folds != fold]) for fold in range(FOLDS)}
    runs = list(tune_each(plans, None, cache, jobs).values())
    return held_out_scores(runs, words, jobs), runs
