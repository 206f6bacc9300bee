"""How far to trust each answer, judged from the file alone: junk, workers' records, and the language."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cpdist

from crowdtext.aggregation.base import clean_answers
from crowdtext.aggregation.text import split_normalised
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, columns, places_in, starts_of
from crowdtext.aggregation.voting.english import english

MOST_PEERS = 12
MOST_VOTERS = 15
SKILL_ROUNDS = 4
# A worker's record starts as this many average answers, so that one lucky answer proves little.
PRIOR_ANSWERS = 3
ALIKE = 0.65
ENGLISH_SHARE = 0.75
PASTED_TASKS = 3
SENTENCE_WORDS = 4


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


class _Peers:
    """Each answer's similarity to the other answers of its task, as (answers, peers) arrays."""

    def __init__(self, task: Ints, texts: "pd.Series[str]") -> None:
        sizes = np.bincount(task)
        size, steps = sizes[task, None], np.arange(1, min(max(sizes.max(), 2), MOST_PEERS + 1))
        # In a large task the peers are spread over it, because copies lie side by side.
        strides = np.where(size > MOST_PEERS, steps * size // (MOST_PEERS + 1), steps)
        self.index = starts_of(sizes)[task, None] + (places_in(sizes)[:, None] + strides) % size
        self.exists = steps < size
        strings = texts.to_numpy(dtype=object)
        similarities = [
            cpdist(strings, strings[peer], scorer=Indel.normalized_similarity, workers=-1)
            for peer in self.index.T
        ]
        self.similarity = np.stack(similarities, axis=1) * self.exists

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """Of (answers, peers) values, by the peers' weights. 0 for a lone answer."""
        peer_weights = weights[self.index] * self.exists
        return np.asarray((values * peer_weights).sum(1) / peer_weights.sum(1).clip(min=1e-9))


def _spread(group: Ints, values: Floats | Bools | Ints) -> Floats:
    """Each row gets the sum over its group."""
    return np.asarray(np.bincount(group, values)[group], dtype=float)


def _junk(task: Ints, text: Ints, peers: _Peers, lengths: Ints, known: Floats, is_ascii: Bools) -> Bools:
    """Which answers are pasted across tasks, are gibberish in an English file, or are far too long.

    The first two need rivals: answers that are unlike it, like each other, and over half as many as its
    copies. So a text that is truly the answer to many tasks, such as "yes", isn't junk.
    """
    alike = peers.similarity > ALIKE
    unlike, supported = peers.exists & ~alike, alike.any(1)

    def is_rivalled(by: Bools) -> Bools:
        return np.asarray(2 * (unlike & by).sum(1) > 1 + alike.sum(1))

    is_first_copy = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    task_count = _spread(text, is_first_copy)
    beaten = is_rivalled(supported[peers.index] & (task_count[peers.index] * 2 < task_count[:, None]))
    # In a task of two or three, one rival is all there can be, so it must be a sentence of its own.
    is_sentence = (task_count == 1) & (lengths >= SENTENCE_WORDS) & (known >= ENGLISH_SHARE)
    beaten |= (peers.exists.sum(1) < 3) & (unlike & is_sentence[peers.index]).any(1)
    pasted = (task_count >= PASTED_TASKS) & (_spread(text, is_first_copy & beaten) > task_count / 2)

    is_sound = supported & ~pasted & (known >= ENGLISH_SHARE)
    is_english_file = np.mean(np.bincount(task, is_sound) > 0) > 0.5
    gibberish = is_english_file & is_ascii & (known < 1 / 3) & is_rivalled(is_sound[peers.index])
    usual_length = pd.Series(lengths).groupby(task).transform("median").to_numpy()
    return np.asarray(pasted | gibberish | (~supported & (lengths > 4 * usual_length + 50)))


def _record(worker: Ints, values: Floats, counted: Bools) -> Floats:
    """The mean of each worker's other answers, shrunk towards 0."""
    own = values * counted
    return (_spread(worker, own) - own) / (_spread(worker, counted) - counted + PRIOR_ANSWERS)


def judge(answers: pd.DataFrame) -> Crowd:
    """`answers` has `task`, `worker`, normalised `text` and `typed`, and holds copies side by side."""
    task, worker = pd.factorize(answers["task"])[0], pd.factorize(answers["worker"])[0]
    text, distinct = pd.factorize(answers["text"])
    lengths, known, tasks_with = _count_words(task, text, distinct.tolist())
    peers = _Peers(task, answers["text"])
    compared = peers.exists[:, 0]

    def against_task(values: Floats, weights: Floats) -> Floats:
        return (values - peers.mean(values[peers.index], weights)) * compared

    junk = _junk(task, text, peers, lengths, known, np.array([each.isascii() for each in distinct])[text])
    # The root keeps one wild answer from outweighing a worker's many small slips.
    distance = np.sqrt(1 - np.where(junk[:, None], 0, peers.similarity))
    weight = floor = np.where(junk, 1e-3, 1.0)
    for _ in range(SKILL_ROUNDS):
        error = peers.mean(distance, weight)
        excess = against_task(error, weight)
        record = _record(worker, excess, compared)
        weight = floor * np.exp(-8 * record - 2 * excess)

    even = np.ones(len(task))
    length = against_task(np.log(lengths), weight)
    nearest = np.sqrt(1 - peers.similarity.max(1))
    strings, trusted = answers["text"].tolist(), (weight[peers.index] * peers.exists).argmax(1)
    word_errors = [
        Levenshtein.normalized_distance(split_normalised(own), split_normalised(strings[peer])) ** 0.5
        for own, peer in zip(strings, peers.index[np.arange(len(task)), trusted].tolist(), strict=True)
    ]
    typed = answers["typed"].tolist()
    traits = columns(
        5 * record,
        5 * _record(worker, against_task(np.array(word_errors), even), compared),
        5 * _record(worker, against_task(nearest, even), compared),
        5 * _record(worker, length.clip(-1, 0.2), compared),
        20 * _record(worker, against_task(known, weight).clip(-0.2, 0.2), compared),
        5 * _record(worker, excess.clip(-0.1, 0.1), compared),
        np.log(_spread(worker, even)).clip(max=6) / 3,
        3 * excess,
        2 * error,
        2 * nearest * compared,
        2 * length.clip(-1, 1),
        [each[0].isupper() for each in typed],
        [not each[-1].isalnum() for each in typed],
        ["," in each for each in typed],
        junk,
    )

    # The file's share of English words counts as one more short text, which decides for a short task.
    words, task_weight = lengths * weight, _spread(task, weight)
    known_words, all_words = (_spread(task, each) / task_weight for each in (known * words, words))
    is_english = (known_words + 5 * known_words.sum() / all_words.sum()) / (all_words + 5) > ENGLISH_SHARE

    crowd = Crowd(answers[["task", "text"]].assign(weight=weight, english=is_english), traits, tasks_with)
    order = np.lexsort((-weight.round(9), task))
    votes = (~junk | (_spread(task, ~junk) == 0))[order] & (places_in(np.bincount(task)) < MOST_VOTERS)
    return crowd.rows(order[votes])


def crowd_of(data: pd.DataFrame) -> Crowd:
    return judge(clean_answers(data, any_order=True))


def _count_words(task: Ints, text: Ints, texts: list[str]) -> tuple[Ints, Floats, Counter[str]]:
    """Each answer's length and share of English words, and the number of tasks that each word is in."""
    is_known = cache(lambda word: word[0].isdigit() or word.partition("'")[0] in english().ids)
    lengths, known = np.zeros(len(texts), dtype=np.int64), np.zeros(len(texts))
    tasks_with: Counter[str] = Counter()
    for ids in np.split(text, starts_of(np.bincount(task))[1:]):
        words = {each: split_normalised(texts[each]) for each in ids.tolist()}
        tasks_with.update(set(chain.from_iterable(words.values())))
        for each, its_words in words.items():
            lengths[each], known[each] = len(its_words), sum(map(is_known, its_words))
    return lengths[text], (known / lengths)[text], tasks_with
