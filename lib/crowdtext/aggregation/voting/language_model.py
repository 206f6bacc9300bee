"""Scoring many texts that begin alike with a causal language model, reading each shared prefix once."""

import json
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.cache import Step
from crowdtext.files import write_json
from crowdtext.pretrained import load_pretrained
from crowdtext.progress import progress

# Shows the model the style: one sentence a line, in lower case, with no punctuation.
PROMPT = "the bridge was opened in march and it's still in use\nshe looked at john but he said nothing\n"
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
        self.ends: list[int] = []

    def add(self, tokens: list[int]) -> None:
        node = -1
        for token in tokens:
            node = self.nodes.setdefault((node, token), len(self.nodes))
        self.ends.append(node)


class LanguageModel:
    """With a `step`, the scores are kept on disk, so that a run resumes."""

    def __init__(self, name: str, step: Step | None = None) -> None:
        self._name, self._step = name, step

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_pretrained(AutoModelForCausalLM, self._name)

    def score(self, texts: list[str]) -> Floats:
        """(texts, 2): the log probability of each text after `PROMPT`, and its number of tokens."""
        memo = self._step and self._step.folder / "scores.json"
        known = json.loads(memo.read_text(encoding="utf-8")) if memo and memo.exists() else {}
        if todo := sorted(set(texts) - set(known)):
            if self._step:
                self._step.start_clock()
            known.update(zip(todo, self._score_sorted(todo), strict=True))
            if self._step and memo:
                write_json(memo, known)
                self._step.log_time()
        return np.array([known[text] for text in texts], dtype=float).reshape(-1, 2)

    def _score_sorted(self, texts: list[str]) -> list[tuple[float, int]]:
        tokenizer = self._loaded[0]
        prompt, trees = tokenizer(PROMPT)["input_ids"], [_Tree()]
        # Only a worker's unbroken mash of keys is this long, and its first tokens already rule it out.
        sequences = [tokens[:MOST_TOKENS] for tokens in tokenizer(texts, verbose=False)["input_ids"]]
        for tokens in sequences:
            if len(trees[-1].nodes) > TOKENS_IN_A_PASS:
                trees.append(_Tree())
            trees[-1].add(prompt + tokens)
        totals = [
            total for tree in progress(trees, "Language model") for total in self._run(tree, len(prompt))
        ]
        return list(zip(totals, map(len, sequences), strict=True))

    @torch.inference_mode()
    def _run(self, tree: _Tree, prompt_length: int) -> list[float]:
        """One forward pass, in which each token attends to its ancestors alone."""
        model, (parents, tokens) = self._loaded[1], np.array(list(tree.nodes)).T
        sees = np.eye(len(parents), dtype=bool)
        for node in range(1, len(parents)):
            sees[node] |= sees[parents[node]]
        inner, parent_rows = np.unique(parents[1:], return_inverse=True)  # A leaf predicts nothing.
        mask = np.where(sees[np.ix_(inner, inner)], 0, np.finfo(np.float32).min).astype(np.float32)

        def on_device(array: Any) -> torch.Tensor:
            return torch.as_tensor(array, device=model.device)

        logits = model(
            input_ids=on_device(tokens[inner][None]),
            position_ids=on_device(sees[inner].sum(1)[None] - 1),
            attention_mask=on_device(mask[None, None]),
            use_cache=False,
        ).logits[0]
        rows = on_device(parent_rows)
        steps = np.append(0, (logits[rows, on_device(tokens[1:])] - logits.logsumexp(1)[rows]).cpu().numpy())
        steps[:prompt_length] = 0
        return list((sees[tree.ends] @ steps).tolist())
