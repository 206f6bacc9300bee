"""The three data sets of notebook 06, and the true texts that have no answers."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation import read_answers, read_texts
from crowdtext.aggregation.protocol import CROWDSPEECH_PARTS, compact_split, load_crowdspeech, load_split
from crowdtext.evaluation.held_out import hash_order
from crowdtext.merging.scoring.english.features import extract
from crowdtext.merging.training.fast import Batch, augmentations, fewer_answers, make_batches
from crowdtext.merging.training.simulation import simulated_answers
from crowdtext.merging.workers.crowd import crowd_of
from crowdtext.text.normalising import benchmark_text

WORDS_OF_A_CLIP = 16  # More context seldom helps, and takes longer.
SIMULATED_ANSWERS = [2, 3, 4, 5, *[7] * 6]


class SpeechData:
    """VLDB and CrowdSpeech's two dev sets, by name. `training` has each one's train and validation tasks."""

    def __init__(self, find: Callable[[str], Path], seed: int) -> None:
        self.files = {"VLDB": read_answers(find("vldb2021/test/responses.csv"))}
        self.splits = {"VLDB": load_split("compact", find)}
        for name in ("dev-clean", "dev-other"):
            clips = load_crowdspeech(name, find)
            self.files[name], self.splits[name] = clips.answers, compact_split(clips, CROWDSPEECH_PARTS)
        self.training = {name: split.train + split.select for name, split in self.splits.items()}
        self.crowds = {name: crowd_of(answers) for name, answers in self.files.items()}
        rng, self._seed = np.random.default_rng(seed), seed
        self.augmented = {name: list(augmentations(answers, rng)) for name, answers in self.files.items()}
        self.texts = mixed_texts(
            read_texts(find("vldb2021/train/gt.csv")),
            read_texts(find("crowdspeech/crowdspeech-train-clean-gt.txt")),
        )

    def training_batches(self, vldb_repeats: int) -> list[Batch]:
        """Every augmentation of the training tasks. The whole file counts twice."""
        mixed: list[Batch] = []
        for name, crowds in self.augmented.items():
            whole, *others = (make_batches([crowd], self.training[name].truths) for crowd in crowds)
            own = whole * 2 + [batch for batches in others for batch in batches]
            mixed += own * (vldb_repeats if name == "VLDB" else 1)
        return mixed

    def simulated(self, count: int) -> pd.DataFrame:
        """Answers for the first `texts`, with the errors of the training tasks' workers."""
        batches = (make_batches([self.crowds[name]], own.truths) for name, own in self.training.items())
        real = [each.confusion_net for each in chain.from_iterable(batches)]
        answers = simulated_answers(real, self.texts[:count], self._seed)
        return fewer_answers(answers, SIMULATED_ANSWERS, np.random.default_rng(self._seed))

    def simulated_batches(self, answers: pd.DataFrame) -> list[Batch]:
        truths = pd.Series(self.texts)[answers["task"].unique()]
        return make_batches([crowd_of(answers.drop(columns="weight"))], truths)


def without_phonetics(batches: list[Batch]) -> list[Batch]:
    distinct = {id(each): each for each in batches}  # A repeated batch shares its features.
    deaf = {
        key: replace(each, features=extract(each.confusion_net, phonetics=False))
        for key, each in distinct.items()
    }
    return [deaf[id(each)] for each in batches]


def mixed_texts(sentences: Iterable[str], clips: Iterable[str]) -> list[str]:
    """Three of VLDB's sentences to the end of one clip while they last, so that the first are a fair mix."""
    ends = (" ".join(text.split()[-WORDS_OF_A_CLIP:]) for text in hash_order(clips))
    mixed = chain.from_iterable(zip_longest(*[iter(hash_order(sentences))] * 3, ends, fillvalue=""))
    return list(filter(None, map(benchmark_text, mixed)))
