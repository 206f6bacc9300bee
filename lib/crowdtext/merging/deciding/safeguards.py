"""The last word in each slot: where a strict majority stands, and what shows where it doesn't."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.deciding.meaning import COMMON_WORDS, is_compound, turns_meaning
from crowdtext.merging.deciding.mending import PASSAGE_WORDS
from crowdtext.merging.doubts import (
    AGAINST_A_WORD,
    LEFT_OUT,
    OVERRULED,
    Departure,
    Doubts,
    despite_abstainers,
    left_out_doubt,
)
from crowdtext.runtime.arrays import Bools, Ints, Strings
from crowdtext.text.english import english
from crowdtext.text.normalising import americanise, join_words
from crowdtext.text.tokens import is_doubted

# The share of the weights that shows a minority's records to be clearly the better ones.
PROVEN = 0.85
MOST_DROPPED, LEFT_OUT_WORDS = 1, 6
_NAME = re.compile(r'(?<=[^\s.!?"“])\s+([A-Z][\w\']*)')


class Overruling(IntEnum):
    """What may overrule a strict majority. Each level includes those before it."""

    NOTHING = 0
    PROVEN_WORKERS = 1
    MISHEARINGS = 2
    THE_VOTE = 3


class Majorities:
    """By slot: the `word` that most typed, its first `typist`, and whether they are a `strict` majority."""

    def __init__(self, confusion_net: ConfusionNetwork, overruling: Overruling) -> None:
        self._net, self._overruling, slots = confusion_net, overruling, np.arange(len(confusion_net.grid))
        has_say = confusion_net.votes & ((overruling == Overruling.NOTHING) | ~_cut_short(confusion_net))
        counts = (confusion_net.same & has_say[:, None, :]).sum(2) * has_say
        self.typist, self.voters = counts.argmax(1), has_say.sum(1)
        self.typists = counts[slots, self.typist]
        self.word: Strings = confusion_net.words[confusion_net.grid[slots, self.typist]]
        self.strict: Bools = (self.typists > 1) & (2 * self.typists > self.voters)

    def upheld(self, chosen: Hypothesis) -> Hypothesis:
        """With the majority's words wherever nothing that may overrule them has done so."""
        words, sureness = chosen.words.copy(), chosen.sureness.copy()
        for slots in self._overruled(words):
            if not self._may_overrule(slots, words[slots]):
                words[slots] = self.word[slots]
                sureness[slots] = self.typists[slots] / (self.voters[slots] + 0.25)
        return Hypothesis(self._net, words, sureness)

    def doubted(self, chosen: Hypothesis, forms: Strings, typed: Strings) -> tuple[Hypothesis, Doubts]:
        """Less sure where it overrules, leaves a passage out, or reads what others couldn't.

        `forms` are the chosen words as they are written. `typed` is (slots, answers): each word with what
        follows it, as a departure shows it.
        """
        net, sureness = self._net, chosen.sureness.copy()
        doubts, is_word = Doubts(len(net.tasks)), chosen.words != ""
        is_written = forms != ""
        so_far = np.cumsum(is_written) - is_written
        place = so_far - so_far[net.task_starts][net.slot_task]

        def note(slots: Ints, typist: int | Ints, reason: str, ceiling: float) -> None:
            task, start, shown = net.slot_task[slots[0]], place[slots[0]], typed[slots, typist]
            phrase = join_words(["".join(shown).strip()])
            doubts.departures.append(Departure(task, start, start + is_written[slots].sum(), phrase, reason))
            doubts.ceiling[task] = min(doubts.ceiling[task], ceiling)

        for slots in self._overruled(chosen.words):
            sureness[slots] = sureness[slots].clip(max=AGAINST_A_WORD)
            note(slots, self.typist[slots], OVERRULED, sureness[slots].min())
        for slots, typist in self._left_out(chosen):
            typists = int(np.median((net.grid[slots] != GAP).sum(1)))
            doubt = left_out_doubt(typists, net.voters - typists)
            doubts.errors[net.slot_task[slots[0]]] += (doubt - (1 - sureness[slots])).clip(min=0).sum()
            note(slots, typist, LEFT_OUT, 1 - typists / (net.voters + 1))
        readers = net.votes.sum(1)
        is_marked = np.array(list(map(is_doubted, forms.tolist())))
        unread = np.flatnonzero(is_word & ((readers < net.voters) | is_marked))
        sureness[unread] *= despite_abstainers(readers, net.voters - readers * ~is_marked)[unread]
        np.minimum.at(doubts.ceiling, net.slot_task[unread], sureness[unread])
        return Hypothesis(net, chosen.words, sureness), doubts

    def _overruled(self, words: Strings) -> Iterator[Ints]:
        """The runs of slots in which `words` depart from a strict majority."""
        departs = self.strict & (words != self.word)
        return _runs(departs, ~departs & (words != ""), self._net.slot_task)

    def _may_overrule(self, slots: Ints, words: Strings) -> bool:
        net, overruling = self._net, self._overruling
        if overruling in (Overruling.NOTHING, Overruling.THE_VOTE):
            return overruling == Overruling.THE_VOTE
        backers = net.words[net.grid[slots]] == words[:, None]
        if (backers @ net.weights[net.slot_task[slots[0]]]).min() > PROVEN:
            return True
        typed, other = (" ".join(each).split() for each in (self.word[slots], words))
        return (
            overruling == Overruling.MISHEARINGS
            and -MOST_DROPPED <= len(other) - len(typed) < PASSAGE_WORDS
            and not turns_meaning(typed, other, *self._words_around(slots))
            and not any(self._is_deliberate(slot) for slot in slots if self.word[slot])
        )

    def _words_around(self, slots: Ints) -> tuple[str, str]:
        task = self._net.task_slots[self._net.slot_task[slots[0]]]
        before, after = self.word[task.start : slots[0]][::-1], self.word[slots[-1] + 1 : task.stop]
        return next(filter(None, before), ""), next(filter(None, after), "")

    def _is_deliberate(self, slot: int) -> bool:
        """Whether most of its typists gave the word a capital within a sentence, or a hyphen."""
        net, word = self._net, self.word[slot]
        rows = net.slot_task[slot] * net.voters + np.flatnonzero(net.same[slot, self.typist[slot]])
        count = sum(
            word.replace(" ", "-") in self._typed[row].lower()
            if " " in word
            else word.capitalize() in _NAME.findall(self._typed[row])
            for row in rows
        )
        return word.partition("'")[0] != "i" and 2 * count >= len(rows)

    @cached_property
    def _typed(self) -> list[str]:
        return self._net.crowd.answers["typed"].tolist()

    def _left_out(self, chosen: Hypothesis) -> Iterator[tuple[Ints, int]]:
        """The slots of each passage that is left out, and a typist who otherwise has the text."""
        net, is_word = self._net, chosen.words != ""
        is_overruled = self.strict & (self.word != chosen.words)
        # One common word of the text may have found its like within the passage.
        is_inside = ~np.roll(is_word, -1) & ~np.roll(is_word, 1)
        for slots in _runs(~is_word & ~is_overruled, is_word & ~is_inside, net.slot_task, LEFT_OUT_WORDS):
            task = net.task_slots[net.slot_task[slots[0]]]
            agrees = (net.words[net.grid[task]] == chosen.words[task, None])[is_word[task]]
            lengths = (net.grid[slots] != GAP).sum(0) * (2 * agrees.sum(0) >= len(agrees))
            if lengths.max() >= LEFT_OUT_WORDS:
                typist = int(lengths.argmax())
                yield slots[net.grid[slots, typist] != GAP], typist


