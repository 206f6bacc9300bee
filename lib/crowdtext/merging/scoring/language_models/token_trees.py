"""Scoring many texts that begin alike token by token, reading each shared prefix once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.runtime.arrays import Bools, Floats, Ints
from crowdtext.runtime.progress import progress

# Attention takes the square of a pass's tokens, and each pass reads all the weights.
TOKENS_IN_A_PASS = 200
MOST_TOKENS = 400

Found = TypeVar("Found")


def tokenise(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """Each text begins a line, and has a space before its first word as before any other."""
    start = tokenizer("\n", add_special_tokens=False)["input_ids"]
    spaced = tokenizer([f" {text}".rstrip(" ") for text in texts], add_special_tokens=False, verbose=False)
    # Only a worker's unbroken mash of keys is this long, and its first tokens already rule it out.
    return [start + tokens[:MOST_TOKENS] for tokens in spaced["input_ids"]]


class Pass(NamedTuple):
    """Tokens in one row. `sees` is (tokens, tokens): which of them each one attends to."""

    tokens: Ints
    sees: Bools

    @property
    def places(self) -> Ints:
        return np.asarray(self.sees.sum(1) - 1)


class Tree:
    """Token sequences with their common prefixes merged. A parent comes before its children."""

    def __init__(self, sequences: Iterable[list[int]] = ()) -> None:
        self.nodes: dict[tuple[int, int], int] = {}
        self.ends: dict[int, int] = {}
        for index, tokens in enumerate(sequences):
            self.add(index, tokens)

    def add(self, index: int, tokens: list[int]) -> None:
        node = -1
        for token in tokens:
            node = self.nodes.setdefault((node, token), len(self.nodes))
        self.ends[index] = node

    @cached_property
    def parents_and_tokens(self) -> Ints:
        return np.array(list(self.nodes)).T

    @cached_property
    def ancestry(self) -> Bools:
        """(nodes, nodes): whether the second is the first, or comes before it in its sequence."""
        sees = np.eye(len(self.nodes), dtype=bool)
        for (parent, _), node in self.nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        return sees

    def pass_over(self, nodes: Ints) -> Pass:
        return Pass(self.parents_and_tokens[1, nodes], self.ancestry[np.ix_(nodes, nodes)])

    @property
    def steps(self) -> tuple[Pass, Ints, Ints]:
        """What to read, and for each node after the first, the row that predicts it and its token."""
        parents, tokens = self.parents_and_tokens[:, 1:]
        inner, rows = np.unique(np.append(parents, 0), return_inverse=True)  # A leaf predicts nothing.
        return self.pass_over(inner), rows[:-1], tokens

    @property
    def paths(self) -> Bools:
        """(sequences, steps): which of them each sequence takes."""
        return self.ancestry[list(self.ends.values()), 1:]


def trees_of(sequences: list[list[int]], size: int) -> list[Tree]:
    trees = [Tree()]
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        if len(trees[-1].nodes) > size + len(sequences[index]):
            trees.append(Tree())
        trees[-1].add(index, sequences[index])
    return trees


class TreeReader(ABC):
    """A language model as a `Scorer`, however it computes one pass."""

    @property
    @abstractmethod
    def tokenizer(self) -> Any: ...

    @abstractmethod
    def next_tokens(self, read: Pass) -> Floats:
        """(tokens, vocabulary): the log probabilities of what follows each token."""

    @property
    def _tokens_in_a_pass(self) -> int:
        return TOKENS_IN_A_PASS

    def _picked(self, read: Pass, *index: Ints) -> Floats:
        return self.next_tokens(read)[index]

    def _each(self, function: Callable[[Tree], Found], trees: list[Tree]) -> Iterable[Found]:
        return map(function, trees)

    def scores(self, questions: list[Question]) -> list[Floats]:
        texts = [text for each in questions for text in each.texts]
        return np.split(self.score(texts), np.cumsum([len(each.texts) for each in questions], dtype=int))[:-1]

    def score(self, texts: list[str]) -> Floats:
        """The log probability of each text."""
        scores = np.zeros(len(texts))
        if not texts:
            return scores
        trees = trees_of(tokenise(self.tokenizer, texts), self._tokens_in_a_pass)
        for indices, totals in progress(self._each(self._totals, trees), "Language model", len(trees)):
            scores[indices] = totals
        return scores

    def _totals(self, tree: Tree) -> tuple[list[int], Floats]:
        read, rows, tokens = tree.steps
        return list(tree.ends), (tree.paths * self._picked(read, rows, tokens)).sum(1)
