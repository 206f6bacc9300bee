"""Training `Fast`: the network that chooses words, then the one that gives each task a confidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import joblib
import numpy as np
import pandas as pd
import torch
from pydantic import Field

from crowdtext.aggregation.text import join_words
from crowdtext.aggregation.tokens import to_keys
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints
from crowdtext.aggregation.voting.features import KINDS, Features, extract
from crowdtext.aggregation.voting.lattice import Lattice, build_lattice, parts
from crowdtext.aggregation.voting.network import Weights, candidate_logits, networks, probabilities
from crowdtext.aggregation.voting.optimise import (
    Groups,
    choice_loss,
    fit_plain,
    initial_weights,
    kept,
    minimise,
)
from crowdtext.aggregation.voting.reading import Reading, likeliest_reading
from crowdtext.aggregation.voting.synthetic import with_spam
from crowdtext.aggregation.voting.trust import Crowd, crowd_of
from crowdtext.aggregation.voting.weights import Arrays, Model
from crowdtext.settings import Settings

SLOTS_IN_A_BATCH = 512
RATE, TUNING_RATE = 4e-3, 1e-3
MOST_TUNING_STEPS = 1500
CELL_WIDTH, KIND_WIDTH, HIDDEN_WIDTH = 16, 8, 64


class FastRecipe(Settings):
    steps: int = Field(default=4000, gt=0)
    synthetic_steps: int = Field(default=0, ge=0)
    folds: int = Field(default=4, ge=2)
    seed: int = Field(default=0, ge=0)


def fewer_answers(answers: pd.DataFrame, counts: Sequence[int], rng: np.random.Generator) -> pd.DataFrame:
    """For each task a random few of its answers: as many as one of `counts`."""
    shuffled = answers.iloc[rng.permutation(len(answers))]
    task, tasks = pd.factorize(shuffled["task"])
    return shuffled[shuffled.groupby("task").cumcount() < rng.choice(counts, len(tasks))[task]]


def views(answers: pd.DataFrame, rng: np.random.Generator) -> Iterator[Crowd]:
    """One file as users might bring it: whole, thinner, without workers, spammed, and in another language."""
    yield crowd_of(answers)
    yield crowd_of(fewer_answers(answers, [1, 2, 2, 3, 3, 3, 4, 5], rng))
    yield crowd_of(with_spam(fewer_answers(answers, [3, 5, 5, 6, 6, 7], rng), rng))
    yield crowd_of(fewer_answers(answers, [2, 3, 5, 7, 7], rng).drop(columns="worker"))
    foreign = crowd_of(fewer_answers(answers, [1, 2, 3, 3, 5, 5, 7, 7], rng))
    yield Crowd(foreign.answers.assign(english=False), foreign.traits, foreign.tasks_with)


@dataclass(frozen=True)
class Lesson:
    """A lattice with its features and its true texts."""

    lattice: Lattice
    features: Features
    truths: list[str]


def lessons(crowds: Iterable[Crowd], truths: "pd.Series[str]", phonetics: bool = True) -> list[Lesson]:
    """The tasks that have `truths`. The others have only helped to judge the workers."""
    texts = truths.map(to_keys).to_dict()
    lattices = (build_lattice(*part, texts) for crowd in crowds for part in parts(crowd.only(truths.index)))
    return [
        Lesson(each, extract(each, phonetics), [join_words([texts[task]]) for task in each.tasks])
        for each in lattices
    ]


def _joined(taught: list[Lesson]) -> tuple[Features, Bools]:
    """All the features, padded to one number of answers, and whether each candidate is the true word."""
    voters, first_slot = max(each.lattice.voters for each in taught), 0
    padded, is_right = [], []
    for each in taught:
        (slot, answer), extra = each.lattice.candidates, (0, voters - each.lattice.voters)
        padded.append(
            each.features._replace(
                cells=np.pad(each.features.cells, ((0, 0), extra, (0, 0))),
                pools=np.pad(each.features.pools, ((0, 0), (0, 0), extra)),
                slot=slot + first_slot,
            )
        )
        is_right.append(each.lattice.grid[slot, answer] == each.lattice.truth[slot])
        first_slot += len(each.lattice.grid)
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


def _slot_folds(lattice: Lattice, folds: int) -> Ints:
    """By the task's id, so that all views of a task fall in one fold."""
    return np.array([crc32(str(task).encode()) % folds for task in lattice.tasks])[lattice.slot_task]


