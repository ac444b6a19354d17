"""Training examples, which are positions in the click array, and the batches that they make."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Ints
from starhop.graphs.batch import Batch
from starhop.graphs.resident import ResidentPrefixes
from starhop.models.kernels.bridge import is_compiled
from starhop.sessions import Sessions
from starhop.support.jit import kernel


class Source:
    """Examples are numbered oldest first. A GPU gets the clicks once, and builds the batches itself."""

    def __init__(self, sessions: Sessions, max_clicks: int, device: torch.device) -> None:
        self._sessions, self._max_clicks, self._device = sessions, max_clicks, device
        self.ends = _target_positions(sessions.offsets)
        """The position of each example's target."""
        if not is_compiled(device):
            self._clicks, self._offsets, self._ends = (
                torch.tensor(values, device=device)
                for values in (sessions.clicks, sessions.offsets, self.ends)
            )
            self._events = None if sessions.events is None else torch.tensor(sessions.events, device=device)

    def batch(self, chosen: Tensor) -> tuple[Batch, Tensor]:
        """These examples' prefixes and targets."""
        if is_compiled(self._device):
            examples = self._sessions.examples_at(self.ends[chosen.numpy()])
            return Batch(examples, self._max_clicks, self._device), torch.from_numpy(examples.targets).long()
        ends = self._ends[chosen].long()
        starts = self._offsets[torch.searchsorted(self._offsets, ends) - 1]
        prefixes = ResidentPrefixes(self._clicks, starts, ends, self._events)
        return Batch(prefixes, self._max_clicks, self._device), self._clicks[ends].long()


def _target_positions(offsets: Ints) -> Ints:
    ends = np.empty(offsets[-1] - len(offsets) + 1, np.int32 if offsets[-1] < 2**31 else np.int64)
    _fill_positions(offsets, ends)
    return ends


@kernel
def _fill_positions(offsets: Ints, ends: Ints) -> None:
    for session in range(len(offsets) - 1):
        for at in range(offsets[session] + 1, offsets[session + 1]):
            ends[at - session - 1] = at
