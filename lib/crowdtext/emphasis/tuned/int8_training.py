"""Frozen linear layers in 8 bits, forwards and backwards, for training adapters on a CPU without bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import nn

from crowdtext.runtime.models.int8 import BLOCK, Graph, quantise


class _Product:
    """Multiplies by the transpose of `weights`."""

    def __init__(self, weights: torch.Tensor) -> None:
        self._weights, self._threads = weights.detach(), torch.get_num_threads()

    @cached_property
    def _session(self) -> Any:
        """Built on first use, since the lower layers never run backwards."""
        graph = Graph()
        product = graph.linear("given", quantise(self._weights.numpy()))
        return graph.session("float[?, ?, ?] given", product, keep_buffers=False, threads=self._threads)

    def __call__(self, given: torch.Tensor) -> torch.Tensor:
        rows = given.detach().reshape(1, -1, given.shape[-1]).numpy()
        return torch.from_numpy(self._session.run(None, {"given": rows})[0].reshape(*given.shape[:-1], -1))


class _Through(torch.autograd.Function):
    """The gradient is that of the exact product, itself computed in 8 bits."""

    @staticmethod
    def forward(context: Any, given: torch.Tensor, forwards: _Product, backwards: _Product) -> torch.Tensor:
        context.backwards = backwards
        return forwards(given)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.backwards(gradient), None, None


def use_int8(encoder: nn.Module) -> None:
    """For each frozen linear layer whose sizes allow it. Its weights must not change afterwards."""
    for layer in encoder.modules():
        if not isinstance(layer, nn.Linear) or layer.weight.requires_grad:
            continue
        if layer.in_features % BLOCK == layer.out_features % BLOCK == 0:
            _convert(layer)


@contextmanager
def leaving_the_cores(in_int8: bool) -> Iterator[None]:
    """torch's idle threads spin, on the cores that the 8-bit products need, so it keeps to one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if in_int8 else threads)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _convert(layer: nn.Linear) -> None:
    products = _Product(layer.weight), _Product(layer.weight.T)

    def forward(given: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = _Through.apply(given, *products)  # type: ignore[no-untyped-call]
        return product if layer.bias is None else product + layer.bias

    layer.forward = forward  # type: ignore[method-assign, assignment]
