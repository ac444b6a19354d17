"""Recurrences over sequences of different lengths."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from starhop.graphs.steps import Steps
from starhop.models.parts.dense import Linear
from starhop.models.parts.sparse import take


def recur(step: Callable[[Tensor, Tensor], Tensor], inputs: Tensor, steps: Steps, width: int) -> Tensor:
    """The state after each element, where `step(element, state)` gives the next state, from zeros."""
    state, states = inputs.new_zeros((steps.sizes[0], width)), []
    for elements in take(inputs, steps.order).split(steps.sizes):  # type: ignore[no-untyped-call]
        state = step(elements, state[: len(elements)])
        states.append(state)
    return take(torch.cat(states), steps.places)


def hard_sigmoid(values: Tensor) -> Tensor:
    """Theano's, with slope 0.2. PyTorch's has slope 1/6."""
    return nn.functional.hardtanh(0.2 * values + 0.5, 0, 1)


class ResetFirstGru(nn.Module):
    """The GRU as first published, whose reset gate applies before the state's matrix."""

    def __init__(self, inputs: int, width: int, gate: Callable[[Tensor], Tensor] = torch.sigmoid) -> None:
        super().__init__()
        self.width, self.gate = width, gate
        self.from_input = Linear(inputs, 3 * width)
        self.gates_from_state = Linear(width, 2 * width, bias=False)
        self.new_from_state = Linear(width, width, bias=False)
        nn.init.kaiming_normal_(self.from_input.weight)
        nn.init.zeros_(self.from_input.bias)
        for matrix in (*self.gates_from_state.weight.detach().chunk(2), self.new_from_state.weight):
            nn.init.orthogonal_(matrix)

    def forward(self, inputs: Tensor, steps: Steps) -> Tensor:
        return recur(self._step, self.from_input(inputs), steps, self.width)

    def _step(self, projected: Tensor, state: Tensor) -> Tensor:
        for_gates, for_new = projected.split(2 * self.width, 1)  # type: ignore[no-untyped-call]
        reset, update = self.gate(for_gates + self.gates_from_state(state)).chunk(2, 1)
        return torch.lerp(state, (for_new + self.new_from_state(reset * state)).tanh(), update)
