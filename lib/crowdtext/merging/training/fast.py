"""Training `Fast`: the network that chooses words, then the one that gives each task a confidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import joblib
import numpy as np
import pandas as pd
import torch
from pydantic import Field

from crowdtext.merging.alignment.confusion_network import (
    ConfusionNetwork,
    build_confusion_network,
    parts,
)
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.scoring.english.features import Features, extract
from crowdtext.merging.scoring.english.word_facts import KINDS
from crowdtext.merging.scoring.network import Weights, candidate_logits, networks, probabilities
from crowdtext.merging.training.corruptions import with_spam
from crowdtext.merging.training.optimise import (
    Groups,
    choice_loss,
    fit_plain,
    initial_weights,
    kept,
    minimise,
    stacked,
)
from crowdtext.merging.weights import Arrays, Model
from crowdtext.merging.workers.crowd import Crowd, crowd_of
from crowdtext.runtime.arrays import Bools, Floats, Ints
from crowdtext.runtime.settings import Settings
from crowdtext.text.normalising import join_words
from crowdtext.text.tokens import to_keys

SLOTS_IN_A_BATCH = 512
RATE, TUNING_RATE = 4e-3, 1e-3
MOST_TUNING_STEPS = 1500
CELL_WIDTH, KIND_WIDTH, HIDDEN_WIDTH = 16, 8, 64


class FastRecipe(Settings):
    steps: int = Field(default=4000, gt=0)
    folds: int = Field(default=4, ge=2)
    seed: int = Field(default=0, ge=0)


def fewer_answers(answers: pd.DataFrame, counts: Sequence[int], rng: np.random.Generator) -> pd.DataFrame:
    """For each task a random few of its answers: as many as one of `counts`."""
    shuffled = answers.iloc[rng.permutation(len(answers))]
    task, tasks = pd.factorize(shuffled["task"])
    return shuffled[shuffled.groupby("task").cumcount() < rng.choice(counts, len(tasks))[task]]


def augmentations(answers: pd.DataFrame, rng: np.random.Generator) -> Iterator[Crowd]:
    """One file as users might bring it: whole, thinner, without workers, spammed, and in another language."""
    yield crowd_of(answers)
    yield crowd_of(fewer_answers(answers, [1, 2, 2, 3, 3, 3, 4, 5], rng))
    yield crowd_of(with_spam(fewer_answers(answers, [3, 5, 5, 6, 6, 7], rng), rng))
    yield crowd_of(fewer_answers(answers, [2, 3, 5, 7, 7], rng).drop(columns="worker"))
    foreign = crowd_of(fewer_answers(answers, [1, 2, 3, 3, 5, 5, 7, 7], rng))
    yield replace(foreign, answers=foreign.answers.assign(english=False))


@dataclass(frozen=True)
class Batch:
    """A confusion network with its features and its true texts."""

    confusion_net: ConfusionNetwork
    features: Features
    truths: list[str]


def make_batches(crowds: Iterable[Crowd], truths: "pd.Series[str]") -> list[Batch]:
    """The tasks that have `truths`. The others have only helped to weigh the workers."""
    texts = truths.map(to_keys).to_dict()
    confusion_nets = (
        build_confusion_network(*part, texts) for crowd in crowds for part in parts(crowd.only(truths.index))
    )
    return [
        Batch(each, extract(each), [join_words([texts[task]]) for task in each.tasks])
        for each in confusion_nets
    ]


def _joined(batches: list[Batch]) -> tuple[Features, Bools]:
    """All the features, padded to one number of answers, and whether each candidate is the true word."""
    voters, first_slot = max(each.confusion_net.voters for each in batches), 0
    padded, is_right = [], []
    for each in batches:
        (slot, answer), extra = each.confusion_net.candidates, (0, voters - each.confusion_net.voters)
        padded.append(
            each.features._replace(
                cells=np.pad(each.features.cells, ((0, 0), extra, (0, 0))),
                pools=np.pad(each.features.pools, ((0, 0), (0, 0), extra)),
                slot=slot + first_slot,
            )
        )
        is_right.append(each.confusion_net.grid[slot, answer] == each.confusion_net.truth[slot])
        first_slot += len(each.confusion_net.grid)
    joined = (np.ascontiguousarray(np.concatenate(each)) for each in zip(*padded, strict=True))
    return Features(*joined), np.concatenate(is_right)


def _fit_words(
    weights: Arrays,
    features: Features,
    is_right: Bools,
    usable: Ints,
    steps: int,
    rng: np.random.Generator,
    rate: float = RATE,
) -> Arrays:
    """Learn from the `usable` slots."""
    groups = Groups(features.slot)

    def loss(tensors: Weights) -> torch.Tensor:
        slots = rng.choice(usable, SLOTS_IN_A_BATCH)
        rows, slot = groups.rows(slots)
        batch = (features.cells[slots], slot, *(each[rows] for each in features[2:]))
        return choice_loss(
            candidate_logits(tensors, Features(*map(torch.from_numpy, batch))), slot, is_right[rows]
        )

    return minimise(weights, loss, steps, rate, decay=0.1)


def slot_folds(confusion_net: ConfusionNetwork, folds: int) -> Ints:
    """By the task's id, so that all views of a task fall in one fold."""
    return np.array([crc32(str(task).encode()) % folds for task in confusion_net.tasks])[
        confusion_net.slot_task
    ]


