"""Which workers to approve, and leaving out those who were rejected."""

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation.fast import Fast
from crowdtext.errors import InputError
from crowdtext.evaluation.word_errors import word_accuracy
from crowdtext.formats.tables.containers import container_of
from crowdtext.formats.tables.ordering import in_natural_order
from crowdtext.formats.tables.spreadsheets import unguard
from crowdtext.formats.tables.table import NoHeaderError
from crowdtext.formats.tables.tables import read_table
from crowdtext.merging.answers import as_text
from crowdtext.runtime.files import read_text
from crowdtext.text.columns import normalised
from crowdtext.text.tokens import to_keys, to_plain_keys

SPAMMER_SKILL, SPAMMER_ANSWERS = 0.5, 3
UNRELIABLE = "under half the usual reliability"
WORKER_NAMES = (
    "worker",
    "workers",
    "worker_id",
    "workerid",
    "assignment:worker_id",
    "annotator",
    "performer",
)

logger = logging.getLogger(__name__)


def read_excluded(path: str | Path) -> set[str]:
    """Workers' ids: one a line, or the column `worker` of a table, such as some rows of `worker_table`."""
    path = Path(path)
    is_text = container_of(path) == "text"
    lines = [line.strip() for line in read_text(path).split("\n") if line.strip()] if is_text else []
    if is_text and len(lines) < 2:
        return set(map(unguard, lines))
    try:
        table = read_table(path, lambda names: any(name in WORKER_NAMES for name in names))
    except NoHeaderError as error:
        if not is_text:
            raise InputError(f"{error}, and it needs a header row with the column worker.") from None
        return set(map(unguard, lines))
    at = next((at for at, name in enumerate(table.names) if name in WORKER_NAMES), None)
    if at is None:
        raise InputError(f"{path}: has no column of workers' ids. Call it 'worker'.")
    return set(table.take({"worker": at})["worker"]) - {""}


def without_workers(answers: pd.DataFrame, excluded: Collection[str]) -> pd.DataFrame:
    """The others' answers. A task that has none keeps an empty one, so that it stays in the results.

    >>> answers = pd.DataFrame({"task": 1, "worker": ["ann", "bo"], "text": ["go", "no"]})
    >>> without_workers(answers, {"bo"})["text"].tolist()
    ['go']
    """
    if not excluded:
        return answers
    if "worker" not in answers:
        raise InputError("The answers name no workers, so none can be left out. Give --worker-column.")
    workers, listed = as_text(answers["worker"]), set(map(str, excluded))
    is_out = workers.isin(listed).to_numpy()
    if unknown := sorted(listed - set(workers[is_out].unique())):
        logger.warning(
            f"{len(unknown)} of the workers to leave out gave no answer here: "
            f"{', '.join(repr(each[:80]) for each in unknown[:5])}{', ...' * (len(unknown) > 5)}. "
            "Check the ids, and list one a line."
        )
    if is_out.all():
        raise InputError("Every worker is listed to be left out. List only those whom you reject.")
    if not is_out.any():
        return answers
    keys = answers.filter(["task", "field"]).assign(is_out=is_out).reset_index(drop=True)
    by_task = keys.groupby(keys.columns[:-1].tolist(), sort=False, dropna=False)["is_out"]
    is_bare = (by_task.transform("all") & ~keys.duplicated()).to_numpy()
    logger.warning(
        f"Left out {is_out.sum()} answer(s) by {len(listed) - len(unknown)} excluded worker(s)."
        + (f" That leaves {is_bare.sum()} task(s) with no answer." if is_bare.any() else "")
    )
    if is_bare.any():
        own = answers.columns.intersection(["text", "worker", "assignment"])
        answers = answers.assign(**{name: as_text(answers[name]).mask(is_bare, "") for name in own})
    return answers[~is_out | is_bare].reset_index(drop=True)


def true_accuracies(answers: pd.DataFrame, truths: "pd.Series[str]") -> "pd.Series[float]":
    """The word accuracy of each answer whose task has a true text."""
    known = answers[answers["task"].isin(truths.index)]
    scores = map(word_accuracy, truths.loc[known["task"]], as_text(known["text"]))
    return pd.Series(list(scores), known.index, dtype=float)


