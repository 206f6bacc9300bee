"""Merging a crowd chunk by chunk, on this machine's cores or on a cluster, with the same results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from crowdtext.merging.alignment.confusion_network import (
    ConfusionNetwork,
    build_confusion_network,
    by_voters,
    chunks,
)
from crowdtext.merging.as_typed import write_as_typed
from crowdtext.merging.deciding.hypothesis import (
    Hypothesis,
    candidate_probabilities,
    likeliest_hypothesis,
)
from crowdtext.merging.deciding.mending import held_to_the_vote, without_holes, without_splices
from crowdtext.merging.deciding.safeguards import Majorities, Overruling, in_the_workers_style
from crowdtext.merging.deciding.spelling import respell
from crowdtext.merging.deciding.unseen_errors import with_unseen_errors
from crowdtext.merging.doubts import Departure
from crowdtext.merging.scoring.english.features import extract
from crowdtext.merging.scoring.english.mishearing import are_by_ear, are_misheard
from crowdtext.merging.scoring.letters.reading import letter_hypotheses
from crowdtext.merging.scoring.recognised import recognised_hypothesis, without_fillers
from crowdtext.merging.scoring.vote import label_hypothesis, voted_probabilities
from crowdtext.merging.weights import Model
from crowdtext.merging.workers.crowd import Crowd, Setting
from crowdtext.merging.workers.domain import Kind
from crowdtext.runtime.arrays import Bools, Floats, Ints, Strings
from crowdtext.runtime.jobs import map_jobs
from crowdtext.text.normalising import normalise

ANSWERS_IN_A_SECOND = 4000  # Roughly, on one core.

# A hypothesis or, for speech, a confusion network and its candidates' probabilities.
_Weighed = tuple[Hypothesis | tuple[ConfusionNetwork, Floats], Overruling]


class Merged(NamedTuple):
    """What is kept of one confusion network. Four arrays are by task, and three by slot with a word."""

    tasks: Ints
    texts: Strings
    confidences: Floats
    expected_errors: Floats
    slot_task: Ints
    words: Strings
    sureness: Floats
    departures: Sequence[Departure] = ()


class Choice(NamedTuple):
    """The words that the text alone gives. By task, `is_learned` says that the model judges them whole."""

    hypothesis: Hypothesis
    overruling: Overruling
    majorities: Majorities
    is_learned: Bools

    def revised(self, hypothesis: Hypothesis, tasks: Bools) -> "Choice":
        """By a scorer that may overrule a majority, and whose sureness in these `tasks` is final."""
        majorities = Majorities(hypothesis.confusion_net, self.overruling)
        return Choice(hypothesis, self.overruling, majorities, self.is_learned & ~tasks)


@dataclass(frozen=True)
class _Job:
    chunk: Crowd

    def __reduce__(self) -> tuple[object, ...]:
        """The whole file's word counts grow with the file, so a chunk travels with those of its words."""
        words = set(chain.from_iterable(map(str.split, set(self.chunk.answers["text"].tolist()))))
        counts = Counter({word: self.chunk.tasks_with[word] for word in words})
        return _Job, (replace(self.chunk, tasks_with=counts),)


