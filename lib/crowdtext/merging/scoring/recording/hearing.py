"""Having the recogniser hear each task's recording, here or on a cluster. Each window's result is cached."""

import hashlib
import json
import os
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pooch
from transformers import DynamicCache

from crowdtext.errors import InputError
from crowdtext.merging.scoring.recording.edits import Hearing, Place, joined, resemblances, scorable, words_of
from crowdtext.merging.scoring.recording.sound import Samples, UnreadableError, windows
from crowdtext.merging.scoring.recording.whisper.scoring import Encoded, Transcript, Whisper
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.cache import Step, code_behind, fingerprint, make_private
from crowdtext.runtime.files import read_text, write_text
from crowdtext.runtime.jobs import map_jobs
from crowdtext.runtime.models.hub import download
from crowdtext.runtime.progress import progress

KEPT_WINDOWS = 10  # Each takes 10 MB.
# The only code in the key of recognised speech, which takes hours to make again.
RECOGNISER = (
    "crowdtext.merging.scoring.recording.whisper",
    "crowdtext.merging.scoring.recording.sound",
    *(f"crowdtext.runtime.models.{name}" for name in ("devices", "int8", "pretrained")),
)

_Trial = tuple[Any, bool]  # A task, and whether it is taken for English.


class _Heard(NamedTuple):
    """One window's result. `gains` go by the fingerprint of a variant's text."""

    transcript: Transcript
    gains: dict[str, float]


class _Job(NamedTuple):
    """A window, and the `variants` to score. If it is all of a new recording, the `answers` give those."""

    name: str
    samples: Samples
    is_english: bool
    transcript: Transcript | None
    variants: list[str]
    answers: list[str]


@dataclass(frozen=True)
class _Listener:
    """It loads the model on the machine that first calls it."""

    model: str

    @cached_property
    def _whisper(self) -> Whisper:
        return Whisper(self.model)

    @cached_property
    def _recent(self) -> deque[tuple[str, Encoded]]:
        """A long recording's windows come back to have their variants scored."""
        return deque(maxlen=KEPT_WINDOWS)

    def __reduce__(self) -> tuple[object, ...]:
        return _Listener, (self.model,)

    def __call__(self, job: _Job) -> tuple[str, _Heard]:
        sound = dict(self._recent).get(job.name) or self._whisper.encode(job.samples, job.is_english)
        if not job.transcript and not job.answers:
            self._recent.append((job.name, sound))
        sound = sound._replace(keys=DynamicCache())  # They are too large to keep.
        transcript = job.transcript or self._whisper.transcribe(sound)
        wanted = [text for own in _variants([transcript], job.answers)[0].values() for text in own]
        variants = sorted({*job.variants, *wanted})
        gains = self._whisper.gains(sound, transcript, variants)
        return job.name, _Heard(transcript, dict(zip(map(fingerprint, variants), gains, strict=True)))


