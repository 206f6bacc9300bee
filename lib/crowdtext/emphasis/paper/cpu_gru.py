"""A bidirectional `nn.GRU` over packed sentences, arranged so that a CPU trains it faster.

Torch's own CPU path fills and adds a gradient of the whole batch's size, and one of the weights' size, at
every time step. Here each is one operation a batch, and both directions share their steps.
"""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import dropout, linear


def run_gru(gru: nn.GRU, words: torch.Tensor, batch_sizes: torch.Tensor, start: torch.Tensor) -> torch.Tensor:
    """`words` and `batch_sizes` are a `PackedSequence`'s, and every sentence begins in the state `start`."""
    sizes, mirror = batch_sizes.tolist(), _mirrored_places(batch_sizes)
    for layer, own_start in enumerate(start.expand(-1, sizes[0], -1).split(2)):
        from_input, input_bias, weights, bias = (
            [getattr(gru, f"{name}_l{layer}{direction}") for direction in ("", "_reverse")]
            for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
        )
        if layer:
            words = dropout(words, gru.dropout, gru.training)
        directions = words, words.index_select(0, mirror)
        inputs = torch.stack(list(map(linear, directions, from_input, input_bias))).to(start.dtype)
        with torch.autocast("cpu", enabled=False):  # Rounding errors in the state would add up.
            forwards, backwards = _Recurrence.apply(  # type: ignore[no-untyped-call]
                inputs, torch.stack(weights), torch.stack(bias), own_start, sizes
            )
        words = torch.cat([forwards, backwards.index_select(0, mirror)], dim=1)
    return words


def _mirrored_places(batch_sizes: torch.Tensor) -> torch.Tensor:
    """For each packed word, the place of the one that is as far from its sentence's other end."""
    is_word = torch.arange(int(batch_sizes[0])) < batch_sizes[:, None]
    step, sentence = is_word.nonzero(as_tuple=True)
    return (batch_sizes.cumsum(0) - batch_sizes)[is_word.sum(0)[sentence] - 1 - step] + sentence


class _Recurrence(torch.autograd.Function):
    """Tensors are (direction, packed word, feature). The gates are in torch's order: reset, update, new."""

    @staticmethod
    def forward(
        ctx: Any,
        inputs: torch.Tensor,
        weights: torch.Tensor,
        bias: torch.Tensor,
        state: torch.Tensor,
        sizes: list[int],
    ) -> torch.Tensor:
        steps, transposed = [], weights.mT.contiguous()
        for own in inputs.split(sizes, dim=1):
            before = state[:, : own.shape[1]]
            to_reset, to_update, to_new = own.chunk(3, dim=2)
            of_reset, of_update, of_new = torch.baddbmm(bias[:, None], before, transposed).chunk(3, dim=2)
            reset, update = (to_reset + of_reset).sigmoid_(), (to_update + of_update).sigmoid_()
            new = to_new.addcmul(reset, of_new).tanh_()
            state = new.lerp(before, update)
            steps.append((state, before, reset, update, new, of_new))
        states, *kept = (torch.cat(each, dim=1) for each in zip(*steps, strict=True))
        ctx.save_for_backward(weights, *kept)
        ctx.sizes = sizes
        return states

    @staticmethod
    def backward(ctx: Any, from_above: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weights, before, reset, update, new, of_new = ctx.saved_tensors
        # How a state changes with each gate's recurrent term. The loop scales these into gradients.
        by_new = (1 - update) * (1 - new * new)
        gated = by_new * reset
        gates = torch.stack([gated * of_new * (1 - reset), (before - new) * update * (1 - update), gated], 2)
        states, carried = from_above.clone(), from_above[:, :0]
        steps = zip(*(each.split(ctx.sizes, dim=1) for each in (states, gates, update)), strict=True)
        for state, gate, kept in reversed(list(steps)):
            state[:, : carried.shape[1]] += carried
            carried = torch.baddbmm(state * kept, gate.mul_(state[:, :, None]).flatten(2), weights)
        of_weights, of_bias = gates.flatten(2).mT @ before, gates.flatten(2).sum(1)
        gates[:, :, 2] = by_new * states  # The reset gate doesn't scale the input's term.
        return gates.flatten(2), of_weights, of_bias, carried, None
