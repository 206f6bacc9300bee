"""Texts that a person has checked. They are final."""

import logging
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.base import as_text
from crowdtext.aggregation.readers.fields import by_field
from crowdtext.aggregation.text.tokens import to_keys
from crowdtext.errors import InputError
from crowdtext.exports.table import NoHeaderError
from crowdtext.exports.tables import read_table

logger = logging.getLogger(__name__)


def read_corrections(path: str | Path) -> "pd.Series[str]":
    """Each task's final text, exactly as typed, from a table of `task`, `text` and, optionally, `field`.

    >>> from crowdtext.sample import FOLDER
    >>> read_corrections(FOLDER / "truths.csv").index.name
    'task'
    """
    try:
        table = read_table(Path(path), lambda names: {"task", "text"} <= set(names), verbatim=True)
    except NoHeaderError as error:
        raise InputError(
            f"{error}, and corrections need a header row with the columns task and text."
        ) from None
    positions = {name: at for at, name in enumerate(table.names) if name in ("task", "field", "text")}
    if twice := [name for name in positions if table.names.count(name) > 1]:
        raise InputError(f"{path}: has two columns called {twice[0]}. Keep one.")
    rows = table.take(positions, verbatim=[positions["text"]]).drop_duplicates()
    if len(unnamed := rows.index[rows["task"] == ""]):
        raise InputError(f"{table.place(unnamed[0])}: the task is empty. Give every row its task's id.")
    if len(again := rows[rows.drop(columns="text").duplicated()]):
        raise InputError(
            f"{table.place(again.index[0])}: task {again['task'].iloc[0]!r} already has another correction. "
            "Keep one row a task."
        )
    return by_field(rows).set_index("task")["text"]


def matched(corrections: "pd.Series[str]", tasks: pd.Index) -> "pd.Series[str]":
    """The corrections that are for `tasks`, under those ids, which may be numbers. It warns of the rest."""
    given = {str(task): text for task, text in as_text(corrections).items()}
    found = {task: given.pop(str(task)) for task in tasks.tolist() if str(task) in given} if given else {}
    if given and not found:
        raise InputError(
            f"No correction is for a task of the answers: their ids are like {next(iter(given))!r} and "
            f"{', '.join(repr(str(task)) for task in tasks[:1])}. Use the same export and --task-column as "
            "for the report."
        )
    if given:
        logger.warning(
            f"Left out {len(given)} correction(s) for tasks that the answers lack, such as "
            f"{next(iter(given))!r}. A spreadsheet may have changed the ids."
        )
    return pd.Series(list(found.values()), tasks[tasks.isin(list(found))].rename("task"), dtype=str)


def true_texts(truths: "pd.Series[str]", corrections: "pd.Series[str]") -> "pd.Series[str]":
    """What judges the workers. Where a task has both, its correction counts."""
    return (
        pd.concat([truths.drop(corrections.index, errors="ignore"), corrections])
        if len(corrections)
        else truths
    )


def corrected(
    table: pd.DataFrame, corrections: "pd.Series[str]", answers: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The merged `table` with the corrections' texts, at confidence 1, and marked in the column `corrected`.

    Args:
        table: One row a task, which is a column or the index.
        corrections: Final texts, by task.
        answers: What was merged. Without them, `agreeing` is unknown where a correction changed the words.

    >>> table = pd.DataFrame({"task": ["a", "b"], "text": ["go", "no"], "confidence": 0.5})
    >>> corrected(table, pd.Series({"b": "Now!"}))
      task  text  confidence  corrected
    0    a    go         0.5      False
    1    b  Now!         1.0       True
    """
    tasks = pd.Index(table["task"]) if "task" in table else table.index
    final = matched(corrections, tasks)
    rows, result = tasks.get_indexer(final.index), table.copy()
    if "agreeing" in table:
        keys = final.map(to_keys)
        is_changed = keys.to_numpy() != table["text"].iloc[rows].map(to_keys).to_numpy()
        counts = table["agreeing"].astype("Int64").array.copy()
        counts[rows[is_changed]] = pd.NA if answers is None else _agreeing(answers, keys[is_changed])
        result["agreeing"] = counts
    for column, value in (("text", final.to_numpy()), ("confidence", 1.0), ("expected_errors", 0.0)):
        if column in table and len(rows):
            result.iloc[rows, list(result).index(column)] = value
    return result.assign(corrected=tasks.isin(final.index))


def _agreeing(answers: pd.DataFrame, keys: "pd.Series[str]") -> list[int]:
    own = answers[answers["task"].isin(keys.index)].reindex(columns=["task", "worker", "text"])
    wanted, workers = keys.to_dict(), as_text(own["worker"])
    voters: dict[object, set[object]] = {task: set() for task in wanted}
    for row, (task, worker, text) in enumerate(zip(own["task"], workers, as_text(own["text"]), strict=True)):
        if wanted[task] and to_keys(text) == wanted[task]:
            voters[task].add(worker or row)
    return list(map(len, voters.values()))
