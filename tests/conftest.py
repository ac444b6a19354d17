import sys

import pytest
import torch

import starhop
from starhop.cli.main import main
from starhop.testing.logs import log_of, ring_sessions
from tests.support import SMALL

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def ring_log():
    return log_of(ring_sessions())


@pytest.fixture(scope="session")
def ring_model(ring_log):
    return starhop.train(ring_log, "sgnn-hn", settings=SMALL, holdout="10%", threads=1)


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
