"""Training `Best` on top of a trained `Fast` and an adapted language model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.aggregation.voting.doubts import Doubt, find_doubts, slot_choices
from crowdtext.aggregation.voting.lattice import Lattice
from crowdtext.aggregation.voting.optimise import fit_plain
from crowdtext.aggregation.voting.proposals import Predictor
from crowdtext.aggregation.voting.rescoring import Rescoring
from crowdtext.aggregation.voting.sound_alikes import lexicon
from crowdtext.aggregation.voting.train_fast import fit_confidence
from crowdtext.aggregation.voting.weights import Arrays, Model
from crowdtext.cache import Step, fingerprint
from crowdtext.files import write_text

_DOUBTS = TypeAdapter(list[Doubt])
HIDDEN_WIDTH = 32


class NoLanguageModel:
    """For an ablation: it expects each word as often as English has it, and scores every text alike."""

    def score(self, texts: list[str]) -> Floats:
        return np.zeros((len(texts), 2))

    def next_words(self, texts: list[str]) -> Iterator[tuple[int, Floats]]:
        return ((index, lexicon()[1]) for index in range(len(texts)))


def kept_rescoring(lattice: Lattice, probability: Floats, predictor: Predictor, step: Step) -> Rescoring:
    """The doubts are kept in the predictor's own `step`, so that a run resumes."""
    key = [slot_choices(lattice, probability), lattice.slot_task.tolist(), lattice.is_english.tolist()]
    path = step.folder / f"{fingerprint(key)}.json"
    if not path.exists():
        step.start_clock()
        write_text(path, _DOUBTS.dump_json(find_doubts(lattice, probability, predictor)).decode())
        step.log_time()
    return Rescoring(lattice, probability, _DOUBTS.validate_json(path.read_bytes()))


def fit_phrases(taught: list[Rescoring], steps: int, seed: int, cache: Path | None = None) -> Arrays:
    taught = [each for each in taught if each.doubts]
    features = [own for each in taught for own in each.features]
    group = np.repeat(np.arange(len(features)), [len(own) for own in features])
    is_right = np.concatenate([each.is_least_wrong() for each in taught])
    return fit_plain(
        np.concatenate(features), is_right, group, hidden=HIDDEN_WIDTH, steps=steps, seed=seed, cache=cache
    )


def calibrate_best(
    phrases: Arrays, taught: list[Rescoring], truths: list[list[str]], seed: int, cache: Path | None = None
) -> Model:
    """The network for phrases, and those for the confidence of each slot and each task."""
    chosen, judged = zip(*(each.choose(phrases) for each in taught), strict=True)
    is_right = np.concatenate([each.words == each.lattice.words[each.lattice.truth] for each in chosen])
    slots = fit_plain(
        np.concatenate(judged),
        is_right,
        hidden=8,
        steps=min(len(is_right) // 10, 2000),
        seed=seed,
        cache=cache,
    )
    tasks = fit_confidence([each.reading(phrases, slots) for each in taught], truths, seed, cache=cache)
    return {"phrases": phrases, "slots": slots, "tasks": tasks}
