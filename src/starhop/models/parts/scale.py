"""The factor on cosine scores."""

import math

import torch
from torch import Tensor, nn

from starhop.models.base import setting
from starhop.sessions import Sessions

_AMPLE_EXAMPLES = 300_000
_MOST_DECADES = 1.25


def easing_setting() -> float:
    return setting(
        0.72,
        "Multiplies `scale` for each tenfold shortfall from 300,000 examples. 1 turns it off.",
        gt=0,
        le=1,
    )


class Scale(nn.Module):
    """A high scale lets a network be very sure of itself, which overfits a small log."""

    value: Tensor

    def __init__(self, scale: float, easing: float) -> None:
        super().__init__()
        self._easing: float | None = easing
        self.register_buffer("value", torch.tensor(float(scale)))
        self.register_load_state_dict_post_hook(_stop_easing)  # type: ignore[no-untyped-call]

    def fit(self, sessions: Sessions) -> None:
        """Only a new network's first call counts, so training continues at the scale it began with."""
        if self._easing is not None:
            decades = math.log10(_AMPLE_EXAMPLES / max(sessions.example_count, 1))
            self.value *= self._easing ** min(max(decades, 0), _MOST_DECADES)
            self._easing = None


def _stop_easing(scale: Scale, keys: object) -> None:
    scale._easing = None
