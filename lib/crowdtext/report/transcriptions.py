"""What the answer is, which tasks need another look, and which workers can be trusted."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import pandas as pd
import regex

from crowdtext.aggregation import Fast, awacc, wer
from crowdtext.aggregation.review.corrections import (
    corrected,
    matched,
    public_id,
    revised,
    true_texts,
    whole_texts,
)
from crowdtext.aggregation.review.partly_checked import Part
from crowdtext.aggregation.review.places import Located, located
from crowdtext.aggregation.review.workers import judge_workers, true_accuracies
from crowdtext.defaults import REVIEW_BELOW
from crowdtext.errors import InputError
from crowdtext.evaluation.word_errors import word_errors
from crowdtext.formats.transcripts.timeline.words import Word, timeline_of
from crowdtext.report.page import Report
from crowdtext.report.passages import LONG_TEXT, Passage, Piece, passages
from crowdtext.report.review import review_data
from crowdtext.text.normalising import lower, normalise, split_words
from crowdtext.text.writing_systems import UNSPACED

LONGEST_QUEUE = 300  # In a notebook. The page has every task.


class QueuedTask(NamedTuple):
    """A task in the review queue.

    `pieces` are the merged text's, and an uncertain, overruled or missing one is marked. `answers` has each
    worker, and their text in pieces, each with whether the merged text lacks it.
    """

    task: str
    confidence: float
    expected_errors: float
    pieces: list[Piece]
    answers: list[tuple[str, list[tuple[str, bool]]]]


class TranscriptionReport(Report):
    """On `answers`, to which `merger` has been fitted.

    Args:
        truths: True texts by task, which score the merged texts and the workers. It may be empty.
        below: Tasks with a confidence under this are queued.
        task_columns: The user's own columns by task, where a recording's address may be.
        corrections: Final texts by task, or what `read_corrections` gives.
    """

    template, layout = "transcriptions.html", "review.html"
    titles: ClassVar = {"summary": "Summary", "queue": "Review", "workers": "Workers", "scores": "Scores"}

    def __init__(
        self,
        answers: pd.DataFrame,
        merger: Fast,
        truths: "pd.Series[str]",
        below: float = REVIEW_BELOW,
        *,
        task_columns: pd.DataFrame | None = None,
        corrections: "pd.Series[Any] | None" = None,
    ) -> None:
        self.answers = answers.reindex(columns=["task", "worker", "text"], fill_value="").reset_index(
            drop=True
        )
        self.merger, self.below = merger, below
        self.task_columns = pd.DataFrame() if task_columns is None else task_columns
        self.corrections = matched(
            truths.iloc[:0] if corrections is None else corrections, merger.texts_.index
        )
        self.final = whole_texts(self.corrections)
        unsure = merger.needs_another(below).drop(self.final.index, errors="ignore")
        self.queued = unsure[self._tasks["confidence"][unsure] < below]
        self._spoken = self._timed_words(answers) if {"times", "recogniser"} <= set(answers) else {}
        self.truths = truths[truths.index.isin(merger.texts_.index)]
        if len(truths) and self.truths.empty:
            raise InputError(
                f"No true text is for a task of the answers: their ids are like {truths.index[0]!r} and "
                f"{merger.texts_.index[0]!r}. Use the same ids, or choose other ones with --task-column."
            )

    def page(self, title: str, notes: list[str]) -> str:
        for task in map(str, self.merger.texts_.index if notes else ()):
            if (name := public_id(task)) != task:
                notes = [note.replace(repr(task), repr(name)).replace(task, name) for note in notes]
        return super().page(title, notes)

    @cached_property
    def _tasks(self) -> pd.DataFrame:
        table = self.merger.tasks_
        return (
            corrected(table, self.corrections, self.answers, self.merger) if len(self.corrections) else table
        )

    def _timed_words(self, answers: pd.DataFrame) -> dict[Any, list[Word]]:
        """Of the texts that have speakers, or are long enough for a time to help."""
        texts = self.merger.texts_.to_dict() | self.final.to_dict()
        return {
            task: list(timeline_of(task, texts[task], own).words())
            for task, own in answers.groupby("task")
            if any(cue.speaker for cues in own["times"] for cue in cues)
            or (any(own["times"]) and len(split_words(texts[task])) > LONG_TEXT)
        }

    @cached_property
    def speakers(self) -> int:
        return sum(len({word.speaker for word in words} - {""}) for words in self._spoken.values())

    def _texts(self, tasks: pd.Index) -> Iterator[tuple[Located, list[Part] | None, list[Word]]]:
        """Each text with its marks, its parts if it is partly checked, and its words if they are timed."""
        final, partial = self.final.to_dict(), revised(self.merger, self.corrections)
        for task, merged in zip(tasks, located(self.merger, tasks), strict=True):
            if task in final:
                yield Located(final[task], [], []), None, self._spoken.get(task, [])
            else:
                yield merged, partial[task].parts if task in partial else None, self._spoken.get(task, [])

    @cached_property
    def merged(self) -> pd.DataFrame:
        table = (
            self._tasks if self.merger.as_typed else self._tasks.filter(["text", "confidence", "corrected"])
        )
        return table.assign(truth=self.truths if self.merger.as_typed else self.truths.map(normalise))

    @cached_property
    def workers(self) -> pd.DataFrame:
        """The flagged first, then from the least skilled. `accuracy` is on true texts and corrections."""
        return judge_workers(self.answers, self.merger, true_texts(self.truths, self.corrections))

    @cached_property
    def review(self) -> dict[str, Any]:
        """Every task, from the one with the most expected errors."""
        tasks = self.merged.reindex(columns=["confidence", "truth"])
        is_corrected = tasks.index.isin(self.final.index)
        tasks = tasks.assign(
            expected_errors=self._tasks["expected_errors"],
            queued=tasks.index.isin(self.queued),
            corrected=is_corrected,
        )
        # With no answer there is no word to be wrong, yet all of the text is missing.
        rank = tasks["expected_errors"].mask(tasks["confidence"] == 0, float("inf")).mask(is_corrected, -1)
        tasks = tasks.loc[rank.sort_values(ascending=False, kind="stable").index]
        columns = self.task_columns.to_dict("index")
        return review_data(tasks, self._texts(tasks.index), self.answers, self.workers.index, columns)

    @cached_property
    def scores(self) -> dict[str, float]:
        truths, texts = self.truths, self.merger.texts_
        is_right = [errors == 0 for errors, _ in map(word_errors, truths, texts.loc[truths.index])]
        return {
            "Word accuracy of the merged texts (AWAcc)": awacc(truths, texts),
            "Word accuracy of one worker's answer": true_accuracies(self.answers, truths)
            .groupby(self.answers["task"])
            .mean()
            .mean(),
            "Word error rate of the merged texts": wer(truths, texts),
            "Merged texts that are exactly right": 100 * sum(is_right) / len(truths),
            "The share that the confidences predicted": 100 * self.merger.confidences_[truths.index].mean(),
        }

    def doubts(self) -> Iterator[QueuedTask]:
        """The first of the queued tasks, from the one with the most expected errors."""
        errors = self._tasks["expected_errors"]
        tasks = errors[self.queued].sort_values(ascending=False, kind="stable").index[:LONGEST_QUEUE]
        answers = self.answers[self.answers["task"].isin(tasks)]
        for task, (merged, parts, spoken) in zip(tasks, self._texts(tasks), strict=True):
            typed = answers[answers["task"] == task]
            chosen = set(split_words(lower(self._tasks["text"][task])))
            yield QueuedTask(
                task,
                self._tasks["confidence"][task],
                errors[task],
                list(filter(None, _in_one_text(passages(merged, [], parts, spoken)))),
                [
                    (worker, _pieces(text, chosen))
                    for worker, text in zip(typed["worker"], typed["text"], strict=True)
                    if worker or text
                ],
            )


def _in_one_text(passages: list[Passage]) -> Iterator[Piece]:
    speaker = None
    for at, each in enumerate(passages):
        if each.speaker != speaker:
            yield "\n" * bool(at) + (f"{each.speaker}: " if each.speaker else "")
        speaker = each.speaker
        yield from (*(each.pieces if each.final is None else [each.final]), each.gap)


def _pieces(text: str, chosen: set[str]) -> list[tuple[str, bool]]:
    pieces = filter(None, regex.split(rf"(\s+|{UNSPACED}\p{{M}}*)", text))
    return [(piece, not chosen.issuperset(split_words(lower(piece)))) for piece in pieces]
