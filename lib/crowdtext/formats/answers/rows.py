"""A file's rows as one answer each, without the work that doesn't count."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import truth_column, with_times
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.tables.table import Table

KEPT_STATUSES = ("", "approved", "accepted", "submitted")
DROPPED_STATUSES = ("rejected", "skipped", "expired", "active", "cancelled")
STANDS_IN = "stands in"


class Batch(NamedTuple):
    """One file's answers, and the user's own columns, indexed by task.

    The answers have `task` and `text`, and may have `worker`, `field`, `assignment`, `time` and `truth`.
    The row that only keeps a task without answers in the table has `stands in`.
    """

    answers: pd.DataFrame
    task_columns: pd.DataFrame


def long_answers(table: Table, positions: dict[str, int], texts: list[int], verbatim: bool) -> pd.DataFrame:
    """From one worker's answer a row. Several `texts` are its fields."""
    if len(texts) == 1:
        rows = table.take({"task": 0, "text": texts[0]} | positions, texts if verbatim else [])
        answers, truth = with_times(table, with_task_ids(table, rows), texts), truth_column(table, texts[0])
        return answers if truth is None else answers.join(table.optional(truth).rename("truth"))
    if "field" in positions:
        raise InputError(f"{table.path}: has one field a row. Choose its text with one --text-column.")
    answers = with_times(table, one_text_a_row(table, positions, texts, "field", verbatim), texts)
    for at in texts:
        truth = truth_column(table, at)
        if truth is not None and table.names[truth].startswith("golden:"):
            truths = table.optional(truth).reindex(answers.index)
            answers["truth"] = truths.where(answers["field"] == table.header[at], answers.get("truth", ""))
    return answers


def one_text_a_row(
    table: Table, positions: dict[str, int], texts: list[int], role: str, verbatim: bool
) -> pd.DataFrame:
    """The name of each text's column goes into the column `role`."""
    names = {str(at): table.header[at] for at in texts}
    if role == "field" and len(set(names.values())) < len(names):
        raise InputError(f"{table.path}: two of its fields have the same name. Rename one of them.")
    rows = with_task_ids(
        table, table.take(positions | {str(at): at for at in texts}, texts if verbatim else [])
    )
    long = rows.melt(list(positions), var_name=role, value_name="text", ignore_index=False)
    return long.assign(**{role: long[role].map(names)}).sort_index(kind="stable")


def with_task_ids(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    unnamed = rows.index[rows["task"] == ""]
    if len(unnamed):
        raise InputError(f"{table.place(unnamed[0])}: the task is empty. Give every row its task's id.")
    return rows


def accepted(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    status = answers.pop("status").str.lower()
    if len(unknown := status[~status.isin(KEPT_STATUSES + DROPPED_STATUSES)]):
        raise InputError(
            f"{table.place(unknown.index[0])}: the status is {unknown.iloc[0]!r}. "
            f"Make it one of {', '.join(KEPT_STATUSES[1:] + DROPPED_STATUSES)}."
        )
    is_kept = status.isin(KEPT_STATUSES)
    report_left_out(table.path, status[~is_kept & ~status.index.duplicated()])
    return keeping_tasks(answers, is_kept)


def keeping_tasks(answers: pd.DataFrame, is_kept: "pd.Series[bool]") -> pd.DataFrame:
    """The kept answers. A task that has none gets an empty one by nobody, so that it isn't forgotten."""
    tasks = pd.factorize(answers["task"])[0]  # As numbers, since `isin` is slow with many texts.
    bare = answers[~np.isin(tasks, tasks[is_kept])]
    bare = bare.drop_duplicates([column for column in ("task", "field") if column in answers])
    blanks = {column: "" for column in ("text", "worker", "assignment") if column in answers}
    if bare.empty:
        return answers[is_kept]
    return pd.concat(
        [answers[is_kept].assign(**{STANDS_IN: ""}), bare.assign(**blanks, **{STANDS_IN: "yes"})]
    )


def without_needless_stand_ins(answers: pd.DataFrame) -> pd.DataFrame:
    """Another file may have answers to the task, among which the empty one would count as a blank."""
    if STANDS_IN not in answers:
        return answers
    stands_in = answers[STANDS_IN] != ""
    is_answered = answers["task"].isin(answers["task"][~stands_in])
    is_second = answers.filter(["task", "field"]).duplicated()
    return answers[~(stands_in & (is_answered | is_second))]
