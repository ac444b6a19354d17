import os
import sys

import pytest
import torch

import starhop
from starhop.cli.main import main
from starhop.datasets.shop import write_shop, write_shop_items
from starhop.testing.logs import log_of, ring_sessions
from tests.builders import SMALL, TWO_STAGE

# The tests run in two processes, so each keeps to one core. The commands that they start inherit this.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def ring_log():
    return log_of(ring_sessions())


@pytest.fixture(scope="session")
def ring_model(ring_log):
    return starhop.train(ring_log, "sgnn-hn", settings=SMALL, holdout="10%", threads=1)


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    write_shop(path, 4000)
    return path


@pytest.fixture(scope="session")
def shop(shop_file):
    return starhop.read_log(shop_file)


@pytest.fixture(scope="session")
def shop_folder(shop, tmp_path_factory):
    """The default model with its ranker, saved. Tests must not change it."""
    folder = tmp_path_factory.mktemp("model")
    starhop.train(shop, settings=TWO_STAGE, holdout="10%", threads=1).save(folder)
    return folder


@pytest.fixture(scope="session")
def items_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "items.csv"
    write_shop_items(path)
    return path


@pytest.fixture(scope="session")
def typed_shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "typed.csv"
    write_shop(path, 4000, events=True)
    return starhop.read_log(path)


@pytest.fixture(scope="session")
def full_folder(typed_shop, items_file, tmp_path_factory):
    """The default model, trained with event types and a catalogue. Tests must not change it."""
    folder = tmp_path_factory.mktemp("model")
    settings = TWO_STAGE | {"dim": 32, "epochs": 2}  # A smaller network loses to V-SKNN on this log.
    items = starhop.read_items(items_file, columns={"group": "none"})
    starhop.train(typed_shop, settings=settings, items=items, holdout="10%", threads=1).save(folder)
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["starhop", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run
