"""Notebook 06's training of `best`, and the lesser designs that it is compared with."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path

import pandas as pd

from crowdtext.lab import merging_trials as trials
from crowdtext.lab.merging_tasks import KeptModel, RescoredTasks
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis
from crowdtext.merging.merger import Merger
from crowdtext.merging.scoring.language_models.ranking import Rescoring, first_pass
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.scoring.language_models.uncertain_spans import questions_about
from crowdtext.merging.training.adapter import Adapted
from crowdtext.merging.training.best import (
    FOLDS,
    HIDDEN_WIDTH,
    as_teacher,
    calibrate_best,
    fit_phrases,
    folds_of,
)
from crowdtext.merging.training.fast import Batch, unseen_probabilities
from crowdtext.merging.weights import Arrays, Model
from crowdtext.runtime.arrays import Floats

MISSPELT_REPEATS = 4  # Or the real names, in which every proposal is wrong, would drown them out.
LABELS = {"whole": "{}", "thin": "{}, fewer answers", "misspelt": "{}, misspelt"}


def without_scores(rescoring: Rescoring, *models: str) -> Rescoring:
    lesser = Rescoring(rescoring.confusion_net, rescoring.probability, rescoring.spans, {})
    lesser.described = [
        {name: each for name, each in own.items() if not name.startswith(models)}
        for own in rescoring.described
    ]
    return lesser


def without_proposals(rescoring: Rescoring) -> Rescoring:
    is_typed = [own["proposal"] == 0 for own in rescoring.described]
    spans = [
        replace(span, phrases=list(compress(span.phrases, own)))
        for span, own in zip(rescoring.spans, is_typed, strict=True)
    ]
    lesser = Rescoring(rescoring.confusion_net, rescoring.probability, spans, {})
    lesser.features = [each[own] for each, own in zip(rescoring.features, is_typed, strict=True)]
    return lesser


class TrainedBest:
    """Fits each pass's networks for phrases, in `steps` and half as many, and then their confidences.

    `runs` are those of the three adapters. BART's is over the rivals of the `tasks`.
    """

    def __init__(
        self,
        tasks: RescoredTasks,
        runs: dict[str, Adapted],
        precision: str,
        steps: int,
        seed: int,
        cache: Path,
    ) -> None:
        self._tasks, self._steps, self._seed, self._cache = tasks, steps, seed, cache
        self.models = {name: KeptModel(run, precision, cache) for name, run in runs.items()}
        self._scorers = {name: self.models[name] for name in ("BART", "small model")}
        self._first_passes, by_bart = [], tasks.rivals.unseen_scores(runs["BART"])
        for part, spans, own in zip(tasks.parts, tasks.spans, by_bart, strict=True):
            net = part.batch.confusion_net
            scores = {
                "BART": own,
                "small model": self.models["small model"].scores(questions_about(net, spans)),
            }
            self._first_passes.append(Rescoring(net, part.probability, spans, scores))
        self._phrases = self._fit(self._first_passes)
        self._second_passes = [
            SecondPass(each, self._phrases, self.models["large model"], folds_of(each))
            for each in self._first_passes
        ]
        self._large_phrases = self._fit(self._second_passes, steps // 2 + 1, hidden=4)
        self._one_pass = self._calibrated(self._phrases, self._first_passes)
        self._two_passes = self._calibrated(self._large_phrases, self._second_passes)

    def _fit(
        self, passes: Iterable[Rescoring], steps: int | None = None, hidden: int = HIDDEN_WIDTH
    ) -> Arrays:
        repeated = [
            each
            for part, each in zip(self._tasks.parts, passes, strict=True)
            for _ in range(MISSPELT_REPEATS if part.view == "misspelt" else 1)
        ]
        return fit_phrases(repeated, steps or self._steps, self._seed, self._cache, hidden)

    def _calibrated(self, phrases: Arrays, passes: Iterable[Rescoring], left_out: int | None = None) -> Model:
        """The made-up misspellings are left out."""
        is_real = [part.view != "misspelt" for part in self._tasks.parts]
        truths = [part.batch.truths for part in compress(self._tasks.parts, is_real)]
        return calibrate_best(
            phrases, list(compress(passes, is_real)), truths, self._seed, self._cache, left_out
        )

    @property
    def weights(self) -> Model:
        """As `Best` loads them."""
        adapters = {name: each.adapter for name, each in self.models.items()}
        return adapters | self._one_pass | {f"large {name}": each for name, each in self._two_passes.items()}

    def taught_batches(self) -> list[tuple[str, Batch]]:
        """The data set and batch of the real tasks that it read, with itself as their teacher."""
        return [
            (part.data, replace(part.batch, teacher=as_teacher(each, self._large_phrases)))
            for part, each in zip(self._tasks.parts, self._second_passes, strict=True)
            if part.view != "misspelt"
        ]

    def _read(self, confusion_net: ConfusionNetwork, probability: Floats, large: bool = True) -> Rescoring:
        first = first_pass(confusion_net, probability, self._scorers, self.models["BART"])
        return SecondPass(first, self._phrases, self.models["large model"]) if large else first

    def merger(self, fast: Model, *, large: bool) -> Merger:
        """What `Best` would merge with, had these weights and those of `fast` shipped."""
        networks = self._two_passes if large else self._one_pass

        def choose(confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
            return self._read(confusion_net, probability, large).hypothesis(
                networks["phrases"], networks["slots"]
            )

        return Merger(fast | networks, choose)

    def cross_validated(self, voters: dict[str, Arrays]) -> pd.DataFrame:
        """Each design's errors on each training task, through the networks that skipped its fold.

        `voters` are designs of `fast`'s networks for words.
        """
        lesser: dict[str, Callable[[Rescoring], Rescoring]] = {
            "One pass without BART": lambda each: without_scores(each, "BART"),
            "One pass without the small model": lambda each: without_scores(each, "small model"),
            "One pass without proposals": without_proposals,
            "One pass": lambda each: each,
        }
        passes = {design: list(map(change, self._first_passes)) for design, change in lesser.items()}
        refitted = {design: self._fit(own) for design, own in passes.items()}
        by_fold = list(map(partial(self._calibrated, self._large_phrases, self._second_passes), range(FOLDS)))
        log, labels = trials.ErrorLog(), [LABELS[part.view].format(part.data) for part in self._tasks.parts]
        for label in dict.fromkeys(labels):
            is_own = [each == label for each in labels]
            parts = list(compress(self._tasks.parts, is_own))
            second = list(compress(self._second_passes, is_own))
            designs = {
                design: trials.texts_of(
                    likeliest_hypothesis(each.batch.confusion_net, unseen_probabilities(each.batch, words))
                    for each in parts
                )
                for design, words in voters.items()
            } | {each: trials.out_of_fold(compress(passes[each], is_own), refitted[each]) for each in lesser}
            truths = self._tasks.data.training[parts[0].data].truths[designs["One pass"].index]
            for design, texts in designs.items():
                log.add(label, design, truths, texts)
            sure = trials.confidences_out_of_fold(second, by_fold)
            log.add(label, "Two passes", truths, trials.out_of_fold(second, self._large_phrases), sure)
        return log.rows().drop(columns="answers")

    def alone(self, weighed: Iterable[tuple[ConfusionNetwork, Floats]]) -> list[Hypothesis]:
        """With no safeguard standing by."""
        return [self._read(*each).choose(self._large_phrases)[0] for each in weighed]

    def without_models(self, weighed: Iterable[tuple[ConfusionNetwork, Floats]]) -> list[Hypothesis]:
        return [first_pass(*each, {}).choose(self._plain_phrases)[0] for each in weighed]

    @cached_property
    def _plain_phrases(self) -> Arrays:
        return self._fit(without_scores(each, *self._scorers) for each in self._first_passes)
