import errno
import itertools
import os

import pytest

import starhop
from starhop.store import checkpoints
from starhop.training.step import Trainer
from tests.builders import SMALL, SMALL_FLAGS, TWO_STAGE, write_csv


@pytest.fixture
def steps(monkeypatch):
    """Counts the steps, makes every third due for a checkpoint, and stops the run at `steps.fatal`."""

    def step(*arguments):
        step.taken += 1
        if step.taken == step.fatal:
            raise KeyboardInterrupt
        return real(*arguments)

    real, step.taken, step.fatal, turns = Trainer.step, 0, None, itertools.cycle([False, False, True])
    monkeypatch.setattr(Trainer, "step", step)
    monkeypatch.setattr(checkpoints.Checkpoints, "due", property(lambda self: next(turns)))
    return step


def train(log, folder, name="sgnn-hn", settings=SMALL, **options):
    return starhop.train(log, name, settings=settings, checkpoints=folder, threads=1, **options).save(folder)


@pytest.mark.parametrize(
    ("name", "settings", "share"),
    [
        ("sgnn-hn", {**SMALL, "negatives": 8}, 0.5),
        ("sgnn-hn", {**SMALL, "epochs": 4, "patience": 3}, 0.7),
        ("csrm", {**SMALL, "epochs": 2, "hidden": 8}, 0.3),
        ("starhop", {**TWO_STAGE, "epochs": 3, "learning_rate": 1e-3, "ranker_share": 0.4}, 0.8),
    ],
)
def test_a_killed_run_ends_with_the_model_of_an_unbroken_one(
    ring_log, tmp_path, steps, name, settings, share
):
    unbroken, total = train(ring_log, tmp_path / "unbroken", name, settings), steps.taken
    steps.taken, steps.fatal = 0, round(share * total)
    with pytest.raises(KeyboardInterrupt):
        train(ring_log, tmp_path / "killed", name, settings)
    assert train(ring_log, tmp_path / "killed", name, settings) == unbroken
    assert steps.taken <= total + 6
    assert not (tmp_path / "killed" / checkpoints.FOLDER).exists()


@pytest.mark.parametrize("change", ["seed", "damage"])
def test_another_runs_checkpoint_or_a_damaged_one_is_not_used(ring_log, tmp_path, steps, change):
    steps.fatal = 20
    with pytest.raises(KeyboardInterrupt):
        train(ring_log, tmp_path / "killed", seed=int(change == "seed"))
    (path,) = (tmp_path / "killed" / checkpoints.FOLDER).iterdir()
    if change == "damage":
        os.truncate(path, 5000)
    assert train(ring_log, tmp_path / "killed") == train(ring_log, tmp_path / "unbroken")


def test_a_full_disk_is_a_clear_error_and_harms_no_earlier_model(
    cli, ring_log, ring_model, tmp_path, monkeypatch
):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder, version = tmp_path / "model", ring_model.save(tmp_path / "model")
    monkeypatch.setattr(os, "fsync", full)
    status, _, err = cli(
        "train",
        write_csv(tmp_path / "log.csv", ring_log),
        "-o",
        folder,
        *SMALL_FLAGS,
        "--checkpoint-seconds=0",
    )
    assert (status, "checkpoint" in err, "No space left" in err) == (2, True, True)
    assert starhop.load(folder).version == version
    assert not list((folder / checkpoints.FOLDER).iterdir())


def test_a_save_spares_the_checkpoint_of_another_run_for_a_week(ring_log, ring_model, tmp_path, steps):
    steps.fatal = 20
    with pytest.raises(KeyboardInterrupt):
        train(ring_log, tmp_path, seed=1)
    (path,) = (tmp_path / checkpoints.FOLDER).iterdir()
    ring_model.save(tmp_path)
    train(ring_log, tmp_path)
    assert list(path.parent.iterdir()) == [path]
    os.utime(path, (0, 0))
    train(ring_log, tmp_path, "s-pop", {})
    assert not path.parent.exists()
