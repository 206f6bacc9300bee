"""From a file's clean answers to its merged tasks: cut the long ones, weigh, merge, and join them again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdtext.aggregation.text.normalising import join_words
from crowdtext.aggregation.voting.alignment.segments import Segments, segment
from crowdtext.aggregation.voting.arrays import Ints
from crowdtext.aggregation.voting.merging import Merged, Merger
from crowdtext.aggregation.voting.reliability.crowd import estimate_reliability
from crowdtext.runtime.chunks import release_memory
from crowdtext.runtime.progress import progress_bar


@dataclass(frozen=True)
class Result:
    """`tasks` has a row for each task that has an answer. `owner` is each segment's row."""

    tasks: pd.DataFrame
    parts: list[Merged]
    owner: Ints

    def words(self, split: Callable[[str], list[str]]) -> pd.DataFrame:
        rows = []
        for part in self.parts:
            segments = list(part.texts)
            for at, words, sureness in zip(part.slot_task, part.words, part.sureness, strict=True):
                rows += [(segments[at], word, sureness) for word in split(words)]
        table = pd.DataFrame(rows, columns=["task", "word", "confidence"])
        table = table.sort_values("task", kind="stable", ignore_index=True)
        return table.assign(task=self.tasks.index[self.owner[table["task"].to_numpy(dtype=int)]])


def merge_answers(answers: pd.DataFrame, merger: Merger, own_model: bool, scheduler: str | None) -> Result:
    """`answers` are from `clean_answers`, as keys and sorted."""
    segments, parts = segment(answers), []
    if len(answers):
        crowd = estimate_reliability(segments.answers, own_model)
        release_memory()
        with progress_bar("Merging", len(segments.owner), unit=" tasks") as bar:
            for part in merger.merge(crowd, scheduler):
                parts.append(part)
                bar.update(len(part.texts))
    tasks = _joined(
        segments, parts, "".join if merger.as_typed else lambda texts: join_words(filter(None, texts))
    )
    return Result(tasks, parts, segments.owner)


def _joined(segments: Segments, parts: list[Merged], join: Callable[[list[str]], str]) -> pd.DataFrame:
    owner, count = segments.owner, len(segments.tasks)
    texts, (sure, errors) = np.empty(len(owner), dtype=object), np.zeros((2, len(owner)))
    sizes = np.bincount(owner, minlength=count)
    for part in parts:
        own = np.array(list(part.texts))
        texts[own], sure[own], errors[own] = list(part.texts.values()), part.confidences, part.expected_errors
    ends = np.cumsum(sizes).tolist()
    columns = {
        "text": [
            join(texts[end - size : end].tolist()) for end, size in zip(ends, sizes.tolist(), strict=True)
        ],
        "confidence": np.exp(np.bincount(owner, np.log(sure.clip(min=1e-12)), count) - segments.risk),
        "expected_errors": np.bincount(owner, errors, count) + segments.risk,
    }
    return pd.DataFrame(columns, segments.tasks)