def unseen_probabilities(batch: Batch, words: Arrays) -> Floats:
    """For a training task, from the network that never saw it. The others are surer than on users' files."""
    logits, slot = [candidate_logits(each, batch.features) for each in networks(words)], batch.features.slot
    return probabilities(np.choose(slot_folds(batch.confusion_net, len(logits))[slot], logits), slot)


def fit_words(recipe: FastRecipe, batches: list[Batch], cache: Path | None = None) -> Arrays:
    """A stack of networks, each of which learns from all folds but one."""
    return kept(
        cache, [recipe.model_dump(), list(map(_digest, batches))], lambda: _fit_stack(recipe, batches)
    )


def _digest(batch: Batch) -> str:
    confusion_net = batch.confusion_net
    return str(
        joblib.hash(
            [
                *batch.features,
                confusion_net.grid,
                confusion_net.truth,
                confusion_net.slot_task,
                repr(confusion_net.tasks),
            ]
        )
    )


def _fit_stack(recipe: FastRecipe, real: list[Batch]) -> Arrays:
    rng, shapes = np.random.default_rng(recipe.seed), real[0].features
    layers = {
        "cell": (shapes.cells.shape[2], CELL_WIDTH),
        "candidate": (shapes.candidates.shape[1], HIDDEN_WIDTH),
        "pool": (shapes.pools.shape[1] * CELL_WIDTH, HIDDEN_WIDTH),
        "kind": (shapes.kinds.shape[1] * KIND_WIDTH, HIDDEN_WIDTH),
        "hidden": (HIDDEN_WIDTH, HIDDEN_WIDTH),
        "output": (HIDDEN_WIDTH, 1),
    }
    start = initial_weights(layers, rng)
    start["kinds"] = rng.normal(0, 0.1, (KINDS, KIND_WIDTH)).astype(np.float32)
    return _fit_folds([start] * recipe.folds, real, recipe.steps, rng, RATE)


def _fit_folds(
    starts: Sequence[Weights], real: list[Batch], steps: int, rng: np.random.Generator, rate: float
) -> Arrays:
    features, is_right = _joined(real)
    fold = np.concatenate([slot_folds(each.confusion_net, len(starts)) for each in real])
    trained = [
        _fit_words(dict(start), features, is_right, np.flatnonzero(fold != left_out), steps, rng, rate)
        for left_out, start in enumerate(starts)
    ]
    return stacked(trained)


def fit_confidence(
    hypotheses: list[Hypothesis],
    truths: list[list[str]],
    seed: int,
    start: Arrays | None = None,
    cache: Path | None = None,
    only: Bools | slice = slice(None),
) -> Arrays:
    texts = [text for hypothesis in hypotheses for text in hypothesis.texts().values()]
    is_right = np.array(texts, dtype=object) == np.concatenate(truths, dtype=object)
    inputs = np.concatenate([hypothesis.task_features() for hypothesis in hypotheses])
    steps = min(len(texts) // (20 if start else 2) + 1, 1500)
    return fit_plain(inputs[only], is_right[only], hidden=8, steps=steps, seed=seed, start=start, cache=cache)


def calibrate_fast(
    words: Arrays, batches: list[Batch], seed: int, start: Arrays | None = None, cache: Path | None = None
) -> Model:
    """The whole model: the networks for words, and the one for each task's confidence."""
    hypotheses = [
        likeliest_hypothesis(each.confusion_net, unseen_probabilities(each, words)) for each in batches
    ]
    truths = [each.truths for each in batches]
    return {"words": words, "tasks": fit_confidence(hypotheses, truths, seed, start, cache)}


def tune_fast(model: Model, batches: list[Batch]) -> Model:
    """A trained model after two passes over more batches, so that a few of them move it only a little."""
    slots = sum(len(each.confusion_net.grid) for each in batches)
    steps = min(2 * slots // SLOTS_IN_A_BATCH + 1, MOST_TUNING_STEPS)
    words = _fit_folds(networks(model["words"]), batches, steps, np.random.default_rng(0), TUNING_RATE)
    return calibrate_fast(words, batches, 0, model["tasks"])
