from typing import Any

import typer
from typer.testing import CliRunner

from starhop.cli.log_options import with_log_options
from starhop.logs.read import read_log
from tests.logs.helpers import lines, write


def test_a_command_gets_only_the_options_that_were_given():
    app, calls = typer.Typer(), []

    @app.command()
    @with_log_options
    def command(path: str, seed: int = 0, *, reading: dict[str, Any]) -> None:
        calls.append((path, seed, reading))

    CliRunner().invoke(app, ["log.csv", "--time-format", "excel", "--seed", "3", "--query", ""])
    assert calls == [("log.csv", 3, {"time_format": "excel", "query": ""})]


def test_remarks(tmp_path):
    assert read_log(write(tmp_path, lines())).remarks() == []
    dropped, note = read_log(write(tmp_path, [*lines(header="user,item,time"), "a,,", "a,b,"])).remarks()
    assert dropped == "Dropped 2 of 9 rows (empty item: 1; empty time: 1)."
    assert "--gap" in note
