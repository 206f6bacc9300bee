"""Crowds that marked spans, real and simulated, with what they are scored against."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdtext.evaluation.entities import entities
from crowdtext.lab.conll import load_crowd

Spans = list[tuple[int, int, str]]  # In words.
Found = tuple[int, int, int, str]  # The number of its text first.


class Crowd(NamedTuple):
    """By text: its `words`, and each annotator's `answers`. A score is the mean over the `truths`."""

    words: list[list[str]]
    answers: list[dict[str, Spans]]
    truths: list[set[Found]]

    def edges(self, text: int) -> list[int]:
        """Where each word starts, when each has a space after it."""
        return list(accumulate((len(word) + 1 for word in self.words[text]), initial=0))

    def table(self) -> pd.DataFrame:
        """For `crowdtext.merge`."""
        rows = []
        for text, (words, answers) in enumerate(zip(self.words, self.answers, strict=True)):
            edges = self.edges(text)
            rows += [
                (
                    text,
                    " ".join(words),
                    name,
                    [(edges[start], edges[end] - 1, label) for start, end, label in own],
                )
                for name, own in answers.items()
            ]
        return pd.DataFrame(rows, columns=["task", "text", "worker", "spans"])


def _numbered(by_text: Iterable[Spans]) -> set[Found]:
    return {(text, *span) for text, own in enumerate(by_text) for span in own}


def conll(half: str, *, typed: bool = True) -> Crowd:
    """A text is a document."""
    words, crowd = load_crowd()
    documents = [own.index for _, own in words[words["half"] == half].groupby("document")]

    def spans(tags: "pd.Series[str]") -> Spans:
        return sorted((start, end, label if typed else "name") for start, end, label in entities(tags))

    return Crowd(
        [words["word"][rows].tolist() for rows in documents],
        [
            {str(name): spans(own) for name, own in crowd.loc[rows].dropna(axis=1).items()}
            for rows in documents
        ],
        [_numbered(spans(words["tag"][rows]) for rows in documents)],
    )


def emphasis(words: pd.DataFrame, text: str, voters: int = 5) -> Crowd:
    """Of each text's annotators, some are drawn to vote, and each of the others is a truth."""
    rng, texts, answers, held_out = np.random.default_rng(0), [], [], []
    for _, own in words.groupby(text):
        columns = zip(*own["tags"].str.split("|"), strict=True)
        spans = [sorted(entities(tag if tag == "O" else f"{tag}-bold" for tag in tags)) for tags in columns]
        order = rng.permutation(len(spans))
        texts.append(own["word"].tolist())
        answers.append({str(at): spans[at] for at in order[:voters]})
        held_out.append([spans[at] for at in order[voters:]])
    return Crowd(texts, answers, list(map(_numbered, zip(*held_out, strict=True))))


def simulated(
    seed: int,
    *,
    texts: int = 600,
    workers: int = 300,
    voters: int = 5,
    length: int = 8,
    slip: int = 4,
    exact: float = 0.4,
    recall: float = 0.6,
) -> Crowd:
    """Abstracts with long spans of one label, and workers of whom most do a few.

    Workers differ in all their rates, and one in twenty marks at random. Some spans are harder, and
    some passages tempt everyone. A third of a span's words are from a topic's vocabulary.
    """
    rng = np.random.default_rng(seed)
    finds, exacts, inwards = (rng.beta(4 * mean, 4 * (1 - mean), workers) for mean in (recall, exact, 0.6))
    strays, guesses = rng.exponential(0.5, workers), rng.random(workers) < 0.05
    busy, common = 1 / np.arange(1, workers + 1) ** 0.7, 1 / np.arange(1, 5001)
    crowd, truths = Crowd([], [], []), []
    for _ in range(texts):
        words = rng.choice(len(common), rng.integers(150, 350), p=common / common.sum())
        true, passages, end = [], [], 0
        while (start := end + 2 + int(rng.exponential(35))) + (
            size := 1 + int(rng.gamma(2, length / 2))
        ) <= len(words):
            end, is_true = start + size, rng.random() < 0.6
            is_topical = rng.random(size) < (1 / 3 if is_true else 1 / 6)
            words[start:end] = np.where(is_topical, rng.integers(100, 400, size), words[start:end])
            passages.append((start, end, rng.normal(0 if is_true else -3)))
            true += [(start, end, "span")] * is_true
        answers = {}
        for worker in rng.choice(workers, voters, replace=False, p=busy / busy.sum()):
            marks, skill = [], np.log(finds[worker] / (1 - finds[worker]))
            for start, end, ease in () if guesses[worker] else passages:
                if rng.logistic() < skill + ease:
                    way = np.where(rng.random(2) < inwards[worker], 1, -1) * (rng.random(2) > exacts[worker])
                    first, last = np.array([start, end]) + way * rng.geometric(1 / slip, 2) * [1, -1]
                    if first >= last:
                        first = rng.integers(start, end)
                        last = first + 1
                    gap = rng.integers(first, last) if rng.random() < 0.15 else last
                    marks += [(first, gap), (gap + 1, last)]
            for first in rng.integers(len(words), size=rng.poisson(3 if guesses[worker] else strays[worker])):
                marks.append((first, first + rng.geometric(1 / length)))
            answers[str(worker)] = _runs(marks, len(words))
        crowd.words.append([f"w{word}" for word in words])
        crowd.answers.append(answers)
        truths.append(true)
    return crowd._replace(truths=[_numbered(truths)])


def _runs(marks: Sequence[tuple[Any, Any]], words: int) -> Spans:
    is_marked = np.zeros(words, int)
    for start, end in marks:
        is_marked[max(start, 0) : max(end, 0)] = 1
    edges = np.flatnonzero(np.diff(is_marked, prepend=0, append=0)).reshape(-1, 2)
    return [(start, end, "span") for start, end in edges.tolist()]
