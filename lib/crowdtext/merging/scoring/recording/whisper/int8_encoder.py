"""A large Whisper's encoder on a CPU: in 8 bits, and without reading a short clip's padding again.

Whisper pads every clip to 30 seconds, and goes round in loops if the padding is cut off. But the padding's
states depend little on what is said. So they are computed once, after a short hum, and a clip's frames attend
to those. The time then goes with the clip's length. That is safe for English alone, because Whisper also
notes the language in the padding.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import gelu

from crowdtext.merging.scoring.recording.sound import RATE, Samples
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.models.int8 import Graph, quantise

SAMPLES_IN_A_FRAME = 320
MARGIN = 50  # In frames. This much of the padding is a clip's own, so that the speech is heard to end.
MOST_THREADS = 8  # Every layer keeps that many of its own.
INPUTS = "float[?, ?, ?] state, float[?, ?, ?] later_keys, float[?, ?, ?] later_values"


class Int8Encoder:
    """`ends` is the encoder without its `layers`. Its convolutions and last norm run in its own precision."""

    def __init__(self, layers: Iterable[Any], ends: Any, spectrum: Callable[[Samples], torch.Tensor]) -> None:
        self._layers, self._ends, self._spectrum = list(map(_session, layers)), ends, spectrum

    def __call__(self, samples: Samples, is_english: bool) -> torch.Tensor:
        frames, own = self._frames(samples), len(samples) // SAMPLES_IN_A_FRAME + MARGIN
        if own >= frames.shape[1] or not is_english:
            states = self._read(frames)
        else:
            padding, attended = self._padding
            states = np.hstack([self._read(frames[:, :own], attended[..., own:, :]), padding[:, own:]])
        return torch.as_tensor(self._ends.layer_norm(torch.from_numpy(states).to(self._ends.dtype)))

    @cached_property
    def _padding(self) -> tuple[Floats, Floats]:
        """Its last states, and its keys and values in each layer."""
        seconds = np.arange(RATE // 2) / RATE
        hum = sum(np.sin(2 * np.pi * 150 * each * seconds) / each for each in range(1, 20))
        frames = self._frames((0.1 * np.hanning(len(seconds)) * hum).astype(np.float32))
        attended = np.empty((len(self._layers), 2, *frames.shape), np.float16)
        return self._read(frames, kept=attended), attended

    def _frames(self, samples: Samples) -> Floats:
        convolved = gelu(self._ends.conv2(gelu(self._ends.conv1(self._spectrum(samples)))))
        return np.ascontiguousarray(convolved.mT.float() + self._ends.embed_positions.weight)

    def _read(self, states: Floats, later: Floats | None = None, kept: Floats | None = None) -> Floats:
        """By layer, `later` has the following frames' keys and values, and `kept` is given these frames'."""
        for number, layer in enumerate(self._layers):
            keys, values = [states[:, :0]] * 2 if later is None else later[number].astype(np.float32)
            states, *own = layer.run(None, {"state": states, "later_keys": keys, "later_values": values})
            if kept is not None:
                kept[number] = own
        return states


def _session(layer: Any) -> Any:
    graph, attention = Graph(), layer.self_attn

    def normed(norm: Any, value: str) -> str:
        weight, bias = (each.float().numpy() for each in (norm.weight, norm.bias))
        return graph.add(f"LayerNormalization<epsilon={norm.eps:f}>", value, weight, bias)

    def linear(value: str, *parts: Any) -> str:
        biases = [torch.zeros(each.out_features) if each.bias is None else each.bias for each in parts]
        weights = quantise(torch.cat([each.weight for each in parts]).float().numpy())
        return graph.add("Add", graph.linear(value, weights), torch.cat(biases).float().numpy())

    projections = attention.q_proj, attention.k_proj, attention.v_proj
    queries, keys, values = graph.split(linear(normed(layer.self_attn_layer_norm, "state"), *projections), 3)
    mixed = graph.add(
        f"com.microsoft.MultiHeadAttention<num_heads={attention.num_heads}>",
        queries,
        graph.add("Concat<axis=1>", keys, "later_keys"),
        graph.add("Concat<axis=1>", values, "later_values"),
    )
    state = graph.add("Add", "state", linear(mixed, attention.out_proj))
    hidden = graph.add("Gelu", linear(normed(layer.final_layer_norm, state), layer.fc1))
    state = graph.add("Add", state, linear(hidden, layer.fc2))
    threads = min(torch.get_num_threads(), MOST_THREADS)
    return graph.session(INPUTS, state, keys, values, keep_buffers=False, threads=threads)
