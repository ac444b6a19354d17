import pytest

from tests.builders import write_csv
from tests.experiments.helpers import LOG


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A cache that the tests share, as a user's studies do."""
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def log_file(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("log") / "clicks.csv", LOG)
