"""Fused Adam for dense weights. The classes of `torch.optim` take most of a second to import the compiler."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Adam:
    def __init__(self, weights: Sequence[Tensor], decays: Sequence[float], decoupled: bool) -> None:
        self._weights, self._decays, self._decoupled = weights, decays, decoupled
        self.state = {
            "means": [torch.zeros_like(weight) for weight in weights],
            "squares": [torch.zeros_like(weight) for weight in weights],
            "steps": [weight.new_zeros(()) for weight in weights],
        }

    @torch.no_grad()
    def step(self, grads: Sequence[Tensor | None], rate: float) -> None:
        """A weight with no gradient is left alone."""
        for decay in set(self._decays):
            own = {
                at: grad.contiguous()
                for at, grad in enumerate(grads)
                if grad is not None and self._decays[at] == decay
            }
            weights, means, squares, steps = (
                [one[at] for at in own] for one in (self._weights, *self.state.values())
            )
            adam(
                weights,
                list(own.values()),
                means,
                squares,
                [],
                steps,
                fused=True,
                decoupled_weight_decay=self._decoupled,
                amsgrad=False,
                beta1=BETA1,
                beta2=BETA2,
                lr=rate,
                weight_decay=decay,
                eps=EPSILON,
                maximize=False,
            )
