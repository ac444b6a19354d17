"""The exchange between a session's nodes and its star: Eq. 5 to 8 of SGNN-HN."""

from typing import NamedTuple

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.kernels import star as compiled
from starhop.models.kernels.bridge import is_compiled
from starhop.models.parts.sparse import edge_dot, edge_softmax, take, weighted_sum


class Exchange(NamedTuple):
    nodes: Tensor
    star: Tensor
    gate: Tensor
    """How much of the star each node took."""
    attention: Tensor
    """Each node's share in the new star."""


def exchange(batch: Batch, nodes: Tensor, star: Tensor, gate_probe: Tensor, star_probe: Tensor) -> Exchange:
    """A node's dot product with a session's probe gives its gate or its score. Only states have gradients."""
    if is_compiled(nodes):
        return Exchange(*compiled.exchange(batch, nodes, star, gate_probe, star_probe))
    owners, factor = batch.nodes, nodes.shape[1] ** -0.5
    gate = (edge_dot(nodes, gate_probe, owners) * factor).sigmoid()  # Eq. 6
    nodes = torch.lerp(nodes, take(star, owners.targets), gate[:, None])  # Eq. 5
    attention = edge_softmax(edge_dot(nodes, star_probe, owners) * factor, owners)  # Eq. 8
    return Exchange(nodes, weighted_sum(nodes, owners, attention), gate.detach(), attention.detach())  # Eq. 7
