"""A trainer's whole state as arrays, for checkpoints and for going back to the best epoch."""

from typing import Any

import numpy as np
import torch
from torch import nn

from starhop.arrays import Array, under, within
from starhop.models.base import Arrays
from starhop.models.network import Network
from starhop.training.rows import TABLES
from starhop.training.step import Trainer


def state_of(trainer: Trainer) -> dict[str, Array]:
    """The weights, embeddings and Adam's moments. On the CPU, the arrays share the trainer's memory."""
    arrays = {name: tensor.cpu().numpy() for name, tensor in _tensors(trainer).items()}
    return arrays | under("weights", weights_of(trainer.network)) | {"steps": np.array(trainer.table.steps)}


def load_state(trainer: Trainer, arrays: Arrays) -> None:
    load_weights(trainer.network, within(arrays, "weights"))
    trainer.network.to(trainer.device)
    for name, tensor in _tensors(trainer).items():
        tensor.copy_(torch.from_numpy(arrays[name]))
    trainer.table.steps = int(arrays["steps"])


def _tensors(trainer: Trainer) -> dict[str, torch.Tensor]:
    moments = {
        f"adam.{name}.{at}": one
        for name, own in trainer.optimiser.state.items()
        for at, one in enumerate(own)
    }
    return {name: getattr(trainer.table, name) for name in TABLES} | moments


def weights_of(network: Network[Any]) -> dict[str, Array]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: Network[Any], arrays: Arrays) -> None:
    """A new network cannot know the shape of a precomputed buffer, or whether the data calls for a weight."""
    weights, buffers = (
        {name: torch.tensor(values) for name, values in arrays.items()},
        dict(network.named_buffers()),
    )
    for name, values in weights.items():
        path, _, attribute = name.rpartition(".")
        if name in buffers:
            setattr(network.get_submodule(path), attribute, values)
        elif not path and getattr(network, attribute, False) is None:
            setattr(network, attribute, nn.Parameter(values))
    network.load_state_dict(weights)
