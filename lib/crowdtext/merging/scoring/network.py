"""The small networks, written once for NumPy, which runs them, and for torch, which trains them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crowdtext.merging.scoring.english.features import Features
from crowdtext.runtime.arrays import Floats, Ints

Weights = Mapping[str, Any]


def _layer(weights: Weights, name: str, inputs: Any) -> Any:
    outputs = inputs @ weights[f"{name}.weight"]
    outputs += weights[f"{name}.bias"]
    return outputs


def _relu(inputs: Any) -> Any:
    return inputs.clip(0, np.inf)  # NumPy is three times as fast with both bounds.


def candidate_logits(weights: Weights, features: Features) -> Any:
    """Answers meet only in sums, so their order can't matter. The weighted vote is the starting point."""
    slots, answers, _ = features.cells.shape
    count = len(features.slot)
    # Answer by answer, as they are stored.
    cells = _relu(_layer(weights, "cell", features.cells.swapaxes(0, 1).reshape(answers * slots, -1)))
    pooled = features.pools @ cells.reshape(answers, slots, -1).swapaxes(0, 1)[features.slot]
    hidden = _layer(weights, "candidate", features.candidates)
    hidden += _layer(weights, "pool", pooled.reshape(count, -1))
    hidden += _layer(weights, "kind", weights["kinds"][features.kinds].reshape(count, -1))
    hidden = _relu(_layer(weights, "hidden", _relu(hidden)))
    return _layer(weights, "output", hidden)[:, 0] + features.candidates[:, 0]


def networks(stack: Weights) -> list[Weights]:
    """The networks whose arrays are stacked along their first axis."""
    return [dict(zip(stack, arrays, strict=True)) for arrays in zip(*stack.values(), strict=True)]


def plain_logits(weights: Weights, inputs: Any) -> Any:
    """The first input, which is a plain estimate, corrected by a linear model and one hidden layer."""
    hidden = _relu(_layer(weights, "hidden", inputs))
    return inputs[:, 0] + (_layer(weights, "linear", inputs) + _layer(weights, "output", hidden))[:, 0]


def probabilities(logits: Floats, group: Ints) -> Floats:
    """A softmax over each group's rows and one more choice, with logit 0: that none of them is right."""
    odds = np.exp(logits.astype(float).clip(-60, 60))
    return np.asarray(odds / (1 + np.bincount(group, odds)[group]))
