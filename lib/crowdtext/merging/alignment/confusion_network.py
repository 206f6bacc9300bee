"""Tasks as rows of slots. In each slot every answer has one word or a gap, and one of those is chosen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow.compute as pc

from crowdtext.merging.alignment.cuts import LONG_WORDS, pieces_of
from crowdtext.merging.alignment.progressive import GAP, align, end_to_end
from crowdtext.merging.alignment.short_forms import edited, edits_by_task
from crowdtext.merging.workers.crowd import Crowd
from crowdtext.merging.workers.domain import Kind
from crowdtext.runtime.arrays import Bools, Floats, Ints, Strings, rows_of, starts_of
from crowdtext.runtime.texts import in_arrow, numbered_words
from crowdtext.text.english import comparable, english, letters, sound
from crowdtext.text.tokens import is_unread, is_wording

CHARACTERS_IN_A_CHUNK = 250_000
FOR_LETTERS = 6  # So many times as much, since that scorer learns the language from one chunk.


@dataclass(frozen=True)
class ConfusionNetwork:
    """Tasks that have the same number of answers.

    Attributes:
        crowd: Their answers, task by task.
        words: Each word id's text. Id 0 is the gap. "song writer" is one word where another answer joins it.
        sounds: Each word id's sound key.
        grid: (slots, answers) word ids, task by task. It is stored column by column, as by `rows_of`.
        slot_task: Each slot's place in `tasks`.
        truth: Each slot's true word id in training, and otherwise empty.
    """

    crowd: Crowd
    words: Strings
    sounds: Strings
    grid: Ints
    slot_task: Ints
    truth: Ints

    @property
    def voters(self) -> int:
        return int(self.grid.shape[1])

    @cached_property
    def tasks(self) -> list[Any]:
        return self.crowd.answers["task"].iloc[:: self.voters].tolist()

    @cached_property
    def is_english(self) -> Bools:
        return self.crowd.answers["english"].to_numpy()[:: self.voters]

    @cached_property
    def weights(self) -> Floats:
        return _shares(self.crowd, self.voters)

    @cached_property
    def task_slots(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(np.bincount(self.slot_task)).tolist()])]

    @cached_property
    def task_starts(self) -> list[int]:
        return [slots.start for slots in self.task_slots]

    @cached_property
    def same(self) -> Bools:
        """(slots, answers, answers): whether two answers have the same word."""
        return np.equal(self.grid[:, :, None], self.grid[:, None, :], order="F")

    @cached_property
    def shares(self) -> Floats:
        """(slots, answers): the weighted vote for each answer's word."""
        return self.tally(rows_of(self.weights.astype(np.float32), self.slot_task))

    def tally(self, votes: Floats | Bools) -> npt.NDArray[Any]:
        """(slots, answers): the sum of the `votes` of the answers that have each one's word."""
        return np.asarray((self.same * votes[:, None, :]).sum(2))

    @cached_property
    def leaders(self) -> Ints:
        return np.asarray(self.grid[np.arange(len(self.grid)), self.shares.argmax(1)])

    @cached_property
    def is_wording(self) -> Bools:
        """By word id: false for a number, a tag, an address or a symbol."""
        return np.array(list(map(is_wording, self.words.tolist())))

    @cached_property
    def ranks(self) -> Ints:
        """By word id: the English rank of its first part."""
        return english().look_up([word.partition(" ")[0] for word in self.words.tolist()])

    @cached_property
    def english_slots(self) -> Bools:
        """Where English has a say. True training texts spell numbers out, so it would delete any digits."""
        return np.asarray(self.is_english[self.slot_task] & self.is_wording[self.leaders])

    @cached_property
    def votes(self) -> Bools:
        """(slots, answers): false where a gap mark abstains, on the words that others read in its place."""
        marks = np.flatnonzero(~self.is_wording)
        is_mark = np.isin(self.grid, marks[[is_unread(word) for word in self.words[marks]]])
        votes = np.ones_like(self.grid, dtype=bool)
        is_gap = self.grid == GAP
        is_read = ~is_gap & ~is_mark
        for task in np.unique(self.slot_task[is_mark.any(1)]):
            slots = self.task_slots[task]
            # An answer to something else reads nothing, whichever of its words share a slot with a mark.
            led = self.grid[slots] == self.leaders[slots, None]
            is_known = (led & is_read[slots]).any(1)
            is_related = 2 * led[is_known].sum(0) >= is_known.sum()
            # An answer's marks, and the gaps on both sides of them, lie between the same two of its words.
            stretch = np.cumsum(is_read[slots], axis=0) * self.voters + np.arange(self.voters)
            is_unsure = ~is_read[slots] & np.isin(stretch, stretch[is_mark[slots]])
            # Those who couldn't tell still say that something is there, if they outnumber those who deny it.
            denies = is_gap[slots] & ~is_unsure
            is_overruled = denies & (is_unsure.sum(1) > denies.sum(1))[:, None]
            votes[slots] = ~((is_unsure | is_overruled) & (is_read[slots] & is_related).any(1, keepdims=True))
        return votes

    @cached_property
    def firsts(self) -> Ints:
        """(slots, answers): the first answer that has the same word."""
        return np.asfortranarray(self.same.argmax(2))

    @cached_property
    def candidates(self) -> tuple[Ints, Ints]:
        """Each slot's distinct words, as the slot and the first answer that has the word."""
        slot, answer = np.nonzero(self.firsts == np.arange(self.voters))
        return slot, answer


