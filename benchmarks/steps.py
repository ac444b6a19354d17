"""Training steps, timed alone. Batches are built inside the timing, as in training."""

import time
from collections.abc import Callable

import torch

from starhop.registry import Spec
from starhop.sessions import Sessions
from starhop.support.process_group import ProcessGroup
from starhop.training.candidates import Sampler
from starhop.training.devices import stepping
from starhop.training.examples import Source
from starhop.training.rows import EmbeddingTable
from starhop.training.step import Trainer

WARM_UP_STEPS, TIMED_STEPS = 50, 150


def stepper(spec: Spec, sessions: Sessions) -> Callable[[int], None]:
    """A function that takes so many steps on random examples."""
    settings, network, counts, cpu = (
        spec.settings,
        spec.kind(spec.settings),
        sessions.counts(0),
        torch.device("cpu"),
    )
    network.initialise()
    trainer = Trainer(network, EmbeddingTable(network.new_rows(len(counts)), network.longest_row))
    trainer.table.means.zero_(), trainer.table.squares.zero_()  # Touches their pages, as a first epoch does.
    source = Source(sessions, settings.max_clicks, cpu)
    sampler = Sampler(counts, settings.negatives, settings.negative_power, cpu)

    def take(steps: int) -> None:
        for seed in torch.randint(2**31, (steps,)).tolist():
            chosen = torch.randint(len(source.ends), (settings.batch_size,))
            trainer.step(source, chosen, sampler, settings.learning_rate, seed, ProcessGroup())

    return take


def seconds_a_step(spec: Spec, sessions: Sessions, threads: int) -> float:
    take = stepper(spec, sessions)
    with stepping(threads, spec.kind(spec.settings).separable):
        take(WARM_UP_STEPS)
        started = time.perf_counter()
        take(TIMED_STEPS)
        return (time.perf_counter() - started) / TIMED_STEPS
