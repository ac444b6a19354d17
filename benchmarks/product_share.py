"""The share of the machine's rate of matrix products that SGNN-HN's training steps reach.

python benchmarks/product_share.py BENCHMARK_FOLDER
"""

import argparse
import time
from pathlib import Path
from unittest import mock

import torch
from steps import seconds_a_step, with_steps

from starhop.datasets.benchmark import read_benchmark
from starhop.history.history import training_history
from starhop.models.kernels.precision import Precision
from starhop.registry import Spec, specify
from starhop.sessions import Sessions
from starhop.training.devices import fastest_precision, thread_limit

SIZE, COUNTED_STEPS = 2048, 20


def peak_rate(precision: Precision, threads: int) -> float:
    """The best of several large square products, in operations a second."""
    matrix, best = torch.randn(SIZE, SIZE).to(precision.dtype), float("inf")
    with thread_limit(threads):
        for _ in range(20):
            started = time.perf_counter()
            precision.times(matrix, matrix)
            best = min(best, time.perf_counter() - started)
    return 2 * SIZE**3 / best


def operations_a_step(spec: Spec, sessions: Sessions) -> float:
    """Counted by PyTorch's profiler on plain float32 products, so the padding of nodes does not count."""
    with (
        mock.patch("starhop.training.step.fastest_precision", return_value=Precision.PLAIN),
        torch.profiler.profile(with_flops=True) as profile,
    ):
        with_steps(lambda take: take(COUNTED_STEPS), spec, sessions)
    return (
        sum(one.flops for one in profile.key_averages() if one.key in ("aten::mm", "aten::addmm"))
        / COUNTED_STEPS
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sessions = training_history(read_benchmark(parser.parse_args().data), None, 1).sessions
    operations = operations_a_step(specify("sgnn-hn"), sessions)
    print(f"A worker's step has {operations / 1e9:.2f} GFLOP of products.")
    for bfloat16, threads in (True, 1), (True, 2), (False, 1), (False, 2):
        precision = fastest_precision(torch.device("cpu"), bfloat16)
        seconds = seconds_a_step(specify("sgnn-hn", settings={"bfloat16": bfloat16}), sessions, threads)
        peak, rate = peak_rate(precision, threads), threads * operations / seconds
        print(
            f"{precision.value}, {threads} thread(s): {1000 * seconds:.1f} ms a step, "
            f"{rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {rate / peak:.0%}; "
            f"PyTorch's own float32 peaks at {peak_rate(Precision.PLAIN, threads) / 1e9:.0f}"
        )


if __name__ == "__main__":
    main()