def _shares(crowd: Crowd, voters: int) -> Floats:
    """(tasks, answers) weights that sum to 1 in each task."""
    weights = crowd.answers["weight"].to_numpy().reshape(-1, voters)
    return np.asarray(weights / weights.sum(1, keepdims=True))


def chunks(crowd: Crowd) -> Iterator[Crowd]:
    """Groups of tasks, all of one kind. Their size bounds the memory."""
    task = pd.factorize(crowd.answers["task"])[0]
    sizes, characters = np.bincount(task), np.bincount(task, crowd.answers["text"].str.len())
    kind, chunk = np.bincount(task, crowd.answers["kind"]) // sizes, np.zeros(len(sizes), dtype=np.int64)
    for own in (np.flatnonzero(kind == each) for each in np.unique(kind)):
        own = own[np.argsort(sizes[own], kind="stable")]
        total = characters[own].sum()
        count = np.ceil(total / CHARACTERS_IN_A_CHUNK / (FOR_LETTERS if kind[own[0]] == Kind.LETTERS else 1))
        chunk[own] = chunk.max() + 1 + (np.cumsum(characters[own]) - characters[own]) * count // total
    rows = np.argsort(chunk[task], kind="stable")
    return map(
        crowd.rows, np.split(rows, np.flatnonzero(np.diff(chunk[task][rows])) + 1) if len(rows) else []
    )


def by_voters(chunk: Crowd) -> Iterator[tuple[Crowd, int]]:
    """The tasks that have the same number of answers, and that number."""
    task = pd.factorize(chunk.answers["task"])[0]
    sizes = np.bincount(task)[task]
    return ((chunk.rows(sizes == voters), voters) for voters in np.unique(sizes).tolist())


def parts(crowd: Crowd) -> Iterator[tuple[Crowd, int]]:
    return chain.from_iterable(map(by_voters, chunks(crowd)))


def build_confusion_network(
    crowd: Crowd, voters: int, truths: Mapping[Any, str] | None = None
) -> ConfusionNetwork:
    """Align one of `parts`, and the keys of its `truths` if they are given."""
    texts = np.reshape(crowd.answers["text"].to_numpy(dtype=object), (-1, voters)).tolist()
    for task, edits in edits_by_task(crowd.answers, voters).items():
        texts[task] = edited(texts[task], edits)
    if truths is not None:
        texts = [
            [*own, truths[task]]
            for own, task in zip(texts, crowd.answers["task"].iloc[::voters], strict=True)
        ]
    words, ids, lengths = _number_words(texts, voters)
    sounds, forms = (np.array(list(map(each, words.tolist())), dtype=object) for each in (sound, comparable))

    piece_task = np.arange(len(texts))
    if lengths.max() >= LONG_WORDS:
        ids, lengths, piece_task = _cut(ids, lengths)
    grid, piece = align(ids, lengths, _shares(crowd, voters)[piece_task], forms, truths is not None)
    if truths is None:
        return ConfusionNetwork(crowd, words, sounds, grid, piece_task[piece], np.empty(0, dtype=np.int64))
    typed = np.flatnonzero(grid[:, :-1].any(1))
    return ConfusionNetwork(
        crowd, words, sounds, rows_of(grid[:, :-1], typed), piece_task[piece[typed]], grid[typed, -1]
    )


def _cut(ids: Ints, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """As pieces, and each one's task. Aligning takes the square of the length.

    Only training brings long tasks here whole.
    """
    answers, width = (
        [each.tolist() for each in np.split(ids, starts_of(lengths.ravel())[1:])],
        lengths.shape[1],
    )
    pieces = [pieces_of(answers[start : start + width]) for start in range(0, len(answers), width)]
    piece_task = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    return *end_to_end(list(chain.from_iterable(pieces))), piece_task


def _number_words(texts: list[list[str]], voters: int) -> tuple[Strings, Ints, Ints]:
    """The distinct words, the texts as their ids, and their lengths. Two that a voter joined become one."""
    ids, words, sizes = numbered_words(list(chain.from_iterable(texts)))
    text, width = np.repeat(np.arange(len(sizes)), sizes), len(texts[0])

    spelt = in_arrow(list(map(letters, words.tolist())))
    plain_ids = pc.index_in(spelt, spelt).to_numpy()
    pair_ids, pairs = pd.factorize(ids[:-1] * len(words) + ids[1:])
    first, second = np.divmod(pairs, len(words))
    both = pc.binary_join_element_wise(spelt.take(first), spelt.take(second), spelt[GAP])
    joined = pc.index_in(both, spelt).fill_null(GAP).to_numpy()
    at = np.flatnonzero((joined[pair_ids] > GAP) & (np.diff(text) == 0))
    typed = np.flatnonzero(np.isin(plain_ids, joined)[ids] & (text % width < voters))
    in_task = text // width * len(words)
    at = at[np.isin(in_task[at] + joined[pair_ids[at]], in_task[typed] + plain_ids[ids[typed]], kind="sort")]
    at = at[np.diff(at, prepend=-2) > 1]

    new_ids, new_pairs = pd.factorize(pair_ids[at])
    ids[at] = len(words) + new_ids
    words = np.concatenate([words, words[first[new_pairs]] + " " + words[second[new_pairs]]])
    sizes -= np.bincount(text[at], minlength=len(sizes))
    return words, np.delete(ids, at + 1), sizes.reshape(-1, width)
