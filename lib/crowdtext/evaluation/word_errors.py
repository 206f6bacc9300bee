"""Error rates and word accuracy, on normalised text or as typed."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.errors import InputError
from crowdtext.evaluation.edits import HINT, edits
from crowdtext.evaluation.normalisers import AS_TYPED, PLAIN

# How two files come to name one task differently, and what undoes it.
_ID_DIFFERENCES: dict[str, Callable[[str], str]] = {
    "outer spaces": str.strip,
    "case": str.casefold,
    "folders": lambda name: re.split(r"[/\\]", name)[-1],
    "file endings": lambda name: re.sub(r"\.[A-Za-z]\w{1,4}$", "", name),
    "zero padding": lambda name: re.sub(r"(?<!\d)0+(?=\d)|\.0$", "", name),
}


class ErrorCounts(NamedTuple):
    """The edits that turn the true texts into the predictions, and the true texts' total `length`.

    >>> ErrorCounts(substitutions=1, deletions=0, insertions=1, length=8).rate
    25.0
    """

    substitutions: int
    deletions: int
    insertions: int
    length: int

    @classmethod
    def of(cls, kinds: list[str], length: int) -> "ErrorCounts":
        """From each edit's kind, as rapidfuzz names it."""
        return cls(kinds.count("replace"), kinds.count("delete"), kinds.count("insert"), length)

    @classmethod
    def total(cls, counts: Iterable["ErrorCounts"]) -> "ErrorCounts":
        return cls(*map(sum, zip((0, 0, 0, 0), *counts, strict=True)))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """All edits over the length, in percent. A length of 0 counts as 1."""
        return 100 * self.errors / max(self.length, 1)


class Errors(NamedTuple):
    """Those of one text: their counts, the place of each in `truth`, and the words or characters compared."""

    counts: ErrorCounts
    places: list[int]
    truth: Sequence[str]
    text: Sequence[str]


def errors_between(truth: Sequence[str], text: Sequence[str]) -> Errors:
    found = edits(truth, text)
    counts = ErrorCounts.of([edit[0] for edit in found], len(truth))
    return Errors(counts, [edit[1] for edit in found], truth, text)


def word_errors(truth: str, text: str, *, as_typed: bool = False) -> tuple[int, int]:
    """The edits that turn `truth` into `text`, and the number of true words.

    `as_typed` skips normalisation, so that case and punctuation count as errors.

    >>> word_errors("we sail at dawn", "We sail.")
    (2, 4)
    """
    true, given = map((AS_TYPED if as_typed else PLAIN).words, (truth, text))
    return Levenshtein.distance(true, given, score_hint=HINT), len(true)


def word_accuracy(truth: str, text: str, *, as_typed: bool = False) -> float:
    """100 x max(0, 1 - WER). An empty `truth` gives 100 for an empty `text`, and 0 for any other.

    >>> word_accuracy("we sail at dawn", "We sail at dawn", as_typed=True)
    75.0
    """
    errors, length = word_errors(truth, text, as_typed=as_typed)
    return 100 * max(0.0, 1 - errors / max(length, 1))


def accuracy_by_task(
    truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False
) -> "pd.Series[float]":
    """Word accuracy for every task of `truths`. The arguments and errors are those of `awacc`.

    >>> accuracy_by_task(pd.Series({"a": "we sail", "b": "go"}), pd.Series({"a": "we sell"})).to_dict()
    {'a': 50.0, 'b': 0.0}
    """
    predicted = texts.dropna().to_dict()
    check_ids(truths.index.tolist(), list(predicted))
    scores = [
        word_accuracy(truth, predicted[task], as_typed=as_typed) if task in predicted else 0.0
        for task, truth in truths.items()
    ]
    return pd.Series(scores, index=truths.index, name="accuracy")


def awacc(truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False) -> float:
    """Average word accuracy, the metric of the VLDB 2021 challenge. A task with no prediction scores 0.

    Args:
        truths: The true texts, indexed by task.
        texts: The predictions, indexed by task. Those for other tasks are ignored.
        as_typed: Skip normalisation, so that case and punctuation count as errors.

    Raises:
        InputError: No task has both a true text and a prediction.

    >>> awacc(pd.Series({"a": "we sail at dawn"}), pd.Series({"a": "We sell at dawn."}))
    75.0
    """
    return float(accuracy_by_task(truths, texts, as_typed=as_typed).mean())


