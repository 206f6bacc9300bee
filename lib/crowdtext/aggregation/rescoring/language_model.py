"""Scoring many texts that begin alike with a causal language model, reading each shared prefix once."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from crowdtext.aggregation.rescoring.sound_alikes import lexicon
from crowdtext.aggregation.voting.arrays import Floats, Ints
from crowdtext.aggregation.weights import Arrays
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.runtime.progress import progress

TOKENS_IN_A_PASS = 450
MOST_TOKENS = 400


def tokenise(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """Each text begins a line, and has a space before its first word as before any other."""
    start = tokenizer("\n", add_special_tokens=False)["input_ids"]
    spaced = tokenizer([f" {text}".rstrip(" ") for text in texts], add_special_tokens=False, verbose=False)
    # Only a worker's unbroken mash of keys is this long, and its first tokens already rule it out.
    return [start + tokens[:MOST_TOKENS] for tokens in spaced["input_ids"]]


class _Tree:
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
    def ancestry(self) -> Any:
        """(nodes, nodes): whether the second is the first, or comes before it in its sequence."""
        sees = np.eye(len(self.nodes), dtype=bool)
        for (parent, _), node in self.nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        return sees


def _trees(sequences: list[list[int]]) -> Iterator[_Tree]:
    trees = [_Tree()]
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        if len(trees[-1].nodes) > TOKENS_IN_A_PASS:
            trees.append(_Tree())
        trees[-1].add(index, sequences[index])
    yield from progress(trees, "Language model")


class LanguageModel:
    """A pretrained model, loaded on first use, with the low-rank `adapter` that `adapt` trained for it."""

    def __init__(self, name: str, adapter: Arrays, bfloat16: bool = False) -> None:
        self.name, self.adapter, self.bfloat16 = name, adapter, bfloat16

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        tokenizer, model = load_pretrained(AutoModelForCausalLM, self.name)
        for key, down in self.adapter.items():
            if ".lora_A." in key:
                up = self.adapter[key.replace("lora_A", "lora_B")]
                weight = model.get_parameter(key.replace(".lora_A", "")).data
                weight.addmm_(*(torch.tensor(each).to(weight) for each in (up, down)))
        if self.bfloat16:
            for weight in model.parameters():  # Not the buffers: positions need float32.
                weight.data = weight.data.bfloat16()
        return tokenizer, model

    def score(self, texts: list[str]) -> Floats:
        """(texts, 2): the log probability of each text, and its number of tokens."""
        scores = np.zeros((len(texts), 2))
        if not texts:
            return scores
        sequences = tokenise(self._loaded[0], texts)
        scores[:, 1] = [len(tokens) - 1 for tokens in sequences]
        for tree in _trees(sequences):
            parents, tokens = tree.parents_and_tokens[:, 1:]
            inner, rows = np.unique(np.append(parents, 0), return_inverse=True)  # A leaf predicts nothing.
            steps = np.append(0, self._next_tokens(tree, inner)[rows[:-1], tokens])
            scores[list(tree.ends), 0] = tree.ancestry[list(tree.ends.values())] @ steps
        return scores

    def next_words(self, texts: list[str]) -> Iterator[tuple[int, Floats]]:
        """Each text's index, and roughly the log probability that each word of `lexicon` follows it."""
        if not texts:
            return
        first_tokens, log_shares = self._openings
        for tree in _trees(tokenise(self._loaded[0], texts)):
            following = self._next_tokens(tree, np.arange(len(tree.nodes)))
            for index, node in tree.ends.items():
                yield index, following[node, first_tokens] + log_shares

    @cached_property
    def _openings(self) -> tuple[Ints, Floats]:
        """Each word's first token, and the log of its share among the words that begin with that token."""
        words, log_counts = lexicon()
        first = np.array([tokens[1] for tokens in tokenise(self._loaded[0], words)])
        return first, log_counts - np.log(np.bincount(first, np.exp(log_counts))[first])

    @torch.inference_mode()
    def _next_tokens(self, tree: _Tree, nodes: Ints) -> Floats:
        """(nodes, tokens) log probabilities, from one pass in which each node attends to its ancestors."""
        model, sees = self._loaded[1], tree.ancestry[np.ix_(nodes, nodes)]

        def on_device(array: Any) -> torch.Tensor:
            return torch.as_tensor(array[None], device=model.device)

        logits = model(
            input_ids=on_device(tree.parents_and_tokens[1, nodes]),
            position_ids=on_device(sees.sum(1) - 1),
            attention_mask=on_device(sees[None]),
            use_cache=False,
        ).logits[0]
        return np.asarray(logits.log_softmax(1, dtype=torch.float32).cpu())
