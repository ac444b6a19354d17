"""The gated graph layer of SR-GNN, which SGNN-HN, NISER+ and PEN4Rec also use."""

from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.kernels import gated_graph as compiled
from starhop.models.kernels.bridge import is_compiled
from starhop.models.parts.dense import Linear
from starhop.models.parts.gru import GruCell
from starhop.models.parts.sparse import mean


class GatedGraphLayer(nn.Module):
    """Each node's GRU reads the mean message of its predecessors beside that of its successors.

    SR-GNN adds a constant to each mean. The GRU's input bias can express it, so it is not kept apart.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.messages = Linear(dim, 2 * dim)
        self.cell = GruCell(2 * dim, dim)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        if is_compiled(nodes):
            return compiled.gated_graph(
                batch, nodes, self.messages, self.cell.from_state, self.cell.from_input
            )
        count, dim = nodes.shape
        received = mean(self.messages(nodes).view(2 * count, dim), batch.neighbours)
        return self.cell.forward(received.view(count, 2 * dim), nodes)
