"""BART's training in two profiles, beside a plain float32 loop over random batches."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation import Bart
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune, training_pairs
from crowdtext.aggregation.protocol import Tasks, load_split
from crowdtext.lab.datasets import locate
from tools.bench import plain
from tools.bench.ratios import PLAIN, Timed, in_turns, profile_parameters, ratio_table

# It has BART-large's architecture, and comes as safetensors.
LARGE_BART = "facebook/bart-large-cnn"


def _recipe_and_tasks(profile: str, start: int, count: int) -> tuple[Recipe, Tasks]:
    recipe = Recipe.picked_from(profile_parameters(profile, "05_bart_aggregation"))
    model = LARGE_BART if profile == "paper" else recipe.model
    train = load_split("compact", locate).train
    return (
        recipe.but(model=model, epochs=1, evaluations=1, precision="auto"),
        train.only(train.truths.index[start : start + count]),
    )


def plain_bart(profile: str, start: int, count: int) -> Timed:
    recipe, tasks = _recipe_and_tasks(profile, start, count)
    pairs, seq2seq = training_pairs(tasks, recipe.shuffles, recipe.seed), recipe.pretrained(bfloat16=False)
    batches = plain.random_batches(len(pairs), recipe.batch_size, np.random.default_rng(recipe.seed))
    started = time.perf_counter()
    plain.fine_tune(seq2seq, recipe, pairs, batches)
    return len(pairs), time.perf_counter() - started, None


def bart(profile: str, start: int, count: int) -> Timed:
    """Only the training steps are timed. The model then merges a task as its profile says, to test that."""
    recipe, tasks = _recipe_and_tasks(profile, start, count)
    decoding, select = profile_parameters(profile, "05_bart_aggregation"), tasks.first(1)
    with tempfile.TemporaryDirectory() as scratch:
        tuned = fine_tune(recipe, tasks, select, Path(scratch))
        save_bart(tuned.decoder().seq2seq, Path(scratch, "model"), decoding["beams"], decoding["orders"])
        Bart(Path(scratch, "model")).fit(select.answers)
        return count * recipe.shuffles, float(tuned.history["seconds"].sum()), None


def bench(scratch: Path) -> pd.DataFrame:
    barts = {PLAIN: plain_bart, "crowdtext": bart}
    return ratio_table(
        {
            "BART-base, cpu profile": in_turns(barts, [["cpu", start, 40] for start in (0, 40, 80)])[0],
            "BART-large, paper profile": in_turns(barts, [["paper", 0, 16]])[0],
        }
    )
