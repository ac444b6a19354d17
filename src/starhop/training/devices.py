"""Choosing the device and the precision, by features and never by timings, so that runs repeat."""

from collections.abc import Iterator
from contextlib import contextmanager

import llvmlite.binding  # Comes with Numba.
import torch

from starhop.errors import TrainingError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("PyTorch finds no CUDA device here. Use --device cpu, or install its CUDA build.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 products run in hardware. Emulated, they are slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(llvmlite.binding.get_host_cpu_features().get("avx512bf16"))


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def isolated(seed: int, threads: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch and set its threads, then leave both as the calling program had them."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), thread_limit(threads):
        torch.manual_seed(seed)
        yield
