"""The sigma sweep, beside a plain float32 loop over random batches with torch's own GRU."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from crowdtext.emphasis import read_semeval
from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import runs_folder
from tools.bench import plain
from tools.bench.loopback import loopback_cluster
from tools.bench.ratios import PLAIN, Timed, in_turns, profile_parameters, ratio_table

SIGMAS, SEEDS = [0.0, 0.77], [0, 1]
SCHEDULE = Schedule(max_epochs=4, patience=4, precision="auto")


def _corpora() -> tuple[Corpus, Corpus, int]:
    """With the number of sentences that the sweep trains on."""
    train, dev = (
        Corpus.encode(words, "google-bert/bert-base-cased", "max", runs_folder("cpu") / "cache")
        for words in (read_semeval(locate(f"semeval2020/{name}.txt")) for name in ("train", "dev"))
    )
    return train, dev, train.words["sentence"].nunique() * SCHEDULE.max_epochs * len(SIGMAS) * len(SEEDS)


@patch("crowdtext.emphasis.paper.network.run_gru", plain.run_gru)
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


def bench(scratch: Path) -> pd.DataFrame:
    _corpora()
    ways = {PLAIN: plain_sweep, "crowdtext": sweep, "crowdtext on 2 Dask workers": sweep_on_dask}
    return ratio_table({"Sigma sweep": in_turns(ways, [[]])[0]})
