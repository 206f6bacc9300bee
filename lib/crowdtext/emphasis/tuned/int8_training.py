"""Frozen linear layers in 8 bits, forwards and backwards, for training adapters on a CPU without bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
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


class _ThroughAdapter(torch.autograd.Function):
    """`_Through` plus an adapter's product. That is added in place, since copying is slower than it."""

    @staticmethod
    def forward(
        context: Any,
        given: torch.Tensor,
        down: torch.Tensor,
        up: torch.Tensor,
        forwards: _Product,
        backwards: _Product,
    ) -> torch.Tensor:
        thin, product = given.flatten(0, -2) @ down.T, forwards(given)
        product.flatten(0, -2).addmm_(thin, up.T)
        context.save_for_backward(given, down, up, thin)
        context.backwards = backwards
        return product

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        given, down, up, thin = context.saved_tensors
        rows, of_given = gradient.flatten(0, -2), context.backwards(gradient)
        of_thin = rows @ up
        of_given.flatten(0, -2).addmm_(of_thin, down)
        return of_given, of_thin.T @ given.flatten(0, -2), (thin.T @ rows).T, None, None


def use_int8(module: nn.Module) -> None:
    """For each frozen linear layer whose sizes allow it. Its weights must not change afterwards."""
    for layer in module.children():
        if not isinstance(layer, nn.Linear | LoraLayer):
            use_int8(layer)
        elif not layer.weight.requires_grad and all(size % BLOCK == 0 for size in layer.weight.shape):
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


def _convert(layer: Any) -> None:
    products = _Product(layer.weight), _Product(layer.weight.T)
    # A tagger's adapters have no dropout, and a scale of 1.
    is_adapted = isinstance(layer, LoraLayer) and not layer.merged
    adapter = [layer.lora_A.default.weight, layer.lora_B.default.weight] if is_adapted else []
    through: Any = _ThroughAdapter if is_adapted else _Through

    def forward(given: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = through.apply(given, *adapter, *products)
        return product if layer.bias is None else product + layer.bias

    layer.forward = forward