def wer(truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False) -> float:
    """The mean over tasks of the word error rate, in percent, as CrowdSpeech reports it.

    A missing prediction is an empty text. An empty truth counts as one word long. The arguments and errors
    are those of `awacc`.

    >>> wer(pd.Series(["we sail at dawn", "go"]), pd.Series(["we sail at dawn", "no"]))
    50.0
    """
    counts = (word_errors(truth, text, as_typed=as_typed) for truth, text in _pairs(truths, texts))
    return 100 * sum(errors / max(length, 1) for errors, length in counts) / len(truths)


def pooled_wer(truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False) -> float:
    """All word errors over all true words, in percent. The arguments and errors are those of `awacc`.

    >>> pooled_wer(pd.Series(["we sail at dawn", "go"]), pd.Series(["we sail at dawn", "no"]))
    20.0
    """
    return error_counts(truths, texts, as_typed=as_typed).rate


def cer(truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False) -> float:
    """All character errors over all true characters, in percent, with the arguments and errors of `awacc`.

    >>> cer(pd.Series(["go on"]), pd.Series(["Go in!"]))
    20.0
    """
    return error_counts(truths, texts, characters=True, as_typed=as_typed).rate


def error_counts(
    truths: "pd.Series[str]", texts: "pd.Series[str]", *, characters: bool = False, as_typed: bool = False
) -> ErrorCounts:
    """Substitutions, deletions and insertions, summed over the tasks. A missing prediction is an empty text.

    Args:
        truths: The true texts, indexed by task.
        texts: The predictions, indexed by task. Those for other tasks are ignored.
        characters: Count characters, inner spaces included, rather than words.
        as_typed: Skip normalisation, so that case and punctuation count as errors.

    Raises:
        InputError: No task has both a true text and a prediction.

    >>> error_counts(pd.Series(["we sail at dawn"]), pd.Series(["We sell at"]))
    ErrorCounts(substitutions=1, deletions=1, insertions=0, length=4)
    """
    normaliser = AS_TYPED if as_typed else PLAIN
    split: Callable[[str], Sequence[str]] = normaliser.characters if characters else normaliser.words
    kinds, length = [], 0
    for truth, text in _pairs(truths, texts):
        true = split(truth)
        kinds += [edit[0] for edit in edits(true, split(text))]
        length += len(true)
    return ErrorCounts.of(kinds, length)


def _pairs(truths: "pd.Series[str]", texts: "pd.Series[str]") -> Iterator[tuple[str, str]]:
    true_ids, ids, given = truths.index.tolist(), texts.index.tolist(), texts.tolist()
    # pandas would take longer to line up a few texts than they take to score.
    if not ids or ids != true_ids or not all(isinstance(text, str) for text in given):
        check_ids(true_ids, texts.dropna().index.tolist())
        given = texts.reindex(truths.index).fillna("").tolist()
    return zip(truths.tolist(), given, strict=True)


def check_ids(true_ids: Sequence[Hashable], ids: Sequence[Hashable]) -> None:
    if not true_ids or not ids:
        lacking = "predictions" if true_ids else "true texts"
        raise InputError(f"There are no {lacking} to score. Give at least one, under its task's id.")
    if set(true_ids).isdisjoint(ids):
        raise InputError(f"The task ids don't meet. {_why_apart(true_ids, ids)}")


def _why_apart(true_ids: Sequence[Hashable], ids: Sequence[Hashable]) -> str:
    """Shows two ids that seem to mean one task, if there are any, and what parts them."""
    by_plain = {_plain(task, _ID_DIFFERENCES): task for task in ids}
    twins = ((task, by_plain[key]) for task in true_ids if (key := _plain(task, _ID_DIFFERENCES)) in by_plain)
    pair = next(twins, (true_ids[0], ids[0]))
    message = f"The true texts have ids like {pair[0]!r}, and the predictions like {pair[1]!r}."
    if isinstance(pair[0], str) != isinstance(pair[1], str):
        message += (
            " One side's ids are numbers and the other's text: index both by task, and read the ids as text, "
            "with read_answers, read_texts or dtype=str."
        )
    if not _are_alike(pair, _ID_DIFFERENCES):
        return f"{message} Use the same task ids in both."
    if causes := [each for each in _ID_DIFFERENCES if not _are_alike(pair, _ID_DIFFERENCES.keys() - {each})]:
        message += f" They differ in {' and '.join(causes)}: write them the same way in both."
    return message


def _are_alike(ids: Iterable[Hashable], ignored: Collection[str]) -> bool:
    return len({_plain(task, ignored) for task in ids}) == 1


def _plain(task: Hashable, ignored: Collection[str]) -> str:
    name = str(task)
    for difference, undo in _ID_DIFFERENCES.items():
        name = undo(name) if difference in ignored else name
    return name
