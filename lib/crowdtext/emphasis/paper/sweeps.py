"""Many training runs at once, on this machine's cores or on a Dask cluster."""

import tempfile
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd
from joblib import delayed

from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, TrainedRun, planned_run
from crowdtext.errors import InputError
from crowdtext.runtime.cache import PackedStep, Step
from crowdtext.runtime.cluster import on_cluster
from crowdtext.runtime.parallel import process_pool
from crowdtext.runtime.progress import progress
from crowdtext.runtime.source_code.fingerprints import can_run_elsewhere

Name = TypeVar("Name", bound=Hashable)


def train_networks(
    architectures: Mapping[Name, Architecture],
    schedule: Schedule,
    seeds: list[int],
    train: Corpus,
    dev: Corpus,
    cache: Path,
    jobs: int = 1,
    scheduler: str = "",
) -> dict[tuple[Name, int], TrainedRun]:
    """Every architecture with every seed, keyed by (name, seed): `jobs` at a time, or at a `scheduler`."""
    runs = {
        (name, seed): planned_run(design, schedule, seed, train, dev, cache)
        for name, design in architectures.items()
        for seed in seeds
    }
    # Two names for one architecture must not train into the same folder at once.
    if todo := list({run.step.folder: run for run in runs.values() if not run.step.finished}.values()):
        if scheduler:
            if not can_run_elsewhere(planned_run):
                raise InputError(
                    "The library has been changed here, but not on the workers. Empty `scheduler`."
                )
            finished = _train_on_cluster(todo, train, dev, cache, scheduler)
        else:
            jobs = jobs if can_run_elsewhere(planned_run) else 1
            parallel = process_pool(jobs, return_as="generator_unordered", batch_size=1)
            finished = parallel(delayed(run.fit)(train, dev) for run in todo)
        for _ in progress(finished, "Training runs", len(todo)):
            pass
    for run in runs.values():
        run.step.reread()
    return runs


def _train_on_cluster(
    runs: list[TrainedRun], train: Corpus, dev: Corpus, cache: Path, scheduler: str
) -> Iterator[Step]:
    """The workers share no disk with this machine, so the features go out and the results come back."""
    corpora = [(corpus.words, corpus.step.packed()) for corpus in (train, dev)]
    for packed in on_cluster(scheduler, partial(_train_packed, corpora), (run.step.packed() for run in runs)):
        yield packed.unpack(cache)


def _train_packed(corpora: list[tuple[pd.DataFrame, PackedStep]], packed: PackedStep) -> PackedStep:
    with tempfile.TemporaryDirectory() as scratch:
        run = TrainedRun(packed.unpack(Path(scratch)))
        run.fit(*(Corpus(words, features.unpack(Path(scratch))) for words, features in corpora))
        return run.step.packed()
