"""Each answer's weight, from how near its worker's other answers lie to reliable ones, and its traits."""

from collections.abc import Iterator
from typing import Any
from unicodedata import category

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow.compute as pc

from crowdtext.merging.workers.bags import Bags
from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread
from crowdtext.runtime.chunks import release_memory, row_chunks
from crowdtext.runtime.progress import progress
from crowdtext.runtime.texts import in_arrow, map_distinct

ROUNDS = 4
# A worker's record starts as this many average answers, so that one lucky answer proves little.
PRIOR_ANSWERS = 3
# By the share of an answer's words that its task makes likely.
STRAY, CENTRAL = 0.2, 0.7


def _habits(typed: "pd.Series[str]") -> list[Bools]:
    """Whether each starts with a capital, ends with a mark, and has a comma."""
    texts = pc.utf8_trim_whitespace(in_arrow(typed))
    return [
        map_distinct(pc.utf8_slice_codeunits(texts, 0, 1), str.isupper),
        map_distinct(pc.utf8_slice_codeunits(texts, -1), lambda last: category(last)[0] not in "LMN"),
        np.asarray(pc.match_substring(texts, ",")),
    ]


class Reliability:
    """Of each answer. `task` and `worker` number them, and answers that are `junk` weigh almost nothing.

    Workers who are `akin`, by answer and peer, share one weight and don't vouch for each other.
    """

    def __init__(
        self, task: Ints, worker: Ints, bags: Bags, peers: Peers, junk: Bools, akin: Floats | None
    ) -> None:
        self._task, self._worker, self._bags, self._peers, self._junk = task, worker, bags, peers, junk
        self._compared = peers.exists[:, 0]
        self._other_answers = (spread(worker, self._compared) - self._compared + PRIOR_ANSWERS).astype(
            np.float32
        )
        # The root keeps one wild answer from outweighing a worker's many small slips.
        distance = np.sqrt(1 - np.where(junk[:, None], 0, peers.similarity))
        self.weight = floor = np.where(junk, 1e-3, 1.0)
        if akin is not None:
            apart = (1 - akin) * peers.exists
            from_others = (distance * apart).sum(1) / apart.sum(1).clip(min=1e-9)
            distance += akin * (from_others[:, None] - distance)
            self.weight = floor = floor / (1 + akin.sum(1))
        for _ in progress(range(ROUNDS), "Weighing workers"):
            self._error = peers.mean(distance, self.weight)
            self._excess = self._against_task(self._error, self.weight)
            self.weight = floor * np.exp(-8 * self._record(self._excess) - 2 * self._excess)
        del distance, floor
        *self._faults, likely_share = bags.faults(self.weight)
        self.is_stray, self.is_central = likely_share < STRAY, likely_share > CENTRAL

    def _against_task(self, values: Floats, weights: Floats) -> Floats:
        return (values - self._peers.mean(values, weights)) * self._compared

    def _record(self, values: Floats) -> Floats:
        """The mean of each worker's other answers, shrunk towards 0."""
        own = values * self._compared
        return (spread(self._worker, own) - own) / self._other_answers

    def _of_words(self, even: Floats) -> Iterator[tuple[str, Floats]]:
        record, against_task = self._record, self._against_task
        (extra, missing, alone, hard, disputed), self._faults = self._faults, []
        is_flawless = np.maximum(extra, missing) < 0.03
        faults = {"extra": extra, "missing": missing, "lone": alone}
        for name, each in faults.items():
            np.sqrt(each.clip(0, 1), out=each)
            yield f"worker's {name} words", 5 * record(against_task(each, even))
        yield "worker's flawless answers", 2 * record(against_task(1.0 * is_flawless, even))
        yield "worker's hard words", 3 * record(hard.clip(-1, 1))
        yield "worker's disputed words", 3 * record(disputed.clip(-1, 1))
        for name, each in faults.items():
            yield f"{name} words", 2 * each * self._compared

    def _each_trait(self, typed: "pd.Series[str]") -> Iterator[tuple[str, npt.NDArray[Any]]]:
        record, against_task, excess = self._record, self._against_task, self._excess
        even = np.broadcast_to(1.0, len(excess))
        yield "worker's error", 5 * record(excess)
        yield from self._of_words(even)
        nearest = np.sqrt(1 - self._peers.similarity.max(1))
        length = against_task(np.log(self._bags.lengths), self.weight)
        yield "worker's distance to the nearest", 5 * record(against_task(nearest, even))
        yield "worker's length", 5 * record(length.clip(-1, 0.2))
        yield "worker's known words", 20 * record(against_task(self._bags.known, self.weight).clip(-0.2, 0.2))
        del self._peers  # Before the last traits take up their room.
        yield "worker's small errors", 5 * record(excess.clip(-0.1, 0.1))
        yield "worker's answers", np.log(spread(self._worker, even)).clip(max=6) / 3
        yield "error beyond the task's", 3 * excess
        yield "error", 2 * self._error
        yield "distance to the nearest", 2 * nearest * self._compared
        yield "length", 2 * length.clip(-1, 1)
        habits = np.hstack([_habits(typed.iloc[rows]) for rows in row_chunks(len(typed))])
        yield from zip(("capital", "closing mark", "comma"), habits, strict=True)
        yield "junk", self._junk

    def traits(self, typed: "pd.Series[str]") -> tuple[Floats, list[str]]:
        """(answers, traits), and their names. Saved weights go by their order. It works once."""
        names = []

        def values() -> Iterator[npt.NDArray[Any]]:
            for name, each in progress(self._each_trait(typed), "Describing answers"):
                names.append(name)
                yield each
                release_memory(len(typed))

        # One at a time, because all of them in float64 would double the memory that a large file needs.
        return np.fromiter(values(), (np.float32, (len(typed),))).T, names
