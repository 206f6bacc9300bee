"""Match_m: how many of a sentence's m highest scored words are among the m that the crowd marked most.

Shirani et al. (2020), "SemEval-2020 Task 10: Emphasis selection for written text in visual media".
"""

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
    """Match_m averaged over sentences, then over each m that some sentence is long enough for.

    Args:
        gold: One row a word, with `sentence` and `emphasis`, as from `read_semeval` or `read_highlights`.
        scores: One for each row. Only their order within a sentence counts.

    Example:
        The top word is wrong and the top two are right, so Match_1 is 0 and Match_2 is 1.

        >>> gold = pd.DataFrame({"sentence": 0, "emphasis": [0.9, 0.5, 0.1]})
        >>> match(gold, [0.6, 0.8, 0.2])
        0.5
    """
    return float(match_by_sentence(gold, scores).mean().mean())


def match_contributions(gold: pd.DataFrame, scores: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """One value a sentence, whose mean is Match and whose spread gives Match's sampling error."""
    return contributions_of(match_by_sentence(gold, scores))


def contributions_of(by_sentence: pd.DataFrame) -> npt.NDArray[np.float64]:
    """`match_contributions`, from the table of `match_by_sentence`."""
    table = by_sentence.dropna(axis="columns", how="all")
    deviations = ((table - table.mean()) * len(table) / table.count()).fillna(0)
    return np.asarray(deviations.mean(axis="columns") + table.mean().mean())
