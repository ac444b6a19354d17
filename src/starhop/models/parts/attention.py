"""Additive attention, which nearly every model reads a session out with."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Edges
from starhop.models.parts.dense import Linear
from starhop.models.parts.sparse import edge_softmax, take, weighted_sum


class AdditiveAttention(nn.Module):
    """Gives each row the score v . gate(A row + B context + b), with the context of the row's session."""

    def __init__(
        self,
        width: int,
        rows: int | None = None,
        context: int | None = None,
        bias: bool = True,
        gate: Callable[[Tensor], Tensor] = torch.sigmoid,
    ) -> None:
        super().__init__()
        self.gate = gate
        self.from_row = Linear(rows or width, width, bias=False)
        self.from_context = Linear(context or width, width, bias=bias)
        self.vector = nn.Parameter(torch.empty(width).uniform_(-(width**-0.5), width**-0.5))

    def start_at(self, score: float) -> None:
        """Make a sigmoid gate's first scores about this, for a read-out with no softmax.

        Left to chance they are negative for half of all seeds. A network that passes its inputs on unchanged
        then starts by avoiding what was clicked, and on a small log ends up to three points worse.
        """
        vector = self.vector.detach()
        vector += (2 * score - vector.sum()) / len(vector)

    def forward(self, rows: Tensor, context: Tensor, owners: Edges) -> Tensor:
        """`owners` has one edge for each row, in order."""
        return self.gate(self.from_row(rows) + take(self.from_context(context), owners.targets)) @ self.vector

    def pool(self, rows: Tensor, context: Tensor, owners: Edges, softmax: bool) -> Tensor:
        """Each session's rows, summed with their scores, or the softmax of those, as weights."""
        scores = self(rows, context, owners)
        return weighted_sum(rows, owners, edge_softmax(scores, owners) if softmax else scores)