class _Cache:
    """A file for each window, named after its sound and whether it was taken for English."""

    def __init__(self, model: str) -> None:
        root = Path(os.environ.get("CROWDTEXT_CACHE") or pooch.os_cache("crowdtext")).expanduser()
        key = {"model": model, "weights": _weights_of(model)}
        try:
            self._folder = Step(root, "heard", key, code_behind(within=RECOGNISER)).folder
            for folder in root.glob("heard-" + "[0-9a-f]" * 16):  # Those of other models and releases too.
                make_private(folder)
        except OSError as error:
            raise InputError(f"{root}: {error.strerror}. Point CROWDTEXT_CACHE at another folder.") from error

    def read(self, name: str) -> _Heard | None:
        try:
            transcript, gains = json.loads((self._folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # A power cut can leave a file empty.
            return None
        return _Heard(Transcript(*transcript), gains)

    def add(self, name: str, heard: _Heard) -> None:
        """What is there stays, so that a rerun gives the same results."""
        known = self.read(name) or heard
        path = self._folder / f"{name}.json"
        write_text(path, json.dumps([known.transcript, heard.gains | known.gains]))
        make_private(path)


def hear(
    recordings: Mapping[Any, Path],
    answers: Mapping[Any, list[str]],
    is_english: Mapping[Any, bool | None],
    model: str,
    scheduler: str | None = None,
) -> dict[Any, Hearing]:
    """By task, without those whose recording can't be read.

    Where `is_english` is None, it is heard both as English and in the language that Whisper detects, which
    for a name is often wrong. The text that is nearer to an answer stands.
    """
    ways = {
        task: [False, True] if is_english[task] is None else [bool(is_english[task])] for task in recordings
    }
    trials = {(task, way): path for task, path in recordings.items() for way in ways[task]}
    heard = _hear(trials, {trial: answers[trial[0]] for trial in trials}, model, scheduler)
    return {
        task: _nearest([heard[task, way] for way in own], answers[task])
        for task, own in ways.items()
        if (task, own[0]) in heard
    }


def _nearest(hearings: list[Hearing], answers: list[str]) -> Hearing:
    """In the language of the first."""
    if len(hearings) == 1:
        return hearings[0]
    nearest = max(hearings, key=lambda each: resemblances(each.words, list(map(words_of, answers))).max())
    return nearest._replace(is_english=hearings[0].is_english)


def _hear(
    recordings: Mapping[_Trial, Path], answers: Mapping[_Trial, list[str]], model: str, scheduler: str | None
) -> dict[_Trial, Hearing]:
    cache, listener = _Cache(model), _Listener(model)
    names: dict[_Trial, list[str]] = {}
    unchecked: list[_Trial] = []

    def run(jobs: Iterable[_Job]) -> None:
        for name, heard in map_jobs(listener, jobs, scheduler=scheduler):
            cache.add(name, heard)

    def known(trial: _Trial) -> list[_Heard]:
        return [heard for name in names[trial] if (heard := cache.read(name))]

    def new_windows() -> Iterator[_Job]:
        for trial, path in progress(recordings.items(), "Listening", len(recordings)):
            own: list[str] = []
            is_english = trial[1]
            try:
                for samples, following in pairwise(_then_none(windows(path))):
                    own.append(hashlib.sha256(samples.tobytes()).hexdigest()[:32] + "-en" * is_english)
                    is_whole = len(own) == 1 and following is None
                    if cache.read(own[-1]) is None:
                        yield _Job(own[-1], samples, is_english, None, [], answers[trial] if is_whole else [])
            except UnreadableError:
                continue
            names[trial] = own
            if len(own) > 1 and not scheduler:
                yield from new_variants(trial)  # Now, while the listener still has its windows.
            else:
                unchecked.append(trial)

    def new_variants(trial: _Trial) -> Iterator[_Job]:
        """Those of new answers, and of long recordings, where an edit's window is known only afterwards."""
        own = known(trial)
        unscored = [
            [text for texts in wanted.values() for text in texts if fingerprint(text) not in heard.gains]
            for heard, wanted in zip(
                own, _variants([each.transcript for each in own], answers[trial]), strict=True
            )
        ]
        if any(unscored):
            for name, heard, texts, samples in zip(
                names[trial], own, unscored, windows(recordings[trial]), strict=False
            ):
                if texts:
                    yield _Job(name, samples, trial[1], heard.transcript, texts, [])

    run(new_windows())
    run(
        job
        for trial in progress(unchecked, "Checking the answers", len(unchecked))
        for job in new_variants(trial)
    )
    return {trial: _hearing(known(trial), answers[trial]) for trial in names}


def _then_none(samples: Iterator[Samples]) -> Iterator[Any]:
    yield from samples
    yield None


def checked_folder(model: str) -> Path:
    """That of a Whisper model's settings. Any other model is refused."""

    def folder_with(file: str) -> Path:
        return Path(model) if Path(model).is_dir() else download(model, file)

    if '"whisper"' not in read_text(folder_with("config.json") / "config.json"):
        raise InputError(f"{model}: is not a Whisper model. Name one, such as openai/whisper-base.")
    folder = folder_with("generation_config.json")
    if '"is_multilingual"' not in read_text(folder / "generation_config.json"):
        raise InputError(f"{model}: has an outdated generation_config.json. Copy that of its base model.")
    return folder


def _weights_of(model: str) -> object:
    """What changes when the model does."""
    if (folder := checked_folder(model)) != Path(model):
        return folder.name
    return [(str(file.resolve()), file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]


def _variants(transcripts: list[Transcript], answers: list[str]) -> list[dict[Place, set[str]]]:
    """For each window, its text with each of the answers' edits that lie within it."""
    parts = [words_of(each.text) for each in transcripts]
    heard, starts = joined(parts), list(accumulate((len(each.keys) for each in parts), initial=0))
    variants: list[dict[Place, set[str]]] = [defaultdict(set) for _ in parts]
    for answer in map(words_of, set(answers) if heard.keys else ()):
        for (start, stop, keys), texts in scorable(heard, answer).items():
            window = bisect_right(starts, min(start, len(heard.keys) - 1)) - 1
            if stop <= starts[window + 1]:
                place = start - starts[window], stop - starts[window]
                variants[window][start, stop, keys] |= {
                    parts[window].text_with(*place, text) for text in texts
                }
    return variants


def _hearing(heard: list[_Heard], answers: list[str]) -> Hearing:
    transcripts = [each.transcript for each in heard]
    gains = {
        place: max(own.gains.get(fingerprint(text), -np.inf) for text in texts)
        for own, variants in zip(heard, _variants(transcripts, answers), strict=True)
        for place, texts in variants.items()
    }
    words = joined(words_of(each.text) for each in transcripts)
    is_english = all(_is_english(each.prompt) for each in transcripts)
    return Hearing(words, np.concatenate([np.empty(0), *map(_by_word, transcripts)]), gains, is_english)


def _is_english(prompt: list[int]) -> bool:
    """A short prompt names no language. In Whisper's vocabulary, English comes right after the start."""
    return len(prompt) <= 2 or prompt[1] == prompt[0] + 1


def _by_word(transcript: Transcript) -> Floats:
    """Each word's log probability, without that of the punctuation around it."""
    _, forms, gaps = words_of(transcript.text)
    stops = np.cumsum([len(gap + form) for gap, form in zip(gaps, forms, strict=False)], dtype=int)
    first, last = (
        np.searchsorted(transcript.ends, each, "right") for each in (stops - list(map(len, forms)), stops)
    )
    so_far = np.cumsum([0.0, *transcript.log_probabilities])
    return np.asarray(so_far[last] - so_far[first])
