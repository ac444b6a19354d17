"""Forked workers."""

import os
import signal

import numpy as np
import psutil
import pytest
import torch

from starhop.errors import TrainingError
from starhop.models.base import Job, Run
from starhop.registry import specify
from starhop.store.checkpoints import Checkpoints
from starhop.support.workers import CAN_FORK, in_workers, shared_zeros
from starhop.training import parallel
from starhop.training.step import Trainer
from tests.builders import SMALL

pytestmark = pytest.mark.skipif(not CAN_FORK or torch.cuda.is_available(), reason="no workers here")


@pytest.fixture
def counts(monkeypatch):
    """The workers of each epoch. The small log gets them too."""
    found = []
    monkeypatch.setattr(parallel, "_FEWEST_EXAMPLES", 0)
    monkeypatch.setattr(
        parallel, "in_workers", lambda work, count: (found.append(count), in_workers(work, count))
    )
    return found


def rows_after(log, name, threads, checkpoints=None, **settings):
    settings = {
        **SMALL,
        "epochs": 1,
        "batch_size": 250,
        "learning_rate": 0.003,
        "bfloat16": False,
        **settings,
    }
    model = specify(name, settings=settings).build()
    model.fit(Job(log.sessions, Run(threads=threads, checkpoints=checkpoints), None))
    return model.rows


@pytest.mark.parametrize("threads", [2, 3])
@pytest.mark.parametrize("name", ["sgnn-hn", "hogan"])
def test_workers_learn_what_one_process_does(ring_log, counts, name, threads):
    alone, together = (rows_after(ring_log, name, count, dropout=0, negatives=0) for count in (1, threads))
    assert counts == [1, threads]
    assert (alone - together).norm() < 0.01 * alone.norm()


@pytest.mark.parametrize("name", ["sgnn-hn", "hcrnn", "lessr"])
def test_a_run_repeats_also_from_a_checkpoint(ring_log, counts, name, tmp_path, monkeypatch):
    whole = rows_after(ring_log, name, 2, negatives=8)
    step = Trainer.step

    def stop_midway(trainer, *arguments):
        if trainer.table.steps == 3:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    monkeypatch.setattr(Checkpoints, "due", True)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", stop_midway)
        with pytest.raises(KeyboardInterrupt):
            rows_after(ring_log, name, 2, Checkpoints(tmp_path, "key"), negatives=8)
    assert Checkpoints(tmp_path, "key").load(0)["place"][0] == 3
    assert torch.equal(rows_after(ring_log, name, 2, Checkpoints(tmp_path, "key"), negatives=8), whole)
    assert counts == [2, 2, 2]


@pytest.mark.parametrize(
    ("name", "settings"), [("csrm", {}), ("stamp", {"clip_norm": 1}), ("stamp", {"batch_size": 100})]
)
def test_a_memory_clipping_or_a_small_batch_keeps_to_one_process(ring_log, counts, name, settings):
    rows_after(ring_log, name, 2, **settings)
    assert counts == [1]


def test_no_worker_passes_the_barrier_before_all_have_reached_it():
    written, seen = shared_zeros(3), []

    def work(worker):
        for turn in range(1, 200):
            written[worker.rank] = turn
            worker.wait()
            seen.append(np.array_equal(written, [turn] * 3))
            worker.wait()

    in_workers(work, 3)
    assert seen == [True] * 199


@pytest.mark.parametrize(
    ("fault", "message"),
    [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os.kill(os.getpid(), signal.SIGKILL), "process died")],
)
def test_a_workers_failure_is_raised_and_leaves_no_process(fault, message):
    before = psutil.Process().children()

    def work(worker):
        if worker.rank == 1:
            fault()
        worker.wait()

    with pytest.raises(TrainingError, match=message):
        in_workers(work, 3)
    assert psutil.Process().children() == before
