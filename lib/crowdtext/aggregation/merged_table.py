"""The one call that most users need: answers in, and each task's text as people typed it out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.aggregation.best import Best
from crowdtext.aggregation.fast import Fast, are_recognisers
from crowdtext.aggregation.merged_labels import MergedLabels, are_labels
from crowdtext.aggregation.merged_spans import MergedSpans
from crowdtext.aggregation.review.corrections import (
    corrected,
    matched,
    read_corrections,
    true_texts,
    warn_of_other_texts,
)
from crowdtext.aggregation.review.workers import read_excluded, without_workers
from crowdtext.aggregation.vote import Vote
from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export, are_systems, read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.fields import by_field, joined_fields
from crowdtext.formats.answers.labels import IS_LABEL, are_a_closed_set, was_shown
from crowdtext.formats.answers.task_columns import with_task_columns
from crowdtext.formats.spans.files import holds_highlights, read_marked
from crowdtext.formats.spans.frames import marks_in_frame
from crowdtext.formats.spans.spans import MarkedText, texts_of
from crowdtext.formats.tables.ordering import in_natural_order
from crowdtext.merging.answers import as_text

METHODS: dict[str, Callable[..., Fast]] = {
    "fast": Fast,
    "best": Best,
    "best-small": partial(Best, large=False),
    "vote": Vote,
}
SHOWN = "text that was shown"
ANSWER_COLUMNS = [
    "task",
    "text",
    "worker",
    "field",
    "assignment",
    "recogniser",
    "times",
    "channel",
    "recording",
]


@dataclass(frozen=True)
class Merged:
    """What was `fitted` to which `answers` of an `export`.

    `truths` judged the workers: the export's, and those of these tasks' `corrections` that are whole texts.
    """

    export: Export
    fitted: Fast
    answers: pd.DataFrame
    truths: "pd.Series[str]"
    corrections: "pd.Series[Any] | None"

    @cached_property
    def table(self) -> pd.DataFrame:
        """That of `merge`."""
        table = self.fitted.tasks_.reset_index()
        if self.corrections is not None:
            table = corrected(table, self.corrections, self.answers, self.fitted)
        table = with_task_columns(joined_fields(table, self.export.answers), self.export.task_columns)
        return in_natural_order(table, "task")


def merge(
    answers: pd.DataFrame | str | Path | Iterable[str | Path],
    method: str = "fast",
    *,
    model: str | Path | None = None,
    scheduler: str | None = None,
    corrections: "pd.Series[str] | Mapping[Any, str] | str | Path | None" = None,
    exclude: Iterable[Any] | Path = (),
    audio: str | Path | None = None,
    recogniser: str | Path | None = None,
) -> pd.DataFrame:
    """Merge each task's answers into one text, with the case, punctuation and digits that workers typed.

    Labels give one label a task, and marked spans one set of spans a text.

    Args:
        answers: One answer a row in the columns `task`, `text` and, if known, `worker`. Or the path of an
            export, or several paths: batches, or a file or folder for each speech recogniser. For labels, a
            column `label`. For spans, a column `spans` with a list of (start, end, label) in each row.
        method: "fast", or "best", which adds three pretrained models for English, or "best-small" for two.
            With "vote", a strict majority always stands.
        model: A folder from `crowdtext train aggregation`, in place of the shipped model.
        scheduler: The address of a Dask scheduler, whose workers then do the merging.
        corrections: Final texts by task, or the path of a table of them. Like an export's gold answers, whole
            texts count as true when workers are judged. A report's download may also hold single passages.
        exclude: The ids of workers to leave out, or the `Path` of a file that lists them.
        audio: A folder of recordings, named after the tasks' ids or addresses, against which to check them.
        recogniser: The Whisper model that hears those, by name or folder, in place of large-v3-turbo.

    Returns:
        One row a task: `task`, `text`, the `confidence` that its words are exactly right, the
        `expected_errors` in words, the number of `answers`, how many of them are `agreeing` with it, and the
        words in which it `overruled` a strict majority. The ids are in natural order.
        Then `corrected` if corrections were given, any fields, and the input's own columns for each task.
        For labels: `task`, `label`, `confidence`, `answers`, `agreeing` and the input's own columns.
        For spans: `task`, `text`, `spans` and `answers`. A span has `start`, `end`, `label` and `confidence`.

    >>> typed = ["Take .5 mg, twice.", "Take .5 mg, twice.", "take 5 mg twice"]
    >>> merge(pd.DataFrame({"task": "a", "text": typed}))[["task", "text", "answers", "agreeing"]]
      task                text  answers  agreeing
    0    a  Take .5 mg, twice.        3         2
    """
    if method not in METHODS:
        raise InputError(f"method is {method!r}: choose fast, best, best-small or vote.")
    if isinstance(exclude, str):
        raise InputError(
            f"exclude is {exclude!r}: give a list of workers' ids, or the Path of a file of them."
        )
    excluded = read_excluded(exclude) if isinstance(exclude, Path) else set(map(str, exclude))
    final = None if corrections is None else _as_corrections(corrections)
    settings = {"model": model, "scheduler": scheduler, "audio": audio, "recogniser": recogniser}
    read = _read(answers)
    if isinstance(read, Export) and not are_labels(read):
        return merge_export(read, method, corrections=final, excluded=excluded, **settings).table
    table = merge_choices(read, method, excluded, corrections=final, **settings).table
    if isinstance(answers, pd.DataFrame):  # Ids and labels come back as the objects that they were.
        for name in {"task", "label"} & {*table} & {*answers} - ({"label"} if "field" in answers else set()):
            table[name] = as_text(table[name]).map(
                dict(zip(as_text(answers[name]), answers[name], strict=True))
            )
    return table


def read_any(
    paths: Sequence[Path], columns: Columns, label: str | None = None, **reading: Any
) -> Export | list[MarkedText]:
    """Transcriptions, labels or marked spans, whichever the files hold. `reading` is for `read_marked`."""
    if label:
        if columns.texts:
            raise InputError("--label-column and --text-column both name the answers. Give one of them.")
        export = read_batches(paths, replace(columns, texts=[label], are_labels=True), verbatim=False)
        return export._replace(answers=export.answers.assign(**{IS_LABEL: "yes"}))
    if not paths or not holds_highlights(paths[0], columns.texts) or are_systems(paths):
        return read_batches(paths, replace(columns, may_be_labels=True), verbatim=True)
    if columns.task or columns.worker:
        flag = "--task-column" if columns.task else "--worker-column"
        raise InputError(f"{paths[0]}: holds marked spans, and {flag} is for transcriptions. Leave it out.")
    return read_marked(paths, text_column=columns.texts[-1] if columns.texts else None, **reading)


def merge_choices(
    read: Export | list[MarkedText], method: str, excluded: Collection[str], **others: Any
) -> MergedLabels | MergedSpans:
    """Of labels or marked spans. Any of the `others` that is given is refused."""
    given = [name for name, value in others.items() if value is not None]
    if given := ["method"] * (method not in ("fast", "vote")) + given:
        kind = "labels" if isinstance(read, Export) else "marked spans"
        unless = ", unless it is vote" * (given[0] == "method")
        raise InputError(f"These are {kind}, and --{given[0]} is for transcriptions{unless}. Leave it out.")
    if isinstance(read, Export):
        return MergedLabels(read, excluded, by_heads=method == "vote")
    return MergedSpans(read, excluded, by_heads=method == "vote")


def merge_export(
    export: Export,
    method: str,
    *,
    corrections: "pd.Series[Any] | None",
    excluded: Collection[str],
    **settings: Any,
) -> Merged:
    """`merge`, once everything has been read. `settings` are those of `Fast`, here `as_typed`."""
    answers, truths = by_field(without_workers(export.answers, excluded)), export.truths
    if corrections is not None:
        corrections = matched(corrections, pd.Index(answers["task"].unique()))
        truths = true_texts(truths, corrections)
    if settings.get("audio") is not None:
        answers = _with_addresses(answers, export)
    fitted = merger_for(answers, method, **{"as_typed": True} | settings).fit(answers, truths)
    if corrections is not None:
        warn_of_other_texts(fitted, corrections)
    return Merged(export, fitted, answers, truths, corrections)


def _with_addresses(answers: pd.DataFrame, export: Export) -> pd.DataFrame:
    """With the export's own columns for each task, where the address of its recording may be."""
    own = export.task_columns
    if own.empty or "field" in export.answers:
        return answers
    return answers.join(own.set_axis(range(own.shape[1]), axis=1), on="task")


