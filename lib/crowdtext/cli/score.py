"""`crowdtext score`."""

import logging
from argparse import Namespace
from pathlib import Path

import pandas as pd

from crowdtext.emphasis import match, read_semeval
from crowdtext.emphasis.metrics import match_by_sentence
from crowdtext.errors import InputError
from crowdtext.evaluation.word_errors import awacc, error_counts, wer
from crowdtext.formats.answers.files import read_texts, read_truths

logger = logging.getLogger(__name__)


def run(options: Namespace) -> str:
    if options.metric == "match":
        if options.as_typed:
            raise InputError("--as-typed is for transcriptions, and match scores emphasis. Leave it out.")
        return _score_emphasis(options.gold, options.predictions)
    truths, texts = read_truths(options.gold), read_texts(options.predictions)
    try:
        result = _score_texts(options.metric, truths, texts, options.as_typed)
    except InputError as error:
        raise InputError(
            f"{options.predictions}: has none of the tasks of {options.gold}. {error}"
        ) from error
    if len(missing := truths.index.difference(texts.index)):
        logger.warning(
            f"{len(missing)} task(s) have no prediction and count as wrong, such as {missing[0]!r}."
        )
    return result


def _score_texts(metric: str, truths: "pd.Series[str]", texts: "pd.Series[str]", as_typed: bool) -> str:
    if metric in ("awacc", "wer"):
        name, mean = ("AWAcc", awacc) if metric == "awacc" else ("WER", wer)
        return f"{name} {mean(truths, texts, as_typed=as_typed):.2f}\n"
    name, unit = ("CER", "characters") if metric == "cer" else ("Pooled WER", "words")
    counts = error_counts(truths, texts, characters=metric == "cer", as_typed=as_typed)
    return (
        f"Substitutions {counts.substitutions}\nDeletions {counts.deletions}\n"
        f"Insertions {counts.insertions}\nTrue {unit} {counts.length}\n{name} {counts.rate:.2f}\n"
    )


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
