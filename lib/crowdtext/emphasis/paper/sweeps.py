"""Many training runs at once, on this machine's cores or on a Dask cluster."""

import tempfile
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from crowdtext.emphasis.paper.features import Corpus
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, TrainedRun, planned_run
from crowdtext.runtime.cache import PackedStep, Step
from crowdtext.runtime.jobs import map_jobs
from crowdtext.runtime.progress import progress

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
        finished = (
            _train_on_cluster(todo, train, dev, cache, scheduler)
            if scheduler
            else map_jobs(partial(TrainedRun.fit, train=train, dev=dev), todo, jobs)
        )
        for _ in progress(finished, "Training runs", len(todo)):
            pass
    for run in runs.values():
        run.step.reread()
    return runs


def _train_on_cluster(
    runs: list[TrainedRun], train: Corpus, dev: Corpus, cache: Path, scheduler: str
) -> Iterator[Step]:
    """The workers share no disk with this machine, so the features go out and the results come back."""
    corpora = [(type(corpus), corpus.words, corpus.step.packed()) for corpus in (train, dev)]
    steps = (run.step.packed() for run in runs)
    for packed in map_jobs(partial(_train_packed, corpora), steps, scheduler=scheduler):
        yield packed.unpack(cache)


def _train_packed(
    corpora: list[tuple[type[Corpus], pd.DataFrame, PackedStep]], packed: PackedStep
) -> PackedStep:
    with tempfile.TemporaryDirectory() as scratch:
        run = TrainedRun(packed.unpack(Path(scratch)))
        run.fit(*(kind(words, features.unpack(Path(scratch))) for kind, words, features in corpora))
        return run.step.packed()
