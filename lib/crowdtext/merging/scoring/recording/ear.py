"""The recordings as a scorer of the chosen words: find, hear, compare, settle and place."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.merging.answers import answer_lists
from crowdtext.merging.deciding.unseen_errors import is_conversation
from crowdtext.merging.merger import Choice
from crowdtext.merging.pipeline import Scorer
from crowdtext.merging.scoring.recording.disputes import Comparison
from crowdtext.merging.scoring.recording.edits import Words, words_of
from crowdtext.merging.scoring.recording.evidence import recogniser_error, recogniser_leads
from crowdtext.merging.scoring.recording.finding import Folder, names_by_task
from crowdtext.merging.scoring.recording.hearing import checked_folder, hear
from crowdtext.merging.scoring.recording.placing import placed
from crowdtext.merging.scoring.recording.slots import (
    Slot,
    as_written,
    chosen_words,
    slots_by_task,
    with_slots,
)
from crowdtext.merging.scoring.recording.twins import find_twins
from crowdtext.merging.scoring.recording.verdicts import settle
from crowdtext.merging.weights import SHIPPED, Model, load_model
from crowdtext.text.english import ENGLISH_SHARE, UNKNOWN, english
from crowdtext.text.spoken import FILLER
from crowdtext.text.tokens import is_wording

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
    by_recognisers: bool = False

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

    def scorer(self, recordings: Mapping[Any, Path], by_recognisers: bool = False) -> Scorer:
        return Scorer(recordings, partial(replace(self, by_recognisers=by_recognisers)._revise, recordings))

    def compare(
        self, recordings: Mapping[Any, Path], slots: Mapping[Any, list[Slot]], answers: pd.DataFrame
    ) -> dict[Any, Comparison]:
        """The tasks whose recordings can be heard, and resemble an answer."""
        merged = {task: chosen_words(slots.get(task, [])) for task in recordings}
        recordings = {task: path for task, path in recordings.items() if merged[task][0].keys}
        typed = answer_lists(answers[answers["task"].isin(list(recordings))], "typed")
        is_english = {task: bool(np.mean([each.is_english for each in slots[task]]) >= 0.5) for task in typed}
        is_english_file = 2 * sum(is_english.values()) > len(is_english)
        doubted = {task: None for task in typed if is_english_file and not _look_english(merged[task][0])}
        hearings = hear(recordings, typed, is_english | doubted, self.recogniser, self.scheduler)
        _count(
            [task for task in recordings if task not in hearings],
            "have a recording that is damaged, or needs converting to a format such as FLAC",
        )

        def with_answers(task: Any, texts: list[str], leads: bool = False) -> Comparison:
            own, in_english = list(map(words_of, texts)), is_english[task] and hearings[task].is_english
            return Comparison(*merged[task], hearings[task], own, in_english, self.by_recognisers, leads)

        compared = {task: with_answers(task, typed[task]) for task in hearings}
        _count(
            [task for task, each in compared.items() if not each.is_related],
            f"have a recording in which {self.recogniser} hears no speech, or words far from the answers",
        )
        related = {task: each for task, each in compared.items() if each.is_related}
        if self.by_recognisers and (twins := find_twins(answers, {task: hearings[task] for task in related})):
            names = ", ".join(map(repr, twins))
            logger.warning(f"{names} wrote nearly what {self.recogniser} hears, so they count as one.")
            others = answers[answers["task"].isin(list(related)) & ~answers["worker"].isin(twins)]
            return {task: with_answers(task, texts) for task, texts in answer_lists(others, "typed").items()}
        if not self.by_recognisers and recogniser_leads(related.values()):
            return {task: with_answers(task, typed[task], leads=True) for task in related}
        return related

    def networks_for(self, task: Any) -> Model:
        """Cross-validation overrides this, to give each task networks that never met its speaker."""
        return self.model

    def _revise(
        self, recordings: Mapping[Any, Path], choices: list[Choice], owners: pd.Index, answers: pd.DataFrame
    ) -> list[Choice]:
        slots = slots_by_task(choices, owners)
        if self.by_recognisers:
            slots.update({task: as_written(own) for task, own in slots.items()})
        if not (tasks := self.compare(recordings, slots, answers)):
            return choices
        if (error := recogniser_error(tasks.values())) > MOST_ERROR:
            logger.warning(
                f"{self.recogniser} misses {error:.0%} of the words of which the crowd is sure, so "
                "all tasks are merged from text alone. Name a larger model, or one for this language, with "
                "--recogniser."
            )
            return choices
        # Whisper smooths talk over as other recognisers do, so there its agreement proves little.
        is_smoothed = self.by_recognisers and _is_talk(slots.values())
        for task, each in tasks.items():
            verdict = settle(each, error, self.networks_for(task))
            if is_smoothed:
                verdict = verdict._replace(word_sureness=np.minimum(verdict.word_sureness, each.sureness))
            slots[task] = placed(slots[task], each, verdict)
        return with_slots(choices, slots.values(), owners.isin(list(tasks)))


def _look_english(words: Words) -> bool:
    """By themselves, whatever the rest of the file is in."""
    ids = english().look_up(filter(is_wording, words.keys))
    return not len(ids) or bool(np.mean(ids != UNKNOWN) > ENGLISH_SHARE)


def _is_talk(rows: Iterable[list[Slot]]) -> bool:
    slots = list(chain.from_iterable(rows))
    fillers, words = sum(FILLER in each.typed for each in slots), sum(bool(each.word) for each in slots)
    return is_conversation(fillers, words)


def _count(tasks: list[Any], fault: str) -> None:
    if tasks:
        logger.warning(
            f"{len(tasks)} task(s), such as {tasks[0]!r}, {fault}. They are merged from text alone."
        )
