"""Scoring many texts that begin alike with a causal language model, reading each shared prefix once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from crowdtext.merging.scoring.language_models.sound_alikes import lexicon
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

    def __init__(self) -> None:
        self.nodes: dict[tuple[int, int], int] = {}
        self.ends: dict[int, int] = {}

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


def trees_of(sequences: list[list[int]], size: int) -> list[Tree]:
    trees = [Tree()]
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        if len(trees[-1].nodes) > size + len(sequences[index]):
            trees.append(Tree())
        trees[-1].add(index, sequences[index])
    return trees


class TreeReader(ABC):
    """What a language model does with texts, however it computes one pass."""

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

    def _over_trees(self, function: Callable[[Tree], Found], sequences: list[list[int]]) -> Iterable[Found]:
        trees = trees_of(sequences, self._tokens_in_a_pass)
        return progress(self._each(function, trees), "Language model", len(trees))

    def score(self, texts: list[str]) -> Floats:
        """(texts, 2): the log probability of each text, and its number of tokens."""
        scores = np.zeros((len(texts), 2))
        if not texts:
            return scores
        sequences = tokenise(self.tokenizer, texts)
        scores[:, 1] = [len(tokens) - 1 for tokens in sequences]
        for indices, totals in self._over_trees(self._totals, sequences):
            scores[indices, 0] = totals
        return scores

    def _totals(self, tree: Tree) -> tuple[list[int], Floats]:
        parents, tokens = tree.parents_and_tokens[:, 1:]
        inner, rows = np.unique(np.append(parents, 0), return_inverse=True)  # A leaf predicts nothing.
        steps = np.append(0, self._picked(tree.pass_over(inner), rows[:-1], tokens))
        return list(tree.ends), (tree.ancestry[list(tree.ends.values())] * steps).sum(1)

    def next_words(self, texts: list[str]) -> Iterator[tuple[int, Floats]]:
        """Each text's index, and roughly the log probability that each word of `lexicon` follows it."""
        if not texts:
            return
        first_tokens, log_shares = self._openings
        for following in self._over_trees(self._after_the_ends, tokenise(self.tokenizer, texts)):
            for index, row in following.items():
                yield index, row[first_tokens] + log_shares

    def _after_the_ends(self, tree: Tree) -> dict[int, Floats]:
        read, ends = tree.pass_over(np.arange(len(tree.nodes))), np.array(list(tree.ends.values()))
        return dict(zip(tree.ends, self._picked(read, ends), strict=True))

    @cached_property
    def _openings(self) -> tuple[Ints, Floats]:
        """Each word's first token, and the log of its share among the words that begin with that token."""
        words, log_counts = lexicon()
        first = np.array([tokens[1] for tokens in tokenise(self.tokenizer, words)])
        return first, log_counts - np.log(np.bincount(first, np.exp(log_counts))[first])
