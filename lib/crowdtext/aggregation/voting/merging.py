"""Merging a crowd chunk by chunk: in threads, in processes or on a cluster, with the same results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from crowdtext.aggregation.text.normalising import normalise
from crowdtext.aggregation.voting.alignment.confusion_network import (
    ConfusionNetwork,
    build_confusion_network,
    by_voters,
    chunks,
)
from crowdtext.aggregation.voting.arrays import Floats, Ints, Strings
from crowdtext.aggregation.voting.as_typed import write_as_typed
from crowdtext.aggregation.voting.choice.deciding import (
    are_misheard,
    held_to_the_vote,
    label_hypothesis,
    voted_hypotheses,
    without_holes,
    without_splices,
)
from crowdtext.aggregation.voting.choice.features import extract
from crowdtext.aggregation.voting.choice.hypothesis import (
    Hypothesis,
    candidate_probabilities,
    likeliest_hypothesis,
)
from crowdtext.aggregation.voting.choice.spelling import respell
from crowdtext.aggregation.voting.reliability.crowd import Crowd
from crowdtext.aggregation.voting.reliability.domain import Kind
from crowdtext.aggregation.weights import Model
from crowdtext.runtime.cluster import on_cluster
from crowdtext.runtime.parallel import can_fork, in_forks, in_processes, in_threads

# With fewer, starting processes costs more than they save over threads.
ANSWERS_FOR_FORKS, ANSWERS_FOR_PROCESSES = 8000, 150_000

# The vote's hypothesis or, for sentences, a confusion network and its candidates' probabilities.
_Weighed = Hypothesis | tuple[ConfusionNetwork, Floats]


class Merged(NamedTuple):
    """What is kept of one confusion network. The last three have an entry for each slot that holds a word."""

    texts: dict[Any, str]
    confidences: Floats
    expected_errors: Floats
    slot_task: Ints
    words: Strings
    sureness: Floats


@dataclass(frozen=True)
class Merger:
    """All that another process needs. `choose` gets a confusion network and its candidates' probabilities."""

    model: Model
    choose: Callable[[ConfusionNetwork, Floats], Hypothesis] = likeliest_hypothesis
    as_typed: bool = False

    def merge(self, crowd: Crowd, scheduler: str | None = None) -> Iterator[Merged]:
        portable = map(_with_own_counts, chunks(crowd))
        if scheduler:
            return chain.from_iterable(on_cluster(scheduler, self._merge_alone, portable))
        if self.choose is likeliest_hypothesis:  # A language model already uses every core.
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
        confusion_nets = [build_confusion_network(*part) for part in by_voters(chunk)]
        kind = chunk.answers["kind"].iloc[0]
        if kind == Kind.LABEL:
            return list(map(label_hypothesis, confusion_nets))
        if kind == Kind.TEXT or not are_misheard(confusion_nets):
            return voted_hypotheses(confusion_nets)
        return [
            (each, candidate_probabilities(extract(each), self.model["words"])) for each in confusion_nets
        ]

    def _finish(self, weighed: _Weighed) -> Merged:
        is_voted = isinstance(weighed, Hypothesis)
        chosen = weighed if isinstance(weighed, Hypothesis) else held_to_the_vote(self.choose(*weighed))
        hypothesis, confusion_net = respell(without_splices(without_holes(chosen))), chosen.confusion_net
        if is_voted:
            confidences = np.exp(
                np.bincount(confusion_net.slot_task, np.log(hypothesis.sureness.clip(min=1e-9)))
            )
        else:
            confidences = hypothesis.confidences(self.model["tasks"])
        if self.as_typed:
            texts, words = write_as_typed(hypothesis)
        else:
            texts, words = list(map(normalise, hypothesis.texts().values())), hypothesis.words
        return Merged(
            dict(zip(confusion_net.tasks, texts, strict=True)),
            confidences,
            np.bincount(confusion_net.slot_task, 1 - hypothesis.sureness).astype(float),
            *(each[words != ""] for each in (confusion_net.slot_task, words, hypothesis.sureness)),
        )


def _with_own_counts(chunk: Crowd) -> Crowd:
    """The whole file's word counts grow with the file, so a chunk travels with those of its words alone."""
    words = set(chain.from_iterable(map(str.split, set(chunk.answers["text"].tolist()))))
    return replace(chunk, tasks_with=Counter({word: chunk.tasks_with[word] for word in words}))
