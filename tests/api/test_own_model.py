"""Runs the tutorial in docs/models.md."""

import re
import shlex
from pathlib import Path

import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.errors import ModelFolderError, SettingsError
from tests.builders import SMALL, SMALL_FLAGS, write_csv

PAGE = (Path(__file__).parents[2] / "docs/models.md").read_text()
FIRST, SUITE, SECOND = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
MODEL = f"{FIRST}\n\n{SECOND}"
(COMMANDS,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
CODE = "my_model.py:Fading"
_suite = {}
exec(SUITE, _suite)


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "my_model.py").write_text(MODEL)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder


class TestTheTutorialsSuite(_suite["TestFading"]):
    pass


class TestTheModelWithItsOwnTableAndLoss(_suite["TestFading"]):
    model = "my_model.py:WithCategories"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("import torch\n", "import torch(\n", "'(' was never closed|invalid syntax"),
        ("import torch\n", "import torhc\n", "ModuleNotFoundError"),
        ("clicks = take(unit(nodes),", "clicks = take(unit(nodes.absent),", "in forward: AttributeError"),
    ],
)
@pytest.mark.parametrize("command", [["train", "-o", "broken"], ["compare", "--cache=runs"]])
def test_an_error_in_the_users_file_is_shown_with_its_line(cli, ring_log, tmp_path, command, old, new, words):
    (tmp_path / "bad.py").write_text(FIRST.replace(old, new))
    line = FIRST[: FIRST.index(old)].count("\n") + 1
    status, _, err = cli(
        *command, write_csv(tmp_path / "log.csv", ring_log), "--model", tmp_path / "bad.py:Fading"
    )
    assert status == 2
    assert f"bad.py, line {line}" in err
    assert new.strip() in err
    assert any(one in err for one in words.split("|"))


def test_the_tutorials_commands(cli, home, ring_log):
    write_csv(home / "clicks.csv", ring_log)
    more = {"train": [*SMALL_FLAGS, "--threads=1"], "compare": [*SMALL_FLAGS, "--threads=1", "--cache=runs"]}
    for line in COMMANDS.splitlines():
        _, command, *arguments = shlex.split(line)
        status, _, err = cli(command, *arguments, *more.get(command, []))
        assert status == 0, err
    assert starhop.load("model", code=CODE).facts.settings["fade"] == 2


def test_the_extra_loss_takes_part_in_training(ring_log):
    def length(penalty):
        model = starhop.train(ring_log, CODE, settings={**SMALL, "penalty": penalty}, threads=1)
        return runtime_of(model).builder.predictor.rows.norm()

    assert length(10) < length(0)


@pytest.mark.parametrize("as_first_stage", [False, True])
def test_loading_runs_no_code_unless_the_caller_names_it(ring_log, tmp_path, monkeypatch, as_first_stage):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_model.py").write_text(MODEL + "\nopen('ran', 'w').close()\n")
    code = str(tmp_path / CODE)
    name, settings = ("starhop", {**SMALL, "network": code}) if as_first_stage else (code, SMALL)
    starhop.train(ring_log, name, settings=settings, threads=1).save("model")
    assert str(tmp_path) not in Path("model/manifest.json").read_text()
    Path("ran").unlink()
    with pytest.raises(ModelFolderError, match=f"{CODE}.*--code"):
        starhop.load("model")
    assert not Path("ran").exists()
    assert starhop.load("model", code=CODE).recommend(["007"]).items[0].id == "7"


@pytest.mark.parametrize(
    ("name", "words"), [("absent.py:Fading", "no Python file"), ("my_model.py:torch", "no class 'torch'")]
)
def test_a_wrong_file_or_class_is_named(ring_log, name, words):
    with pytest.raises(SettingsError, match=words):
        starhop.train(ring_log, name)
