"""Training `Best` on top of a trained `Fast` and an adapted language model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from crowdtext.errors import InputError
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.proposals import Predictor
from crowdtext.merging.scoring.language_models.ranking import Rescoring, calibrated
from crowdtext.merging.scoring.language_models.sound_alikes import lexicon
from crowdtext.merging.scoring.language_models.uncertain_spans import (
    UncertainSpan,
    find_uncertain_spans,
    slot_choices,
)
from crowdtext.merging.training.fast import fit_confidence, slot_folds
from crowdtext.merging.training.optimise import fit_plain, stacked
from crowdtext.merging.weights import Arrays, Model
from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.runtime.cache import Step, code_behind, fingerprint
from crowdtext.runtime.files import write_text

_SPANS = TypeAdapter(list[UncertainSpan])
HIDDEN_WIDTH, FOLDS = 16, 4


class NoLanguageModel:
    """For an ablation: it expects each word as often as English has it, and scores every text alike."""

    def score(self, texts: list[str]) -> Floats:
        return np.zeros((len(texts), 2))

    def next_words(self, texts: list[str]) -> Iterator[tuple[int, Floats]]:
        return ((index, lexicon()[1]) for index in range(len(texts)))


def kept_rescoring(
    confusion_net: ConfusionNetwork, probability: Floats, predictor: Predictor, step: Step
) -> Rescoring:
    """The uncertain spans are kept in the predictor's own `step`, so that a run resumes."""
    key = [
        code_behind(find_uncertain_spans),
        slot_choices(confusion_net, probability),
        confusion_net.slot_task.tolist(),
        confusion_net.is_english.tolist(),
    ]
    path = step.folder / f"{fingerprint(key)}.json"
    if not path.exists():
        step.start_clock()
        write_text(
            path, _SPANS.dump_json(find_uncertain_spans(confusion_net, probability, predictor)).decode()
        )
        step.log_time()
    return Rescoring(confusion_net, probability, _SPANS.validate_json(path.read_bytes()))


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
