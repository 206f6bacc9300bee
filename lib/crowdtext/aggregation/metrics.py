"""Word error rate and word accuracy, on normalised words."""

import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdtext.aggregation.text import split_words


def word_errors(truth: str, text: str, *, as_typed: bool = False) -> tuple[int, int]:
    """The edits that turn `truth` into `text`, and the number of true words.

    `as_typed` skips normalisation, so that case and punctuation count as errors.
    """
    true_words, words = (item.split() if as_typed else split_words(item.lower()) for item in (truth, text))
    return Levenshtein.distance(true_words, words), len(true_words)


def word_accuracy(truth: str, text: str, *, as_typed: bool = False) -> float:
    """100 x max(0, 1 - WER). An empty truth gives 100 for an empty text, and 0 for any other."""
    errors, length = word_errors(truth, text, as_typed=as_typed)
    return 100 * max(0.0, 1 - errors / max(length, 1))


def accuracy_by_task(
    truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False
) -> "pd.Series[float]":
    """Word accuracy for every task of `truths`. A task with no prediction scores 0."""
    predicted = texts.dropna().to_dict()
    scores = [
        word_accuracy(truth, predicted[task], as_typed=as_typed) if task in predicted else 0.0
        for task, truth in truths.items()
    ]
    return pd.Series(scores, index=truths.index, name="accuracy")


def awacc(truths: "pd.Series[str]", texts: "pd.Series[str]") -> float:
    """Average word accuracy, the metric of the VLDB 2021 challenge."""
    return float(accuracy_by_task(truths, texts).mean())


def wer(truths: "pd.Series[str]", texts: "pd.Series[str]") -> float:
    """The mean over tasks of the word error rate, in percent, as CrowdSpeech reports it.

    A missing prediction is an empty text. An empty truth counts as one word long.
    """
    counts = map(word_errors, truths, texts.reindex(truths.index).fillna(""))
    return 100 * sum(errors / max(length, 1) for errors, length in counts) / len(truths)
