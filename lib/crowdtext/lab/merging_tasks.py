"""The three data sets of notebook 06, cut into the batches that each network learns from."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation import read_answers
from crowdtext.aggregation.protocol import (
    CROWDSPEECH_PARTS,
    Tasks,
    compact_split,
    load_crowdspeech,
    load_split,
)
from crowdtext.evaluation.held_out import hash_order
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import candidate_probabilities
from crowdtext.merging.scoring.english.features import extract
from crowdtext.merging.scoring.language_models.language_model import language_model_in
from crowdtext.merging.scoring.language_models.ranking import Rescoring
from crowdtext.merging.scoring.language_models.uncertain_spans import find_uncertain_spans, slot_choices
from crowdtext.merging.training.adapter import AdapterRecipe, adapt
from crowdtext.merging.training.best import NoLanguageModel, kept_rescoring
from crowdtext.merging.training.corruptions import with_misspellings
from crowdtext.merging.training.fast import (
    Batch,
    augmentations,
    fewer_answers,
    make_batches,
    unseen_probabilities,
)
from crowdtext.merging.weights import Arrays
from crowdtext.merging.workers.crowd import Crowd, crowd_of
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.cache import Step, code_behind, fingerprint
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.devices import wants_bfloat16

WORDS_OF_A_CLIP = 20  # The language models seldom read more at once.

Rescorer = Callable[[ConfusionNetwork, Floats], Rescoring]


class SpeechData:
    """VLDB and CrowdSpeech's two dev sets. `files`, `crowds` and `splits` are by the set's name."""

    def __init__(self, find: Callable[[str], Path], seed: int) -> None:
        self.files = {"VLDB": read_answers(find("vldb2021/test/responses.csv"))}
        self.splits = {"VLDB": load_split("compact", find)}
        for name in ("dev-clean", "dev-other"):
            clips = load_crowdspeech(name, find)
            self.files[name], self.splits[name] = clips.answers, compact_split(clips, CROWDSPEECH_PARTS)
        self.crowds = {name: crowd_of(answers) for name, answers in self.files.items()}
        rng = np.random.default_rng(seed)
        self.augmented = {name: list(augmentations(answers, rng)) for name, answers in self.files.items()}

    def training_batches(self, vldb_repeats: int) -> list[Batch]:
        """Every augmentation of the train tasks. The whole file counts twice."""
        mixed: list[Batch] = []
        for name, crowds in self.augmented.items():
            whole, *others = (make_batches([crowd], self.splits[name].train.truths) for crowd in crowds)
            own = whole * 2 + [batch for batches in others for batch in batches]
            mixed += own * (vldb_repeats if name == "VLDB" else 1)
        return mixed


def adapter_texts(sentences: Iterable[str], clips: Iterable[str]) -> list[str]:
    """Three of VLDB's sentences to the end of one clip, so that any number of the first are a fair mix."""
    ends = (" ".join(text.split()[-WORDS_OF_A_CLIP:]) for text in hash_order(clips))
    mixed = zip(*[iter(hash_order(sentences))] * 3, ends, strict=False)
    return [text for some in mixed for text in some]


def without_phonetics(batches: list[Batch]) -> list[Batch]:
    distinct = {id(each): each for each in batches}  # A repeated batch shares its features.
    deaf = {
        key: Batch(each.confusion_net, extract(each.confusion_net, phonetics=False), each.truths)
        for key, each in distinct.items()
    }
    return [deaf[id(each)] for each in batches]


def without_language_model(confusion_net: ConfusionNetwork, probability: Floats) -> Rescoring:
    spans = find_uncertain_spans(confusion_net, probability, NoLanguageModel())
    return Rescoring(confusion_net, probability, spans)


def without_phones(rescoring: Rescoring) -> Rescoring:
    deaf = Rescoring(rescoring.confusion_net, rescoring.probability, rescoring.spans)
    deaf.described = [
        {name: each for name, each in own.items() if not name.startswith("phones")}
        for own in rescoring.described
    ]
    return deaf


def without_proposals(rescoring: Rescoring) -> Rescoring:
    spans = []
    for span, own in zip(rescoring.spans, rescoring.described, strict=True):
        is_typed = own["proposal"] == 0
        phrases, scores = list(compress(span.phrases, is_typed)), list(compress(span.scores, is_typed))
        spans.append(replace(span, phrases=phrases, scores=scores))
    return Rescoring(rescoring.confusion_net, rescoring.probability, spans)


