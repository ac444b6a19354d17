"""The layers that section 3.1 of the SGNN-HN paper offers in place of the gated one."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.graphs.batch import Batch, Edges, on_host
from starhop.models.parts.dense import Linear
from starhop.models.parts.gated_graph import GatedGraphLayer
from starhop.models.parts.sparse import edge_softmax, weighted_sum

GraphLayerName = Literal["gated", "gcn", "gat"]
SUCCESSOR, PREDECESSOR = 1, 2
_SLOPE = 0.2


@on_host
def undirected_edges(batch: Batch) -> tuple[Edges, Tensor]:
    """To each node from itself and from each neighbour, once.

    Also each edge's kind: 0 for the loop, or `SUCCESSOR`, `PREDECESSOR` or their sum for what its source is.
    """
    before, after, count = batch.graphs.edge_sources, batch.graphs.edge_targets, batch.node_count
    before, after, loops = before[before != after], after[before != after], batch.nodes.sources
    keys = torch.cat([before * count + after, after * count + before, loops * count + loops])
    sides = torch.cat([torch.full_like(before, SUCCESSOR), torch.full_like(before, PREDECESSOR), 0 * loops])
    keys, places = torch.unique(keys, return_inverse=True)
    return Edges(keys % count, keys // count, count), torch.zeros_like(keys).index_add_(0, places, sides)


class GcnLayer(nn.Module):
    """Kipf and Welling, ICLR 2017: a sum over neighbours, normalised by the roots of both degrees."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.project = Linear(dim, dim)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        edges, _ = undirected_edges(batch)
        degrees = nodes.new_zeros(len(nodes)).index_add_(0, edges.targets, nodes.new_ones(len(edges.targets)))
        weights = (degrees[edges.sources] * degrees[edges.targets]).rsqrt()
        return torch.relu(self.project(weighted_sum(nodes, edges, weights)))


class GatLayer(nn.Module):
    """Veličković and others, ICLR 2018, with one head."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.project = Linear(dim, dim, bias=False)
        self.vectors = nn.Linear(dim, 2, bias=False)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        (edges, _), projected = undirected_edges(batch), self.project(nodes)
        as_target, as_source = self.vectors(projected).unbind(1)
        scores = as_target.gather(0, edges.targets) + as_source.gather(0, edges.sources)
        weights = edge_softmax(functional.leaky_relu(scores, _SLOPE), edges)
        return functional.elu(weighted_sum(projected, edges, weights))


GRAPH_LAYERS: dict[GraphLayerName, type[nn.Module]] = {
    "gated": GatedGraphLayer,
    "gcn": GcnLayer,
    "gat": GatLayer,
}
