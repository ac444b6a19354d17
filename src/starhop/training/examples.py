"""Training examples, which are positions in the click array, and the batches that they make."""

import numpy as np
import torch

from starhop.arrays import Ints
from starhop.graphs.batch import Batch
from starhop.sessions import Sessions
from starhop.support.jit import kernel


class Source:
    """Examples are numbered oldest first."""

    def __init__(self, sessions: Sessions, max_clicks: int, device: torch.device) -> None:
        self._sessions, self._max_clicks, self._device = sessions, max_clicks, device
        self.ends = _target_positions(sessions.offsets)
        """The position of each example's target."""

    def batch(self, chosen: Ints) -> tuple[Batch, Ints]:
        """These examples' prefixes and targets."""
        examples = self._sessions.examples_at(self.ends[chosen])
        return Batch(examples, self._max_clicks, self._device), examples.targets


def _target_positions(offsets: Ints) -> Ints:
    ends = np.empty(offsets[-1] - len(offsets) + 1, np.int32 if offsets[-1] < 2**31 else np.int64)
    _fill_positions(offsets, ends)
    return ends


@kernel
def _fill_positions(offsets: Ints, ends: Ints) -> None:
    for session in range(len(offsets) - 1):
        for at in range(offsets[session] + 1, offsets[session + 1]):
            ends[at - session - 1] = at
