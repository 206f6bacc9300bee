"""Which tasks are for training, for selection and for the reported score."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.readers import read_answers, read_texts
from crowdtext.aggregation.text import normalise
from crowdtext.errors import InputError

# The compact protocol's parts, in the order in which they are cut. The reserved tasks are never read.
COMPACT_PARTS = {"reserved": 1502, "report": 750, "select": 250, "train": 2000}
OFFICIAL_SELECT_TASKS = 300


@dataclass(frozen=True)
class Tasks:
    """Raw answers (`task`, `worker`, `text`), and the true text of each of their tasks."""

    answers: pd.DataFrame
    truths: "pd.Series[str]"

    def only(self, ids: Iterable[str]) -> "Tasks":
        truths = self.truths.loc[list(ids)]
        return Tasks(self.answers[self.answers["task"].isin(truths.index)], truths)

    def answer_lists(self) -> dict[str, list[str]]:
        """Each task's normalised answers in the file's order, without the empty ones."""
        texts = self.answers["text"].map(normalise).groupby(self.answers["task"]).agg(list)
        return {task: [text for text in texts[task] if text] for task in self.truths.index}


@dataclass(frozen=True)
class Split:
    train: Tasks
    select: Tasks
    report: Tasks


def hash_order(ids: Iterable[str]) -> list[str]:
    """The distinct ids, sorted by the SHA-256 of `held-<id>`: a shuffle that anyone can repeat."""
    return sorted(set(ids), key=lambda task: hashlib.sha256(f"held-{task}".encode()).hexdigest())


def load_split(protocol: str, locate: Callable[[str], Path]) -> Split:
    """Split by the `compact` or the `official` protocol. `locate` turns a data file's name into its path."""

    def load(part: str) -> Tasks:
        answers = read_answers(locate(f"vldb2021/{part}/responses.csv"))
        return Tasks(answers, read_texts(locate(f"vldb2021/{part}/gt.csv")))

    if protocol == "compact":
        return compact_split(load("test"))
    if protocol == "official":
        return official_split(load("train"), load("test"))
    raise InputError(f"protocol is {protocol!r}: choose compact or official.")


def compact_split(tasks: Tasks) -> Split:
    """Cut one set of tasks into `COMPACT_PARTS`, or into the same shares if it has another size."""
    ids = hash_order(tasks.answers["task"])
    parts, start, running_total = {}, 0, 0
    for name, size in COMPACT_PARTS.items():
        running_total += size
        end = round(len(ids) * running_total / sum(COMPACT_PARTS.values()))
        parts[name], start = ids[start:end], end
    return Split(*(tasks.only(parts[name]) for name in ("train", "select", "report")))


def official_split(train: Tasks, test: Tasks) -> Split:
    """The paper's sizes. It doesn't say which 300 tasks it held out, so these are the first by hash."""
    ids = hash_order(train.truths.index)
    select, rest = ids[:OFFICIAL_SELECT_TASKS], ids[OFFICIAL_SELECT_TASKS:]
    return Split(train.only(rest), train.only(select), test.only(hash_order(test.truths.index)))
