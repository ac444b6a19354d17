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
    factor = network.settings.graph_init
    rows = network.new_rows(job.items - (0 if trained is None else len(trained)))
    if not factor or not len(rows):
        return rows
    graph = CoClickGraph.of(job.recent().sessions, job.items)
    length = factor * float(rows.norm(dim=1).mean())
    if trained is None:
        directions = graph_embeddings(graph, rows.shape[1], job.run.seed)
        rows[torch.from_numpy(np.diff(graph.offsets) > 0)] = 0
    else:
        # Two new items with the same neighbours keep their random parts, to tell them apart.
        directions = neighbour_means(graph, trained.cpu().numpy(), len(trained))
    return rows.add_(torch.from_numpy(directions), alpha=length)