class WithLanguageModel:
    """A `Rescorer` and a `Scorer`, whose `adapter` first reads the `texts`. `steps` keep all its results."""

    def __init__(self, recipe: AdapterRecipe, texts: list[str], precision: str, cache: Path) -> None:
        self.adapter, adapting = adapt(recipe, texts, cache, wants_bfloat16(precision))
        self._model = language_model_in(precision, recipe.model, self.adapter)
        self.step = Step(cache, "language", {"adapter": adapting.folder.name}, code_behind(type(self._model)))
        self.steps = [adapting, self.step]
        self._scores: dict[str, list[float]] = {}
        for path in sorted(self.step.folder.glob("scores-*.json")):
            self._scores |= json.loads(path.read_bytes())

    def __call__(self, confusion_net: ConfusionNetwork, probability: Floats) -> Rescoring:
        return kept_rescoring(confusion_net, probability, self._model, self.step)

    def score(self, texts: list[str]) -> Floats:
        if new := sorted(set(texts) - self._scores.keys()):
            self.step.start_clock()
            scores = dict(zip(new, self._model.score(new).tolist(), strict=True))
            write_text(self.step.folder / f"scores-{fingerprint(new)}.json", json.dumps(scores))
            self.step.log_time()
            self._scores |= scores
        return np.array([self._scores[text] for text in texts]).reshape(-1, 2)


class RescoredTasks:
    """The tasks that `best` reads, with `fast`'s probabilities, by data set and part.

    The arguments after `words` count training tasks: of VLDB, of VLDB with fewer answers, of each CrowdSpeech
    set, and of VLDB with a word that every worker misspells.
    """

    def __init__(
        self, data: SpeechData, words: Arrays, *, vldb: int, thin: int, clips: int, misspelt: int, seed: int
    ) -> None:
        def unseen(crowd: Crowd, tasks: Tasks) -> list[tuple[Batch, Floats]]:
            return [(each, unseen_probabilities(each, words)) for each in make_batches([crowd], tasks.truths)]

        def new(crowd: Crowd, tasks: Tasks) -> list[tuple[Batch, Floats]]:
            batches = make_batches([crowd], tasks.truths)
            return [(each, candidate_probabilities(each.features, words)) for each in batches]

        self.splits, self._vldb = data.splits, data.splits["VLDB"]
        self._parts = {("VLDB", "thin"): unseen(data.augmented["VLDB"][1], self._vldb.train.first(thin))}
        for name, split in data.splits.items():
            crowd = data.crowds[name]
            self._parts[name, "train"] = unseen(crowd, split.train.first(vldb if name == "VLDB" else clips))
            self._parts[name, "select"] = new(crowd, split.select)
            self._parts[name, "report"] = new(crowd, split.report)
        some, typist = self._vldb.train.first(misspelt), np.random.default_rng(seed)
        thinned = fewer_answers(data.files["VLDB"], [3, 4, 5, 7], typist)
        self._parts["VLDB", "misspelt"] = unseen(
            crowd_of(with_misspellings(thinned, some.truths, typist)), some
        )

    def _of(self, parts: Iterable[str], data: str | None = None) -> list[tuple[Batch, Floats]]:
        keys = [(name, part) for name, part in self._parts if part in parts and data in (None, name)]
        return [each for key in keys for each in self._parts[key]]

    def spans(self, rescorer: Rescorer, *parts: str, data: str | None = None) -> list[Rescoring]:
        """The uncertain spans of those `parts` of one data set, or of all."""
        return [rescorer(batch.confusion_net, probability) for batch, probability in self._of(parts, data)]

    def truths(self, *parts: str) -> list[list[str]]:
        return [batch.truths for batch, _ in self._of(parts)]

    def for_phrases(self, rescorer: Rescorer) -> list[Rescoring]:
        """What the network for phrases learns from."""
        return self.spans(rescorer, "train", "thin", "misspelt")

    def for_confidence(self, rescorer: Rescorer) -> tuple[list[Rescoring], list[list[str]]]:
        """Spans and their true texts. The made-up misspellings are left out."""
        return self.spans(rescorer, "train", "thin"), self.truths("train", "thin")

    def as_votes(self, part: str) -> Tasks:
        """VLDB's tasks with one answer each: every slot's likeliest words, and their chances in tenths."""
        texts: dict[str, str] = {}
        for batch, probability in self._parts["VLDB", part]:
            confusion_net, slots = batch.confusion_net, []
            for choices in slot_choices(confusion_net, probability):
                likely = [f"{word or 'blank'} {int(10 * p)}" for word, p in choices.items() if p > 0.04][:3]
                slots.append(" or ".join(likely) if len(likely) > 1 else next(iter(choices)))
            for task, own in zip(confusion_net.tasks, confusion_net.task_slots, strict=True):
                texts[task] = " ".join(slots[own])
        truths = getattr(self._vldb, part).truths[list(texts)]
        return Tasks(pd.DataFrame({"task": list(texts), "text": list(texts.values())}), truths)