@dataclass(frozen=True)
class Merger:
    """All that another process needs. `choose` gets a confusion network and its candidates' probabilities.

    `swap` takes its place for speech recognisers, and may only put like words for the vote's.
    A network with a task that is `waiting` for another scorer comes back as a `Choice`, for `write`.
    """

    model: Model
    choose: Callable[[ConfusionNetwork, Floats], Hypothesis] = likeliest_hypothesis
    as_typed: bool = False
    setting: Setting = Setting()  # noqa: RUF009 (a tuple)
    waiting: frozenset[int] = frozenset()
    swap: Callable[[ConfusionNetwork, Floats], Hypothesis] = likeliest_hypothesis

    def merge(self, crowd: Crowd, scheduler: str | None = None) -> Iterator[Merged | Choice]:
        if self.choose is not likeliest_hypothesis and not scheduler:  # A language model uses every core.
            return map(self._finish, chain.from_iterable(map_jobs(self._weigh, chunks(crowd), seconds=0)))
        jobs, seconds = map(_Job, chunks(crowd)), len(crowd.answers) / ANSWERS_IN_A_SECOND
        return chain.from_iterable(map_jobs(self._merge_alone, jobs, seconds=seconds, scheduler=scheduler))

    def _merge_alone(self, job: _Job) -> list[Merged | Choice]:
        return list(map(self._finish, self._weigh(job.chunk)))

    def _weigh(self, chunk: Crowd) -> Sequence[_Weighed]:
        kind = chunk.answers["kind"].iloc[0]
        if kind == Kind.LETTERS:
            return [(each, Overruling.THE_VOTE) for each in letter_hypotheses(chunk)]
        confusion_nets = [build_confusion_network(*part) for part in by_voters(chunk)]
        by_vote = Overruling.NOTHING if self.setting.by_heads else Overruling.THE_VOTE
        if self.setting.recognisers:
            voted = voted_probabilities(list(map(without_fillers, confusion_nets)))
            return [(each, by_vote) for each in zip(confusion_nets, voted, strict=True)]
        if kind == Kind.LABEL:
            return [(label_hypothesis(each), by_vote) for each in confusion_nets]
        if kind == Kind.TEXT or not are_misheard(confusion_nets):
            voted = voted_probabilities(confusion_nets)
            return [(each, by_vote) for each in map(likeliest_hypothesis, confusion_nets, voted)]
        overruling = Overruling.MISHEARINGS if are_by_ear(confusion_nets) else Overruling.PROVEN_WORKERS
        return [
            ((each, candidate_probabilities(extract(each), self.model["words"])), overruling)
            for each in confusion_nets
        ]

    def _finish(self, weighed: _Weighed) -> Merged | Choice:
        scored, overruling = weighed
        if self.setting.recognisers and not isinstance(scored, Hypothesis):
            scored = recognised_hypothesis(*scored, self.swap)
        is_learned = not isinstance(scored, Hypothesis)
        if not isinstance(scored, Hypothesis):
            scored = held_to_the_vote(in_the_workers_style(self.choose(*scored)))
        confusion_net = scored.confusion_net
        majorities = Majorities(confusion_net, overruling)
        hypothesis = (
            scored if scored.reading else majorities.upheld(respell(without_splices(without_holes(scored))))
        )
        hypothesis = hypothesis if is_learned else with_unseen_errors(hypothesis)
        choice = Choice(hypothesis, overruling, majorities, np.full(len(confusion_net.tasks), is_learned))
        return self.write(choice) if self.waiting.isdisjoint(confusion_net.tasks) else choice

    def write(self, choice: Choice) -> Merged:
        hypothesis, confusion_net = choice.hypothesis, choice.hypothesis.confusion_net
        # Recognisers' words were spelt out only to be compared.
        if self.as_typed or self.setting.recognisers or hypothesis.reading:
            texts, words, typed = write_as_typed(hypothesis)
            if not self.as_typed:
                texts, words = (
                    list(map(normalise, texts)),
                    np.array(list(map(normalise, words)), dtype=object),
                )
        else:
            texts, words = list(map(normalise, hypothesis.texts().values())), hypothesis.words
            typed = (confusion_net.words + np.where(confusion_net.words != "", " ", ""))[confusion_net.grid]
        hypothesis, doubts = choice.majorities.doubted(hypothesis, words, typed)
        confidences = np.exp(np.bincount(confusion_net.slot_task, np.log(hypothesis.sureness.clip(min=1e-9))))
        if choice.is_learned.any():
            confidences = np.where(
                choice.is_learned, hypothesis.confidences(self.model["tasks"]), confidences
            )
        errors = np.bincount(confusion_net.slot_task, 1 - hypothesis.sureness).astype(float)
        confidences, errors = doubts.applied(confidences, errors)
        # Packed, since a large file's results would otherwise take as much memory as its answers.
        by_task, is_word = (
            (np.array(confusion_net.tasks), np.array(texts, "T"), confidences, errors),
            words != "",
        )
        slots = confusion_net.slot_task[is_word].astype(np.int32), words[is_word].astype("T")
        return Merged(*by_task, *slots, hypothesis.sureness[is_word], doubts.departures)
