"""For the study of `fast` and `best`: ways to run them on a crowd, and a log of each run's word errors."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.aggregation.protocol import Tasks
from crowdtext.lab.records import error_records
from crowdtext.merging.answers import clean_answers
from crowdtext.merging.deciding.hypothesis import Hypothesis, likeliest_hypothesis, score_crowd
from crowdtext.merging.merger import Merger
from crowdtext.merging.pipeline import merge_answers
from crowdtext.merging.scoring.language_models.ranking import Rescoring, calibrated
from crowdtext.merging.training.best import folds_of
from crowdtext.merging.weights import Arrays, Model
from crowdtext.merging.workers.crowd import Crowd
from crowdtext.text.tokens import to_plain_keys


class ErrorLog:
    """Collects the record `tasks`: a row for each data set, run and task."""

    def __init__(self) -> None:
        self._runs: dict[tuple[str, str], pd.DataFrame] = {}

    def add(
        self,
        data: str,
        run: str,
        truths: "pd.Series[str]",
        text: "pd.Series[str]",
        confidence: Any = np.nan,
        answers: Any = np.nan,
    ) -> None:
        rows = error_records(truths, text).assign(confidence=confidence, answers=answers)
        # A clip's id is its address, of which the last part is enough.
        self._runs[data, run] = rows.set_axis(rows.index.astype(str).str.split("/").str[-1])

    def rows(self) -> pd.DataFrame:
        return pd.concat(self._runs, names=["data", "run", "task"]).reset_index()


def texts_of(hypotheses: Iterable[Hypothesis]) -> "pd.Series[str]":
    return pd.Series({task: text for hypothesis in hypotheses for task, text in hypothesis.texts().items()})


def merged(merger: Merger, answers: pd.DataFrame, tasks: "pd.Index[Any] | None" = None) -> pd.DataFrame:
    """The `text` and `confidence` of a file's tasks, or of some, by all the steps that `Fast.fit` takes."""
    clean = clean_answers(answers, any_order=True, normaliser=to_plain_keys, with_blanks=True)
    table = merge_answers(clean, merger, only=tasks).tasks[["text", "confidence"]]
    return table if tasks is None else table[table.index.isin(tasks)]


def by_network_alone(
    words: Arrays, crowd: Crowd, tasks: "pd.Index[Any]", phonetics: bool = True
) -> "pd.Series[str]":
    """With no vote standing by."""
    return texts_of(likeliest_hypothesis(*each) for each in score_crowd(crowd.only(tasks), words, phonetics))


def out_of_fold(passes: Iterable[Rescoring], phrases: Arrays) -> "pd.Series[str]":
    """Each training task's text, by the networks that skipped its fold."""
    return texts_of(each.choose(phrases, folds_of(each))[0] for each in passes)


def confidences_out_of_fold(passes: Iterable[Rescoring], by_fold: Sequence[Model]) -> "pd.Series[float]":
    """The same for confidences. `by_fold` are from `calibrate_best`, with each fold left out in turn."""
    found: dict[Any, float] = {}
    for each in passes:
        tasks, folds = each.confusion_net.tasks, folds_of(each)
        choice = each.choose(by_fold[0]["phrases"], folds=folds)
        sure = [calibrated(*choice, model["slots"]).confidences(model["tasks"]) for model in by_fold]
        own_fold = folds[each.confusion_net.task_starts]
        found |= dict(zip(tasks, np.choose(own_fold, sure), strict=True))
    return pd.Series(found)


def first_answers(answers: pd.DataFrame, count: int) -> pd.DataFrame:
    return answers[answers.groupby("task").cumcount() < count]


def bought_until_sure(
    merger: Merger, answers: pd.DataFrame, threshold: float
) -> tuple["pd.Series[str]", "pd.Series[int]"]:
    """Each task's text and number of answers, if after two it buys more only while under the `threshold`."""
    turn = answers.groupby("task").cumcount()
    bought, buying, texts = turn == 0, pd.Index(answers["task"].unique()), {}
    for number in range(1, turn.max() + 1):
        bought |= (turn == number) & answers["task"].isin(buying)
        own = merged(merger, answers[bought], buying)
        texts.update(own["text"].to_dict())
        buying = buying.drop(own.index[own["confidence"] >= threshold])
        if buying.empty:
            break
    return pd.Series(texts), answers["task"][bought].value_counts()


def joined_clips(clips: Tasks) -> Tasks:
    """One long task. Its first answer is every clip's first, one after another, and so on."""
    turns = clips.answers.assign(turn=clips.answers.groupby("task").cumcount())
    texts = turns.pivot(index="task", columns="turn", values="text").loc[clips.truths.index].fillna("")
    return Tasks(pd.DataFrame({"task": 0, "text": texts.agg(" ".join)}), pd.Series([" ".join(clips.truths)]))


def untyped_words(hypotheses: Iterable[Hypothesis]) -> dict[str, int]:
    """Counts of slots whose true word nobody typed, in which such a word was written, and rightly so."""
    counts = np.zeros(3, dtype=int)
    for hypothesis in hypotheses:
        confusion_net = hypothesis.confusion_net
        typed, true = confusion_net.words[confusion_net.grid], confusion_net.words[confusion_net.truth]
        is_missing, is_written = ((typed != each[:, None]).all(axis=1) for each in (true, hypothesis.words))
        counts += [is_missing.sum(), is_written.sum(), (is_written & (hypothesis.words == true)).sum()]
    return dict(zip(["missing", "written", "right"], counts.tolist(), strict=True))
