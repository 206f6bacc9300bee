"""Match_m, the shared task's metric."""

import numpy as np
import numpy.typing as npt
import pandas as pd

MATCH_SIZES = (1, 2, 3, 4)


def match_by_sentence(gold: pd.DataFrame, scores: npt.ArrayLike) -> pd.DataFrame:
    """One row a sentence and one column for each m; NaN where the sentence has m words or fewer.

    Match_m is the share of the m highest predicted words that are among the m highest gold words,
    widened by every word tied with the last. Of words with equal predicted scores, the earlier is taken.
    """
    truth, predicted = gold["emphasis"].to_numpy(), np.asarray(scores, dtype=float)
    if predicted.shape != truth.shape:
        raise ValueError(f"Expected {len(truth)} scores, one a word, but got the shape {predicted.shape}.")
    rows = {}
    for sentence, positions in gold.groupby("sentence").indices.items():
        gold_by_rank = truth[positions][np.argsort(-predicted[positions], kind="stable")]
        descending = np.sort(gold_by_rank)[::-1]
        rows[sentence] = [
            np.mean(gold_by_rank[:m] >= descending[m - 1]) if len(positions) > m else np.nan
            for m in MATCH_SIZES
        ]
    return pd.DataFrame.from_dict(rows, orient="index", columns=list(MATCH_SIZES)).rename_axis("sentence")


def match(gold: pd.DataFrame, scores: npt.ArrayLike) -> float:
    """Match_m averaged over sentences, then over each m that some sentence is long enough for."""
    return float(match_by_sentence(gold, scores).mean().mean())


def match_contributions(gold: pd.DataFrame, scores: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """One value a sentence, whose mean is Match and whose spread gives Match's sampling error."""
    table = match_by_sentence(gold, scores).dropna(axis="columns", how="all")
    deviations = ((table - table.mean()) * len(table) / table.count()).fillna(0)
    return np.asarray(deviations.mean(axis="columns") + table.mean().mean())
