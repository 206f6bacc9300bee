"""The default aggregator: a skill-weighted vote, corrected by a small network. It needs no torch.

The answers are aligned into a confusion network as in ROVER (Fiscus, 1997), and workers are weighed as in
MACE (Hovy and others, 2013).
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.base import Aggregator, winner
from crowdtext.defaults import RECOGNISER, REVIEW_BELOW
from crowdtext.errors import InputError
from crowdtext.merging.answers import answer_lists, as_text, clean_answers, every_answer
from crowdtext.merging.doubts import OVERRULED
from crowdtext.merging.merger import Merger
from crowdtext.merging.pipeline import merge_answers
from crowdtext.merging.scoring.recognised import without_capitals
from crowdtext.merging.scoring.recording.finding import Folder
from crowdtext.merging.weights import SHIPPED, WEIGHTS, load_fast, load_model
from crowdtext.merging.workers.collusion import find_colluders
from crowdtext.merging.workers.crowd import Setting
from crowdtext.runtime.chunks import moved, row_chunks
from crowdtext.runtime.progress import progress
from crowdtext.text.columns import normalised
from crowdtext.text.normalising import normalise, split_words
from crowdtext.text.tokens import to_keys, to_plain_keys

if TYPE_CHECKING:
    from crowdtext.merging.scoring.recording.ear import Ear

MOST_KEPT_ANSWERS = 500_000  # More are normalised a second time, if need be, rather than held twice.

logger = logging.getLogger(__name__)


class Fast(Aggregator):
    """Aligns each task's answers, learns the workers' reliability from the file, and chooses word by word.

    Args:
        keep_case: Give each plain word the case in which most workers typed it there.
        spelling: "american" respells British words.
        model: A folder from `crowdtext train aggregation`, in place of the shipped model.
        scheduler: The address of a Dask scheduler, whose workers then do the merging.
        as_typed: Write the workers' case, punctuation, digits and line breaks, rather than plain words.
        audio: A folder of recordings, named after the tasks' ids or addresses, against which to check them.
        recogniser: The Whisper model that hears those, by name or folder, in place of large-v3-turbo.

    Attributes:
        confidences_: For each task, the probability that its words are exactly right.

    >>> answers = pd.DataFrame({"task": 1, "text": ["We paid $5.", "We paid $5.", "we made 5"]})
    >>> Fast(as_typed=True).fit_predict(answers)[1]
    'We paid $5.'
    """

    def __init__(
        self,
        *,
        keep_case: bool = False,
        spelling: str | None = None,
        model: str | Path | None = None,
        scheduler: str | None = None,
        as_typed: bool = False,
        audio: str | Path | None = None,
        recogniser: str | Path | None = None,
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        if as_typed and spelling:
            raise InputError("as_typed keeps the workers' spelling. Leave out one of the two.")
        self.model, self.scheduler, self.as_typed = model, scheduler, as_typed
        weights = load_model(SHIPPED / WEIGHTS) if model is None else load_fast(Path(model))
        self.merger = Merger(weights, as_typed=as_typed, setting=Setting(own_model=model is not None))
        self.audio, self.recogniser = audio, recogniser
        self._ear = ear_for(audio, recogniser, scheduler)
        self._recordings: dict[Any, Path] = {}
        self._truths: dict[Any, str] = {}
        self._colluders: set[Any] = set()

    def fit(self, data: pd.DataFrame, true_texts: "pd.Series[str] | None" = None) -> Self:
        """Merge `data`, which has one answer a row in the columns `task`, `text` and, optionally, `worker`.

        `true_texts`, by task, judge the workers: skill is measured against them, and those whom they show
        to share wrong answers lose their vote. Their own tasks are merged like any other.
        """
        given = clean_answers(data, any_order=True, normaliser=self._normaliser, with_blanks=True)
        if self.as_typed and are_recognisers(data):
            given = without_capitals(given)
        self._data, self._rows = data.filter(["task", "worker", "text"]), given.index.to_numpy(np.int32)
        is_kept = len(given) <= MOST_KEPT_ANSWERS or are_recognisers(data)
        self._given = given.copy(deep=False) if is_kept else None
        self._truths = _truths_for(data, true_texts)
        self._colluders = _colluders(_not_blank(given), self._truths) if self._truths else set()
        # Before the merge, so that the wrong folder is refused at once.
        self._recordings = (
            self._ear.recordings(data, _not_blank(given)["task"].unique().tolist()) if self._ear else {}
        )
        merger = replace(self.merger, setting=self.merger.setting._replace(recognisers=are_recognisers(data)))
        scorer = self._ear.scorer(self._recordings, merger.setting.recognisers) if self._ear else None
        self._result = merge_answers(moved(given), merger, self.scheduler, self._colluders, scorer=scorer)
        texts, confidences = (_by_task(self._result.tasks[name]) for name in ("text", "confidence"))
        if self.as_typed:
            texts = _wordless(data, texts) | texts
        answers = _not_blank(self._answers()) if self.keep_case else pd.DataFrame()
        self._store(data, answers, texts, confidences, None if self.as_typed else normalise)
        return self

    @property
    def _normaliser(self) -> Callable[[str], str]:
        return to_keys if self.as_typed else to_plain_keys

    def _answers(self) -> pd.DataFrame:
        """Those that count, with the blanks."""
        if self._given is None:
            unused = [] if self.keep_case else ["typed"]
            self._given = moved(every_answer(self._data, self._normaliser).drop(columns=unused), self._rows)
        return self._given

    @property
    def tasks_(self) -> pd.DataFrame:
        """The table of `crowdtext.merge`, by `task`."""
        answers, tasks = self._answers(), self._result.tasks
        merged = normalised(tasks["text"], to_keys) if self.as_typed else tasks["text"]
        own = answers["text"] if self.as_typed else normalised(answers["text"], normalise)
        is_same = own == merged.reindex(answers["task"]).set_axis(own.index)
        is_counted = is_same | (answers["text"] != "")  # A blank counts only where the blanks won.
        flags = pd.DataFrame({"answers": is_counted, "agreeing": is_same})
        counts = flags.groupby(answers["task"], observed=True).sum()
        overruled = dict.fromkeys(counts.index.tolist(), 0)
        found = self._result.departures(str.split)
        found = found[found["reason"] == OVERRULED]
        for task, typed, written in found[["task", "typed", "written"]].to_numpy().tolist():
            overruled[task] += Levenshtein.distance(to_keys(typed).split(), to_keys(written).split())
        table = tasks[["expected_errors"]].join(counts.assign(overruled=list(overruled.values())))
        table = table.reindex(self.texts_.index, fill_value=0)
        return pd.concat([self.texts_.rename("text"), self.confidences_, table], axis=1)

    @property
    def departures_(self) -> pd.DataFrame:
        """Each place where a `task` overrules a strict majority, or leaves out a passage, as `reason` says.

        After `position` of the task's `words_`, `length` more stand where workers `typed` something else.
        """
        return self._result.departures(str.split if self.as_typed else split_words).drop(columns="written")

    @property
    def words_(self) -> pd.DataFrame:
        """`task`, `word`, and the `confidence` that it is right, in the texts' order."""
        return self._result.words(str.split if self.as_typed else split_words)

    @property
    def workers_(self) -> pd.DataFrame:
        """By `worker`: the number of `answers`, and `skill`, their mean likeness to the merged texts.

        Skill runs from 0 to 1. A task's only answer doesn't count, so a worker with no other has NaN.
        A true text stands in for its task's merged one, and true texts add the column `colluding`.
        """
        answers, merged = self._answers(), _by_task(self._result.tasks["text"])
        merged |= {task: text if self.as_typed else normalise(text) for task, text in self._truths.items()}
        split = (lambda text: to_keys(text).split()) if self.as_typed else split_words
        split_merged, split_answer = lru_cache(1)(split), str.split if self.as_typed else split_words
        chunks = (answers.iloc[rows] for rows in row_chunks(len(answers)))
        pairs = (
            pair for each in chunks for pair in zip(each["task"].tolist(), each["text"].tolist(), strict=True)
        )
        errors = [
            Levenshtein.normalized_distance(split_answer(text), split_merged(merged.get(task, "")))
            for task, text in progress(pairs, "Scoring workers", len(answers))
        ]
        answers = answers[["task", "worker", "named"]].assign(error=errors)[answers["text"] != ""]
        counts = answers["task"].duplicated(keep=False) | answers["task"].isin(list(self._truths))
        accuracy = np.where(counts, 1 - answers["error"], np.nan)
        named = answers.assign(accuracy=accuracy)[answers["named"]].infer_objects()
        table = named.groupby("worker").agg(answers=("task", "size"), skill=("accuracy", "mean"))
        return table.assign(colluding=table.index.isin(self._colluders)) if self._truths else table

    @property
    def skills_(self) -> "pd.Series[float]":
        """The column `skill` of `workers_`, under crowd-kit's name."""
        return self.workers_["skill"]

    def needs_another(self, below: float = REVIEW_BELOW) -> pd.Index:
        """The tasks to send out again, from the least sure: those with a confidence under `below`."""
        if not 0 <= below <= 1:
            raise InputError(f"below is {below}: give a probability from 0 to 1.")
        return self.confidences_[self.confidences_ < below].sort_values(kind="stable").index