def judge_workers(answers: pd.DataFrame, fitted: Fast, truths: "pd.Series[str]") -> pd.DataFrame:
    """By `worker`, the flagged first: `empty`, `answers`, `skill`, `accuracy`, `spammer` and `flag`."""
    answers = answers.filter(["task", "worker", "text"]).reindex(columns=["task", "worker", "text"])
    is_named = answers["worker"].notna() & (answers["worker"] != "")
    named = (answers if is_named.all() else answers[is_named]).reset_index(drop=True)
    keys = to_keys if fitted.as_typed else to_plain_keys
    is_blank = normalised(as_text(named["text"]), keys) == ""
    counts = is_blank.groupby(named["worker"]).agg(empty="sum", given="size")
    judged = fitted.workers_.reindex(counts.index)
    table: pd.DataFrame = counts[["empty"]].assign(
        answers=judged["answers"].fillna(counts["given"] - counts["empty"]).astype(int),
        skill=judged["skill"].astype(float),
        accuracy=true_accuracies(named, truths).groupby(named["worker"]).mean(),
    )
    is_far_off = table["skill"] < SPAMMER_SKILL * table["skill"].dropna().median()
    reasons = {
        "excluded": judged["answers"].isna() & (table["answers"] > 0),
        "shares wrong answers with others": judged.reindex(columns=["colluding"])["colluding"].eq(True),
        "mostly empty answers": (table["empty"] > table["answers"]) & (table["empty"] >= SPAMMER_ANSWERS),
        UNRELIABLE: is_far_off & (table["answers"] >= SPAMMER_ANSWERS),
    }
    flag = np.select([each.to_numpy(dtype=bool) for each in reasons.values()], list(reasons), "")
    table = table.assign(spammer=flag != "", flag=flag)
    table = in_natural_order(table.reset_index(), "worker").set_index("worker")
    return table.sort_values(["spammer", "skill"], ascending=[False, True], kind="stable")


def worker_table(answers: pd.DataFrame, fitted: Fast, truths: "pd.Series[str]") -> pd.DataFrame:
    """One row a worker: the flagged first, and then from the least reliable.

    Args:
        answers: As they were read. Workers who were left out before the fit are flagged as excluded.
        fitted: What merged them.
        truths: True texts and corrections, by task. It may be empty.

    Returns:
        `worker`, their `answers` with words and their `empty` ones, `reliability` from 0 to 1, word
        `accuracy` in percent on the true texts, and why they have a `flag`. Where the export has them,
        `assignments` holds the ids by which the platform approves or rejects, parted by spaces.

    >>> answers = pd.DataFrame({"task": 1, "worker": ["ann", "bo", "cy"], "text": ["go", "go", "no"]})
    >>> worker_table(answers, Fast().fit(answers), pd.Series())["worker"].tolist()
    ['cy', 'ann', 'bo']
    """
    table = judge_workers(answers, fitted, truths).rename(columns={"skill": "reliability"})
    return with_assignments(
        table[["answers", "empty", "reliability", "accuracy", "flag"]], answers
    ).reset_index()


def flagged(
    table: pd.DataFrame, excluded: Collection[str], merit: "pd.Series[float]", reason: str = UNRELIABLE
) -> pd.DataFrame:
    """Workers on labels or spans, in the order of `worker_table`. Half the usual `merit` gets a `flag`."""
    is_far_off = (merit < SPAMMER_SKILL * merit.dropna().median()).reindex(table.index, fill_value=False)
    flag = np.select([table.index.astype(str).isin(excluded), is_far_off], ["excluded", reason], "")
    table = in_natural_order(table.assign(flag=flag, is_clear=flag == "").reset_index(), "worker")
    table = table.sort_values(["is_clear", "reliability"], kind="stable")
    return table.drop(columns="is_clear").set_index("worker")


def with_assignments(table: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    if "assignment" in answers and "worker" in answers:
        ids = answers[["worker"]].assign(id=as_text(answers["assignment"])).drop_duplicates()
        joined = ids[ids["id"] != ""].groupby("worker")["id"].agg(" ".join)
        table = table.assign(assignments=joined.reindex(table.index, fill_value=""))
    return table