def merger_for(answers: pd.DataFrame, method: str, **settings: Any) -> Fast:
    """A user's own model replaces the network for people's words, which recognisers don't go through."""
    if are_recognisers(answers) and settings.get("model"):
        raise InputError("Speech recognisers are merged by the weighted vote. Leave out --model.")
    return METHODS[method](**settings)


def _as_corrections(given: "pd.Series[str] | Mapping[Any, str] | str | Path") -> "pd.Series[str]":
    if isinstance(given, str | PathLike):
        return read_corrections(given)
    if isinstance(given, pd.DataFrame):
        raise InputError("corrections is a table. Give its texts by task: table.set_index('task')['text'].")
    texts = pd.Series(given).dropna()
    if texts.index.has_duplicates:
        task = texts.index[texts.index.duplicated()][0]
        raise InputError(f"Task {str(task)!r} has several corrections. Keep one a task.")
    return texts


def _read(answers: pd.DataFrame | str | Path | Iterable[str | Path]) -> Export | list[MarkedText]:
    if not isinstance(answers, pd.DataFrame):
        paths = [answers] if isinstance(answers, str | PathLike) else answers
        return read_any(list(map(Path, paths)), Columns())
    if {"task", "text", "spans"} <= {*answers} and _is_constant_by_task(answers, "text"):
        return texts_of("The answers", marks_in_frame(answers))
    if {"task", "label"} <= {*answers} and ("text" not in answers or _are_chosen(answers)):
        shown = _as_export(answers.rename(columns={"text": SHOWN, "label": "text"}))
        own = shown.task_columns.rename(columns={SHOWN: "text"})
        return Export(shown.answers.assign(**{IS_LABEL: "yes"}), shown.truths, own)
    return _as_export(answers)


def _are_chosen(answers: pd.DataFrame) -> bool:
    """Whether the labels are the workers' answers, and the texts what they saw."""
    texts, labels = as_text(answers["text"]), as_text(answers["label"])
    differ = not _is_constant_by_task(answers, "label")
    return differ and are_a_closed_set(labels) and was_shown(texts, labels, answers["task"])


def _as_export(answers: pd.DataFrame) -> Export:
    if missing := [column for column in ("task", "text") if column not in answers]:
        raise InputError(f"The answers lack the column {missing[0]!r}. They have {list(answers.columns)}.")
    # A `field` that never changes within a task is one of the user's own columns, such as a field of study.
    others = [name for name in answers if name not in ANSWER_COLUMNS or name == "field"]
    own = [name for name in others if _is_constant_by_task(answers, name)]
    task_columns = (
        answers[["task", *own]].drop_duplicates("task").set_index("task") if own else pd.DataFrame()
    )
    return Export(answers.drop(columns=own), pd.Series(dtype=str), task_columns)


def _is_constant_by_task(answers: pd.DataFrame, name: Any) -> bool:
    pairs = answers[["task", name]].astype({name: str})  # A cell may hold a list, which has no hash.
    return bool(pairs.drop_duplicates()["task"].is_unique)
