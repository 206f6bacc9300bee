"""The answers in a table: long or wide, plain or from Toloka or MTurk."""

import logging
import re

import pandas as pd

from crowdtext.aggregation.readers.columns import Columns, missing, truth_column
from crowdtext.errors import InputError
from crowdtext.exports.left_out import report_left_out
from crowdtext.exports.records import parse_records
from crowdtext.exports.table import Table

KEPT_STATUSES = ("", "approved", "accepted", "submitted")
DROPPED_STATUSES = ("rejected", "skipped", "expired", "active")
FORM_COLUMN = "answer.taskanswers"
_NOT_A_WORKER = re.compile(
    r"|id|gold|truth|audio.*|url|link|file([ _]?(name|path|url))?|path|duration.*|length|language|speaker"
    r"|notes?|comments?"
)

logger = logging.getLogger(__name__)


def answers_in(table: Table, columns: Columns, verbatim: bool = False) -> pd.DataFrame:
    """`task` and `text`, and `worker` and `truth` if the table has them. `verbatim` is for `text`."""
    if FORM_COLUMN in table.names:
        table = _with_form_fields(table)
    positions = {"task": task_column(table, columns)}
    for role in ("worker", "status"):
        if (at := columns.find(table, role)) is not None:
            positions[role] = at
    text = None if len(columns.texts) > 1 else columns.find(table, "text")
    if text is None:
        answers = _from_wide(table, columns, positions, verbatim)
    else:
        rows = table.take({"task": 0, "text": text} | positions, [text] if verbatim else [])
        answers = with_task_ids(table, rows)
        others = _maybe_workers(table, [text, *positions.values()])
        if len(positions) == 1 and len(others) > 1 and answers["task"].is_unique and not columns.texts:
            logger.warning(
                f"{table.path}: read one answer a task, from {table.header[text]}. If other columns are "
                "workers, give --text-column for each."
            )
    if (truth := truth_column(table, text)) is not None:
        answers = answers.join(table.optional(truth).rename("truth"))
    return _accepted(table, answers) if "status" in answers else answers


def task_column(table: Table, columns: Columns) -> int:
    found = columns.candidates(table, "task")
    if len(found) > 1 and table.names[found[0]].startswith("input"):
        # A task is all of its input fields together, so any that tells the tasks apart can name them.
        inputs = table.take({str(at): at for at in found})
        tasks = len(inputs.drop_duplicates())
        found = [at for at in found if inputs[str(at)].nunique() == tasks][:1] or found
    position = found[0] if len(found) == 1 else columns.find(table, "task")
    if position is None:
        raise missing(table, "task")
    return position


def with_task_ids(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    unnamed = rows.index[rows["task"] == ""]
    if len(unnamed):
        raise InputError(f"{table.place(unnamed[0])}: the task is empty. Give every row its task's id.")
    return rows


def keeping_tasks(answers: pd.DataFrame, is_kept: "pd.Series[bool]") -> pd.DataFrame:
    """The kept answers. A task that has none gets an empty one by nobody, so that it isn't forgotten."""
    bare = answers[~answers["task"].isin(answers["task"][is_kept])].drop_duplicates("task")
    blanks = {column: "" for column in ("text", "worker") if column in answers}
    return pd.concat([answers[is_kept], bare.assign(**blanks)])


def _accepted(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    status = answers.pop("status").str.lower()
    if len(unknown := status[~status.isin(KEPT_STATUSES + DROPPED_STATUSES)]):
        raise InputError(
            f"{table.place(unknown.index[0])}: the status is {unknown.iloc[0]!r}. "
            f"Make it one of {', '.join(KEPT_STATUSES[1:] + DROPPED_STATUSES)}."
        )
    is_kept = status.isin(KEPT_STATUSES)
    report_left_out(table.path, status[~is_kept])
    return keeping_tasks(answers, is_kept)


def _maybe_workers(table: Table, taken: list[int]) -> list[int]:
    return [
        at for at, name in enumerate(table.names) if at not in taken and not _NOT_A_WORKER.fullmatch(name)
    ]


def _from_wide(table: Table, columns: Columns, positions: dict[str, int], verbatim: bool) -> pd.DataFrame:
    if columns.texts and len(positions) > 1:
        raise InputError(f"{table.path}: has one worker's answer a row. Give --text-column only once.")
    if columns.texts:
        workers = [Columns(texts=[name]).find(table, "text") or 0 for name in columns.texts]
    else:
        workers, tasks = _maybe_workers(table, [positions["task"]]), table.optional(positions["task"])
        if len(workers) < 2 or len(positions) > 1 or tasks[tasks != ""].duplicated().any():
            raise missing(table, "text")
        names = ", ".join(table.header[at] for at in workers)[:300]
        logger.warning(
            f"{table.path}: read as one column a worker: {names}. "
            "To choose other columns, give --text-column for each."
        )
    rows = table.take(positions | {str(at): at for at in workers}, workers if verbatim else [])
    long = with_task_ids(table, rows).melt("task", var_name="worker", value_name="text", ignore_index=False)
    long = long.assign(worker=long["worker"].map({str(at): table.header[at] for at in workers}))
    long = long.sort_index(kind="stable")
    return keeping_tasks(long, long["text"] != "")


def _with_form_fields(table: Table) -> Table:
    """MTurk can put a whole form in one JSON cell. Each of its text fields becomes a column."""
    at = table.names.index(FORM_COLUMN)
    forms = {
        number: {
            field: value
            for record in parse_records(cell, f"{table.place(number)}, in {table.header[at]}")
            for field, value in record.items()
            if isinstance(value, str)
        }
        for number, cell in zip(table.numbers, table.take({"form": at})["form"], strict=True)
    }
    fields = list(dict.fromkeys(field for form in forms.values() for field in form))
    header = [*table.header[:at], *(f"Answer.{field}" for field in fields), *table.header[at + 1 :]]
    rows = (
        (number, [*cells[:at], *(forms[number].get(field, "") for field in fields), *cells[at + 1 :]])
        for number, cells in table.rows()
    )
    return Table(table.path, header, rows, table.unit)
