"""One or several exports, as one table of answers."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import Columns, header_without_task, tool_of
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.answers.plain_tables import answers_in
from crowdtext.formats.answers.pooling import pooled
from crowdtext.formats.answers.repeats import in_time_order
from crowdtext.formats.answers.rows import Batch, without_needless_stand_ins
from crowdtext.formats.answers.task_columns import no_task_columns
from crowdtext.formats.kinds import refuse_known_kind, refuse_prose
from crowdtext.formats.tables.containers import container_of
from crowdtext.formats.tables.records import read_records
from crowdtext.formats.tables.table import NoHeaderError, Table, names_of
from crowdtext.formats.tables.tables import read_table, table_of_records
from crowdtext.formats.tools.label_studio.shapes import is_studio_task
from crowdtext.formats.tools.zooniverse.classifications import answers_in_classifications
from crowdtext.formats.tools.zooniverse.flattened import (
    answers_in_extracts,
    answers_in_flat_table,
    has_keys_for_tasks,
)
from crowdtext.formats.tools.zooniverse.relabelled import one_name_a_question
from crowdtext.runtime.files import ending_of, read_text

logger = logging.getLogger(__name__)


class Export(NamedTuple):
    """What a user's files hold.

    Attributes:
        answers: `task` and `text`. Where the files have them, also `worker`, the `field` of a task that has
            several, and the `assignment` by which the platform approves or rejects the answer.
            A worker's answers to one task come in order of time. An empty text is a blank that was
            submitted, except that a task without answers has one by nobody.
        truths: The true texts among them, under the task ids of `by_field(answers)`.
        task_columns: The user's own columns that are constant within each task, indexed by task.
    """

    answers: pd.DataFrame
    truths: "pd.Series[str]"
    task_columns: pd.DataFrame


def read_batches(paths: Sequence[Path], columns: Columns, *, verbatim: bool) -> Export:
    """The answers of all the files. A task id that several of them have is one task.

    Args:
        paths: Exports, or one file or folder for each speech recogniser. `Path("-")` is standard input.
        columns: The names that the user gave.
        verbatim: As for `read_answers`.

    >>> from crowdtext.sample import FOLDER
    >>> list(read_batches([FOLDER / "answers.csv"], Columns(), verbatim=True).answers)
    ['task', 'text', 'worker']
    """
    paths = _each_once(paths)
    if columns.are_named and (folder := next(filter(Path.is_dir, paths), None)):
        raise InputError(f"{folder}: is read as a recogniser's output, which has no columns. Name none.")
    if not columns.are_named and are_systems(paths):
        from crowdtext.formats.answers.recognisers import read_systems

        answers, truths = read_systems(paths)
        if len(paths) == 1 and paths[0].is_dir():
            logger.warning(
                f"{paths[0]}: a folder is one system, so there is nothing to merge it with. If it holds "
                f"several systems' files, name each, as in {paths[0] / '*'}."
            )
        return Export(answers, truths, no_task_columns())
    batch = pooled({path: _read_export(path, columns, verbatim) for path in paths})
    source = ", ".join(map(str, paths))
    answers = without_needless_stand_ins(batch.answers)
    answers = in_time_order(one_name_a_question(answers, source) if len(paths) > 1 else answers, source)
    if "field" in answers and answers["field"].nunique() == 1:
        answers = answers.drop(columns="field")
    truths = _truths_in(answers, source)
    answers = answers.filter(["task", "text", "worker", "field", "assignment", "is_label"])
    return Export(answers.reset_index(drop=True), truths, batch.task_columns)


def are_systems(paths: Sequence[Path]) -> bool:
    """`are_recognisers`. Their many readers are slow to import, and a table needs none of them."""
    if all(ending_of(path) in (".csv", ".tsv", ".xlsx", ".parquet") and not path.is_dir() for path in paths):
        return False
    from crowdtext.formats.answers.recognisers import are_recognisers

    return are_recognisers(paths)


def _each_once(paths: Sequence[Path]) -> list[Path]:
    if not paths:
        raise InputError("There is no file to read. Give at least one.")
    first: dict[Path, Path] = {}
    for path in paths:
        if path.resolve() in first:
            logger.warning(f"{path}: was given twice, and is read once.")
        first.setdefault(path.resolve(), path)
    return list(first.values())


def _read_export(path: Path, columns: Columns, verbatim: bool) -> Batch:
    try:
        return _read_batch(path, columns, verbatim)
    except InputError:
        if path.is_file():
            _refuse_by_kind(path, columns)
        raise


def _refuse_by_kind(path: Path, columns: Columns) -> None:
    """Say what a file is, where that helps more than what it lacks as a table."""
    from crowdtext.formats.transcripts.files import refuse_other_json

    is_json = container_of(path) == "json"
    if is_json and not columns.are_named:
        refuse_other_json(path)
    if not is_json and columns.are_named and are_systems([path]):
        raise InputError(f"{path}: is a recogniser's output, which has no columns. Name none.") from None
    refuse_known_kind(path)


def _read_batch(path: Path, columns: Columns, verbatim: bool) -> Batch:
    if container_of(path) == "json":
        # Lazily, since pydantic is slow to import.
        from crowdtext.formats.tools.label_studio.transcriptions import answers_in_studio

        records = read_records(path)
        if any(map(is_studio_task, records)):
            return answers_in_studio(path, records, columns, verbatim)
        holds_json = tool_of(names_of(list(records[0]))) in ("label studio", "zooniverse")
        return _answers_in_table(table_of_records(path, records, as_json=holds_json), columns, verbatim)
    try:
        table = read_table(path, columns.rate, verbatim)
    except NoHeaderError as error:
        from crowdtext.formats.answers.recognisers import is_transcript
        from crowdtext.formats.transcripts.labels import tabbed_names

        refuse_prose(path)
        is_text = is_transcript(path) or (ending_of(path) == ".txt" and tabbed_names(read_text(path)))
        if not is_text and (names := header_without_task(path, error)):
            lacking = f"column {columns.task!r}" if columns.task else "task column"
            raise InputError(
                f"{path}: found no {lacking} among {names}. Give --task-column the one that tells which "
                "answers belong together."
            ) from None
        if is_text:
            raise InputError(
                f"{path}: is plain text, and so one answer. Give two or more such files of one recording or "
                "page, or a folder of them for each system, or else a table with the columns task and text."
            ) from None
        raise InputError(
            f"{error}, and it needs a header row with the columns {columns.task or 'task'} and "
            f"{', '.join(columns.texts) or 'text'}. Name others with --task-column and --text-column."
        ) from None
    return _answers_in_table(table, columns, verbatim)


def _answers_in_table(table: Table, columns: Columns, verbatim: bool) -> Batch:
    if {"audio_filepath", "pred_text"} <= set(table.names) and not columns.texts:
        raise InputError(
            f"{table.path}: is like a NeMo manifest, in which text is the true text. Give it as a .json or "
            ".jsonl file and name no column, or give --text-column pred_text."
        )
    match "zooniverse extracts" if has_keys_for_tasks(table) else tool_of(table.names):
        case "label studio":
            from crowdtext.formats.tools.label_studio.table import answers_in_studio_table

            return answers_in_studio_table(table, columns, verbatim)
        case "prodigy":
            from crowdtext.formats.tools.prodigy import answers_in_prodigy

            return answers_in_prodigy(table, columns, verbatim)
        case "zooniverse":
            return answers_in_classifications(table, columns, verbatim)
        case "zooniverse extracts":
            return answers_in_extracts(table, columns, verbatim)
        case "flat zooniverse":
            return answers_in_flat_table(table, columns, verbatim)
    return answers_in(table, columns, verbatim)


def _truths_in(answers: pd.DataFrame, source: str) -> "pd.Series[str]":
    if "truth" not in answers:
        return pd.Series(index=no_task_columns().index, name="text", dtype=str)
    known = by_field(answers[answers["truth"] != ""].filter(["task", "field", "truth"]))
    truths = known.drop_duplicates().set_index("task")["truth"]
    if (is_disputed := truths.index.duplicated(keep=False)).any():
        logger.warning(
            f"{source}: ignored true texts that differ, as for task {truths.index[is_disputed][0]!r}."
        )
    return truths[~is_disputed].rename("text")
