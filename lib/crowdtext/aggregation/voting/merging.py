"""Merging a judged crowd part by part: in threads, in processes or on a cluster, with the same results."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, cast

from threadpoolctl import threadpool_limits

from crowdtext.aggregation.text import split_normalised
from crowdtext.aggregation.voting.arrays import Floats, Ints, Strings
from crowdtext.aggregation.voting.lattice import Lattice, parts
from crowdtext.aggregation.voting.reading import Reading, likeliest_reading, read_crowd, read_part
from crowdtext.aggregation.voting.trust import Crowd
from crowdtext.aggregation.voting.weights import Model
from crowdtext.cluster import on_cluster

# With fewer, starting processes costs more than they save over threads.
ANSWERS_FOR_PROCESSES = 150_000
MOST_PROCESSES = 4  # Each holds its own tables of English.


class Merged(NamedTuple):
    """What is kept of one part. The last three have an entry for each slot that holds a word."""

    texts: dict[Any, str]
    confidences: Floats
    slot_task: Ints
    words: Strings
    sureness: Floats


@dataclass(frozen=True)
class Merger:
    """All that another process needs. `choose` gets a lattice and its candidates' probabilities."""

    model: Model
    choose: Callable[[Lattice, Floats], Reading] = likeliest_reading

    def merge(self, crowd: Crowd, scheduler: str | None) -> Iterator[Merged]:
        portable = ((_with_own_counts(part), voters) for part, voters in parts(crowd))
        if scheduler:
            return on_cluster(scheduler, self._merge_part, portable)
        # A language model already uses every core.
        if self.choose is likeliest_reading and len(crowd.answers) >= ANSWERS_FOR_PROCESSES:
            from joblib import Parallel, cpu_count, delayed

            processes = Parallel(min(cpu_count(), MOST_PROCESSES), return_as="generator", max_nbytes=None)
            return cast(Iterator[Merged], processes(map(delayed(self._merge_part), portable)))
        return (self._finish(*each) for each in read_crowd(crowd, self.model["words"]))

    def _merge_part(self, part: tuple[Crowd, int]) -> Merged:
        with threadpool_limits(1, user_api="blas"):  # As in `read_crowd`, so that sums round alike.
            lattice, probability = read_part(part, self.model["words"])
        return self._finish(lattice, probability)

    def _finish(self, lattice: Lattice, probability: Floats) -> Merged:
        reading = self.choose(lattice, probability)
        slots = (each[reading.words != ""] for each in (lattice.slot_task, reading.words, reading.sureness))
        return Merged(reading.texts(), reading.confidences(self.model["tasks"]), *slots)


def _with_own_counts(part: Crowd) -> Crowd:
    """The whole file's word counts grow with the file, so a part travels with those of its words alone."""
    words = set(chain.from_iterable(map(split_normalised, set(part.answers["text"].tolist()))))
    return replace(part, tasks_with=Counter({word: part.tasks_with[word] for word in words}))
