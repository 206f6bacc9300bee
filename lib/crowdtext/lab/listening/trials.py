"""The conditions under which listening is trained and scored: fewer answers, and a recogniser in noise."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from crowdtext.aggregation.fast import Fast
from crowdtext.evaluation.normalisers import whisper_words
from crowdtext.lab.records import error_records
from crowdtext.merging.answers import answer_lists, clean_answers
from crowdtext.merging.merger import Choice
from crowdtext.merging.pipeline import Scorer, merge_answers
from crowdtext.merging.scoring.recording.disputes import Comparison
from crowdtext.merging.scoring.recording.ear import Ear
from crowdtext.merging.scoring.recording.edits import words_of
from crowdtext.merging.scoring.recording.evidence import recogniser_error
from crowdtext.merging.scoring.recording.finding import Folder
from crowdtext.merging.scoring.recording.hearing import hear
from crowdtext.merging.scoring.recording.slots import slots_by_task
from crowdtext.merging.training.listening import Example
from crowdtext.merging.weights import Model
from crowdtext.runtime.files import replacing
from crowdtext.text.tokens import to_plain_keys


def some_answers(answers: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """`count` random answers to each task. With the same seed, a larger count adds to a smaller one."""
    shuffled = answers.sort_values(["task", "worker"]).sample(frac=1, random_state=seed)
    return shuffled.groupby("task").head(count).sort_index()


def audio_folder(paths: "pd.Series[Path]", folder: Path, snr: float | None = None) -> Path:  # type: ignore[type-var]
    """Each task's recording, named as `--audio` expects. `snr` adds white noise, in decibels below it."""
    folder.mkdir(parents=True, exist_ok=True)
    for task, path in paths.items():
        if not (target := folder / f"{Path(str(task)).stem}.wav").exists():
            samples, rate = soundfile.read(path, dtype="float32")
            if snr is not None:
                rng = np.random.default_rng(zlib.crc32(str(task).encode()))
                samples = samples + rng.normal(0, samples.std() / 10 ** (snr / 20), len(samples))
            with replacing(target) as scratch:
                soundfile.write(scratch, samples, rate, subtype="FLOAT")
    return folder


def examples_from(
    answers: pd.DataFrame, truths: "pd.Series[str]", audio: Path, recogniser: str
) -> dict[Any, Example]:
    """What the networks learn from in one file of answers."""
    ear, clean = Ear(Folder(audio), recogniser), clean_answers(answers, True, to_plain_keys, with_blanks=True)
    recordings = ear.recordings(answers, clean["task"].unique().tolist())
    tasks: dict[Any, Comparison] = {}

    def compare(choices: list[Choice], owners: pd.Index, honest: pd.DataFrame) -> list[Choice]:
        tasks.update(ear.compare(recordings, slots_by_task(choices, owners), honest))
        return choices

    merge_answers(clean, Fast().merger, scorer=Scorer(recordings, compare))
    error = recogniser_error(tasks.values())
    return {task: Example(each, error, words_of(truths[task]).keys) for task, each in tasks.items()}


@dataclass(frozen=True)
class _HeldOutEar(Ear):
    networks: Mapping[Any, Model] = field(default_factory=dict)

    def networks_for(self, task: Any) -> Model:
        return self.networks[task]


def listening(method: Fast, audio: Path, recogniser: str, networks: Mapping[Any, Model]) -> Fast:
    """`method` as with `audio=` and `recogniser=`, but with each task's `networks` for the shipped ones."""
    method._ear = _HeldOutEar(Folder(audio), recogniser, networks=networks)
    return method


def transcripts(
    answers: pd.DataFrame, audio: Path, recogniser: str, is_english: bool = True
) -> "pd.Series[str]":
    """The recogniser's own texts. Unless it is told that the speech `is_english`, it detects the language."""
    typed = answer_lists(answers)
    recordings = Ear(Folder(audio), recogniser).recordings(answers, typed)
    hearings = hear(recordings, typed, dict.fromkeys(typed, is_english), recogniser)
    return pd.Series({task: each.words.text for task, each in hearings.items()})


def normalised_errors(truths: "pd.Series[str]", texts: "pd.Series[str]") -> pd.DataFrame:
    """`error_records` after Whisper's English normaliser, for which "Mr. Grey" is "mister gray"."""
    truths, texts = (each.map(whisper_words).map(" ".join) for each in (truths, texts))
    return error_records(truths, texts, as_typed=True)
