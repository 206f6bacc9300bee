"""Training `Best` on top of a trained `Fast` and an adapted language model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from crowdtext.aggregation.rescoring.proposals import Predictor
from crowdtext.aggregation.rescoring.ranking import Rescoring
from crowdtext.aggregation.rescoring.sound_alikes import lexicon
from crowdtext.aggregation.rescoring.uncertain_spans import UncertainSpan, find_uncertain_spans, slot_choices
from crowdtext.aggregation.training.fast import fit_confidence
from crowdtext.aggregation.training.optimise import fit_plain
from crowdtext.aggregation.voting.alignment.confusion_network import ConfusionNetwork
from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.aggregation.weights import Arrays, Model
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.files import write_text

_SPANS = TypeAdapter(list[UncertainSpan])
HIDDEN_WIDTH = 32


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


def fit_phrases(batches: list[Rescoring], steps: int, seed: int, cache: Path | None = None) -> Arrays:
    batches = [each for each in batches if each.spans]
    features = [own for each in batches for own in each.features]
    group = np.repeat(np.arange(len(features)), [len(own) for own in features])
    is_right = np.concatenate([each.is_least_wrong() for each in batches])
    return fit_plain(
        np.concatenate(features), is_right, group, hidden=HIDDEN_WIDTH, steps=steps, seed=seed, cache=cache
    )


def calibrate_best(
    phrases: Arrays, batches: list[Rescoring], truths: list[list[str]], seed: int, cache: Path | None = None
) -> Model:
    """The network for phrases, and those for the confidence of each slot and each task."""
    chosen, features_by_slot = zip(*(each.choose(phrases) for each in batches), strict=True)
    is_right = np.concatenate(
        [each.words == each.confusion_net.words[each.confusion_net.truth] for each in chosen]
    )
    slots = fit_plain(
        np.concatenate(features_by_slot),
        is_right,
        hidden=8,
        steps=min(len(is_right) // 10, 2000),
        seed=seed,
        cache=cache,
    )
    tasks = fit_confidence([each.hypothesis(phrases, slots) for each in batches], truths, seed, cache=cache)
    return {"phrases": phrases, "slots": slots, "tasks": tasks}
