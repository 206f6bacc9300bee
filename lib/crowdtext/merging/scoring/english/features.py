"""What the network sees of each answer in a slot, and of each candidate word.

Each feature is named where it is computed. Saved weights go by their order, so a new one needs a migration.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.scoring.english.word_facts import Named, WordFacts
from crowdtext.runtime.arrays import Floats, Ints, Strings, columns, rows_of
from crowdtext.text.trigrams import UNKNOWN_SURPRISAL

# Votes are scaled to this many answers at most, the number that the network was trained with.
USUAL_VOTERS = 7


class Features(NamedTuple):
    """NumPy arrays, or torch tensors in training.

    Attributes:
        cells: (slots, answers, features).
        slot: Each candidate's slot.
        pools: (candidates, pools, answers): how much each answer counts for a candidate, in several ways.
        candidates: (candidates, features). The first is the log of the weighted vote.
        kinds: (candidates, 3): the kinds of the word before, the candidate and the word after.
    """

    cells: Any
    slot: Any
    pools: Any
    candidates: Any
    kinds: Any


def _similarities(word: Ints, row: Ints, *views: Strings) -> Iterator[Floats]:
    """Of each word with those of its row, from 0 to 1, by each view's texts. A pair is compared once."""
    count, (answer, at) = len(views[0]), np.nonzero(word != row.T)
    one, other = word[at], row[at, answer]
    pair_ids, pairs = pd.factorize(np.minimum(one, other) * count + np.maximum(one, other))
    for texts in views:
        similarity = np.ones_like(row, dtype=np.float32)
        sides = (texts[each].tolist() for each in np.divmod(pairs, count))
        similarity[at, answer] = cpdist(*sides, scorer=Indel.normalized_similarity)[pair_ids]
        yield similarity


def _shifted(values: Any, by: int, task: Ints, fill: float) -> Any:
    """The values of the slot `by` places on, or `fill` beyond the task's ends."""
    shifted = np.roll(values, -by, axis=0)
    source = np.arange(len(task)) + by
    shifted[np.flatnonzero((source < 0) | (source >= len(task)) | (np.roll(task, -by) != task))] = fill
    return shifted


def _neighbours(grid: Ints, task: Ints, *steps: int) -> list[Ints]:
    """(slots, answers) each: the answer's word so many words before or after each slot, or the gap."""
    is_word = grid.T != GAP
    owner = np.arange(grid.shape[1])[:, None] * len(task) + task
    words, owners = np.pad(grid.T[is_word], 2), np.pad(owner[is_word], 2, constant_values=-1)
    ends = np.cumsum(is_word).reshape(is_word.shape) + 2
    places = (ends + step - 1 if step > 0 else ends - is_word + step for step in steps)
    return [(words[each] * (owners[each] == owner)).T for each in places]


def _near(name: str, values: Any, task: Ints, fill: float, *steps: int) -> Named:
    return {f"{name}, slot {by:+}": _shifted(values, by, task, fill) for by in steps}


def _answer_features(confusion_net: ConfusionNetwork, words: WordFacts) -> Named:
    """(slots, answers) each: what the network knows of one worker at one place."""
    grid, task, share = confusion_net.grid, confusion_net.slot_task, confusion_net.shares
    is_gap, follows = grid == GAP, grid == confusion_net.leaders[:, None]
    before, after = _neighbours(grid, task, -1, 1)
    in_english = {
        "unknown word before": words.is_unknown[before],
        "unknown word after": words.is_unknown[after],
        **words.affinity("pair with word before", before, np.where(is_gap, after, grid), listed=False),
        **words.affinity("pair with word after", grid, after, listed=False),
    }
    return {
        "weight": rows_of(confusion_net.weights.astype(np.float32), task) * confusion_net.voters / 2,
        "vote for own word": share,
        "gap": is_gap,
        "not yet started": is_gap & (before == GAP),
        "already stopped": is_gap & (after == GAP),
        **_near("vote for own word", share, task, 1, -2, -1, 1, 2),
        **_near("follows the vote", follows, task, 1, -1, 1),
        **_near("drops a word", is_gap & ~follows, task, 0, -2, -1, 1, 2),
        **_near("adds a word", ~is_gap & (confusion_net.leaders == GAP)[:, None], task, 0, -1, 1),
        **{name: each * confusion_net.english_slots[:, None] for name, each in in_english.items()},
    }


