"""Training in the several processes that `torchrun` starts, on one machine or many."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from starhop.errors import TrainingError
from starhop.support.process_group import ProcessGroup, Value
from starhop.training.devices import choose_device

LONGEST_WAIT = timedelta(minutes=30)
"""For a machine that stops answering. One that dies closes its connections, which the others see at once."""


class _TorchProcessGroup(ProcessGroup):
    def __init__(self) -> None:
        super().__init__()
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    def gather(self, value: Value) -> list[Value]:
        values = [value] * self.size
        with _connected():
            distributed.all_gather_object(values, value)
        return values

    def broadcast(self, value: Value) -> Value:
        values = [value]
        with _connected():
            distributed.broadcast_object_list(values, 0)
        return values[0]

    def all_gather(self, parts: Any) -> None:
        with _connected():
            distributed.all_gather(list(parts), parts[self.rank])


@contextmanager
def joined(device: str) -> Iterator[ProcessGroup]:
    """Meet the other processes at the address that `torchrun` put in the environment."""
    on_gpu = choose_device(device).type == "cuda"
    if on_gpu:
        number = int(os.environ.get("LOCAL_RANK", 0))
        if number >= torch.cuda.device_count():
            raise TrainingError("Each process needs a GPU of its own. Start fewer, or give --device cpu.")
        torch.cuda.set_device(number)
    with _connected():
        distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=LONGEST_WAIT)
    try:
        yield _TorchProcessGroup()
    finally:
        distributed.destroy_process_group()


@contextmanager
def _connected() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise TrainingError(
            f"Another training process died or cannot be reached ({cause}). No model was written. "
            "Start the job again, and it goes on from the last checkpoint."
        ) from error