def _runs(is_in: Bools, parts: Bools, task: Ints, least: int = 1) -> Iterator[Ints]:
    """The slots that are in, grouped between those that part them and within a task."""
    slots = np.flatnonzero(is_in)
    run = (np.cumsum(parts) + task)[slots]
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    sizes = np.diff(starts, append=len(slots))
    is_long = sizes >= least
    return (slots[start : start + size] for start, size in zip(starts[is_long], sizes[is_long], strict=True))


def _cut_short(confusion_net: ConfusionNetwork) -> Bools:
    """(slots, answers): the passage before a worker began or after they stopped, which they don't deny.

    They do if another began or stopped about there, unless each typed just a few words, and not the same.
    """
    starts, task = confusion_net.task_starts, confusion_net.slot_task
    is_word, slot = confusion_net.grid != GAP, np.arange(len(task))[:, None]
    found, words = np.zeros(is_word.shape, dtype=bool), np.add.reduceat(is_word, starts, dtype=np.int64)
    reach = np.where((words <= PASSAGE_WORDS) & (3 * words < words.max(1, keepdims=True)), 1, PASSAGE_WORDS)
    for place in (slot, len(task) - slot):
        last = np.maximum.reduceat(np.where(is_word, place, 0), starts)
        is_alone = (abs(last[:, :, None] - last[:, None, :]) < reach[:, :, None]).sum(2) == 1
        is_early = is_alone & (last.max(1, keepdims=True) - last >= PASSAGE_WORDS)
        found |= is_early[task] & (place > last[task])
    return found


@lru_cache(maxsize=100_000)
def _bare(word: str) -> str:
    letters = (each for each in unicodedata.normalize("NFD", word) if not unicodedata.combining(each))
    return americanise((word if word.isascii() else "".join(letters)).replace(" ", ""))


def in_the_workers_style(learned: Hypothesis) -> Hypothesis:
    """Spaces within a word, accents, and British or American spelling go by heads.

    The models learnt the benchmarks' own ways, such as "to day" and "naive". In a tie those lose.
    """
    net, words, sureness = learned.confusion_net, learned.words.copy(), learned.sureness.copy()
    disputed = np.flatnonzero(net.firsts.any(1) & (words != ""))
    disputed = disputed[2 * (net.words[net.grid[disputed]] == words[disputed, None]).sum(1) <= net.voters]
    ids, distinct = pd.factorize(net.grid[disputed].ravel())
    bare = np.array(list(map(_bare, net.words[distinct])), dtype=object)[ids].reshape(-1, net.voters)
    is_variant = bare == np.array(list(map(_bare, words[disputed])), dtype=object)[:, None]
    has_rival = (is_variant & (net.words[net.grid[disputed]] != words[disputed, None])).any(1)
    for slot, variants in zip(disputed[has_rival], is_variant[has_rival], strict=True):
        typed = net.words[net.grid[slot, variants]].tolist()
        if any(is_compound(each.split(), words[slot]) for each in typed):
            continue
        words[slot] = max(
            typed, key=lambda word: (typed.count(word), _is_modern(word), word == learned.words[slot])
        )
        if words[slot] != learned.words[slot]:
            sureness[slot] = typed.count(words[slot]) / (net.voters + 0.25)
    return Hypothesis(net, words, sureness)


def _is_modern(word: str) -> bool:
    return not word.isascii() or bool(0 <= english().look_up([word])[0] < 2 * COMMON_WORDS)