class _Candidates:
    """Each slot's distinct words. `row`, `voted`, `spelt` and `heard` are (candidates, answers)."""

    def __init__(self, confusion_net: ConfusionNetwork, words: WordFacts, phonetics: bool) -> None:
        self._net, self._words = confusion_net, words
        self.slot, self.answer = confusion_net.candidates
        self.word, self.row = (
            confusion_net.grid[self.slot, self.answer],
            rows_of(confusion_net.grid, self.slot),
        )
        self.voted = self.row == self.word[:, None]
        views = words.letters, confusion_net.sounds
        self.spelt, self.heard = (each * phonetics for each in _similarities(self.word, self.row, *views))
        self._rivals = ~self.voted & (self.row != GAP)
        self._weights = rows_of(confusion_net.weights.astype(np.float32), confusion_net.slot_task[self.slot])
        around = _neighbours(confusion_net.leaders[:, None], confusion_net.slot_task, -2, -1, 1, 2)
        self.context = [each[self.slot, 0] for each in around]

    def _weighted(self, values: Any) -> Any:
        return (values * self._weights).sum(1)

    def features(self) -> Named:
        net, words, slot, word, row = self._net, self._words, self.slot, self.word, self.row
        task, share, top = net.slot_task, net.shares[slot, self.answer], net.shares.max(1)
        voted, rivals, spelt, heard, weighted = (
            self.voted,
            self._rivals,
            self.spelt,
            self.heard,
            self._weighted,
        )
        before, after = self.context[1:3]
        around = _near("top vote", top, task, 1, -2, -1, 1, 2) | _near(
            "gap leads", net.leaders == GAP, task, 0, -1, 1
        )
        return {
            "log vote": np.log(share).clip(min=-7),
            "vote": share,
            "top vote": top[slot],
            "share of typists": voted.mean(1),
            "unanimous": voted.all(1),
            "one typist": voted.sum(1) == 1,
            "log answers": np.log(min(net.voters, USUAL_VOTERS)),
            "only answer": net.voters == 1,
            "task length": np.log(np.bincount(task, net.leaders != GAP) + 1).clip(1.5, 4)[task[slot]] - 2.5,
            "task disagreement": 4 * (1 - np.bincount(task, top) / np.bincount(task))[task[slot]],
            "gap": word == GAP,
            "leads": word == net.leaders[slot],
            "vote for the gap": weighted(row == GAP),
            "support by spelling": weighted(spelt),
            "support by sound": weighted(heard),
            "rivals with the same letters": weighted(rivals & (spelt == 1)),
            "rivals with the same sound": weighted(rivals & (heard == 1)),
            "nearest rival by spelling": (rivals * spelt).max(1),
            "nearest rival by sound": (rivals * heard).max(1),
            "like rivals are longer": weighted(
                rivals * spelt**2 * np.sign(words.length[row] - words.length[word, None])
            ),
            "length": np.log1p(words.length[word]).clip(max=3) / 2,
            "mean length in the slot": np.log1p(weighted(words.length[row])).clip(max=3) / 2,
            "apostrophe": words.has_apostrophe[word],
            "two words": words.is_split[word],
            "typed in other tasks": words.other_tasks[word],
            "first word": before == GAP,
            "last word": after == GAP,
            "repeats a neighbour": (word != GAP) & ((word == before) | (word == after)),
            **{name: each[slot] for name, each in around.items()},
            **{name: each * net.english_slots[slot] for name, each in self._in_english().items()},
        }

    def _in_english(self) -> Named:
        words, slot, word, row = self._words, self.slot, self.word, self.row
        _, before, after, later = self.context
        window, closeness = words.window(word, *self.context), self._rivals * self.spelt**2
        total, rarity = window.sum(0), words.rarity[word] * (word != GAP)
        least = np.minimum.reduceat(total, np.flatnonzero(self.answer == 0))
        return {
            "English": 1,
            "surprisal over the slot's least": (total - least[slot]) / 5,
            "surprisal over the leader's": (total - total[word == self._net.leaders[slot]][slot]) / 5,
            "rarity": rarity / 10,
            "unknown to the trigrams": words.rarity[word] == UNKNOWN_SURPRISAL,
            "misfit of the word": (window[0] - rarity) / 3,
            "misfit of the next word": (window[1] - words.rarity[after]) / 3,
            "misfit of the second next": (window[2] - words.rarity[later] * (after != GAP)) / 3,
            "commonness": words.commonness[word],
            "not in the dictionary": words.is_unknown[word],
            "digit": words.has_digit[word],
            **words.affinity("pair with word before", before, np.where(word == GAP, after, word)),
            **words.affinity("pair with word after", word, after),
            **words.affinity("pair of the neighbours", before, after),
            "commonness of word before": words.commonness[before],
            "commonness of word after": words.commonness[after],
            "like rivals not in the dictionary": self._weighted(closeness * words.is_unknown[row]),
            "commonest like rival": (closeness * words.commonness[row]).max(1),
            "commonest rival": (self._rivals * words.commonness[row]).max(1),
        }


def extract(confusion_net: ConfusionNetwork, phonetics: bool = True) -> Features:
    """Without `phonetics`, which is for an ablation, any two different words count as unlike."""
    words, voters = WordFacts(confusion_net), confusion_net.voters
    own = _Candidates(confusion_net, words, phonetics)
    answer = (confusion_net.slot_task * voters + np.arange(voters)[:, None]).T
    traits = (trait[answer] for trait in confusion_net.crowd.traits.T)
    pools = [own.voted, ~own.voted, ~own.voted * own.spelt**2, ~own.voted * own.heard**2]
    kinds = words.kind[np.stack([own.context[1], own.word, own.context[2]], axis=1)]
    return Features(
        columns(*traits, *_answer_features(confusion_net, words).values()),
        own.slot,
        np.multiply(columns(*pools).swapaxes(1, 2), min(1, USUAL_VOTERS / voters) / 3, order="C"),
        columns(*own.features().values()),
        kinds * confusion_net.english_slots[own.slot, None],
    )


def feature_names(confusion_net: ConfusionNetwork) -> tuple[list[str], list[str]]:
    """Of the columns of `Features.cells` and of `Features.candidates`. Any input gives the same."""
    words = WordFacts(confusion_net)
    of_answers = [*confusion_net.crowd.trait_names, *_answer_features(confusion_net, words)]
    return of_answers, list(_Candidates(confusion_net, words, True).features())
