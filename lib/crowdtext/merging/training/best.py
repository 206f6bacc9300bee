"""Training `Best` on top of a trained `Fast` and the adapted models."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crowdtext.errors import InputError
from crowdtext.merging.scoring.language_models.ranking import Rescoring, calibrated
from crowdtext.merging.training.fast import fit_confidence, slot_folds
from crowdtext.merging.training.optimise import fit_plain, stacked
from crowdtext.merging.weights import Arrays, Model
from crowdtext.runtime.arrays import Floats, Ints

HIDDEN_WIDTH, FOLDS = 16, 4


def folds_of(rescoring: Rescoring) -> Ints:
    return slot_folds(rescoring.confusion_net, FOLDS)


def fit_phrases(
    batches: Sequence[Rescoring], steps: int, seed: int, cache: Path | None = None, hidden: int = HIDDEN_WIDTH
) -> Arrays:
    """A stack of networks, each of which skips one fold of the tasks."""
    batches = [each for each in batches if each.spans]
    fold_of_span = [fold for each in batches for fold in folds_of(each)[[own.start for own in each.spans]]]
    if len(set(fold_of_span)) < 2:
        raise InputError("Too few tasks have an uncertain span to learn from. Rescore more tasks.")
    features = [own for each in batches for own in each.features]
    span = np.repeat(np.arange(len(features)), [len(own) for own in features])
    fold = np.array(fold_of_span)[span]
    inputs, is_right = np.concatenate(features), np.concatenate([each.is_least_wrong() for each in batches])

    def fit(left_out: int) -> Arrays:
        rows = fold != left_out
        group = np.unique(span[rows], return_inverse=True)[1]
        return fit_plain(
            inputs[rows], is_right[rows], group, hidden=hidden, steps=steps, seed=seed + left_out, cache=cache
        )

    return stacked(list(map(fit, range(FOLDS))))


def calibrate_best(
    phrases: Arrays,
    batches: Sequence[Rescoring],
    truths: list[list[str]],
    seed: int,
    cache: Path | None = None,
    left_out: int | None = None,
) -> Model:
    """The networks for phrases, and those for the confidence of each slot and each task.

    The last two skip the fold `left_out`, so that it can test them.
    """
    choices = [each.choose(phrases, folds=folds_of(each)) for each in batches]
    is_used = [folds_of(each) != left_out for each in batches]
    used = np.concatenate(is_used)
    is_right = np.concatenate(
        [each.words == each.confusion_net.words[each.confusion_net.truth] for each, _ in choices]
    )[used]
    inputs = np.concatenate([features for _, features in choices])[used]
    slots = fit_plain(
        inputs, is_right, hidden=8, steps=min(len(is_right) // 10, 2000), seed=seed, cache=cache
    )
    used_tasks = np.concatenate(
        [own[each.confusion_net.task_starts] for own, each in zip(is_used, batches, strict=True)]
    )
    hypotheses = [calibrated(*each, slots) for each in choices]
    tasks = fit_confidence(hypotheses, truths, seed, cache=cache, only=used_tasks)
    return {"phrases": phrases, "slots": slots, "tasks": tasks}


def as_teacher(rescoring: Rescoring, phrases: Arrays) -> Floats:
    """Each candidate word's probability after rescoring, by the networks that skipped its task's fold."""
    net, probability = rescoring.confusion_net, rescoring.probability.copy()
    words, starts = (
        net.words[net.grid[net.candidates]],
        np.searchsorted(net.candidates[0], range(len(net.grid) + 1)),
    )
    for span, belief in rescoring.beliefs(phrases, folds_of(rescoring)):
        for slot, column in enumerate(np.array(span.phrases, dtype=object).T, span.start):
            rows = slice(starts[slot], starts[slot + 1])
            probability[rows] = probability[rows].sum() * belief @ (column[:, None] == words[rows])
    return probability
