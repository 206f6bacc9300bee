"""A new way to merge transcriptions, beside the methods that notebooks 05, 06 and 13 recorded."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from crowdtext.aggregation import Fast, Majority, Rover, Vote, read_answers, read_texts
from crowdtext.aggregation.base import Aggregator
from crowdtext.aggregation.protocol import CROWDSPEECH_PARTS, compact_split, load_crowdspeech, load_split
from crowdtext.errors import InputError
from crowdtext.evaluation.intervals import mean_interval
from crowdtext.lab.datasets import locate
from crowdtext.lab.ideas.comparison import Comparison, beside_rivals
from crowdtext.lab.ideas.naming import name_of, resolved
from crowdtext.lab.records import accuracy_of, error_records, published_record, read_record
from crowdtext.sample import sample_for
from crowdtext.text.normalising import benchmark_text

BENCHMARKS, SAMPLE = ("VLDB", "dev-clean", "dev-other"), "Synthetic sample"
# By notebook, each method's name in its records and here. Only notebook 06 scores CrowdSpeech.
RECORDED = {
    "05_bart_aggregation": {
        "Random": "Random",
        "Majority": "Majority",
        "HRRASA": "HRRASA",
        "T5, no shuffling": "T5-small",
        "Final model": "BART-base",
    },
    "13_bart_scaling": {
        "T5": "T5-base",
        "Symmetric": "BART-base, symmetric",
        "Large, as published": "BART-large",
    },
    "06_better_aggregation": {name: name for name in ("ROVER", "vote", "fast", "best-small", "best")},
}
# What crowd-kit's classes ask for, and have no default for.
CROWD_KIT_ARGUMENTS = {"tokenizer": str.split, "detokenizer": " ".join, "true_objects": None}

logger = logging.getLogger(__name__)


class Benchmark(NamedTuple):
    """All of a data set's `answers` as typed, and the true texts of each part by task."""

    answers: pd.DataFrame
    train: "pd.Series[str]"
    validation: "pd.Series[str]"
    test: "pd.Series[str]"


def load_benchmark(data: str = "VLDB", *, sample: bool = False) -> Benchmark:
    """The `answers` of VLDB, dev-clean or dev-other, and the true texts for `train`, `validation` and `test`.

    >>> len(load_benchmark(sample=True).test)
    9
    """
    if data not in BENCHMARKS:
        raise InputError(f"data is {data!r}: choose from {', '.join(BENCHMARKS)}.")
    find = sample_for if sample else locate
    if data == "VLDB":
        answers, split = read_answers(find("vldb2021/test/responses.csv")), load_split("compact", find)
    else:
        clips = load_crowdspeech(data, find)
        answers, split = clips.answers, compact_split(clips, CROWDSPEECH_PARTS)
    return Benchmark(answers, split.train.truths, split.select.truths, split.report.truths)


def compare_merger(
    idea: Any,
    *,
    name: str | None = None,
    data: str | Sequence[str] = BENCHMARKS,
    as_typed: bool = False,
    sample: bool = False,
) -> Comparison:
    """Score your way to merge answers on the benchmarks' test tasks, in pairs with each recorded method.

    Args:
        idea: A function from a data set's answers (`task`, `worker`, `text`) to its texts by task; a class or
            object with crowd-kit's `fit_predict`; either by name, as `file.py:name`; or the texts themselves,
            as a Series or a file with `task` and `text`. Texts are scored on the data sets that they cover.
        name: For its row. By default, the function's, class's or file's.
        data: One or more of VLDB, dev-clean and dev-other.
        as_typed: Hand it the answers as they were typed, and not normalised.
        sample: Use the synthetic sample, on which a few quick rivals then run too.

    Example:
        >>> def first(answers):
        ...     return answers.groupby("task")["text"].first()
        >>> compare_merger(first, sample=True).table.index.unique("method")[0]
        'first'
    """
    idea, wanted = resolved(idea), [data] if isinstance(data, str) else list(data)
    name, is_method = name or name_of(idea), callable(idea) or hasattr(idea, "fit_predict")
    given = None if is_method else _by_task(read_texts(idea) if isinstance(idea, str | Path) else idea, name)
    if not wanted:
        raise InputError(f"data is empty: choose from {', '.join(BENCHMARKS)}.")
    found, rivals, examples = {}, None, []
    for each in wanted[:1] if sample else wanted:
        benchmark = load_benchmark(each, sample=sample)
        truths = benchmark.test
        examples.append(f"{truths.index[0]!r} in {'the synthetic sample' if sample else each}")
        texts = _by_task(_run(idea, benchmark.answers, as_typed), name) if given is None else given
        missing = truths.index.difference(texts.index)
        if len(missing) == len(truths) and given is not None:
            continue
        if len(missing) == len(truths):
            raise InputError(f"{name} has no text for any test task, such as {missing[0]!r}. Index by task.")
        if len(missing):
            logger.warning(
                f"{name} has no text for {len(missing)} of the {len(truths)} test tasks of {each}, "
                f"such as {missing[0]!r}. Each scores 0."
            )
        found[SAMPLE if sample else each] = error_records(truths, texts)
        if sample:
            quick = {"Majority": Majority, "ROVER": Rover, "vote": Vote, "fast": Fast}
            rivals = {key: error_records(truths, _run(own, benchmark.answers)) for key, own in quick.items()}
    if not found:
        raise InputError(
            f"{name} has no text for any test task. Use the data's own ids, such as {' or '.join(examples)}."
        )
    records = pd.concat(found, names=["data"]).reset_index().assign(method=name)
    return Comparison(merger_table(records, rivals), records, sample)


