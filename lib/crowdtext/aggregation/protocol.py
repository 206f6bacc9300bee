"""Which tasks are for training, for selection and for the reported score."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.evaluation.held_out import hash_order
from crowdtext.formats.answers.files import read_answers, read_texts
from crowdtext.text.normalising import benchmark_text

# The compact protocol's parts, in the order in which they are cut. The reserved tasks are never read.
COMPACT_PARTS = {"reserved": 1502, "report": 750, "select": 250, "train": 2000}
OFFICIAL_SELECT_TASKS = 300
# The same for each CrowdSpeech dev set, in percent of its clips.
CROWDSPEECH_PARTS = {"report": 12, "select": 4, "train": 84}


@dataclass(frozen=True)
class Tasks:
    """Raw answers (`task`, `worker`, `text`), and the true text of each of their tasks."""

    answers: pd.DataFrame
    truths: "pd.Series[str]"

    def only(self, ids: Iterable[str]) -> "Tasks":
        truths = self.truths.loc[list(ids)]
        return Tasks(self.answers[self.answers["task"].isin(truths.index)], truths)

    def first(self, count: int) -> "Tasks":
        return self.only(self.truths.index[:count])

    def __add__(self, other: "Tasks") -> "Tasks":
        answers = pd.concat([self.answers, other.answers], ignore_index=True)
        return Tasks(answers, pd.concat([self.truths, other.truths], verify_integrity=True))

    @property
    def plain_answers(self) -> pd.DataFrame:
        """Normalised at the benchmarks' setting, as the papers' methods get them."""
        return self.answers.assign(text=self.answers["text"].map(benchmark_text))

    def answer_lists(self) -> dict[str, list[str]]:
        """Each task's normalised answers in the file's order, without the empty ones."""
        texts = self.plain_answers["text"].groupby(self.answers["task"]).agg(list)
        return {task: [text for text in texts[task] if text] for task in self.truths.index}


@dataclass(frozen=True)
class Split:
    train: Tasks
    select: Tasks
    report: Tasks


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


def load_crowdspeech(part: str, locate: Callable[[str], Path]) -> Tasks:
    """`part` is dev-clean or dev-other."""
    stem = f"crowdspeech/crowdspeech-{part}"
    return Tasks(read_answers(locate(f"{stem}-crowd.tsv")), read_texts(locate(f"{stem}-gt.txt")))


def borrow_clips(like: Tasks, locate: Callable[[str], Path]) -> Tasks:
    """Training clips of CrowdSpeech whose lengths are in the range of `like`'s, and at most as many."""
    clean, other = (
        compact_split(load_crowdspeech(part, locate), CROWDSPEECH_PARTS).train
        for part in ("dev-clean", "dev-other")
    )
    clips = clean + other
    words, wanted = (tasks.truths.str.count(r"\S+") for tasks in (clips, like))
    fitting = words.index[words.between(wanted.min(), wanted.max())]
    return clips.only(hash_order(fitting)[: len(wanted)])


def load_crowdwsa(locate: Callable[[str], Path]) -> Tasks:
    answers, truths = (
        read_answers(
            locate(f"crowdwsa2019/CrowdWSA2019_T1_{name}.tsv"), task_column="sentence", text_column=text
        )
        for name, text in (("label_anonymous", "workeranswer"), ("gt", "trueanswer"))
    )
    return Tasks(answers, truths.set_index("task")["text"])


def compact_split(tasks: Tasks, sizes: Mapping[str, int] = COMPACT_PARTS) -> Split:
    """Cut one set of tasks into parts of these `sizes`, or of the same shares if it has another total."""
    ids = hash_order(tasks.answers["task"])
    parts, start, running_total = {}, 0, 0
    for name, size in sizes.items():
        running_total += size
        end = round(len(ids) * running_total / sum(sizes.values()))
        parts[name], start = ids[start:end], end
    return Split(*(tasks.only(parts[name]) for name in ("train", "select", "report")))


def official_split(train: Tasks, test: Tasks) -> Split:
    """The paper's sizes. It doesn't say which 300 tasks it held out, so these are the first by hash."""
    ids = hash_order(train.truths.index)
    select, rest = ids[:OFFICIAL_SELECT_TASKS], ids[OFFICIAL_SELECT_TASKS:]
    return Split(train.only(rest), train.only(select), test.only(hash_order(test.truths.index)))
