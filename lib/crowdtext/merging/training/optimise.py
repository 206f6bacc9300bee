"""Fitting the networks of `network` with torch. They are small enough that the CPU is quickest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch

from crowdtext.merging.scoring.network import Weights, plain_logits
from crowdtext.merging.weights import Arrays, load_model, save_model
from crowdtext.runtime.arrays import Bools, Floats, Ints, places_in, starts_of
from crowdtext.runtime.cache import Step, code_behind
from crowdtext.runtime.progress import progress


def initial_weights(layers: Mapping[str, tuple[int, int]], rng: np.random.Generator) -> Arrays:
    """Layers with one output start at 0, so that an untrained network gives the plain estimate."""
    weights = {}
    for name, (inputs, outputs) in layers.items():
        spread = 0 if outputs == 1 else inputs**-0.5
        weights[f"{name}.weight"] = rng.normal(0, spread, (inputs, outputs)).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(outputs, dtype=np.float32)
    return weights


def minimise(
    weights: Arrays, loss: Callable[[Weights], torch.Tensor], steps: int, rate: float, decay: float
) -> Arrays:
    """AdamW, with a rate that falls to 0. `loss` draws its own batch."""
    tensors = {name: torch.tensor(value, requires_grad=True) for name, value in weights.items()}
    optimizer = torch.optim.AdamW(tensors.values(), rate, weight_decay=decay, fused=True)
    with _repeatably():
        for step in progress(range(steps), "Training"):
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / steps)
            loss(tensors).backward()
            optimizer.step()
            optimizer.zero_grad()
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


@contextmanager
def _repeatably() -> Iterator[None]:
    """On one thread, since more would sum in another order, and gain little on networks so small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def kept(cache: Path | None, inputs: object, fit: Callable[[], Arrays]) -> Arrays:
    """`fit`'s weights, from the `cache` if it has them. `inputs` are all the arrays and settings it reads."""
    if cache is None:
        return fit()
    step = Step(cache, "network", {"inputs": joblib.hash(inputs)}, code_behind(fit, kept))
    if not step.finished:
        save_model({"network": fit()}, step.folder / "weights.safetensors")
        step.finish()
    return load_model(step.folder / "weights.safetensors")["network"]


def stacked(networks: Sequence[Arrays]) -> Arrays:
    """As one set of arrays, which `network.networks` takes apart again."""
    return {name: np.stack([each[name] for each in networks]) for name in networks[0]}


def choice_loss(logits: torch.Tensor, group: Ints, is_right: Bools, or_none: bool = True) -> torch.Tensor:
    """Cross-entropy of each group's right rows together. With `or_none`, a logit of 0 stands for none."""
    odds, index, count = logits.clip(-30, 30).exp(), torch.from_numpy(group), int(group[-1]) + 1
    total = torch.full((count,), float(or_none)).index_add(0, index, odds)
    none_right = torch.from_numpy(np.bincount(group, is_right) == 0).float()
    return (total.log() - none_right.index_add(0, index, odds * torch.from_numpy(is_right)).log()).mean()


def target_loss(logits: torch.Tensor, group: Ints, targets: Floats) -> torch.Tensor:
    """Cross-entropy against each row's probability. What a group's leave over goes to a logit of 0."""
    logits, count = logits.clip(-30, 30), int(group[-1]) + 1
    total = torch.ones(count).index_add(0, torch.from_numpy(group), logits.exp())
    return (total.log().sum() - logits @ torch.from_numpy(targets)) / count


class Groups:
    """Rows that lie in groups, end to end, from which batches of whole groups are drawn."""

    def __init__(self, group: Ints) -> None:
        self._sizes = np.bincount(group)
        self._starts = starts_of(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)

    def rows(self, groups: Ints) -> tuple[Ints, Ints]:
        """The rows of these groups, and each row's place among the groups."""
        sizes = self._sizes[groups]
        group = np.repeat(np.arange(len(groups)), sizes)
        return self._starts[groups][group] + places_in(sizes), group


def fit_plain(
    inputs: Floats,
    is_right: Bools,
    group: Ints | None = None,
    *,
    hidden: int,
    steps: int,
    seed: int,
    start: Arrays | None = None,
    cache: Path | None = None,
) -> Arrays:
    """Weights for `plain_logits`: to choose a right row in each `group`, or to judge each row alone."""
    rng, width = np.random.default_rng(seed), inputs.shape[1]
    groups = Groups(np.arange(len(inputs)) if group is None else group)
    tensor: Any = torch.from_numpy(np.ascontiguousarray(inputs))

    def loss(weights: Weights) -> torch.Tensor:
        rows, own_group = groups.rows(rng.integers(len(groups), size=256))
        return choice_loss(plain_logits(weights, tensor[rows]), own_group, is_right[rows], group is None)

    start = start or initial_weights(
        {"linear": (width, 1), "hidden": (width, hidden), "output": (hidden, 1)}, rng
    )
    key = [inputs, is_right, group, steps, seed, start]
    return kept(cache, key, lambda: minimise(start, loss, steps, rate=5e-3, decay=0.1))