def unseen_probabilities(lesson: Lesson, words: Arrays) -> Floats:
    """For a training task, from the network that never saw it. The others are surer than on users' files."""
    logits, slot = [candidate_logits(each, lesson.features) for each in networks(words)], lesson.features.slot
    return probabilities(np.choose(_slot_folds(lesson.lattice, len(logits))[slot], logits), slot)


def fit_words(
    recipe: FastRecipe, real: list[Lesson], synthetic: list[Lesson], cache: Path | None = None
) -> Arrays:
    """A stack of networks. All learn from the synthetic tasks, then each from all real folds but one."""
    inputs = [[_digest(each) for each in taught] for taught in (real, synthetic)]
    return kept(cache, [recipe.model_dump(), inputs], lambda: _fit_stack(recipe, real, synthetic))


def _digest(lesson: Lesson) -> str:
    lattice = lesson.lattice
    return str(
        joblib.hash([*lesson.features, lattice.grid, lattice.truth, lattice.slot_task, repr(lattice.tasks)])
    )


def _fit_stack(recipe: FastRecipe, real: list[Lesson], synthetic: list[Lesson]) -> Arrays:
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
    if recipe.synthetic_steps:
        features, is_right = _joined(synthetic)
        start = _fit_words(
            start, features, is_right, np.arange(len(features.cells)), recipe.synthetic_steps, rng
        )
    return _fit_folds([start] * recipe.folds, real, recipe.steps, rng, RATE)


def _fit_folds(
    starts: Sequence[Weights], real: list[Lesson], steps: int, rng: np.random.Generator, rate: float
) -> Arrays:
    features, is_right = _joined(real)
    fold = np.concatenate([_slot_folds(each.lattice, len(starts)) for each in real])
    trained = [
        _fit_words(dict(start), features, is_right, np.flatnonzero(fold != left_out), steps, rng, rate)
        for left_out, start in enumerate(starts)
    ]
    return {name: np.stack([each[name] for each in trained]) for name in starts[0]}


def fit_confidence(
    readings: list[Reading],
    truths: list[list[str]],
    seed: int,
    start: Arrays | None = None,
    cache: Path | None = None,
) -> Arrays:
    texts = [text for reading in readings for text in reading.texts().values()]
    is_right = np.array(texts, dtype=object) == np.concatenate(truths, dtype=object)
    inputs = np.concatenate([reading.task_features() for reading in readings])
    steps = min(len(texts) // (20 if start else 2) + 1, 1500)
    return fit_plain(inputs, is_right, hidden=8, steps=steps, seed=seed, start=start, cache=cache)


def calibrate_fast(
    words: Arrays, taught: list[Lesson], seed: int, start: Arrays | None = None, cache: Path | None = None
) -> Model:
    """The whole model: the networks for words, and the one for each task's confidence."""
    readings = [likeliest_reading(each.lattice, unseen_probabilities(each, words)) for each in taught]
    truths = [each.truths for each in taught]
    return {"words": words, "tasks": fit_confidence(readings, truths, seed, start, cache)}


def tune_fast(model: Model, taught: list[Lesson]) -> Model:
    """A trained model after two passes over more lessons, so that a few of them move it only a little."""
    slots = sum(len(each.lattice.grid) for each in taught)
    steps = min(2 * slots // SLOTS_IN_A_BATCH + 1, MOST_TUNING_STEPS)
    words = _fit_folds(networks(model["words"]), taught, steps, np.random.default_rng(0), TUNING_RATE)
    return calibrate_fast(words, taught, 0, model["tasks"])
