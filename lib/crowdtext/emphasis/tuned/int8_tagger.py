"""A ModernBERT `Tagger` for prediction on a CPU. It computes in 8 bits, and starts without torch."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from joblib import cpu_count
from safetensors import safe_open
from safetensors.numpy import save_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from crowdtext.emphasis.pieces import WordPieces, as_running_text
from crowdtext.emphasis.tuned.design import SHORT_TEXT, WINDOW, Design
from crowdtext.emphasis.tuned.word_features import WORD_FEATURES, word_features
from crowdtext.formats.spans.semeval import OUTSIDE, TAGS
from crowdtext.runtime.arrays import starts_of
from crowdtext.runtime.batching import equal_batches
from crowdtext.runtime.models.hub import download, loading_by_name
from crowdtext.runtime.models.int8 import Floats, Graph, Quantised, quantise, row_slices, side_by_side
from crowdtext.runtime.progress import progress

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
LINEAR_LAYERS = ("attn.Wqkv", "attn.Wo", "mlp.Wi", "mlp.Wo")
LORA = "encoder.{}.lora_{}.default.weight"
PIECES_IN_A_BATCH = 192  # Few enough for a layer's activations to stay in the core's cache.
INPUTS = "float[?, ?, ?] embedded, int64[?, ?] places, bool[?, 1, ?, ?] global, bool[?, 1, ?, ?] local"


class _Pieces(WordPieces):
    """With a bare tokenizer, since importing transformers takes seconds."""

    def __init__(self, file: Path) -> None:
        try:
            tokenizer = Tokenizer.from_file(str(file))
        except Exception as error:  # It raises nothing narrower.
            raise ValueError(error) from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # Users' text that spells [SEP] must stay text.
        super().__init__(tokenizer, WINDOW, as_running_text, SHORT_TEXT)

    def _split(self, sentence: list[str]) -> list[list[int]]:
        words = (self.tokenizer.encode(self.spell(word), add_special_tokens=False) for word in sentence)
        return [word.ids[: self.window] for word in words]

    def every_piece(self) -> list[str]:
        return [self.tokenizer.decode([each]) for each in self.tokenizer.get_vocab().values()]


class Int8Tagger:
    def __init__(self, design: Design, adapter: dict[str, npt.NDArray[Any]]) -> None:
        self.design, self._adapter = design, adapter
        folder = download(design.encoder, CONFIG, TOKENIZER, WEIGHTS)
        with loading_by_name(design.encoder):
            self._config = json.loads((folder / CONFIG).read_bytes())
            self.splitter = _Pieces(folder / TOKENIZER)
            self._weights: Any = safe_open(folder / WEIGHTS, "numpy")
        layers = range(self._config["num_hidden_layers"])
        names = [f"layers.{layer}.{name}" for layer in layers for name in LINEAR_LAYERS]
        self._check_adapter(names[design.frozen_layers(len(layers)) * len(LINEAR_LAYERS) :])
        with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:
            linear = dict(zip(names, pool.map(self._with_adapter, names), strict=True))
        self._embeddings = self._pretrained("embeddings.tok_embeddings")
        self._session = self._build(linear)

    def __reduce__(self) -> tuple[Any, ...]:
        """A session can't be copied, so a copy, or a joblib worker, builds its own."""
        return Int8Tagger, (self.design, self._adapter)

    def _pretrained(self, name: str) -> Floats:
        return np.asarray(self._weights.get_tensor(f"model.{name}.weight"))

    def _check_adapter(self, tuned: list[str]) -> None:
        shapes = {"head.weight": (len(TAGS), self._config["hidden_size"]), "head.bias": (len(TAGS),)}
        if self.design.word_features:
            width = len(self._adapter.get("feature_head.0.bias", ()))
            for name, shape in {"0": (width, WORD_FEATURES), "2": (len(TAGS), width)}.items():
                shapes |= {f"feature_head.{name}.weight": shape, f"feature_head.{name}.bias": shape[:1]}
        for name in tuned:
            outputs, inputs = self._weights.get_slice(f"model.{name}.weight").get_shape()
            shapes[LORA.format(name, "A")] = self.design.rank, inputs
            shapes[LORA.format(name, "B")] = outputs, self.design.rank
        if shapes != {name: weights.shape for name, weights in self._adapter.items()}:
            raise ValueError("the adapter doesn't fit the encoder")

    def _with_adapter(self, name: str) -> Quantised:
        stored = self._weights.get_slice(f"model.{name}.weight")
        slices = row_slices(stored.get_shape()[0])
        if LORA.format(name, "A") not in self._adapter:
            return side_by_side(quantise(stored[rows]) for rows in slices)
        down, up = (self._adapter[LORA.format(name, each)].astype(np.float32) for each in "AB")
        return side_by_side(quantise(stored[rows] + up[rows] @ down) for rows in slices)

    def _build(self, linear: dict[str, Quantised]) -> Any:
        """Warner and others (2024), "Smarter, better, faster, longer", as transformers computes it."""
        graph, config, heads = Graph(), self._config, self._config["num_attention_heads"]
        size, turns = config["hidden_size"] // heads, {}
        for reach in ("global", "local"):
            rates = config[f"{reach}_rope_theta"] ** -(np.arange(0, size, 2) / size)
            angles = np.outer(np.arange(WINDOW + 2), rates)
            turns[reach] = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

        def norm(value: str, name: str) -> str:
            operator = f"LayerNormalization<epsilon={config['norm_eps']:f}>"
            return graph.add(operator, value, self._pretrained(name))

        state = norm("embedded", "embeddings.norm")
        for number in range(config["num_hidden_layers"]):
            layer = f"layers.{number}"
            reach = "local" if number % config["global_attn_every_n_layers"] else "global"
            normed = norm(state, f"{layer}.attn_norm") if number else state
            query, key, value = graph.split(graph.linear(normed, linear[f"{layer}.attn.Wqkv"]), 3)
            query, key = (
                graph.add(f"RotaryEmbedding<num_heads={heads}>", each, *turns[reach], "places")
                for each in (query, key)
            )
            mixed = graph.add(
                f"Attention<q_num_heads={heads}, kv_num_heads={heads}>", query, key, value, reach
            )
            state = graph.add("Add", state, graph.linear(mixed, linear[f"{layer}.attn.Wo"]))
            normed = norm(state, f"{layer}.mlp_norm")
            inner, gate = graph.split(graph.linear(normed, linear[f"{layer}.mlp.Wi"]), 2)
            gated = graph.add("Mul", graph.add("Gelu", inner), gate)
            state = graph.add("Add", state, graph.linear(gated, linear[f"{layer}.mlp.Wo"]))
        return graph.session(INPUTS, self._trained(graph, "head", norm(state, "final_norm")))

    def _trained(self, graph: Graph, layer: str, value: str) -> str:
        weights, bias = (
            self._adapter[f"{layer}.{each}"].astype(np.float32).T.copy() for each in ("weight", "bias")
        )
        return graph.add("Add", graph.add("MatMul", value, weights), bias)

    @cached_property
    def _feature_session(self) -> Any:
        graph = Graph()
        hidden = graph.add("Gelu", self._trained(graph, "feature_head.0", "features"))
        return graph.session("float[?, ?, ?] features", self._trained(graph, "feature_head.2", hidden))

    def _feature_logits(self, sentences: Sequence[list[str]]) -> Floats:
        features = np.vstack(list(map(word_features, sentences)))
        return np.asarray(self._feature_session.run(None, {"features": features[None]})[0][0])

    def _logits(self, texts: list[list[int]]) -> Floats:
        """For texts of one length. Padding would change the rounding, and so the scores."""
        count, length = len(texts), len(texts[0])
        places = np.arange(length)
        is_near = abs(places - places[:, None]) <= self._config["local_attention"] // 2
        inputs = {
            "embedded": self._embeddings[texts],
            "places": np.tile(places, (count, 1)),
            "global": np.ones((count, 1, length, length), bool),
            "local": np.tile(is_near, (count, 1, 1, 1)),
        }
        return np.asarray(self._session.run(None, inputs)[0])

    def scores(self, sentences: Sequence[list[str]]) -> npt.NDArray[np.float64]:
        """Each word's probability of emphasis, as one flat array."""
        pieces = list(map(self.splitter.pieces, sentences))
        ids = [[self._config["cls_token_id"], *chain(*own), self._config["sep_token_id"]] for own in pieces]
        batches = equal_batches(list(map(len, ids)), PIECES_IN_A_BATCH)
        found: dict[int, npt.NDArray[np.float32]] = {}
        with ThreadPoolExecutor(cpu_count()) as pool:
            results = pool.map(self._logits, ([ids[index] for index in batch] for batch in batches))
            for batch, logits in zip(progress(batches, "Scoring"), results, strict=True):
                found.update(zip(batch, logits[:, 1:-1], strict=True))
        sizes = np.array(list(map(len, chain(*pieces))))
        by_piece = np.concatenate([found[index] for index in range(len(ids))], dtype=np.float64)
        by_word = np.add.reduceat(by_piece, starts_of(sizes)) / sizes[:, None]
        if self.design.word_features:
            by_word += self._feature_logits(sentences)
        return np.asarray(1 - np.exp(by_word[:, OUTSIDE] - np.logaddexp.reduce(by_word, axis=1)))

    def save(self, adapter: Path) -> None:
        save_file(self._adapter, adapter)
