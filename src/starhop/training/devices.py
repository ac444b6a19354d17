"""Choosing the device and the precision, by features and never by timings, so that runs repeat."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import llvmlite.binding  # Comes with Numba.
import torch

from starhop.errors import TrainingError
from starhop.models.kernels.precision import Precision, onednn_works


def choose_device(name: str) -> torch.device:
    """`auto` passes over a card that this build of PyTorch cannot use. PyTorch itself warns of that."""
    if name == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        problem = "PyTorch finds no CUDA device here. Use --device cpu, or install its CUDA build."
    elif not _build_supports_card():
        major, minor = torch.cuda.get_device_capability()
        problem = (
            f"This build of PyTorch has no kernels for the GPU, whose compute capability is {major}.{minor}. "
            "Use --device cpu, or install a build that has."
        )
    else:
        return torch.device("cuda")
    if name == "cuda":
        raise TrainingError(problem)
    return torch.device("cpu")


def _build_supports_card() -> bool:
    """`torch.cuda.is_available` only counts the cards. A build that names no CUDA target is ROCm's."""
    targets = re.findall(r"(sm|compute)_(\d+)(\d)([af]?)", " ".join(torch.cuda.get_arch_list()))
    card = torch.cuda.get_device_capability()

    def runs(kind: str, major: str, minor: str, suffix: str) -> bool:
        target = int(major), int(minor)
        if suffix == "a":  # For that architecture alone.
            return card == target
        if kind == "compute" and not suffix:  # PTX, which the driver compiles for any later card.
            return card >= target
        return card >= target and card[0] == target[0]

    return not targets or any(runs(*target) for target in targets)


@cache
def fastest_precision(device: torch.device, bfloat16: bool) -> Precision:
    """Emulated, bfloat16 is slower than float32. On AMD, PyTorch's float32 library runs at half its rate."""
    if device.type == "cuda":
        native = bfloat16 and torch.cuda.is_bf16_supported(including_emulation=False)
        return Precision.BFLOAT16 if native else Precision.PLAIN
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return Precision.PLAIN
    features = llvmlite.binding.get_host_cpu_features()
    if bfloat16 and features.get("avx512bf16"):
        return Precision.BFLOAT16
    # Only AMD makes SSE4a.
    suits_onednn = features.get("sse4a") and features.get("avx512f")
    return Precision.ONEDNN if suits_onednn and onednn_works() else Precision.PLAIN


def seed_everything(seed: int, device: torch.device) -> None:
    """Seed the CPU and this device alone, which is quick enough for every step."""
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
def isolated(seed: int, threads: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch and set its threads, then leave both as the calling program had them."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), thread_limit(threads):
        seed_everything(seed, device)
        yield
