"""The recordings as a scorer of the chosen words: find, hear, compare, settle and place."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.merging.answers import answer_lists
from crowdtext.merging.merger import Choice
from crowdtext.merging.pipeline import Scorer
from crowdtext.merging.scoring.recording.disputes import Comparison
from crowdtext.merging.scoring.recording.edits import words_of
from crowdtext.merging.scoring.recording.evidence import recogniser_error
from crowdtext.merging.scoring.recording.finding import Folder, names_by_task
from crowdtext.merging.scoring.recording.hearing import checked_folder, hear
from crowdtext.merging.scoring.recording.placing import placed
from crowdtext.merging.scoring.recording.slots import Slot, chosen_words, slots_by_task, with_slots
from crowdtext.merging.scoring.recording.verdicts import settle
from crowdtext.merging.weights import SHIPPED, Model, load_model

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

    def scorer(self, recordings: Mapping[Any, Path]) -> Scorer:
        return Scorer(recordings, partial(self._revise, recordings))

    def compare(
        self, recordings: Mapping[Any, Path], slots: Mapping[Any, list[Slot]], answers: pd.DataFrame
    ) -> dict[Any, Comparison]:
        """The tasks whose recordings can be heard, and resemble an answer."""
        merged = {task: chosen_words(slots.get(task, [])) for task in recordings}
        recordings = {task: path for task, path in recordings.items() if merged[task][0].keys}
        typed = answer_lists(answers[answers["task"].isin(list(recordings))], "typed")
        is_english = {task: bool(np.mean([each.is_english for each in slots[task]]) >= 0.5) for task in typed}
        hearings = hear(recordings, typed, is_english, self.recogniser, self.scheduler)
        _count(
            [task for task in recordings if task not in hearings],
            "have a recording that is damaged, or needs converting to a format such as FLAC",
        )
        compared = {
            task: Comparison(*merged[task], hearing, list(map(words_of, typed[task])), is_english[task])
            for task, hearing in hearings.items()
        }
        _count(
            [task for task, each in compared.items() if not each.is_related],
            f"have a recording in which {self.recogniser} hears no speech, or words far from the answers",
        )
        return {task: each for task, each in compared.items() if each.is_related}

    def _revise(
        self, recordings: Mapping[Any, Path], choices: list[Choice], owners: pd.Index, answers: pd.DataFrame
    ) -> list[Choice]:
        slots = slots_by_task(choices, owners)
        if not (tasks := self.compare(recordings, slots, answers)):
            return choices
        if (error := recogniser_error(tasks.values())) > MOST_ERROR:
            logger.warning(
                f"{self.recogniser} misses {error:.0%} of the words of which the crowd is sure, so "
                "all tasks are merged from text alone. Name a larger model, or one for this language, with "
                "--recogniser."
            )
            return choices
        for task, each in tasks.items():
            slots[task] = placed(slots[task], each, settle(each, error, self.model))
        return with_slots(choices, slots.values(), owners.isin(list(tasks)))


def _count(tasks: list[Any], fault: str) -> None:
    if tasks:
        logger.warning(
            f"{len(tasks)} task(s), such as {tasks[0]!r}, {fault}. They are merged from text alone."
        )
