"""Training steps, timed alone. Batches are built inside the timing, as in training."""

import time
from collections.abc import Callable

import numpy as np
import torch

from starhop.models.base import Run
from starhop.registry import Spec
from starhop.sessions import Sessions
from starhop.training.candidates import Sampler
from starhop.training.examples import Source
from starhop.training.parallel import in_shards
from starhop.training.plans import BATCH_OF_A_CORE
from starhop.training.rows import EmbeddingTable
from starhop.training.step import Shard, Trainer

WARM_UP_STEPS, TIMED_STEPS = 50, 150


def with_steps(
    use: Callable[[Callable[[int], None]], None], spec: Spec, sessions: Sessions, workers: int = 1
) -> None:
    """Each worker calls `use` with a function that takes so many steps on random examples."""
    settings, network, counts = spec.settings, spec.kind(spec.settings), sessions.counts(0)
    network.initialise()
    trainer = Trainer(network, EmbeddingTable(network.new_rows(len(counts)), network.longest_row))
    trainer.table.means.zero_(), trainer.table.squares.zero_()  # Touches their pages, as a first epoch does.
    source = Source(sessions, settings.max_clicks, torch.device("cpu"))
    sampler = Sampler(counts, settings.negatives, settings.negative_power)
    size, rng = settings.batch_size or workers * BATCH_OF_A_CORE, np.random.default_rng(0)

    def work(shard: Shard) -> None:
        def take(steps: int) -> None:
            for seed in rng.integers(2**31, size=steps).tolist():
                chosen = rng.integers(len(source.ends), size=size)
                trainer.step(source, chosen, sampler, settings.learning_rate, seed, shard)

        use(take)

    in_shards(work, trainer, sampler, size, workers, Run())


def seconds_a_step(spec: Spec, sessions: Sessions, workers: int) -> float:
    """The median."""
    seconds = []

    def timed(take: Callable[[int], None]) -> None:
        for _ in range(WARM_UP_STEPS + TIMED_STEPS):
            started = time.perf_counter()
            take(1)
            seconds.append(time.perf_counter() - started)

    with_steps(timed, spec, sessions, workers)
    return float(np.median(seconds[WARM_UP_STEPS:]))
