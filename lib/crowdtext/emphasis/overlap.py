"""Agreement among many annotators who each saw a few texts, at a cost that follows their overlaps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from crowdtext.emphasis.agreement import AnnotatorPairs, Ints
from crowdtext.formats.spans.semeval import OUTSIDE, TAGS

RESAMPLES = 200
# Pairs grow as the square of a text's annotators. A few for each answer show the spread as well as all do.
PAIRS_AN_ANSWER, LEAST_PAIRS = 5, 20_000


def annotator_names(words: pd.DataFrame) -> list[str]:
    return sorted({name for names in set(words["annotators"]) for name in names})


def tags_by_text(words: pd.DataFrame, labels: int = 1) -> Iterator[tuple[Ints, Ints]]:
    """For each text, the numbers of its annotators, and their tags as (words, those annotators).

    With no column `annotators`, as from `read_semeval`, each column of tags is one. With several
    `labels`, the tags are those of `words_of`.
    """
    known = [*TAGS, *(f"{tag}{label}" for label in range(1, labels) for tag in "BI")]
    classes = {tag: at for at, tag in enumerate(known)}
    lists, names = words["tags"].to_numpy(), words["annotators"].to_numpy() if "annotators" in words else None
    numbers = {} if names is None else {name: at for at, name in enumerate(annotator_names(words))}
    for rows in words.groupby("sentence").indices.values():
        tags = np.array([[classes[tag] for tag in own.split("|")] for own in lists[rows]])
        own = range(tags.shape[1]) if names is None else [numbers[name] for name in names[rows[0]]]
        yield np.array(own), tags


class Agreement:
    """Of words from `read_highlights`.

    Attributes:
        kappa: Light's: the mean of Cohen's kappa over the pairs that overlap. NaN if it is undefined.
    """

    def __init__(self, words: pd.DataFrame, labels: int = 1) -> None:
        self._names, self._texts = annotator_names(words), list(tags_by_text(words, labels))
        self._pairs = AnnotatorPairs(self._texts, len(self._names), 1 + 2 * labels)
        self._kappas = self._pairs.kappas()
        self.kappa = float(pd.Series(self._kappas).mean())

    def interval(self) -> tuple[float, float]:
        """95%, from the spread of kappa when the texts are drawn again. NaN if under two texts overlap."""
        if self._pairs.shared_texts < 2:
            return np.nan, np.nan
        count, rng = len(self._texts), np.random.default_rng(0)
        draws = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)]
        sums, defined = np.zeros((2, RESAMPLES))
        answers = sum(len(annotators) for annotators, _ in self._texts)
        pairs = self._pairs.sample(max(PAIRS_AN_ANSWER * answers, LEAST_PAIRS), rng)
        for kappas in pairs.weighted_kappas(np.stack(draws, axis=1, dtype=float)):
            sums += np.nansum(kappas, axis=0)
            defined += np.isfinite(kappas).sum(0)
        spread = (pd.Series(sums) / defined).std()
        return max(self.kappa - 1.96 * spread, -1), min(self.kappa + 1.96 * spread, 1)

    def annotators(self) -> pd.DataFrame:
        """Each one's mean `kappa` with the others, and the share of words that they and the others marked."""
        sums = np.zeros((len(self._names), 5))
        for annotators, tags in self._texts:
            marked, others = (tags != OUTSIDE).sum(0), len(annotators) - 1
            own = np.broadcast_arrays(1, len(tags), marked, len(tags) * others, marked.sum() - marked)
            sums[annotators] += np.column_stack(own)
        texts, words, marked, others_words, others_marked = (pd.Series(each) for each in sums.T)
        kappas = pd.Series(np.tile(self._kappas, 2), self._pairs.members.ravel())
        table = pd.DataFrame(
            {
                "texts": texts.astype(int),
                "kappa": kappas.groupby(level=0).mean(),
                "marked": marked / words,
                "others marked": others_marked / others_words,
            }
        )
        return table.set_axis(pd.Index(self._names, name="annotator")).sort_values("kappa", kind="stable")
