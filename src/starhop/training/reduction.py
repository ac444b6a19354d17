"""Sums a step's gradients over the workers of one machine, and over the machines."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Ints
from starhop.graphs.batch import Edges
from starhop.graphs.transfer import uploaded
from starhop.models.parts.sparse import weighted_sum
from starhop.support.process_group import ProcessGroup
from starhop.support.workers import Worker, shared_zeros
from starhop.training.candidates import distinct
from starhop.training.gradients import Gradients


class Reduction:
    """Each worker of each machine has a slot for its gradients, in memory that a machine's workers share.

    All sum them in one order, so their weights stay equal, and a run repeats.
    """

    def __init__(
        self, processes: ProcessGroup, workers: int, weights: Sequence[Tensor], rows: Tensor, most_items: int
    ) -> None:
        def slots(*shape: int) -> Tensor:
            shape = processes.size, workers, *shape
            return torch.from_numpy(shared_zeros(*shape)) if rows.is_cpu else rows.new_zeros(shape)

        self._processes = processes
        self._dense = slots(1 + sum(1 + weight.numel() for weight in weights))
        """The loss, whether each weight took part, and their gradients."""
        self._items = slots(1 + most_items).view(torch.int32)
        """Their number comes first."""
        self._rows = slots(most_items, rows.shape[1])

    def summed(self, own: Gradients, weights: Sequence[Tensor], worker: Worker) -> Gradients:
        """With only the items that this worker updates. All must `wait` before the next call."""
        slot, count = (self._processes.rank, worker.rank), len(own.items)
        parts = [own.loss, own.loss.new_tensor([grad is not None for grad in own.weights])]
        parts += [
            torch.zeros_like(one) if grad is None else grad
            for one, grad in zip(weights, own.weights, strict=True)
        ]
        sizes = [part.numel() for part in parts]
        torch.cat([part.flatten() for part in parts], out=self._dense[slot][: sum(sizes)])
        self._items[slot][: 1 + count] = torch.from_numpy(np.append(count, own.items))
        self._rows[slot][:count] = own.rows
        worker.wait()
        if self._processes.size > 1:
            if not worker.rank:
                self._exchange()
            worker.wait()
        first, *others = self._dense.flatten(0, 1)[:, : sum(sizes)]
        loss, users, *totals = torch.split(sum(others, first), sizes)
        grads = [
            total.view(one.shape) if used else None
            for total, one, used in zip(totals, weights, users.tolist(), strict=True)
        ]
        return Gradients(loss[0], *self._own_rows(worker), grads)

    def _exchange(self) -> None:
        """Fill the other machines' slots."""
        for worker in range(self._dense.shape[1]):
            self._processes.all_gather(self._dense[:, worker])
            self._processes.all_gather(self._items[:, worker])
            self._processes.all_gather(self._rows[:, worker, : int(self._items[:, worker, 0].max())])

    def _own_rows(self, worker: Worker) -> tuple[Ints, Tensor]:
        slots, rows = self._items.flatten(0, 1).cpu().numpy(), self._rows.flatten(0, 2)
        sources = [np.flatnonzero(slot[1 : 1 + slot[0]] % worker.size == worker.rank) for slot in slots]
        items, places = distinct(
            np.concatenate([slot[1 + own] for slot, own in zip(slots, sources, strict=True)], dtype=np.int64)
        )
        flat = np.concatenate([own + at * self._rows.shape[2] for at, own in enumerate(sources)])
        edges = Edges(uploaded(flat, rows.device), uploaded(places, rows.device), len(items))
        return items, weighted_sum(rows, edges, rows.new_ones(len(flat)))
