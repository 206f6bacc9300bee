"""The answers in a table: long or wide, plain or from Toloka or MTurk."""

import logging
import re

import pandas as pd

from crowdtext.aggregation.columns import Columns, missing
from crowdtext.errors import InputError
from crowdtext.exports.left_out import report_left_out
from crowdtext.exports.records import as_cell, parse_records
from crowdtext.exports.table import Table

KEPT_STATUSES = ("", "approved", "accepted", "submitted")
DROPPED_STATUSES = ("rejected", "skipped", "expired", "active")
FORM_COLUMN = "answer.taskanswers"
_NOT_A_WORKER = re.compile(r"|audio.*|url|link|file.*|path|duration|length|language|notes?|comments?")

logger = logging.getLogger(__name__)


def answers_in(table: Table, columns: Columns) -> pd.DataFrame:
    """`task` and `text`, and `worker` and `truth` if the table has them."""
    if FORM_COLUMN in table.names:
        table = _with_form_fields(table)
    positions = {"task": task_column(table, columns)}
    for role in ("worker", "status"):
        if (at := columns.find(table, role)) is not None:
            positions[role] = at
    if len(truths := columns.candidates(table, "truth")) == 1:  # Merging needs none, so two are no error.
        positions["truth"] = truths[0]
    if len(columns.texts) > 1 or (text := columns.find(table, "text")) is None:
        return _from_wide(table, columns, positions)
    answers = with_task_ids(table, table.take({"task": 0, "text": text} | positions))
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


def _from_wide(table: Table, columns: Columns, positions: dict[str, int]) -> pd.DataFrame:
    if columns.texts:
        workers = [Columns(texts=[name]).find(table, "text") or 0 for name in columns.texts]
    else:
        taken = {*positions.values(), *columns.candidates(table, "truth")}
        others = (at for at in range(len(table.names)) if at not in taken)
        workers = [at for at in others if not _NOT_A_WORKER.fullmatch(table.names[at])]
        tasks = table.take({"task": positions["task"]})["task"]
        if len(workers) < 2 or "worker" in positions or tasks[tasks != ""].duplicated().any():
            raise missing(table, "text")
        names = ", ".join(table.header[at] for at in workers)[:300]
        logger.warning(
            f"{table.path}: read as one column a worker: {names}. "
            "To choose other columns, give --text-column for each."
        )
    shared = {role: at for role, at in positions.items() if role in ("task", "truth")}
    rows = with_task_ids(table, table.take(shared | {str(at): at for at in workers}))
    long = rows.melt(list(shared), var_name="worker", value_name="text", ignore_index=False)
    long = long.assign(worker=long["worker"].map({str(at): table.header[at] for at in workers}))
    long = long.sort_index(kind="stable").reset_index(drop=True)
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
        for number, cell in zip(table.rows, table.take({"form": at})["form"], strict=True)
    }
    fields = list(dict.fromkeys(field for form in forms.values() for field in form))
    header = [*table.header[:at], *(f"Answer.{field}" for field in fields), *table.header[at + 1 :]]
    rows = (
        (number, [*cells[:at], *(as_cell(forms[number].get(field)) for field in fields), *cells[at + 1 :]])
        for number, cells in table.rows.items()
    )
    return Table(table.path, header, rows, table.unit)
