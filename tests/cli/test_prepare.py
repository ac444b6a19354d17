import json

import pytest

from starhop.datasets.benchmark import read_benchmark
from tests.logs.helpers import run_command, write

ROWS = ["session,item,time"] + [
    f"{day},{item},2025-11-0{day} 10:00:0{click}"
    for day in (1, 2, 3, 4, 9)
    for click, item in enumerate("zyx")
]


def test_the_folder_is_a_benchmark(tmp_path, capsys):
    folder = tmp_path / "new" / "folder"
    status, out, _ = run_command(
        capsys, "prepare", write(tmp_path, ROWS), "-o", folder, "--fraction", "1/2", "--json"
    )
    assert (status, json.loads(out)["training_examples"]) == (0, 4)
    benchmark = read_benchmark(folder)
    assert benchmark.sessions.clicks.tolist() == [0, 1, 2] * 2
    assert (benchmark.test.targets.tolist(), benchmark.test.lengths.tolist()) == ([2, 1], [2, 1])
    assert json.loads((folder / "preparation.json").read_text())["item_ids"] == {"1": "z", "2": "y", "3": "x"}


def test_the_summary_names_the_protocol(tmp_path, capsys):
    _, out, _ = run_command(capsys, "prepare", write(tmp_path, ROWS), "-o", tmp_path / "out")
    assert "yoochoose protocol.\nTraining: 4 sessions, 8 examples, 3 items" in out


@pytest.mark.parametrize(
    ("output", "fraction", "message"),
    [
        ("", "1", "not empty"),
        ("log.csv", "1", "not empty"),
        ("log.csv/out", "1", "Cannot write"),
        ("out", "0.25", "1/64"),
    ],
)
def test_a_refusal_touches_nothing(tmp_path, capsys, output, fraction, message):
    path = write(tmp_path, ROWS)
    status, _, err = run_command(capsys, "prepare", path, "-o", tmp_path / output, "--fraction", fraction)
    assert (status, message in err) == (2, True)
    assert (list(tmp_path.iterdir()), path.read_text().splitlines()) == ([path], ROWS)
