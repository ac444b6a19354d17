"""Choosing the device and the precision, by features and never by timings, so that runs repeat."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import llvmlite.binding  # Comes with Numba.
import numpy as np
import torch

from starhop.errors import TrainingError
from starhop.models.parts.crew import second_thread
from starhop.models.parts.dense import Product


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("PyTorch finds no CUDA device here. Use --device cpu, or install its CUDA build.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@cache
def fastest_product(device: torch.device, bfloat16: bool) -> Product:
    """Emulated, bfloat16 is slower than float32. On AMD, PyTorch's float32 library runs at half its rate."""
    if device.type == "cuda":
        native = bfloat16 and torch.cuda.is_bf16_supported(including_emulation=False)
        return Product.BFLOAT16 if native else Product.PLAIN
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return Product.PLAIN
    features = llvmlite.binding.get_host_cpu_features()
    if bfloat16 and features.get("avx512bf16"):
        return Product.BFLOAT16
    # Only AMD makes SSE4a.
    return Product.ONEDNN if features.get("sse4a") and features.get("avx512f") else Product.PLAIN


def seed_everything(seed: int, device: torch.device) -> None:
    """For this device alone, which is quick enough for every step."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def stepping(threads: int, separable: bool) -> Iterator[None]:
    """Set the threads and the memory up for training steps."""
    # Freeing a block of this size makes glibc keep a step's memory, and not hand it back to be zeroed again.
    np.empty(31 * 2**20, np.uint8)
    paired = separable and threads > 1
    each = threads // 2 if paired else threads
    with thread_limit(each), second_thread(each) if paired else nullcontext():
        yield


@contextmanager
def isolated(seed: int, threads: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch and set its threads, then leave both as the calling program had them."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), thread_limit(threads):
        seed_everything(seed, device)
        yield
