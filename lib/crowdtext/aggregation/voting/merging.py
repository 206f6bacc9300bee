"""Merging a judged crowd chunk by chunk: in threads, in processes or on a cluster, with the same results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from crowdtext.aggregation.text import normalise
from crowdtext.aggregation.voting.arrays import Floats, Ints, Strings
from crowdtext.aggregation.voting.as_typed import write_as_typed
from crowdtext.aggregation.voting.deciding import (
    are_misheard,
    held_to_the_vote,
    label_reading,
    voted_readings,
    without_splices,
)
from crowdtext.aggregation.voting.domain import Kind
from crowdtext.aggregation.voting.features import extract
from crowdtext.aggregation.voting.lattice import Lattice, build_lattice, by_voters, chunks
from crowdtext.aggregation.voting.reading import Reading, candidate_probabilities, likeliest_reading
from crowdtext.aggregation.voting.spelling import respell
from crowdtext.aggregation.voting.trust import Crowd
from crowdtext.aggregation.voting.weights import Model
from crowdtext.cluster import on_cluster
from crowdtext.parallel import can_fork, in_forks, in_processes, in_threads

# With fewer, starting processes costs more than they save over threads.
ANSWERS_FOR_FORKS, ANSWERS_FOR_PROCESSES = 8000, 150_000

# A lattice's reading by the vote or, for sentences, the lattice and its candidates' probabilities.
_Weighed = Reading | tuple[Lattice, Floats]


class Merged(NamedTuple):
    """What is kept of one lattice. The last three have an entry for each slot that holds a word."""

    texts: dict[Any, str]
    confidences: Floats
    expected_errors: Floats
    slot_task: Ints
    words: Strings
    sureness: Floats


@dataclass(frozen=True)
class Merger:
    """All that another process needs. `choose` gets a lattice and its candidates' probabilities."""

    model: Model
    choose: Callable[[Lattice, Floats], Reading] = likeliest_reading
    as_typed: bool = False

    def merge(self, crowd: Crowd, scheduler: str | None = None) -> Iterator[Merged]:
        portable = map(_with_own_counts, chunks(crowd))
        if scheduler:
            return chain.from_iterable(on_cluster(scheduler, self._merge_alone, portable))
        if self.choose is likeliest_reading:  # A language model already uses every core.
            if len(crowd.answers) >= ANSWERS_FOR_PROCESSES:
                return chain.from_iterable(in_processes(self._merge_alone, portable))
            if len(crowd.answers) >= ANSWERS_FOR_FORKS and can_fork():
                return chain.from_iterable(in_forks(self._merge_alone, list(chunks(crowd))))
        return (self._finish(each) for own in in_threads(self._weigh, chunks(crowd)) for each in own)

    def _merge_alone(self, chunk: Crowd) -> list[Merged]:
        with threadpool_limits(1, user_api="blas"):  # As in `in_threads`, so that sums round alike.
            weighed = self._weigh(chunk)
        return [self._finish(each) for each in weighed]

    def _weigh(self, chunk: Crowd) -> Sequence[_Weighed]:
        lattices = [build_lattice(*part) for part in by_voters(chunk)]
        kind = chunk.answers["kind"].iloc[0]
        if kind == Kind.LABEL:
            return list(map(label_reading, lattices))
        if kind == Kind.TEXT or not are_misheard(lattices):
            return voted_readings(lattices)
        return [(each, candidate_probabilities(extract(each), self.model["words"])) for each in lattices]

    def _finish(self, weighed: _Weighed) -> Merged:
        is_voted = isinstance(weighed, Reading)
        chosen = weighed if isinstance(weighed, Reading) else held_to_the_vote(self.choose(*weighed))
        reading, lattice = respell(without_splices(chosen)), chosen.lattice
        if is_voted:
            confidences = np.exp(np.bincount(lattice.slot_task, np.log(reading.sureness.clip(min=1e-9))))
        else:
            confidences = reading.confidences(self.model["tasks"])
        if self.as_typed:
            texts, words = write_as_typed(reading)
        else:
            texts, words = list(map(normalise, reading.texts().values())), reading.words
        return Merged(
            dict(zip(lattice.tasks, texts, strict=True)),
            confidences,
            np.bincount(lattice.slot_task, 1 - reading.sureness).astype(float),
            *(each[words != ""] for each in (lattice.slot_task, words, reading.sureness)),
        )


def _with_own_counts(chunk: Crowd) -> Crowd:
    """The whole file's word counts grow with the file, so a chunk travels with those of its words alone."""
    words = set(chain.from_iterable(map(str.split, set(chunk.answers["text"].tolist()))))
    return replace(chunk, tasks_with=Counter({word: chunk.tasks_with[word] for word in words}))
