"""The three small networks that weigh the recogniser against the crowd."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.merging.scoring.recording.disputes import Comparison, Dispute
from crowdtext.merging.scoring.recording.edits import edits_between
from crowdtext.merging.scoring.recording.evidence import phrase_features, word_features
from crowdtext.merging.scoring.recording.verdicts import choose
from crowdtext.merging.training.optimise import fit_plain, stacked
from crowdtext.merging.weights import Arrays, Model
from crowdtext.runtime.arrays import Bools, Floats, Ints

NETWORKS, HIDDEN, STEPS = 3, 16, 1200


@dataclass(frozen=True)
class Example:
    """A task, the recogniser's `error` in its file, and the keys of its true text."""

    task: Comparison
    error: float
    truth: list[str]

    @cached_property
    def phrases(self) -> list[Floats]:
        return [phrase_features(self.task, each, self.error) for each in self.task.disputes]

    @cached_property
    def words(self) -> Floats:
        return word_features(self.task, self.error)


def fit_listening(examples: Sequence[Example], seed: int = 0, cache: Path | None = None) -> Model:
    def fit(inputs: Floats, is_right: Bools, group: Ints | None = None) -> Arrays:
        fitted = [
            fit_plain(inputs, is_right, group, hidden=HIDDEN, steps=STEPS, seed=own, cache=cache)
            for own in range(NETWORKS * seed, NETWORKS * (seed + 1))
        ]
        return stacked(fitted)

    errors = [_errors(example, dispute) for example in examples for dispute in example.task.disputes]
    phrases = fit(
        np.concatenate([each for example in examples for each in example.phrases]),
        np.concatenate([each == each.min() for each in errors]),
        np.repeat(np.arange(len(errors)), list(map(len, errors))),
    )

    judged, outcomes = [], []
    for example in examples:
        choices = [
            choose(*pair, phrases) for pair in zip(example.task.disputes, example.phrases, strict=True)
        ]
        judged += [row for _, row in choices]
        outcomes.append(_are_right(example, [chosen for chosen, _ in choices]))
    of_phrases, of_words = map(np.concatenate, zip(*outcomes, strict=True))
    agreed = np.concatenate([example.words for example in examples])
    return {"phrases": phrases, "chosen": fit(np.array(judged), of_phrases), "agreed": fit(agreed, of_words)}


def _errors(example: Example, dispute: Dispute) -> Ints:
    """Of the recogniser's text with each option in it."""
    heard, edit = example.task.hearing.words.keys, dispute.edit
    texts = ([*heard[: edit.start], *option.keys, *heard[edit.stop :]] for option in dispute.options)
    return np.array([Levenshtein.distance(text, example.truth) for text in texts])


def _are_right(example: Example, chosen: list[int]) -> tuple[Bools, Bools]:
    """Each dispute's choice, and each agreed word. A missing word counts against its neighbour."""
    task = example.task
    keys, owners, done = [], [], 0  # Owners number the merged words, and then the disputes.
    places: dict[int, int] = {}
    for owner, (dispute, choice) in enumerate(zip(task.disputes, chosen, strict=True), len(task.merged.keys)):
        phrase, place = dispute.options[choice].keys, dispute.merged
        keys += [*task.merged.keys[done : place.start], *phrase]
        owners += [*range(done, place.start), *[owner] * len(phrase)]
        places |= dict.fromkeys(range(len(keys) - len(phrase), len(keys) + 1), owner)
        done = place.stop
    keys += task.merged.keys[done:]
    owners += range(done, len(task.merged.keys))

    is_right = np.ones(len(task.merged.keys) + len(chosen), dtype=bool)
    for edit in edits_between(keys, example.truth):
        beside = (
            [places[edit.start]] if edit.start in places else owners[min(edit.start, len(keys) - 1) :][:1]
        )
        is_right[owners[edit.start : edit.stop] or beside] = False
    return is_right[len(task.merged.keys) :], is_right[task.agreed]
