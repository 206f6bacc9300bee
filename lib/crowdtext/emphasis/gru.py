"""A bidirectional `nn.GRU` that trains faster on a CPU, with the same weights and results.

On a CPU, autograd builds the gradient of the recurrent weights anew at every time step. Writing the
backward pass out lets one matrix product do that for the whole batch.
"""

from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.functional import dropout, linear
from torch.nn.utils.rnn import PackedSequence

from crowdtext.hardware import mixed_precision


class _Recurrence(torch.autograd.Function):
    """The GRU equations over packed time steps. Every tensor's first axis is the direction."""

    @staticmethod
    def forward(
        ctx: Any,
        from_input: torch.Tensor,
        weight: torch.Tensor,
        bias: torch.Tensor,
        state: torch.Tensor,
        steps: list[slice],
    ) -> torch.Tensor:
        size, transposed, bias = state.shape[-1], weight.mT.contiguous(), bias.unsqueeze(1)
        by_step = []
        for step in steps:
            before = state[:, : step.stop - step.start]
            from_state = torch.baddbmm(bias, before, transposed)
            gates = (from_input[:, step, : 2 * size] + from_state[..., : 2 * size]).sigmoid_()
            recalled = from_state[..., 2 * size :]
            candidate = torch.addcmul(from_input[:, step, 2 * size :], gates[..., :size], recalled).tanh_()
            state = torch.lerp(candidate, before, gates[..., size:])
            by_step.append((state, before, gates, recalled, candidate))
        states, *kept = (torch.cat(parts, dim=1) for parts in zip(*by_step, strict=True))
        ctx.save_for_backward(weight, *kept)
        ctx.steps = steps
        return states

    @staticmethod
    def backward(ctx: Any, *output_grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weight, before, gates, recalled, candidate = ctx.saved_tensors
        reset, update = gates.chunk(2, dim=-1)
        # How the new state moves with each of the three recurrent terms.
        by_candidate = (1 - update) * (1 - candidate.square())
        by_recalled = by_candidate * reset
        by_update = (before - candidate) * update * (1 - update)
        grad = torch.stack([by_recalled * recalled * (1 - reset), by_update, by_recalled], dim=2)

        state_grad = output_grads[0].clone()
        carried = state_grad[:, :0]
        for step in reversed(ctx.steps):
            here = state_grad[:, step]
            here[:, : carried.shape[1]] += carried
            terms = grad[:, step].mul_(here.unsqueeze(2)).flatten(2)
            carried = torch.bmm(terms.contiguous(), weight).addcmul_(here, update[:, step])
        weight_grad, bias_grad = grad.flatten(2).mT @ before, grad.flatten(2).sum(1)
        grad[:, :, 2] = state_grad * by_candidate  # The input's third term skips the reset gate.
        return grad.flatten(2), weight_grad, bias_grad, carried, None


def _reversal(batch_sizes: torch.Tensor) -> torch.Tensor:
    """The permutation of packed rows that reverses every sequence. It is its own inverse."""
    alive = torch.arange(int(batch_sizes[0])) < batch_sizes.unsqueeze(1)
    time, sequence = alive.nonzero(as_tuple=True)
    starts = batch_sizes.cumsum(0) - batch_sizes
    return starts[alive.sum(0)[sequence] - 1 - time] + sequence


def run_torch_gru(gru: nn.GRU, packed: PackedSequence, initial_state: torch.Tensor) -> PackedSequence:
    """`gru`'s output when every sequence starts from `initial_state`, of shape (2 x layers, 1, hidden)."""
    states = initial_state.expand(-1, int(packed.batch_sizes[0]), -1).contiguous()
    with mixed_precision(packed.data.device, False):
        output: PackedSequence = gru(packed, states)[0]
    return output


def run_gru(gru: nn.GRU, packed: PackedSequence, initial_state: torch.Tensor) -> PackedSequence:
    """The same, faster. The recurrence stays in float32, since its rounding errors would add up."""
    if packed.data.device.type != "cpu":
        return run_torch_gru(gru, packed, initial_state)

    states = initial_state.expand(-1, int(packed.batch_sizes[0]), -1)
    steps = [slice(*ends) for ends in pairwise(accumulate(packed.batch_sizes.tolist(), initial=0))]
    data, reversal = packed.data, _reversal(packed.batch_sizes)
    for layer, state in enumerate(states.split(2)):
        data = dropout(data, gru.dropout, gru.training and layer > 0)
        input_weight, weight, input_bias, bias = (
            [getattr(gru, f"{name}_l{layer}{direction}") for direction in ("", "_reverse")]
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        from_input = torch.stack(
            list(map(linear, [data, data.index_select(0, reversal)], input_weight, input_bias))
        )
        with mixed_precision(data.device, False):
            ahead, back = _Recurrence.apply(  # type: ignore[no-untyped-call]
                from_input.to(state.dtype), torch.stack(weight), torch.stack(bias), state, steps
            )
        data = torch.cat([ahead, back.index_select(0, reversal)], dim=1)
    return packed._replace(data=data)
