"""Whatever a merge overrules or leaves out, and what that costs its confidence and its expected errors."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.runtime.arrays import Floats, Ints

OVERRULED, LEFT_OUT = "overruled", "left out"
# The most that a word can be sure against a strict majority, and a text against their whole answer. So what
# tips such a choice, one more task in the file for one, never swaps a sure answer for another.
AGAINST_A_WORD, AGAINST_AN_ANSWER = 0.85, 0.6
END = np.iinfo(np.int64).max


class Departure(NamedTuple):
    """In a task or segment, the chosen words from `start` to `stop` stand where workers `typed` that."""

    owner: int
    start: int
    stop: int
    typed: str
    reason: str


class Doubts:
    """By the number of a task or segment: a factor on its confidence, a `ceiling`, and more `errors`."""

    def __init__(self, count: int) -> None:
        self.factor, self.ceiling, self.errors = np.ones(count), np.ones(count), np.zeros(count)
        self.departures: list[Departure] = []

    def add(self, owner: int, sureness: float, words: int = 1) -> None:
        """Unless something that has this `sureness` holds, these many `words` are wrong."""
        self.factor[owner] *= sureness
        self.errors[owner] += (1 - sureness) * words

    def applied(self, confidence: Floats, errors: Floats) -> tuple[Floats, Floats]:
        return np.minimum(confidence * self.factor, self.ceiling), errors + self.errors

    def note_lost_majorities(self, majorities: pd.DataFrame, voters: pd.DataFrame) -> None:
        """Note each of the `strict_majorities` that is not among `voters`."""
        voting = np.bincount(voters["task"], minlength=len(self.errors))
        majorities = majorities[voting[majorities["task"]] < majorities["given"]]
        voters = voters[voters["task"].isin(majorities["task"])]
        kept = set(zip(voters["task"].tolist(), voters["text"].tolist(), strict=True))
        for task, keys, typed in majorities[["task", "text", "typed"]].to_numpy().tolist():
            if (task, keys) in kept:
                continue
            self.ceiling[task] = AGAINST_AN_ANSWER
            self.errors[task] += (1 - AGAINST_AN_ANSWER) * max(len(keys.split()), 1)
            self.departures.append(Departure(task, 0, END, typed.strip(), OVERRULED))


def strict_majorities(answers: pd.DataFrame) -> pd.DataFrame:
    """The first copy of each, with the number of answers `given` to its task. Copies lie side by side."""
    task, texts = answers["task"].to_numpy(dtype=np.int64), answers["text"].array
    is_first = np.diff(task, prepend=-1) != 0
    is_first[1:] |= np.asarray(texts[1:] != texts[:-1])
    firsts = np.flatnonzero(is_first)
    copies, given = np.diff(firsts, append=len(task)), np.bincount(task)[task[firsts]]
    is_strict = (copies > 1) & (2 * copies > given)
    return answers.iloc[firsts[is_strict]].assign(given=given[is_strict])


def left_out_doubt(typists: float | Ints, deniers: float | Ints) -> Floats:
    """How far each word of a left-out passage counts as an error: wholly, from a third of the vote."""
    return np.asarray(np.minimum(1, 2 * typists / np.maximum(deniers, 1)) ** 2)


def despite_abstainers(readers: float | Ints, abstainers: float | Ints) -> Floats:
    """A factor on a reading's sureness. That others couldn't tell shows how hard it was to make out."""
    return np.asarray(readers / (readers + abstainers / 2))
