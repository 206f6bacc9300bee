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
    fit_plain,
    initial_weights,
    kept,
    minimise,
    stacked,
    target_loss,
)
from crowdtext.merging.weights import Arrays, Model
from crowdtext.merging.workers.crowd import Crowd, crowd_of
from crowdtext.runtime.arrays import Bools, Floats, Ints
from crowdtext.runtime.settings import Settings
from crowdtext.text.normalising import join_words
from crowdtext.text.tokens import to_keys

SLOTS_IN_A_BATCH = 512
RATE, TUNING_RATE = 4e-3, 1e-3
DECAY, TUNING_DECAY = 0.4, 0.1
SIMULATED_SHARE = 0.75
MOST_TUNING_STEPS = 1500
CELL_WIDTH, KIND_WIDTH, HIDDEN_WIDTH = 16, 8, 64


class FastRecipe(Settings):
    """`simulated_steps` come first, and are mostly on simulated tasks."""

    simulated_steps: int = Field(default=0, ge=0)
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
    """A confusion network with its features and its true texts.

    A `teacher`'s probabilities for the candidates count in training as much as the true words do.
    """

    confusion_net: ConfusionNetwork
    features: Features
    truths: list[str]
    teacher: Floats | None = None

    @property
    def targets(self) -> Floats:
        net = self.confusion_net
        is_right = net.grid[net.candidates] == net.truth[net.candidates[0]]
        return np.asarray(is_right if self.teacher is None else (is_right + self.teacher) / 2, np.float32)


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


class _Slots:
    """Those of many batches, padded to one number of answers. A batch that is repeated is kept once."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        distinct = {id(each): each for each in batches}
        voters, start, padded = max(each.confusion_net.voters for each in batches), 0, []
        self._slots: dict[int, Ints] = {}
        for key, each in distinct.items():
            own, extra = each.features, (0, voters - each.confusion_net.voters)
            cells, pools = (
                np.pad(own.cells, ((0, 0), extra, (0, 0))),
                np.pad(own.pools, ((0, 0), (0, 0), extra)),
            )
            padded.append(own._replace(cells=cells, pools=pools, slot=own.slot + start))
            self._slots[key] = np.arange(start, start := start + len(cells))
        joined = (np.ascontiguousarray(np.concatenate(each)) for each in zip(*padded, strict=True))
        self._features = Features(*joined)
        self._targets = np.concatenate([each.targets for each in distinct.values()])
        self._groups = Groups(self._features.slot)

    def outside(self, fold: int, folds: int, batches: Sequence[Batch]) -> Ints:
        own = (self._slots[id(each)][slot_folds(each.confusion_net, folds) != fold] for each in batches)
        return np.concatenate([np.empty(0, dtype=np.int64), *own])

    def loss(self, weights: Weights, slots: Ints) -> torch.Tensor:
        rows, slot = self._groups.rows(slots)
        batch = (self._features.cells[slots], slot, *(each[rows] for each in self._features[2:]))
        logits = candidate_logits(weights, Features(*map(torch.from_numpy, batch)))
        return target_loss(logits, slot, self._targets[rows])


def _fit_folds(
    starts: Sequence[Weights],
    real: list[Batch],
    steps: int,
    rng: np.random.Generator,
    rate: float,
    decay: float,
    simulated: Sequence[Batch] = (),
) -> Arrays:
    slots, made_up = _Slots([*real, *simulated]), int(SIMULATED_SHARE * SLOTS_IN_A_BATCH * bool(simulated))

    def fit(fold: int, start: Weights) -> Arrays:
        sources = [
            (slots.outside(fold, len(starts), real), SLOTS_IN_A_BATCH - made_up),
            (slots.outside(-1, len(starts), simulated), made_up),
        ]

        def loss(weights: Weights) -> torch.Tensor:
            return slots.loss(weights, np.concatenate([rng.choice(*each) for each in sources]))

        return minimise(dict(start), loss, steps, rate, decay)

    return stacked([fit(*each) for each in enumerate(starts)])


def slot_folds(confusion_net: ConfusionNetwork, folds: int) -> Ints:
    """By the task's id, so that all views of a task fall in one fold."""
    return np.array([crc32(str(task).encode()) % folds for task in confusion_net.tasks])[
        confusion_net.slot_task
    ]


def unseen_probabilities(batch: Batch, words: Arrays) -> Floats:
    """For a training task, from the network that never saw it. The others are surer than on users' files."""
    logits, slot = [candidate_logits(each, batch.features) for each in networks(words)], batch.features.slot
    return probabilities(np.choose(slot_folds(batch.confusion_net, len(logits))[slot], logits), slot)


def fit_words(
    recipe: FastRecipe, batches: list[Batch], cache: Path | None = None, simulated: Sequence[Batch] = ()
) -> Arrays:
    """A stack of networks, each of which learns from all folds but one."""
    key = [recipe.model_dump(), list(map(_digest, batches)), list(map(_digest, simulated))]
    return kept(cache, key, lambda: _fit_stack(recipe, batches, simulated))


def distil(words: Arrays, batches: list[Batch], steps: int, seed: int, cache: Path | None = None) -> Arrays:
    """Trained networks after more steps, on batches of which some have a teacher."""
    rng, key = np.random.default_rng(seed), [words, steps, seed, list(map(_digest, batches))]
    return kept(cache, key, lambda: _fit_folds(networks(words), batches, steps, rng, RATE / 2, DECAY))


def _digest(batch: Batch) -> str:
    net = batch.confusion_net
    return str(joblib.hash([*batch.features, batch.targets, net.slot_task, repr(net.tasks)]))


def _fit_stack(recipe: FastRecipe, real: list[Batch], simulated: Sequence[Batch]) -> Arrays:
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
    starts: Sequence[Weights] = [start] * recipe.folds
    if not (simulated and recipe.simulated_steps):
        return _fit_folds(starts, real, recipe.steps, rng, RATE, DECAY)
    starts = networks(_fit_folds(starts, real, recipe.simulated_steps, rng, RATE, DECAY, simulated))
    return _fit_folds(starts, real, recipe.steps, rng, RATE / 2, DECAY)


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
    rng = np.random.default_rng(0)
    words = _fit_folds(networks(model["words"]), batches, steps, rng, TUNING_RATE, TUNING_DECAY)
    return calibrate_fast(words, batches, 0, model["tasks"])
