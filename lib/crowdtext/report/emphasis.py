"""How well annotators agree on marked spans, who stands apart, and what they marked."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import pandas as pd

from crowdtext.aggregation.merged_spans import MergedSpans
from crowdtext.emphasis.overlap import Agreement
from crowdtext.formats.spans.spans import labels_in, words_of
from crowdtext.report.page import Report


class EmphasisReport(Report):
    """On `words` from `read_highlights`, which have no labels. With `of`, the labels count."""

    template = "emphasis.html"
    titles: ClassVar = {"summary": "Agreement", "annotators": "Annotators", "texts": "Texts"}

    def __init__(self, words: pd.DataFrame, merged: MergedSpans | None = None) -> None:
        self.merged, self.labels = merged, labels_in(merged.texts) if merged else []
        self.words, self.agreement = words, Agreement(words, max(len(self.labels), 1))
        self.annotators = self.agreement.annotators().rename(columns={"others marked": "others"})
        if merged:
            self.annotators = self.annotators.join(merged.workers().set_index("worker"))

    @classmethod
    def of(cls, merged: MergedSpans) -> Self:
        return cls(words_of(merged.texts, labels_in(merged.texts)), merged)

    def texts(self) -> Iterator[tuple[str, int, list[tuple[str, str, float]], list[dict[str, Any]]]]:
        """Each one's id, number of annotators, words (space, letters and share of votes) and consensus."""
        ids, typed, annotators, shares = (
            self.words[column].to_numpy() for column in ("id", "typed", "annotators", "emphasis")
        )
        table = (
            self.merged.table.query("answers > 0") if self.merged else pd.DataFrame(columns=["text", "spans"])
        )
        agreed = {
            sentence: [span | {"text": text[span["start"] : span["end"]]} for span in spans]
            for sentence, (text, spans) in enumerate(zip(table["text"], table["spans"], strict=True))
        }
        for sentence, rows in self.words.groupby("sentence").indices.items():
            words = [
                (each.removesuffix(each.lstrip()), each.lstrip(), share)
                for each, share in zip(typed[rows], shares[rows], strict=True)
            ]
            yield ids[rows[0]], len(annotators[rows[0]]), words, agreed.get(int(str(sentence)), [])
