"""Plain tables of answers and of true or predicted texts."""

from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.tables import read_table

_TASK_AND_TEXT = {"task": ["task"], "text": ["text", "output", "agg_text"]}
_WORKER = {"worker": ["worker", "worker_id", "performer"]}


def read_answers(path: str | Path) -> pd.DataFrame:
    """One answer a row, as typed: `task`, `text`, and `worker` if the file has it."""
    return _with_task_ids(read_table(Path(path), _TASK_AND_TEXT, _WORKER), path).reset_index(drop=True)


def read_texts(path: str | Path) -> "pd.Series[str]":
    """One text a task, as typed, indexed by `task`."""
    table = _with_task_ids(read_table(Path(path), _TASK_AND_TEXT), path).drop_duplicates()
    repeated = table[table["task"].duplicated()]
    if not repeated.empty:
        raise InputError(
            f"{path}, line {repeated.index[0]}: task {repeated['task'].iloc[0]!r} already has another text. "
            "Keep one row a task; to merge workers' answers, run crowdtext aggregate."
        )
    return table.set_index("task")["text"]


def _with_task_ids(table: pd.DataFrame, path: str | Path) -> pd.DataFrame:
    unnamed = table.index[table["task"] == ""]
    if len(unnamed):
        raise InputError(f"{path}, line {unnamed[0]}: the task is empty. Give every row its task's id.")
    return table