def merger_table(records: pd.DataFrame, on_sample: dict[str, pd.DataFrame] | None = None) -> pd.DataFrame:
    """The table of an idea's `records` beside the recorded methods, or beside rivals that ran `on_sample`."""
    name, tables = records["method"].iloc[0], {}
    for data, own in records.groupby("data", sort=False):
        rivals = on_sample or _recorded(str(data))
        rivals = dict(sorted(rivals.items(), key=lambda rival: accuracy_of(rival[1]).mean()))
        # The records keep only the last part of a clip's address.
        own = own.set_index(own["task"].str.split("/").str[-1])
        rows = {f"{name} (yours)" if name in rivals else name: own} | rivals
        scores = pd.DataFrame(
            [
                (accuracy_of(each).mean(), 100 * (each["errors"] / each["length"]).mean())
                for each in rows.values()
            ],
            list(rows),
            ["AWAcc", "WER"],
        )
        gains = {rival: mean_interval(accuracy_of(own) - accuracy_of(each)) for rival, each in rivals.items()}
        tables[data] = beside_rivals(scores, gains, bool(on_sample))
    return pd.concat(tables, names=["data"])


def _recorded(data: str) -> dict[str, pd.DataFrame]:
    rivals: dict[str, pd.DataFrame] = {}
    for notebook, names in RECORDED.items():
        rows = read_record(published_record(notebook, "tasks")).set_index("task")
        if "data" in rows or data == "VLDB":
            rows = rows[rows["data"] == data] if "data" in rows else rows
            rivals |= {name: rows[rows["run"] == run] for run, name in names.items()}
    return rivals


def _run(method: Any, answers: pd.DataFrame, as_typed: bool = False) -> Any:
    if inspect.isclass(method):
        try:
            inspect.signature(method).bind(**_asked_by(method))
        except TypeError as error:
            name = name_of(method)
            raise InputError(f"{name} is {error}. Make it yourself, and give {name}(...).") from None
        method = method(**_asked_by(method))
    # Ours normalise for themselves, and learn from how an answer was typed.
    is_typed = as_typed or isinstance(method, Aggregator)
    answers = answers.copy() if is_typed else answers.assign(text=answers["text"].map(benchmark_text))
    if not hasattr(method, "fit_predict"):
        return method(answers)
    # crowd-kit's classifiers, such as MajorityVote, take a whole answer for a label.
    return method.fit_predict(answers.assign(label=answers["text"]), **_asked_by(method.fit_predict))


def _asked_by(function: Any) -> dict[str, Any]:
    needed = [
        name for name, each in inspect.signature(function).parameters.items() if each.default is each.empty
    ]
    return {name: value for name, value in CROWD_KIT_ARGUMENTS.items() if name in needed}


def _by_task(texts: Any, name: str) -> "pd.Series[str]":
    if isinstance(texts, pd.DataFrame) and "text" in texts:
        texts = texts.set_index("task")["text"] if "task" in texts else texts["text"]
    if not isinstance(texts, pd.Series | Mapping):
        raise InputError(
            f"{name} gives a {type(texts).__name__}. Give each task's text, as a Series or a dict by task, "
            "or as a DataFrame with task and text."
        )
    found = pd.Series(texts, dtype=object).rename(index=str).dropna()
    if found.index.has_duplicates:
        raise InputError(
            f"{name} has several texts for task {found.index[found.index.duplicated()][0]}. Give one."
        )
    if odd := [each for each in found if not isinstance(each, str)]:
        raise InputError(f"{name} gives a {type(odd[0]).__name__} for a task. Give its text, as one string.")
    return found.astype(str)
