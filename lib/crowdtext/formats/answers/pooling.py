"""Putting batches together. Two projects may both count their tasks from 1, so shared ids are checked."""

import logging
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from rapidfuzz import fuzz

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import names_a_file
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.answers.rows import Batch

COMPARED_TASKS, COMPARED_ANSWERS, COMPARED_CHARACTERS = 200, 5, 300
# On rapidfuzz's scale to 100, where two unrelated English sentences have about 40.
LEAST_LIKENESS = 55
FEWEST_TASKS_TO_JUDGE = 3
_CURE = (
    "Give --task-column a column that names the recording, or merge each file by itself. "
    "If they are the same tasks, put the answers in one table."
)

logger = logging.getLogger(__name__)


def pooled(batches: Mapping[Path, Batch]) -> Batch:
    if len(batches) == 1:
        return next(iter(batches.values()))
    paths = list(batches)
    tables = _with_like_fields({path: batch.answers for path, batch in batches.items()})
    answers = pd.concat(tables, keys=range(len(paths)), names=["batch", None]).fillna("")
    answers = answers.reset_index("batch").reset_index(drop=True)
    own = pd.concat([batch.task_columns for batch in batches.values()], keys=paths, names=["path", "task"])
    own = _agreed(own)
    shared = answers[answers["batch"] != answers.groupby("task")["batch"].transform("first")]
    if len(shared):
        _check_alike(by_field(answers[answers["task"].isin(shared["task"].unique())]), paths)
        task = shared["task"].iloc[0]
        first, second = answers["batch"][answers["task"] == task].unique()[:2]
        logger.warning(
            f"{paths[second]}: task {task!r} is in {paths[first]} too. Pooled the answers to "
            f"{shared['task'].nunique()} such task(s). If they are not the same, merge each file by itself."
        )
    return Batch(answers.drop(columns="batch"), own)


def _with_like_fields(tables: Mapping[Path, pd.DataFrame]) -> list[pd.DataFrame]:
    plain = [path for path, table in tables.items() if "field" not in table]
    if not plain:
        # A header's case doesn't count, so a field keeps the name that it first had.
        names = [name for table in tables.values() for name in table["field"].unique()]
        firsts = {name.casefold(): name for name in reversed(names)}
        return [table.assign(field=_renamed(table["field"], firsts)) for table in tables.values()]
    for path, table in tables.items():
        if "field" in table and table["field"].nunique() > 1:
            raise InputError(
                f"{path}: has several fields a task, and {plain[0]} has one. "
                "Choose one with --text-column, or merge each file by itself."
            )
    return [table.drop(columns="field", errors="ignore") for table in tables.values()]


def _renamed(fields: "pd.Series[str]", firsts: Mapping[str, str]) -> "pd.Series[str]":
    names = {name: firsts[name.casefold()] for name in fields.unique()}
    return fields.map(names) if len(set(names.values())) == len(names) else fields


def _agreed(own: pd.DataFrame) -> pd.DataFrame:
    """The columns in which the batches agree about every task. About its recording they must."""
    by_task = own.mask(own == "").groupby(level="task", sort=False)
    differs = by_task.nunique() > 1
    for name in differs.columns[differs.any()]:
        if names_a_file(name):
            task = differs[name].idxmax()
            values = own[name].xs(task, level="task").dropna().drop_duplicates()
            (first, one), (second, other), *_ = values[values != ""].items()
            raise InputError(
                f"{second}: task {task!r} has the {name} {other[:100]!r}, and in {first} it has "
                f"{one[:100]!r}. {_CURE}"
            )
    return by_task.first().loc[:, ~differs.any()].fillna("")


def _check_alike(answers: pd.DataFrame, paths: list[Path]) -> None:
    """Refuses a batch whose answers are about something else than the earlier answers under those ids."""
    answers = answers[answers["text"] != ""]
    first = answers.groupby("task")["batch"].transform("first")
    later = answers[answers["batch"] != first]
    compared = later.drop_duplicates(["batch", "task"]).groupby("batch").head(COMPARED_TASKS)
    some = answers[answers["task"].isin(compared["task"])].groupby(["task", "batch"]).head(COMPARED_ANSWERS)
    texts: dict[str, dict[int, list[str]]] = {}
    for task, batch, text in zip(some["task"], some["batch"], some["text"], strict=True):
        texts.setdefault(task, {}).setdefault(batch, []).append(text[:COMPARED_CHARACTERS].casefold())
    for batch in compared["batch"].unique():
        tasks = compared["task"][compared["batch"] == batch].tolist()
        unlike = [task for task in tasks if not _are_alike(texts[task][min(texts[task])], texts[task][batch])]
        if len(unlike) >= max(FEWEST_TASKS_TO_JUDGE, 0.8 * len(tasks)):
            raise InputError(
                f"{paths[batch]}: shares task ids with {paths[min(texts[unlike[0]])]}, such as "
                f"{unlike[0]!r}, but their answers are unalike. {_CURE}"
            )


def are_unalike(answers: pd.DataFrame, others: pd.DataFrame) -> bool:
    """Whether nearly all tasks that both have, if there are any, were answered with something else."""
    answers, others = (each[each["text"].str.strip() != ""] for each in (answers, others))
    tasks = answers["task"][answers["task"].isin(others["task"].unique())].unique()[:COMPARED_TASKS]

    def texts(of: pd.DataFrame) -> "pd.Series[Any]":
        some = of[of["task"].isin(tasks)].groupby("task").head(COMPARED_ANSWERS)
        return some["text"].str[:COMPARED_CHARACTERS].str.casefold().groupby(some["task"].array).agg(list)

    return len(tasks) > 0 and sum(map(_are_alike, texts(answers), texts(others))) <= 0.2 * len(tasks)


def _are_alike(texts: list[str], others: list[str]) -> bool:
    return any(fuzz.ratio(*pair) >= LEAST_LIKENESS for pair in product(texts, others))
