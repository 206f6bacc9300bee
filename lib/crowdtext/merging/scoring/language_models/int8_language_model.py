"""A language model of the SmolLM2 family on a CPU, in 8 bits, which is twice as fast as in 32.

A text's first token is an attention sink, whose values are thousands of times those of any other, and which
8 bits spoil for all that follow: Liu and others (2024), "IntactKV". Every text here has the same first token,
so it is read once, in float32, while the weights load.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  # It teaches NumPy the weights' bfloat16.
import numpy as np
import torch
from safetensors import safe_open
from scipy.special import expit, log_softmax
from threadpoolctl import threadpool_limits
from transformers import AutoConfig

from crowdtext.merging.scoring.language_models.token_trees import (
    MOST_TOKENS,
    Found,
    Pass,
    Tree,
    TreeReader,
    tokenise,
)
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.models.hub import download, loading_by_name
from crowdtext.runtime.models.int8 import Graph, Quantised, quantise, row_slices, side_by_side
from crowdtext.runtime.models.pretrained import load_tokenizer
from crowdtext.runtime.progress import progress

FAMILY = "HuggingFaceTB/SmolLM2-"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
STATE = "float[?, ?, ?] state"
LAYER_INPUTS = f"{STATE}, float[?, ?, ?] cos, float[?, ?, ?] sin, bool[?, 1, ?, ?] sees"


class _Value(NamedTuple):
    """Its name in the graph, and what it is for the first token."""

    name: str
    first: Floats


class _Layer(Graph):
    """A graph that follows the first token in float32 as it is built."""

    def __init__(self, path: Path, config: dict[str, Any], adapter: Arrays, pool: Executor) -> None:
        super().__init__()
        self._weights: Any = safe_open(path, "numpy")
        self._config, self._adapter, self._pool = config, adapter, pool

    def normed(self, name: str, value: _Value) -> _Value:
        gain, epsilon = (
            self._weights.get_tensor(f"{name}.weight").astype(np.float32),
            self._config["rms_norm_eps"],
        )
        return _Value(
            self.add(f"RMSNormalization<epsilon={epsilon:f}>", value.name, gain),
            value.first * gain / np.sqrt(np.mean(value.first**2) + epsilon),
        )

    def projected(self, names: list[str], value: _Value) -> list[_Value]:
        """By each of the named weights, in one product."""

        def read(name: str, rows: slice) -> tuple[Quantised, Floats]:
            weights = stored[name][rows].astype(np.float32)
            if f"{name}.lora_A.weight" in self._adapter:
                down, up = (self._adapter[f"{name}.lora_{each}.weight"] for each in "AB")
                weights += up[rows].astype(np.float32) @ down.astype(np.float32)
            return quantise(weights), weights @ value.first

        stored = {name: self._weights.get_tensor(f"{name}.weight") for name in names}
        sizes = [len(each) for each in stored.values()]
        blocks = [(name, rows) for name in names for rows in row_slices(len(stored[name]))]
        parts, firsts = zip(*self._pool.map(read, *zip(*blocks, strict=True)), strict=True)
        product = self.linear(value.name, side_by_side(parts))
        outputs = self.add(
            "Split<axis=-1>", product, self.add(f"Constant<value_ints={sizes}>"), outputs=len(sizes)
        )
        return list(map(_Value, outputs.split(","), np.split(np.hstack(firsts), np.cumsum(sizes)[:-1])))

    def attended(self, name: str, state: _Value) -> _Value:
        heads, shared = self._config["num_attention_heads"], self._config["num_key_value_heads"]
        query, key, value = self.projected(
            [f"{name}.self_attn.{each}_proj" for each in "qkv"], self.normed(f"{name}.input_layernorm", state)
        )
        queries, keys = (
            self.add(f"RotaryEmbedding<num_heads={count}>", each.name, "cos", "sin")
            for each, count in ((query, heads), (key, shared))
        )
        mixed = _Value(
            self.add(
                f"Attention<q_num_heads={heads}, kv_num_heads={shared}>",
                queries,
                self.add("Concat<axis=1>", key.first[None, None], keys),
                self.add("Concat<axis=1>", value.first[None, None], value.name),
                "sees",
            ),
            value.first.reshape(shared, -1).repeat(heads // shared, 0).ravel(),  # It sees itself alone.
        )
        return self._sum(state, *self.projected([f"{name}.self_attn.o_proj"], mixed))

    def fed_forward(self, name: str, state: _Value) -> _Value:
        gate, up = self.projected(
            [f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj"],
            self.normed(f"{name}.post_attention_layernorm", state),
        )
        gated = _Value(
            self.add("Mul", self.add("Mul", gate.name, self.add("Sigmoid", gate.name)), up.name),
            gate.first * expit(gate.first) * up.first,
        )
        return self._sum(state, *self.projected([f"{name}.mlp.down_proj"], gated))

    def _sum(self, one: _Value, other: _Value) -> _Value:
        return _Value(self.add("Add", one.name, other.name), one.first + other.first)


class _Loaded(NamedTuple):
    embeddings: Floats
    angles: Floats
    layers: list[Any]
    head: Any
    after_the_first: Floats


class Int8LanguageModel(TreeReader):
    """As `LanguageModel`. It takes as many threads as torch would, and each reads a pass of its own."""

    def __init__(self, name: str, adapter: Arrays) -> None:
        self.name, self.adapter = name, adapter

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    @cached_property
    def _loaded(self) -> _Loaded:
        """Each layer is a graph of its own, so that only one at a time is in memory twice."""
        folder = Path(self.name) if Path(self.name).is_dir() else download(self.name, CONFIG, WEIGHTS)
        with (
            loading_by_name(self.name),
            threadpool_limits(1, user_api="blas"),
            ThreadPoolExecutor(torch.get_num_threads()) as pool,
        ):
            config, layers = AutoConfig.from_pretrained(folder).to_dict(), []
            weights: Any = safe_open(folder / WEIGHTS, "numpy")
            embeddings = weights.get_tensor("model.embed_tokens.weight")
            first = embeddings[tokenise(self.tokenizer, [""])[0][0]].astype(np.float32)
            for number in progress(range(config["num_hidden_layers"]), f"Loading {self.name}"):
                layer, name = _Layer(folder / WEIGHTS, config, self.adapter, pool), f"model.layers.{number}"
                output, first = layer.fed_forward(name, layer.attended(name, _Value("state", first)))
                layers.append(layer.session(LAYER_INPUTS, output, keep_buffers=False))
            layer = _Layer(folder / WEIGHTS, config, self.adapter, pool)
            (logits,) = layer.projected(
                ["model.embed_tokens"], layer.normed("model.norm", _Value("state", first))
            )
            head = layer.session(STATE, layer.add("LogSoftmax", logits.name), keep_buffers=False)
        size = config["hidden_size"] // config["num_attention_heads"]
        angles = np.outer(
            np.arange(MOST_TOKENS + 1),
            config["rope_parameters"]["rope_theta"] ** -(np.arange(0, size, 2) / size),
        )
        return _Loaded(embeddings, angles.astype(np.float32), layers, head, log_softmax(logits.first))

    def next_tokens(self, read: Pass) -> Floats:
        model = self._loaded
        if len(read.tokens) == 1:
            return model.after_the_first[None]
        state, angles = (
            model.embeddings[read.tokens[None, 1:]].astype(np.float32),
            model.angles[read.places[None, 1:]],
        )
        places = {"cos": np.cos(angles), "sin": np.sin(angles), "sees": read.sees[None, None, 1:]}
        for layer in model.layers:
            (state,) = layer.run(None, {"state": state} | places)
        return np.vstack([model.after_the_first, model.head.run(None, {"state": state})[0][0]])

    def _each(self, function: Callable[[Tree], Found], trees: list[Tree]) -> Iterable[Found]:
        _ = self._loaded  # Before the threads, which would each load it.
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            yield from pool.map(function, trees)
