"""The compiled twin of `parts.gru.gru_gates`: all the gates in one loop."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats
from starhop.models.kernels.bridge import array
from starhop.support.fast_math import sigmoid, tanh
from starhop.support.jit import vector_kernel


def gru_gates(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    return _Gates.apply(from_input, from_state, state)  # type: ignore[no-any-return,no-untyped-call]


@vector_kernel
def _forward(from_input: Floats, from_state: Floats, states: Floats, gates: Floats, out: Floats) -> None:
    width = states.shape[1]
    for at in range(len(states)):
        left, right, gate = from_input[at], from_state[at], gates[at]
        for column in range(2 * width):
            gate[column] = sigmoid(left[column] + right[column])
        left, right, update, new = left[2 * width :], right[2 * width :], gate[width:], gate[2 * width :]
        for column in range(width):
            new[column] = tanh(left[column] + gate[column] * right[column])
        state, result = states[at], out[at]
        for column in range(width):
            result[column] = new[column] + update[column] * (state[column] - new[column])


@vector_kernel
def _backward(
    grads: Floats, from_state: Floats, states: Floats, gates: Floats, left: Floats, right: Floats, out: Floats
) -> None:
    width, one = states.shape[1], np.float32(1)
    for at in range(len(states)):
        grad, state, state_new, to_state = grads[at], states[at], from_state[at][2 * width :], out[at]
        reset, update, new = gates[at], gates[at][width:], gates[at][2 * width :]
        to_reset, to_update, to_new = left[at], left[at][width:], left[at][2 * width :]
        to_right, to_state_new = right[at], right[at][2 * width :]
        # One array is written in each loop, or the compiler gives up on vector instructions.
        for i in range(width):
            to_new[i] = grad[i] * (one - update[i]) * (one - new[i] * new[i])
        for i in range(width):
            to_update[i] = grad[i] * (state[i] - new[i]) * update[i] * (one - update[i])
        for i in range(width):
            to_reset[i] = to_new[i] * state_new[i] * reset[i] * (one - reset[i])
        for i in range(2 * width):
            to_right[i] = to_reset[i]
        for i in range(width):
            to_state_new[i] = to_new[i] * reset[i]
        for i in range(width):
            to_state[i] = grad[i] * update[i]


class _Gates(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
        gates, out = state.new_empty(from_input.shape), state.new_empty(state.shape)
        _forward(*map(array, (from_input, from_state, state, gates, out)))
        ctx.save_for_backward(from_state, state, gates)
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        from_state, state, gates = ctx.saved_tensors
        results = torch.empty_like(gates), torch.empty_like(gates), state.new_empty(state.shape)
        _backward(*map(array, (grads[0], from_state, state, gates, *results)))
        return results
