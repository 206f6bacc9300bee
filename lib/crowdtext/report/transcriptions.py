"""What the answer is, which tasks need another look, and which workers can be trusted."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

import pandas as pd
import regex

from crowdtext.aggregation import Fast, awacc, wer
from crowdtext.aggregation.metrics import word_accuracy, word_errors
from crowdtext.aggregation.text.normalising import lower, normalise, split_words
from crowdtext.aggregation.text.tokens import to_keys
from crowdtext.defaults import REVIEW_BELOW
from crowdtext.errors import InputError
from crowdtext.report.page import Report
from crowdtext.writing_systems import UNSPACED

LONGEST_QUEUE = 300
LONGEST_GAP = 200  # In characters, between two words.
DOUBTFUL_BELOW = 0.9
SPAMMER_SKILL, SPAMMER_ANSWERS = 0.5, 3


class QueuedTask(NamedTuple):
    """A task in the review queue.

    `words` has what stands before each word, the word and its confidence. `answers` has each worker, and
    their text in pieces, each with whether the merged text lacks it.
    """

    task: str
    confidence: float
    expected_errors: float
    words: list[tuple[str, str, float]]
    answers: list[tuple[str, list[tuple[str, bool]]]]


class TranscriptionReport(Report):
    """On `answers`, to which `merger` has been fitted. Tasks with a confidence under `below` are queued."""

    template = "transcriptions.html"
    titles: ClassVar = {
        "summary": "Summary",
        "queue": "Review queue",
        "workers": "Workers",
        "scores": "Scores",
        "answers": "Answers",
    }
    doubtful_below, spammer_skill, spammer_answers = DOUBTFUL_BELOW, SPAMMER_SKILL, SPAMMER_ANSWERS

    def __init__(
        self, answers: pd.DataFrame, merger: Fast, truths: "pd.Series[str]", below: float = REVIEW_BELOW
    ) -> None:
        self.answers = answers.reindex(columns=["task", "worker", "text"], fill_value="")
        self.merger, self.below, self.queued = merger, below, merger.needs_another(below)
        self.truths = truths[truths.index.isin(merger.texts_.index)]
        if len(truths) and self.truths.empty:
            raise InputError(
                f"No true text is for a task of the answers: their ids are like {truths.index[0]!r} and "
                f"{merger.texts_.index[0]!r}. Use the same ids, or choose other ones with --task-column."
            )

    @cached_property
    def merged(self) -> pd.DataFrame:
        table = self.merger.tasks_ if self.merger.as_typed else self.merger.tasks_[["text", "confidence"]]
        return table.assign(truth=self.truths if self.merger.as_typed else self.truths.map(normalise))

    @cached_property
    def workers(self) -> pd.DataFrame:
        """From the least skilled. `accuracy` is against the true texts, where there are any."""
        named = self.answers[self.answers["worker"] != ""]
        is_blank = named["text"].map(to_keys if self.merger.as_typed else normalise) == ""
        table = is_blank.groupby(named["worker"]).sum().to_frame("empty").join(self.merger.workers_)
        table["answers"] = table["answers"].fillna(0).astype(int)
        table["accuracy"] = self._accuracies.groupby(self.answers["worker"]).mean().reindex(table.index)
        is_far_off = table["skill"] < SPAMMER_SKILL * table["skill"].median()
        is_mostly_blank = (table["empty"] > table["answers"]) & (table["empty"] >= SPAMMER_ANSWERS)
        table["spammer"] = (is_far_off & (table["answers"] >= SPAMMER_ANSWERS)) | is_mostly_blank
        return table.sort_values(["spammer", "skill"], ascending=[False, True], kind="stable")

    @cached_property
    def _accuracies(self) -> "pd.Series[float]":
        known = self.answers[self.answers["task"].isin(self.truths.index)]
        scores = map(word_accuracy, self.truths[known["task"]], known["text"])
        return pd.Series(list(scores), known.index, dtype=float)

    @cached_property
    def scores(self) -> dict[str, float]:
        truths, texts = self.truths, self.merger.texts_
        is_right = [errors == 0 for errors, _ in map(word_errors, truths, texts.loc[truths.index])]
        return {
            "Word accuracy of the merged texts (AWAcc)": awacc(truths, texts),
            "Word accuracy of one worker's answer": self._accuracies.groupby(self.answers["task"])
            .mean()
            .mean(),
            "Word error rate of the merged texts": wer(truths, texts),
            "Merged texts that are exactly right": 100 * sum(is_right) / len(truths),
            "The share that the confidences predicted": 100 * self.merger.confidences_[truths.index].mean(),
        }

    def doubts(self) -> Iterator[QueuedTask]:
        """The first of the queued tasks, from the one with the most expected errors."""
        errors = self.merger.tasks_["expected_errors"]
        tasks = errors[self.queued].sort_values(ascending=False, kind="stable").index[:LONGEST_QUEUE]
        words, answers = (each[each["task"].isin(tasks)] for each in (self.merger.words_, self.answers))
        for task in tasks:
            own, typed = words[words["task"] == task], answers[answers["task"] == task]
            text = self.merger.texts_[task]
            chosen = set(split_words(lower(text)))
            yield QueuedTask(
                task,
                self.merger.confidences_[task],
                errors[task],
                list(_placed(text, own["word"].tolist(), own["confidence"].tolist())),
                [
                    (worker, _pieces(text, chosen))
                    for worker, text in zip(typed["worker"], typed["text"], strict=True)
                    if worker or text
                ],
            )


def _placed(text: str, words: list[str], confidences: list[float]) -> Iterator[tuple[str, str, float]]:
    """The whole text, as `QueuedTask.words`. A word that was respelt or recased since is left unmarked."""
    done = 0
    for word, confidence in zip(words, confidences, strict=True):
        if (at := text.find(word, done, done + len(word) + LONGEST_GAP)) >= 0:
            yield text[done:at], word, confidence
            done = at + len(word)
    if text[done:]:
        yield text[done:], "", 1.0


def _pieces(text: str, chosen: set[str]) -> list[tuple[str, bool]]:
    pieces = filter(None, regex.split(rf"(\s+|{UNSPACED}\p{{M}}*)", text))
    return [(piece, not chosen.issuperset(split_words(lower(piece)))) for piece in pieces]