def are_recognisers(answers: pd.DataFrame) -> bool:
    """Whether they were read from speech recognisers' files."""
    return "recogniser" in answers and bool(answers["recogniser"].eq(True).all())


def ear_for(audio: str | Path | None, recogniser: str | Path | None, scheduler: str | None) -> "Ear | None":
    if audio is None:
        if recogniser is not None:
            raise InputError("A recogniser needs recordings to hear. Give their folder with --audio.")
        return None
    folder = Folder(Path(audio).expanduser())
    from crowdtext.merging.scoring.recording.ear import Ear  # It imports torch.

    return Ear(folder, str(recogniser or RECOGNISER), scheduler)


def _not_blank(answers: pd.DataFrame) -> pd.DataFrame:
    return answers[~is_blank] if (is_blank := answers["text"] == "").any() else answers


def _by_task(column: "pd.Series[Any]") -> dict[Any, Any]:
    """`to_dict` takes Arrow's texts one by one, which is slow."""
    return dict(zip(column.index.tolist(), column.tolist(), strict=True))


def _truths_for(data: pd.DataFrame, true_texts: "pd.Series[str] | None") -> dict[Any, str]:
    """By the answers' own ids, which may be numbers where those of the true texts are text."""
    if true_texts is None or true_texts.empty:
        return {}
    given = {str(task): text for task, text in as_text(true_texts.dropna()).items()}
    truths = {task: given[str(task)] for task in data["task"].unique().tolist() if str(task) in given}
    if given and len(data) and not truths:
        raise InputError(
            f"No true text is for a task of the answers: their ids are like {next(iter(given))!r} and "
            f"{str(data['task'].iloc[0])!r}. Use the same ids, or choose other ones with --task-column."
        )
    return truths


def _colluders(answers: pd.DataFrame, truths: dict[Any, str]) -> set[Any]:
    found = find_colluders(answers, {task: to_keys(text) for task, text in truths.items()})
    if found:
        logger.warning(
            f"The true texts show that {len(found)} worker(s), such as {min(map(str, found))!r}, hand in the "
            "same wrong answers. They have no vote where anyone else answered."
        )
    return found


def _wordless(data: pd.DataFrame, texts: dict[Any, str]) -> dict[Any, str]:
    """For each task in which nobody typed a token, what most typed instead, such as a question mark."""
    task, tasks = pd.factorize(data["task"])  # As numbers, since `isin` is slow with many texts.
    rest = data[np.array([each not in texts for each in tasks.tolist()], dtype=bool)[task]]
    lists = answer_lists(rest.assign(text=as_text(rest["text"])))
    return {task: winner(sorted(typed)) for task, typed in lists.items()}
