"""PyTorch's form of the GRU cell."""

import torch
from torch import Tensor, nn

from starhop.graphs.steps import Steps
from starhop.models.kernels import gru as compiled
from starhop.models.kernels.bridge import is_compiled
from starhop.models.parts.dense import Linear
from starhop.models.parts.recurrent import recur


class GruCell(nn.Module):
    """Equal to `nn.GRUCell`: the reset gate applies after the state's matrix."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.from_input = Linear(inputs, 3 * width)
        self.from_state = Linear(width, 3 * width)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        return self.step(self.from_input(inputs), state)

    def over(self, inputs: Tensor, steps: Steps) -> Tensor:
        """The state after each element of several sequences."""
        return recur(self.step, self.from_input(inputs), steps, self.width)

    def step(self, projected: Tensor, state: Tensor) -> Tensor:
        """The next state, given `from_input` of the inputs."""
        return gru_gates(projected, self.from_state(state), state)


def gru_gates(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """The first two arguments each hold the reset, update and candidate terms side by side."""
    if is_compiled(state):
        return compiled.gru_gates(from_input, from_state, state)
    input_reset, input_update, input_new = from_input.chunk(3, 1)
    state_reset, state_update, state_new = from_state.chunk(3, 1)
    candidate = (input_new + (input_reset + state_reset).sigmoid() * state_new).tanh()
    return torch.lerp(candidate, state, (input_update + state_update).sigmoid())
