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
from crowdtext.aggregation.tokens import to_plain_keys
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, places_in, spread
from crowdtext.aggregation.voting.bags import Bags
from crowdtext.aggregation.voting.domain import Kind, are_spelt_out, sentence_tasks
from crowdtext.aggregation.voting.english import ENGLISH_SHARE
from crowdtext.aggregation.voting.junk import find_junk
from crowdtext.aggregation.voting.labels import vote_on_labels
from crowdtext.aggregation.voting.peers import Peers
from crowdtext.packs import map_packed, release_memory
from crowdtext.progress import progress

MOST_VOTERS, MOST_FOR_THE_MODEL = 100, 15
# By the share of an answer's words that its task makes likely.
UNRELATED, CENTRAL = 0.2, 0.7
SKILL_ROUNDS = 4
TRAITS = 23
# A worker's record starts as this many average answers, so that one lucky answer proves little.
PRIOR_ANSWERS = 3


@dataclass(frozen=True)
class Crowd:
    """The answers that vote, sorted by task and then from the most trusted.

    Attributes:
        answers: `task`, a number for the `worker`, the keys as `text`, the answer as `typed`, and `weight`.
            The same throughout a task are `english`, its `kind`, and whether numbers are `spelt_out`.
            Of a label's answers only the winners are here, with its `label_probability`.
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


def judge(answers: pd.DataFrame, own_model: bool = False) -> Crowd:
    """`answers` has `task`, `worker`, the keys as `text`, and `typed`, and holds copies side by side.

    A user's `own_model` has been tuned on their kind of text, so it gets every task but the labels.
    """
    columns, traits, tasks_with, voters = _weigh(answers, own_model)
    return Crowd(answers[["task", "text", "typed"]].assign(**columns), traits, tasks_with).rows(voters)


def _habits(typed: str) -> int:
    """As bits: whether it starts with a capital, ends with a mark, and has a comma."""
    typed = typed.strip()
    return typed[0].isupper() + 2 * (category(typed[-1])[0] not in "LMN") + 4 * ("," in typed)


def _weigh(answers: pd.DataFrame, own_model: bool) -> tuple[dict[str, Any], Floats, Counter[str], Ints]:
    """The crowd's new columns and its traits, the words' counts, and the rows that vote, in order."""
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
    junk, is_proven_junk = find_junk(task, worker, text, peers, bags, is_ascii)
    # The root keeps one wild answer from outweighing a worker's many small slips.
    distance = np.sqrt(1 - np.where(junk[:, None], 0, peers.similarity))
    weight = floor = np.where(junk, 1e-3, 1.0)
    for _ in progress(range(SKILL_ROUNDS), "Judging workers"):
        error = peers.mean(distance, weight)
        excess = against_task(error, weight)
        weight = floor * np.exp(-8 * record(excess) - 2 * excess)

    habits = map_packed(answers["typed"], _habits, "Reading punctuation").to_numpy()

    extra, missing, alone, hard, disputed, likely_share = bags.faults(weight)

    def each_trait() -> Iterator[npt.NDArray[Any]]:
        even, nearest = np.ones(len(task)), np.sqrt(1 - peers.similarity.max(1))
        length = against_task(np.log(lengths), weight)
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
    is_sentence = sentence_tasks(task, lengths, is_english, answers["text"], order) | own_model
    is_label, label_probability = vote_on_labels(task, worker, text, ~is_proven_junk, answers["text"])
    kind = np.select([is_label, is_sentence], [Kind.LABEL, Kind.SENTENCE], Kind.TEXT).astype(np.int8)
    is_sentence &= ~is_label
    spelt_out = is_sentence & (is_sentence.any() and are_spelt_out(task, answers["text"]))

    # An answer to some other recording has nothing to add, and the model has seen too few to ignore it.
    is_unrelated = (likely_share < UNRELATED) & (spread(task, (likely_share > CENTRAL) & ~junk) > 1)
    # The vote learns how often workers guess, so it must see those of one word.
    junk = np.select(
        [is_label, is_sentence],
        [label_probability == 0, junk | is_unrelated],
        is_proven_junk | (junk & (lengths > 1)),
    )
    is_kept = (~junk | (spread(task, ~junk) == 0))[order]
    places = places_in(np.bincount(task[is_kept]))
    voters = order[is_kept][places < np.where(kind == Kind.TEXT, MOST_VOTERS, MOST_FOR_THE_MODEL)[is_kept]]
    columns = {"worker": worker.astype(np.int32), "weight": weight, "english": is_english, "kind": kind}
    columns |= {"spelt_out": spelt_out, "label_probability": label_probability}
    return columns, traits, bags.tasks_with, voters


def crowd_of(data: pd.DataFrame) -> Crowd:
    return judge(clean_answers(data, any_order=True, normaliser=to_plain_keys))
