"""From a merge of text alone to one that has heard the recordings: find, hear, compare, settle and write."""

import logging
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.merging.answers import answer_lists
from crowdtext.merging.doubts import Departure
from crowdtext.merging.merger import Merged
from crowdtext.merging.pipeline import Result
from crowdtext.merging.scoring.recording.disputes import Comparison
from crowdtext.merging.scoring.recording.edits import Hearing, words_of
from crowdtext.merging.scoring.recording.evidence import recogniser_error
from crowdtext.merging.scoring.recording.finding import Folder, names_by_task
from crowdtext.merging.scoring.recording.hearing import checked_folder, hear
from crowdtext.merging.scoring.recording.verdicts import settle
from crowdtext.merging.scoring.recording.wording import Written, carried, write
from crowdtext.merging.weights import SHIPPED, Model, load_model
from crowdtext.text.normalising import normalise

WEIGHTS = "listening.safetensors"
# A recogniser that misses more of the crowd's sure words is past any that the networks have met.
MOST_ERROR = 0.35

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ear:
    folder: Folder
    recogniser: str
    scheduler: str | None = None
    model: Model = field(default_factory=lambda: load_model(SHIPPED / WEIGHTS))

    def __post_init__(self) -> None:
        checked_folder(self.recogniser)

    def recordings(self, data: pd.DataFrame, tasks: Collection[Any]) -> dict[Any, Path]:
        """Of those `tasks` that have one. `data` holds their ids and addresses."""
        if any(SEPARATOR in str(task) for task in tasks):
            raise InputError(
                "The tasks have several fields, and a recording can check only one. Choose it with "
                "--text-column, or leave out --audio."
            )
        names = names_by_task(data)
        found = {task: self.folder.find(names[task]) for task in tasks}
        if found and not any(found.values()):
            raise InputError(
                f"No recording in {self.folder.path} is for a task: their names are like "
                f"{self.folder.example()!r} and {names[next(iter(found))][0]!r}. Name each file after its "
                "task's id or address, or choose other ids with --task-column."
            )
        _count([task for task, own in found.items() if not own], f"have no recording in {self.folder.path}")
        _count([task for task, own in found.items() if len(own) > 1], "match recordings in several folders")
        return {task: own[0] for task, own in found.items() if len(own) == 1}

    def compare(
        self, result: Result, answers: pd.DataFrame, recordings: Mapping[Any, Path]
    ) -> dict[Any, Comparison]:
        """The tasks whose recordings can be heard, and resemble an answer."""
        typed = answer_lists(answers[answers["task"].isin(list(recordings))], "typed")
        hearings = hear(recordings, typed, self.recogniser, self.scheduler)
        _count(
            [task for task in recordings if task not in hearings],
            "have a recording that is damaged, or needs converting to a format such as FLAC",
        )
        compared = _compared(result, typed, hearings)
        related = {task: each for task, each in compared.items() if each.is_related}
        _count(
            [task for task in hearings if task not in related],
            f"have a recording in which {self.recogniser} hears no speech, or words far from the answers",
        )
        return related

    def reconsider(
        self, result: Result, answers: pd.DataFrame, recordings: Mapping[Any, Path], as_typed: bool
    ) -> Result:
        """`result` is the merge of `answers`, which are from `clean_answers`."""
        recordings = {task: path for task, path in recordings.items() if result.tasks["text"][task]}
        if not (tasks := self.compare(result, answers, recordings)):
            return result
        if (error := recogniser_error(tasks.values())) > MOST_ERROR:
            logger.warning(
                f"{self.recogniser} misses {error:.0%} of the words of which the crowd is sure, so "
                "all tasks are merged from text alone. Name a larger model, or one for this language, with "
                "--recogniser."
            )
            return result
        before: dict[Any, list[Departure]] = {task: [] for task in tasks}
        for task, start, length, typed, reason, _ in result.departures(_keys_of).to_numpy().tolist():
            before.get(task, []).append(Departure(0, start, start + length, typed, reason))
        written = {
            task: write(each, settle(each, error, self.model), before[task]) for task, each in tasks.items()
        }
        if not as_typed:
            written = {
                task: each._replace(text=normalise(each.text), words=list(map(normalise, each.words)))
                for task, each in written.items()
            }
        return _replaced(result, written)


def _count(tasks: list[Any], fault: str) -> None:
    if tasks:
        logger.warning(
            f"{len(tasks)} task(s), such as {tasks[0]!r}, {fault}. They are merged from text alone."
        )


def _keys_of(text: str) -> list[str]:
    return words_of(text).keys


def _compared(
    result: Result, typed: Mapping[Any, list[str]], hearings: Mapping[Any, Hearing]
) -> dict[Any, Comparison]:
    words = result.words(_keys_of)
    keys, sureness = (answer_lists(words, column) for column in ("word", "confidence"))
    compared = {}
    for task, hearing in hearings.items():
        merged = words_of(result.tasks["text"][task])
        own = carried(np.array(sureness.get(task, []), dtype=float), keys.get(task, []), merged.keys)
        compared[task] = Comparison(merged, own, hearing, list(map(words_of, typed[task])))
    return compared


def _replaced(result: Result, written: Mapping[Any, Written]) -> Result:
    tasks, words = result.tasks.copy(), result.words(lambda text: [text])
    for column in tasks:
        tasks.loc[list(written), column] = [getattr(each, str(column)) for each in written.values()]
    is_heard, doubts = tasks.index.isin(list(written)), copy(result.doubts)
    sure, errors = doubts.applied(tasks["confidence"].to_numpy(), tasks["expected_errors"].to_numpy())
    tasks.loc[is_heard, "confidence"], tasks.loc[is_heard, "expected_errors"] = (
        sure[is_heard],
        errors[is_heard],
    )
    doubts.departures = [each for each in doubts.departures if not is_heard[each.owner]]
    for number, each in zip(tasks.index.get_indexer(pd.Index(list(written))), written.values(), strict=True):
        doubts.departures += [own._replace(owner=int(number)) for own in each.departures]
    rows = [
        (task, *pair)
        for task, each in written.items()
        for pair in zip(each.words, each.sureness, strict=True)
    ]
    words = pd.concat([words[~words["task"].isin(list(written))], pd.DataFrame(rows, columns=words.columns)])
    words = words.iloc[np.argsort(tasks.index.get_indexer(pd.Index(words["task"])), kind="stable")]
    whole = Merged(
        dict(enumerate(tasks["text"])),
        tasks["confidence"].to_numpy(),
        tasks["expected_errors"].to_numpy(),
        tasks.index.get_indexer(pd.Index(words["task"])),
        words["word"].to_numpy(dtype=object),
        words["confidence"].to_numpy(dtype=float),
    )
    return Result(tasks, [whole], np.arange(len(tasks)), doubts)
