"""Notebook 06's training of `best`, and the lesser designs that it is compared with."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from crowdtext.aggregation import awacc
from crowdtext.lab import merging_trials as trials
from crowdtext.lab.merging_tasks import (
    RescoredTasks,
    WithLanguageModel,
    without_language_model,
    without_phones,
    without_proposals,
)
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.merger import Merger
from crowdtext.merging.scoring.language_models.ranking import Rescoring
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.training.best import FOLDS, calibrate_best, fit_phrases, folds_of
from crowdtext.merging.weights import Arrays, Model
from crowdtext.runtime.arrays import Floats
from crowdtext.text.normalising import benchmark_text


class TrainedBest:
    """Fits each pass's networks for phrases, in `steps` and half as many, and then their confidences."""

    def __init__(
        self,
        tasks: RescoredTasks,
        small: WithLanguageModel,
        large: WithLanguageModel,
        steps: int,
        seed: int,
        cache: Path,
    ) -> None:
        self._tasks, self._small, self._large = tasks, small, large
        self._steps, self._seed, self._cache = steps, seed, cache
        self._first_passes = tasks.for_phrases(small)
        self._phrases = self._fit(self._first_passes)
        second_passes = self._reread(self._first_passes)
        self._large_phrases = fit_phrases(second_passes, steps // 2 + 1, seed, cache, hidden=4)

        spans, self._truths = tasks.for_confidence(small)
        self._one_pass = calibrate_best(self._phrases, spans, self._truths, seed, cache)
        self._second_passes = self._reread(spans)
        self._two_passes = self._calibrated()

    def _fit(self, passes: Iterable[Rescoring]) -> Arrays:
        return fit_phrases(list(passes), self._steps, self._seed, self._cache)

    def _reread(self, passes: Iterable[Rescoring], *, out_of_fold: bool = True) -> list[SecondPass]:
        return [
            SecondPass(each, self._phrases, self._large, folds_of(each) if out_of_fold else None)
            for each in passes
        ]

    def _calibrated(self, left_out: int | None = None) -> Model:
        return calibrate_best(
            self._large_phrases, self._second_passes, self._truths, self._seed, self._cache, left_out
        )

    @property
    def weights(self) -> Model:
        """As `Best` loads them."""
        adapters = {"adapter": self._small.adapter, "large adapter": self._large.adapter}
        return adapters | self._one_pass | {f"large {name}": each for name, each in self._two_passes.items()}

    def merger(self, fast: Model, *, large: bool) -> Merger:
        """What `Best` would merge with, had these weights and those of `fast` shipped."""
        networks = self._two_passes if large else self._one_pass

        def choose(confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
            first = self._small(confusion_net, probability)
            last = SecondPass(first, self._phrases, self._large) if large else first
            return last.hypothesis(networks["phrases"], networks["slots"])

        return Merger(fast | networks, choose)

    def cross_validated(self) -> pd.DataFrame:
        """Each design's errors on each training task, through the networks that skipped its fold."""
        lesser: dict[str, Callable[[Rescoring], Rescoring]] = {
            "One pass without phones": without_phones,
            "One pass without proposals": without_proposals,
        }
        refitted = {design: self._fit(map(change, self._first_passes)) for design, change in lesser.items()}
        by_fold = list(map(self._calibrated, range(FOLDS)))
        log, splits = trials.ErrorLog(), self._tasks.splits
        parts = {name: (name, "train") for name in splits}
        parts |= {"VLDB, fewer answers": ("VLDB", "thin"), "VLDB, misspelt": ("VLDB", "misspelt")}
        for label, (name, part) in parts.items():
            if not (first := self._tasks.spans(self._small, part, data=name)):
                continue
            second = self._reread(first)
            designs = {
                "fast": trials.texts_of(each.first_hypothesis for each in first),
                **{each: trials.out_of_fold(map(lesser[each], first), refitted[each]) for each in lesser},
                "One pass": trials.out_of_fold(first, self._phrases),
                "Two passes, likeliest phrase": trials.out_of_fold(second, self._large_phrases, "likeliest"),
            }
            truths = splits[name].train.truths[designs["fast"].index]
            for design, texts in designs.items():
                log.add(label, design, truths, texts)
            sure = trials.confidences_out_of_fold(second, by_fold)
            log.add(label, "Two passes", truths, trials.out_of_fold(second, self._large_phrases), sure)
        return log.rows().drop(columns="answers")

    def on_validation_tasks(self, data: str) -> dict[str, float]:
        """Each design's AWAcc."""
        first, truths = (
            self._tasks.spans(self._small, "select", data=data),
            self._tasks.splits[data].select.truths,
        )
        designs = {
            "fast": [each.first_hypothesis for each in first],
            "One pass": [each.choose(self._phrases)[0] for each in first],
            "Two passes": self._after_two_passes(first),
        }
        return {
            name: awacc(truths, trials.texts_of(own).map(benchmark_text)) for name, own in designs.items()
        }

    def on_test_tasks(self, data: str) -> list[Hypothesis]:
        """With no safeguard standing by."""
        return self._after_two_passes(self._tasks.spans(self._small, "report", data=data))

    def on_test_tasks_without_language_model(self, data: str) -> list[Hypothesis]:
        spans = self._tasks.spans(without_language_model, "report", data=data)
        return [each.choose(self._plain_phrases)[0] for each in spans]

    @cached_property
    def _plain_phrases(self) -> Arrays:
        return self._fit(self._tasks.for_phrases(without_language_model))

    def _after_two_passes(self, first: list[Rescoring]) -> list[Hypothesis]:
        return [each.choose(self._large_phrases)[0] for each in self._reread(first, out_of_fold=False)]
