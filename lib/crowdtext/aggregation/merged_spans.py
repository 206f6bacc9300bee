"""`merge` for marked spans."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import pandas as pd

from crowdtext.aggregation.review.workers import SPAMMER_ANSWERS, flagged, without_workers
from crowdtext.formats.spans.spans import Labelled, MarkedText
from crowdtext.formats.tables.writers import DECIMALS
from crowdtext.merging.spans.consensus import consensus

logger = logging.getLogger(__name__)


class MergedSpans:
    """Of texts from `read_marked`.

    Attributes:
        texts: Without the answers of the `excluded`.
        spans: For each text, its consensus: `start`, exclusive `end`, `label` and `confidence`.
    """

    def __init__(
        self, texts: Sequence[MarkedText], excluded: Collection[str] = (), *, by_heads: bool = False
    ) -> None:
        rows = [(at, name, not own) for at, text in enumerate(texts) for name, own in text.answers.items()]
        self._answers, self._excluded = pd.DataFrame(rows, columns=["task", "worker", "empty"]), excluded
        without_workers(self._answers, excluded)  # For its checks and messages.
        self.texts = [
            text._replace(answers={name: own for name, own in text.answers.items() if name not in excluded})
            for text in texts
        ]
        if all(len(text.answers) < 2 for text in self.texts):
            logger.warning("No text has two annotators, so their spans are kept as they are.")
        self.spans: list[list[dict[str, object]]] = [[] for _ in texts]
        self._agreed: list[list[Labelled]] = [[] for _ in texts]
        for at, start, end, label, confidence in consensus(self.texts, by_heads=by_heads).to_numpy().tolist():
            self.spans[at].append(
                {"start": start, "end": end, "label": label, "confidence": round(confidence, DECIMALS)}
            )
            self._agreed[at].append((start, end, label))

    @cached_property
    def table(self) -> pd.DataFrame:
        """That of `merge`."""
        rows = [
            (text.task, text.text, own, len(text.answers))
            for text, own in zip(self.texts, self.spans, strict=True)
        ]
        return pd.DataFrame(rows, columns=["task", "text", "spans", "answers"])

    def workers(self) -> pd.DataFrame:
        """As `worker_table`. `reliability` is the F1 of their spans against the consensus, labels included.

        A span scores the share of it that the other side covers. `right_labels` is over the parts that both
        marked. A text's only answer doesn't count.
        """
        columns = ["worker", "marked", "precise", "placed", "agreed", "recalled"]
        sums = pd.DataFrame(self._scores(), columns=columns).groupby("worker").sum().astype(float)
        precision, recall = sums["precise"] / sums["marked"], sums["recalled"] / sums["agreed"]
        f1 = (
            (2 * precision * recall / (precision + recall))
            .fillna(0)
            .where(sums["marked"] + sums["agreed"] > 0)
        )
        empty = self._answers.groupby("worker")["empty"]
        table = pd.DataFrame({"answers": empty.size() - empty.sum(), "empty": empty.sum()}).assign(
            reliability=f1, precision=precision, recall=recall, right_labels=sums["precise"] / sums["placed"]
        )
        return flagged(
            table, self._excluded, table["reliability"][empty.size() >= SPAMMER_ANSWERS]
        ).reset_index()

    def _scores(self) -> Iterator[tuple[str, int, float, float, int, float]]:
        for text, agreed in zip(self.texts, self._agreed, strict=True):
            for name, own in text.answers.items() if len(text.answers) > 1 else ():
                own = [span for span in own if span[0] < span[1]]
                placed = _covered(*([(start, end, "") for start, end, _ in each] for each in (own, agreed)))
                yield name, len(own), _covered(own, agreed), placed, len(agreed), _covered(agreed, own)


def _covered(spans: Iterable[Labelled], others: Sequence[Labelled]) -> float:
    """The sum of the shares of the `spans` that lie in `others` with their label."""
    length = max((end for _, end, _ in others), default=0)
    masks: dict[str, bytearray] = defaultdict(lambda: bytearray(length))
    for start, end, label in others:
        masks[label][start:end] = b"\1" * (end - start)
    return sum(masks[label].count(1, start, end) / (end - start) for start, end, label in spans)
