"""The consensus and its two baselines, and their F1."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from crowdtext import merge
from crowdtext.evaluation.entities import entities
from tools.consensus.crowds import Crowd, Found


def by_model(crowd: Crowd) -> dict[Found, float]:
    """With their confidences."""
    found = {}
    for text, spans in merge(crowd.table())[["task", "spans"]].to_numpy().tolist():
        word = {edge: at for at, edge in enumerate(crowd.edges(text))}
        for span in spans:
            found[text, word[span["start"]], word[span["end"] + 1], span["label"]] = span["confidence"]
    return found


def _votes(crowd: Crowd, begins: str) -> pd.DataFrame:
    """In crowd-kit's form, with a word as the task."""
    rows, first = [], 0
    for words, answers in zip(crowd.words, crowd.answers, strict=True):
        for name, spans in answers.items():
            tags = ["O"] * len(words)
            for start, end, label in spans:
                tags[start:end] = [f"{begins}-{label}", *[f"I-{label}"] * (end - start - 1)]
            rows += [(first + at, name, tag) for at, tag in enumerate(tags)]
        first += len(words)
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def _spans(crowd: Crowd, tags: "pd.Series[str]") -> set[Found]:
    by_text = np.split(tags.sort_index().to_numpy(), np.cumsum(list(map(len, crowd.words)))[:-1])
    return {(text, *span) for text, own in enumerate(by_text) for span in entities(own)}


def by_majority(crowd: Crowd) -> set[Found]:
    """Each word's commonest tag. A tie goes against O, which scores higher."""
    counts = _votes(crowd, "B").groupby(["task", "label"]).size().unstack(fill_value=0)
    return _spans(crowd, counts.assign(O=counts["O"] - 0.5).idxmax(axis="columns").astype(str))


def by_dawid_skene(crowd: Crowd, begins: str) -> set[Found]:
    """crowd-kit's, on each word's tag. A span `begins` with B, or with I, which joins neighbours."""
    from crowdkit.aggregation import DawidSkene

    return _spans(crowd, DawidSkene(n_iter=30).fit_predict(_votes(crowd, begins)))


def f1_scores(crowd: Crowd, found: Collection[Found]) -> dict[str, float]:
    """A span is right if its edges and label are, and a word if its label is."""

    def words(spans: Collection[Found]) -> set[tuple[int, int, str]]:
        return {(text, word, label) for text, start, end, label in spans for word in range(start, end)}

    def f1(one: Collection[object], other: Collection[object]) -> float:
        return 200 * len({*one} & {*other}) / (len(one) + len(other))

    return {
        "span F1": float(np.mean([f1(found, true) for true in crowd.truths])),
        "word F1": float(np.mean([f1(words(found), words(true)) for true in crowd.truths])),
    }
