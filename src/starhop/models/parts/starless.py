"""The graph layers with which SGNN-HN's ablations replace its star layer."""

from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.parts.dense import Linear
from starhop.models.parts.sparse import attend, mean


class StarlessLayer(nn.Module):
    """GGNN-HN, GCN-HN and GAT-HN. The read-out gets the mean of the nodes in the star's place."""

    def __init__(self, graph: nn.Module) -> None:
        super().__init__()
        self.graph = graph

    def forward(self, batch: Batch, nodes: Tensor, star: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.graph(batch, nodes)
        return nodes, mean(nodes, batch.nodes)


class AttentionLayer(nn.Module):
    """SAT-HN. The read-out gets the mean of the nodes in the star's place."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (Linear(dim, dim, bias=False) for _ in range(3))

    def forward(self, batch: Batch, nodes: Tensor, star: Tensor) -> tuple[Tensor, Tensor]:
        nodes = attend(self.query(nodes), self.key(nodes), self.value(nodes), batch.node_pairs)
        return nodes, mean(nodes, batch.nodes)
