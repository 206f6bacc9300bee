"""Tuning the shipped `Fast` on a user's answers and true texts."""

from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.evaluation.held_out import Comparison, hash_order
from crowdtext.evaluation.word_errors import accuracy_by_task
from crowdtext.merging.answers import clean_answers
from crowdtext.merging.merger import Merger
from crowdtext.merging.pipeline import merge_answers
from crowdtext.merging.training.fast import fewer_answers, make_batches, tune_fast
from crowdtext.merging.weights import SHIPPED, WEIGHTS, load_model, save_fast
from crowdtext.merging.workers.crowd import Setting, crowd_of
from crowdtext.text.normalising import normalise
from crowdtext.text.tokens import to_plain_keys

LEAST_TASKS = 20


def train_aggregation(answers: pd.DataFrame, truths: "pd.Series[str]", folder: Path) -> Comparison:
    """A fifth of the tasks that have true texts give the scores. Every answer helps to weigh the workers."""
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
    shipped = load_model(SHIPPED / WEIGHTS)
    tuned = tune_fast(shipped, make_batches([whole], train) * 2 + make_batches([thin], train))
    clean = clean_answers(answers, any_order=True, normaliser=to_plain_keys, with_blanks=True)
    merged = (
        merge_answers(clean, Merger(model, setting=Setting(own_model=model is tuned)))
        for model in (shipped, tuned)
    )
    scores = [accuracy_by_task(held_out, each.tasks["text"]) for each in merged]
    save_fast(tuned, folder)
    return Comparison("AWAcc", "tasks", 2, *(np.asarray(each, dtype=np.float64) for each in scores))
