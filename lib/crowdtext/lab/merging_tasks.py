"""The tasks of notebook 06 that `best` reads, and its models' answers about them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdtext.aggregation.protocol import Tasks
from crowdtext.lab.merging_data import SpeechData
from crowdtext.merging.scoring.language_models.language_model import language_model_in
from crowdtext.merging.scoring.language_models.proposals import propose
from crowdtext.merging.scoring.language_models.question import Question, Writer
from crowdtext.merging.scoring.language_models.symmetric_bart import SymmetricBart
from crowdtext.merging.scoring.language_models.uncertain_spans import find_uncertain_spans, slot_choices
from crowdtext.merging.training.adapter import ADAPTING, Adapted
from crowdtext.merging.training.corruptions import with_misspellings
from crowdtext.merging.training.fast import Batch, fewer_answers, make_batches, unseen_probabilities
from crowdtext.merging.training.lessons import RivalLessons
from crowdtext.merging.weights import Arrays
from crowdtext.merging.workers.crowd import crowd_of
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.cache import Step, code_behind, fingerprint
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.devices import wants_bfloat16

SCORING = (
    *ADAPTING,
    "crowdtext.merging.scoring.language_models.int8_language_model",
    "crowdtext.runtime.models.int8",
)


class KeptModel:
    """A trained `Scorer`, and for BART a `Writer`. It keeps its answers in `step`, so that a run resumes."""

    def __init__(self, adapted: Adapted, precision: str, cache: Path) -> None:
        key, bfloat16 = adapted.step.record["key"], wants_bfloat16(precision)
        name, self.adapter = key["recipe"]["model"], adapted.adapter
        self._model: Any = (
            SymmetricBart(name, self.adapter, bfloat16)
            if key["kind"] == SymmetricBart.__name__
            else language_model_in(precision, name, self.adapter)
        )
        settings = {"adapter": adapted.step.folder.name, "precision": precision, "bfloat16": bfloat16}
        self.step = Step(cache, "scores", settings, code_behind(type(self._model), within=SCORING))
        self._known: dict[str, Any] = {}
        for path in sorted(self.step.folder.glob("answers-*.json")):
            self._known |= json.loads(path.read_bytes())

    def _answers(self, method: str, questions: list[Question]) -> list[Any]:
        keys = [fingerprint([method, each]) for each in questions]
        if new := {key: each for key, each in zip(keys, questions, strict=True) if key not in self._known}:
            self.step.start_clock()
            answers = getattr(self._model, method)(list(new.values()))
            found = {key: np.asarray(each).tolist() for key, each in zip(new, answers, strict=True)}
            write_text(self.step.folder / f"answers-{fingerprint(list(new))}.json", json.dumps(found))
            self.step.log_time()
            self._known |= found
        return [self._known[key] for key in keys]

    def scores(self, questions: list[Question]) -> list[Floats]:
        return list(map(np.array, self._answers("scores", questions)))

    def next_words(self, questions: list[Question]) -> list[str]:
        return self._answers("next_words", questions)


class Part(NamedTuple):
    """One batch of a data set, with `fast`'s probabilities. Its `view` is whole, thin or misspelt."""

    data: str
    view: str
    batch: Batch
    probability: Floats


class RescoredTasks:
    """The training tasks that `best` reads, as `parts`, with their uncertain `spans` and those `rivals`.

    The arguments after `writer` count tasks: of VLDB, of VLDB with fewer answers, of each CrowdSpeech set,
    and of VLDB with a word that every worker misspells.
    """

    def __init__(
        self,
        data: SpeechData,
        words: Arrays,
        writer: Writer,
        *,
        vldb: int,
        thin: int,
        clips: int,
        misspelt: int,
        seed: int,
    ) -> None:
        self.data, tasks = data, data.training["VLDB"]
        views = [
            (name, "whole", data.crowds[name], own.first(vldb if name == "VLDB" else clips))
            for name, own in data.training.items()
        ]
        some, typist = tasks.first(misspelt), np.random.default_rng(seed)
        thinned = fewer_answers(data.files["VLDB"], [3, 4, 5, 7], typist)
        views += [
            ("VLDB", "thin", data.augmented["VLDB"][1], tasks.first(thin)),
            ("VLDB", "misspelt", crowd_of(with_misspellings(thinned, some.truths, typist)), some),
        ]
        self.parts = [
            Part(name, view, batch, unseen_probabilities(batch, words))
            for name, view, crowd, own in views
            for batch in make_batches([crowd], own.truths)
        ]
        nets = [(each.batch.confusion_net, each.probability) for each in self.parts]
        self.spans = [find_uncertain_spans(*each, propose(*each, writer)) for each in nets]
        self.rivals = RivalLessons([net for net, _ in nets], self.spans)


def as_votes(data: SpeechData, words: Arrays, tasks: Tasks) -> Tasks:
    """Tasks of VLDB with one answer each: every slot's likeliest words, and their chances in tenths."""
    texts: dict[str, str] = {}
    for batch in make_batches([data.crowds["VLDB"]], tasks.truths):
        confusion_net, slots = batch.confusion_net, []
        for choices in slot_choices(confusion_net, unseen_probabilities(batch, words)):
            likely = [f"{word or 'blank'} {int(10 * p)}" for word, p in choices.items() if p > 0.04][:3]
            slots.append(" or ".join(likely) if len(likely) > 1 else next(iter(choices)))
        for task, own in zip(confusion_net.tasks, confusion_net.task_slots, strict=True):
            texts[task] = " ".join(slots[own])
    return Tasks(pd.DataFrame({"task": list(texts), "text": list(texts.values())}), tasks.truths[list(texts)])
