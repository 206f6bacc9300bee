"""Named entities in place of emphasis: nine tags, and workers who each saw only some of the words."""

from dataclasses import replace
from typing import Self

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.emphasis.paper.features import Corpus
from crowdtext.evaluation.entities import entity_counts, entity_f1


class EntityCorpus(Corpus):
    """Its words have the experts' `tag`, which gives the score. It trains on what `tagged_by` gives it."""

    tags = (*(f"{place}-{kind}" for kind in ("LOC", "MISC", "ORG", "PER") for place in "BI"), "O")

    def tagged_by(self, workers: pd.DataFrame) -> Self:
        """`workers` has a column of tags for each, with NaN for the words that they didn't see."""
        rows = workers.loc[self.words.index].to_numpy(dtype=object, na_value="")
        return replace(self, words=self.words.assign(tags=list(map("|".join, rows))))

    def labels(self) -> npt.NDArray[np.int64]:
        tags = np.array([row.split("|") for row in self.words["tags"]], dtype=object)
        # A tag that isn't found gets -1, which stands for a missing one.
        return pd.Index(self.tags).get_indexer(pd.Index(tags.ravel())).reshape(tags.shape).astype(np.int64)

    def counts(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """`entity_counts` for each word's likeliest tag."""
        return entity_counts(self.words, predictions[list(self.tags)].idxmax(axis="columns").astype(str))

    def scores(self, predictions: pd.DataFrame) -> dict[str, float]:
        return {"dev_f1": entity_f1(self.counts(predictions))}
