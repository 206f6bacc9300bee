"""`crowdtext score`."""

import logging
from argparse import Namespace
from pathlib import Path

import pandas as pd

from crowdtext.aggregation import awacc, read_texts, wer
from crowdtext.aggregation.readers import read_truths
from crowdtext.emphasis import match, read_semeval
from crowdtext.emphasis.metrics import match_by_sentence
from crowdtext.errors import InputError

logger = logging.getLogger(__name__)


def run(options: Namespace) -> str:
    if options.metric == "match":
        return _score_emphasis(options.gold, options.predictions)
    truths, texts = read_truths(options.gold), read_texts(options.predictions)
    missing = truths.index.difference(texts.index)
    if len(missing) == len(truths):
        raise InputError(
            f"{options.predictions}: has none of the tasks of {options.gold}, such as {missing[0]!r}. "
            "Use the same task ids in both."
        )
    if len(missing):
        logger.warning(
            f"{len(missing)} task(s) have no prediction and count as wrong, such as {missing[0]!r}."
        )
    name, metric = ("AWAcc", awacc) if options.metric == "awacc" else ("WER", wer)
    return f"{name} {metric(truths, texts):.2f}\n"


def _scored_words(path: Path) -> pd.DataFrame:
    words = read_semeval(path)
    if "emphasis" not in words:
        raise InputError(f"{path}: has no tags or scores. Give a file with a third column.")
    # Ids need not be unique, so repeats are paired in the order in which they come.
    return words.assign(repeat=words.groupby("id").cumcount()).set_index(["id", "repeat"])


def _score_emphasis(gold_path: Path, predictions_path: Path) -> str:
    gold = _scored_words(gold_path)
    predicted = _scored_words(predictions_path).reindex(gold.index)
    if "tags" in predicted and "tags" not in gold:
        raise InputError(
            f"{predictions_path}: has tags, and {gold_path} has scores. Give the gold file first."
        )
    wrong = gold[gold["word"] != predicted["word"]]
    if len(wrong):
        raise InputError(
            f"{predictions_path}: has no score for {wrong['word'].iloc[0]!r}, id {wrong.index[0][0]}. "
            f"Predict the words of {gold_path}."
        )
    by_size = match_by_sentence(gold, predicted["emphasis"]).mean().dropna()
    if by_size.empty:
        raise InputError(f"{gold_path}: every sentence is one word long. Match needs two words or more.")
    lines = [f"Match_{size} {value:.4f}\n" for size, value in by_size.items()]
    return "".join(lines) + f"Match {match(gold, predicted['emphasis']):.4f}\n"
