"""How well annotators agree on emphasis, who stands apart, and what they marked."""

from collections.abc import Iterator
from typing import ClassVar

import pandas as pd

from crowdtext.emphasis.overlap import Agreement
from crowdtext.report.page import Report


class EmphasisReport(Report):
    """On `words` from `read_highlights`."""

    template = "emphasis.html"
    titles: ClassVar = {"summary": "Agreement", "annotators": "Annotators", "texts": "Texts"}

    def __init__(self, words: pd.DataFrame) -> None:
        self.words, self.agreement = words, Agreement(words)
        self.annotators = self.agreement.annotators()

    def texts(self) -> Iterator[tuple[str, int, list[tuple[str, str, float]]]]:
        """Each text's id, its number of annotators, and each word's space, letters and share of votes."""
        ids, typed, annotators, shares = (
            self.words[column].to_numpy() for column in ("id", "typed", "annotators", "emphasis")
        )
        for rows in self.words.groupby("sentence").indices.values():
            words = [
                (each.removesuffix(each.lstrip()), each.lstrip(), share)
                for each, share in zip(typed[rows], shares[rows], strict=True)
            ]
            yield ids[rows[0]], len(annotators[rows[0]]), words
