"""Training beside plain float32 loops over random batches: the sigma sweep, and BART in two profiles."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation import Bart
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune, training_pairs
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.protocol import Tasks, load_split
from crowdtext.emphasis import read_semeval
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import runs_folder
from tools.bench import plain
from tools.bench.loopback import loopback_cluster
from tools.bench.ratios import in_turns, profile_parameters, ratio_table

PLAIN = "Plain float32 loop"
SIGMAS, SEEDS = [0.0, 0.77], [0, 1]
SCHEDULE = Schedule(max_epochs=4, patience=4, precision="auto")
# It has BART-large's architecture, and comes as safetensors.
LARGE_BART = "facebook/bart-large-cnn"
Timed = tuple[int, float, None]


def _corpora() -> tuple[Corpus, Corpus, int]:
    """With the number of sentences that the sweep trains on."""
    train, dev = (
        Corpus.encode(words, "google-bert/bert-base-cased", "max", runs_folder("cpu") / "cache")
        for words in (read_semeval(locate(f"semeval2020/{name}.txt")) for name in ("train", "dev"))
    )
    return train, dev, train.words["sentence"].nunique() * SCHEDULE.max_epochs * len(SIGMAS) * len(SEEDS)


def plain_sweep() -> Timed:
    (train, dev, items), started = _corpora(), time.perf_counter()
    for sigma in SIGMAS:
        for seed in SEEDS:
            rng, count = np.random.default_rng(seed), train.words["sentence"].nunique()
            epochs = [
                plain.random_batches(count, SCHEDULE.batch_size, rng) for _ in range(SCHEDULE.max_epochs)
            ]
            plain.train_network(Architecture(sigma=sigma), SCHEDULE, seed, train, dev, epochs)
    return items, time.perf_counter() - started, None


def sweep(scheduler: str = "") -> Timed:
    (train, dev, items), started = _corpora(), time.perf_counter()
    jobs = profile_parameters("cpu", "03_crowd_init_ablation")["jobs"]
    with tempfile.TemporaryDirectory() as cache:
        designs = {sigma: Architecture(sigma=sigma) for sigma in SIGMAS}
        train_networks(designs, SCHEDULE, SEEDS, train, dev, Path(cache), jobs, scheduler)
    return items, time.perf_counter() - started, None


def sweep_on_dask() -> Timed:
    with loopback_cluster() as cluster:
        return sweep(cluster.address)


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
    pairs, seq2seq = training_pairs(tasks, recipe.shuffles, recipe.seed), Seq2Seq(recipe.model)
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
    _corpora()
    sweeps = {PLAIN: plain_sweep, "crowdtext": sweep, "crowdtext on 2 Dask workers": sweep_on_dask}
    barts = {PLAIN: plain_bart, "crowdtext": bart}
    return ratio_table(
        {
            "Sigma sweep": in_turns(sweeps, [[]])[0],
            "BART-base, cpu profile": in_turns(barts, [["cpu", start, 40] for start in (0, 40, 80)])[0],
            "BART-large, paper profile": in_turns(barts, [["paper", 0, 16]])[0],
        }
    )
