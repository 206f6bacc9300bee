"""Tuning the shipped `Fast` on a user's answers and true texts."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation.fast import WEIGHTS, Fast, save_fast
from crowdtext.aggregation.metrics import accuracy_by_task
from crowdtext.aggregation.text import normalise
from crowdtext.aggregation.voting.train_fast import fewer_answers, lessons, tune_fast
from crowdtext.aggregation.voting.trust import crowd_of
from crowdtext.aggregation.voting.weights import SHIPPED, load_model
from crowdtext.errors import InputError
from crowdtext.held_out import Comparison, hash_order

LEAST_TASKS = 20


def train_aggregation(answers: pd.DataFrame, truths: "pd.Series[str]", folder: Path) -> Comparison:
    """A fifth of the tasks that have true texts give the scores. Every answer helps to judge the workers."""
    answers = answers[answers["text"].map(normalise) != ""]
    tasks = hash_order(truths.index.intersection(answers["task"].unique()))
    if len(tasks) < LEAST_TASKS:
        raise InputError(
            f"{len(tasks)} of its answered tasks have a true text, and training needs {LEAST_TASKS}. "
            "Give more with --gold, under the same task ids."
        )
    held_out, train = truths[tasks[: len(tasks) // 5]], truths[tasks[len(tasks) // 5 :]]
    # The thinner view keeps the model useful on tasks with fewer answers than these have.
    whole, thin = crowd_of(answers), crowd_of(fewer_answers(answers, [2, 3, 4, 5], np.random.default_rng(0)))
    tuned = tune_fast(load_model(SHIPPED / WEIGHTS), lessons([whole], train) * 2 + lessons([thin], train))
    with tempfile.TemporaryDirectory() as scratch:
        save_fast(tuned, Path(scratch))
        scores = [
            accuracy_by_task(held_out, each.fit_predict(answers)) for each in (Fast(), Fast(model=scratch))
        ]
    save_fast(tuned, folder)
    return Comparison("AWAcc", "tasks", 2, *(np.asarray(each, dtype=np.float64) for each in scores))
