"""How far to trust each answer, judged from the file alone: junk, workers' records, and the language."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import category

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.aggregation.base import clean_answers
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, places_in, spread
from crowdtext.aggregation.voting.bags import Bags
from crowdtext.aggregation.voting.english import ENGLISH_SHARE
from crowdtext.aggregation.voting.junk import find_junk
from crowdtext.aggregation.voting.peers import Peers
from crowdtext.packs import map_packed, release_memory
from crowdtext.progress import progress

MOST_VOTERS = 15
SKILL_ROUNDS = 4
TRAITS = 23
# A worker's record starts as this many average answers, so that one lucky answer proves little.
PRIOR_ANSWERS = 3


@dataclass(frozen=True)
class Crowd:
    """The answers that vote, sorted by task and then from the most trusted.

    Attributes:
        answers: `task`, `text`, `weight`, and `english`, which is the same throughout a task.
        traits: One row an answer. The first is how far its worker's other answers err.
        tasks_with: For each word, the number of the file's tasks in which someone typed it.
    """

    answers: pd.DataFrame
    traits: Floats
    tasks_with: Counter[str]

    def rows(self, chosen: Bools | Ints | slice) -> "Crowd":
        return Crowd(self.answers.iloc[chosen], self.traits[chosen], self.tasks_with)

    def only(self, tasks: pd.Index) -> "Crowd":
        return self.rows(self.answers["task"].isin(tasks).to_numpy())


def judge(answers: pd.DataFrame) -> Crowd:
    """`answers` has `task`, `worker`, normalised `text` and `typed`, and holds copies side by side."""
    weight, is_english, traits, tasks_with, voters = _weigh(answers)
    judged = answers[["task", "text"]].assign(weight=weight, english=is_english)
    return Crowd(judged, traits, tasks_with).rows(voters)


def _habits(typed: str) -> int:
    """As bits: whether it starts with a capital, ends with a mark, and has a comma."""
    return typed[0].isupper() + 2 * (category(typed[-1])[0] not in "LMN") + 4 * ("," in typed)


def _weigh(answers: pd.DataFrame) -> tuple[Floats, Bools, Floats, Counter[str], Ints]:
    """Each answer's weight, language and traits, the words' counts, and the rows that vote, in order."""
    task, worker, text = (pd.factorize(answers[name])[0] for name in ("task", "worker", "text"))
    release_memory()
    bags, peers = Bags(task, answers["text"]), Peers(task, answers["text"])
    lengths, known, compared = bags.lengths, bags.known, peers.exists[:, 0]

    def against_task(values: Floats, weights: Floats) -> Floats:
        return (values - peers.mean(values, weights)) * compared

    def record(values: Floats) -> Floats:
        """The mean of each worker's other answers, shrunk towards 0."""
        own = values * compared
        return (spread(worker, own) - own) / (spread(worker, compared) - compared + PRIOR_ANSWERS)

    is_ascii = map_packed(answers["text"], str.isascii, "Finding junk").to_numpy()
    junk = find_junk(task, worker, text, peers, bags, is_ascii)
    # The root keeps one wild answer from outweighing a worker's many small slips.
    distance = np.sqrt(1 - np.where(junk[:, None], 0, peers.similarity))
    weight = floor = np.where(junk, 1e-3, 1.0)
    for _ in progress(range(SKILL_ROUNDS), "Judging workers"):
        error = peers.mean(distance, weight)
        excess = against_task(error, weight)
        weight = floor * np.exp(-8 * record(excess) - 2 * excess)

    habits = map_packed(answers["typed"], _habits, "Reading punctuation").to_numpy()

    def each_trait() -> Iterator[npt.NDArray[Any]]:
        even, nearest = np.ones(len(task)), np.sqrt(1 - peers.similarity.max(1))
        length = against_task(np.log(lengths), weight)
        extra, missing, alone, hard, disputed = bags.faults(weight)
        faults = np.sqrt(np.clip([extra, missing, alone], 0, 1))
        yield 5 * record(excess)
        yield from (5 * record(against_task(each, even)) for each in faults)
        yield 2 * record(against_task(1.0 * (np.maximum(extra, missing) < 0.03), even))
        yield from (3 * record(each.clip(-1, 1)) for each in (hard, disputed))
        yield from (2 * each * compared for each in faults)
        yield 5 * record(against_task(nearest, even))
        yield 5 * record(length.clip(-1, 0.2))
        yield 20 * record(against_task(known, weight).clip(-0.2, 0.2))
        yield 5 * record(excess.clip(-0.1, 0.1))
        yield np.log(spread(worker, even)).clip(max=6) / 3
        yield from (3 * excess, 2 * error, 2 * nearest * compared, 2 * length.clip(-1, 1))
        yield from (habits & bit > 0 for bit in (1, 2, 4))
        yield junk

    # One at a time, because all of them in float64 would double the memory that a large file needs.
    traits = np.fromiter(
        progress(each_trait(), "Describing answers", TRAITS), (np.float32, (len(task),)), TRAITS
    ).T

    # The file's share of English words counts as one more short text, which decides for a short task.
    words, task_weight = lengths * weight, spread(task, weight)
    known_words, all_words = (spread(task, each) / task_weight for each in (known * words, words))
    is_english = (known_words + 5 * known_words.sum() / all_words.sum()) / (all_words + 5) > ENGLISH_SHARE

    order = np.lexsort((-weight.round(9), task))
    votes = (~junk | (spread(task, ~junk) == 0))[order] & (places_in(np.bincount(task)) < MOST_VOTERS)
    return weight, is_english, traits, bags.tasks_with, order[votes]


def crowd_of(data: pd.DataFrame) -> Crowd:
    return judge(clean_answers(data, any_order=True))
