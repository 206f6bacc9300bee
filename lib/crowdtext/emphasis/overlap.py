"""Agreement among many annotators who each saw a few texts, at a cost that follows their overlaps."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import sparse

from crowdtext.emphasis.semeval import OUTSIDE, TAGS

RESAMPLES = 200
Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.int64]


def annotator_names(words: pd.DataFrame) -> list[str]:
    return sorted({name for names in set(words["annotators"]) for name in names})


def tags_by_text(words: pd.DataFrame) -> Iterator[tuple[Ints, Ints]]:
    """For each text, the numbers of its annotators, and their tags as (words, those annotators).

    With no column `annotators`, as from `read_semeval`, each column of tags is one.
    """
    lists, names = words["tags"].to_numpy(), words["annotators"].to_numpy() if "annotators" in words else None
    numbers = {} if names is None else {name: at for at, name in enumerate(annotator_names(words))}
    for rows in words.groupby("sentence").indices.values():
        tags = np.array([[TAGS.index(tag) for tag in own.split("|")] for own in lists[rows]])
        own = range(tags.shape[1]) if names is None else [numbers[name] for name in names[rows[0]]]
        yield np.array(own), tags


class Agreement:
    """Of words from `read_highlights`.

    Attributes:
        kappa: Light's: the mean of Cohen's kappa over the pairs that overlap. NaN if it is undefined.
    """

    def __init__(self, words: pd.DataFrame) -> None:
        self._names, self._texts = annotator_names(words), list(tags_by_text(words))
        pairs, counts = [], []
        for annotators, tags in self._texts:
            first, second = np.triu_indices(len(annotators), 1)
            chose = np.eye(len(TAGS))[tags]
            same, totals = np.tensordot(chose, chose, ((0, 2), (0, 2))), chose.sum(0)
            pairs.append(annotators[first] * len(self._names) + annotators[second])
            counts.append(np.column_stack([same[first, second], totals[first], totals[second]]))
        # One row for each pair on each text.
        self._text, self._counts = (
            np.repeat(np.arange(len(pairs)), list(map(len, pairs))),
            np.concatenate(counts),
        )
        self._pairs, self._pair = np.unique(np.concatenate(pairs), return_inverse=True)
        self._kappas = self._pair_kappas(np.ones(len(pairs)))
        self.kappa = float(pd.Series(self._kappas).mean())

    def _pair_kappas(self, text_weights: Floats) -> Floats:
        rows = len(self._pair)
        summing = sparse.csc_array(
            (text_weights[self._text], self._pair, np.arange(rows + 1)), (len(self._pairs), rows)
        )
        same, first, second = np.split(summing @ self._counts, [1, 1 + len(TAGS)], axis=1)
        shared, by_chance = first.sum(1), (first * second).sum(1)
        with np.errstate(invalid="ignore"):
            return np.asarray((same[:, 0] * shared - by_chance) / (shared**2 - by_chance))

    def interval(self) -> tuple[float, float]:
        """95%, from the spread of kappa when the texts are drawn again. NaN if under two texts overlap."""
        if len(np.unique(self._text)) < 2:
            return np.nan, np.nan
        count, rng = len(self._texts), np.random.default_rng(0)
        draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
        spread = pd.Series([pd.Series(self._pair_kappas(each.astype(float))).mean() for each in draws]).std()
        return max(self.kappa - 1.96 * spread, -1), min(self.kappa + 1.96 * spread, 1)

    def annotators(self) -> pd.DataFrame:
        """Each one's mean `kappa` with the others, and the share of words that they and the others marked."""
        sums = np.zeros((len(self._names), 5))
        for annotators, tags in self._texts:
            marked, others = (tags != OUTSIDE).sum(0), len(annotators) - 1
            own = np.broadcast_arrays(1, len(tags), marked, len(tags) * others, marked.sum() - marked)
            sums[annotators] += np.column_stack(own)
        texts, words, marked, others_words, others_marked = (pd.Series(each) for each in sums.T)
        kappas = pd.Series(np.tile(self._kappas, 2), np.concatenate(divmod(self._pairs, len(self._names))))
        table = pd.DataFrame(
            {
                "texts": texts.astype(int),
                "kappa": kappas.groupby(level=0).mean(),
                "marked": marked / words,
                "others marked": others_marked / others_words,
            }
        )
        return table.set_axis(pd.Index(self._names, name="annotator")).sort_values("kappa", kind="stable")
