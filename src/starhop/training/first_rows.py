"""The embeddings that items start training with."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.graphs.co_clicks import CoClickGraph
from starhop.graphs.embedding import graph_embeddings, neighbour_means
from starhop.models.base import Job
from starhop.models.network import Network


def first_rows(network: Network[Any], job: Job, trained: Tensor | None = None) -> Tensor:
    """For the items after the `trained` ones. With `graph_init`, each starts near its co-clicked items."""
    rows, factor = (
        network.new_rows(job.items - (0 if trained is None else len(trained))),
        network.settings.graph_init,
    )
    if not factor or not len(rows):
        return rows
    graph = CoClickGraph.of(job.recent().sessions, job.items)
    if trained is None:
        directions = graph_embeddings(graph, rows.shape[1], job.run.seed)
    else:
        directions = neighbour_means(graph, trained.cpu().numpy(), len(trained))
    length = float(rows.norm(dim=1).mean())
    if trained is None:
        rows[torch.from_numpy(np.diff(graph.offsets) > 0)] = 0
    # Two new items with the same neighbours keep their random parts, to tell them apart.
    return rows.add_(torch.from_numpy(directions), alpha=factor * length)
