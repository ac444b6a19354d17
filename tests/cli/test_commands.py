import json
import subprocess
import sys

import pytest

import starhop
from starhop.registry import MODELS
from starhop.testing.logs import RING, log_of
from starhop.training.step import Trainer
from tests.builders import SMALL_FLAGS, write_csv

METRICS = {"examples", "recall@20", "mrr@20", "ndcg@20", "precision@20", "coverage@20"}


@pytest.fixture
def clicks(ring_log, tmp_path):
    return write_csv(tmp_path / "clicks.csv", ring_log)


@pytest.fixture
def folder(ring_model, tmp_path):
    ring_model.save(tmp_path / "model")
    return tmp_path / "model"


def test_from_a_log_to_recommendations(cli, clicks, tmp_path):
    folder = tmp_path / "new" / "model"
    options = "--model", "sgnn-hn", "--holdout", "10%", "--threads", 1, *SMALL_FLAGS
    status, out, _ = cli("train", clicks, "-o", folder, *options, "--json")
    trained = json.loads(out)
    assert (status, trained["model"], set(trained["validation"])) == (0, "sgnn-hn", METRICS)
    assert trained["examples_by_process"] == [trained["trained"]["clicks"] - 540]
    assert trained["seconds"] > 0

    scores = json.loads(cli("evaluate", folder, clicks, "-k", 20, "-k", 1, "--json")[1])
    assert set(scores) >= METRICS <= set(scores["new_items"])
    assert scores["new_items"]["recall@1"] > 90

    answer = json.loads(cli("recommend", folder, "007", "?", "7", "-k", 2, "--exclude", "0", "--json")[1])
    assert (answer["items"][0]["id"], len(answer["items"]), answer["unknown"], answer["fallback"]) == (
        "7.0",
        2,
        ["?"],
        False,
    )


def test_tables_show_the_baselines_and_the_served_view_first(cli, clicks, tmp_path):
    out = cli("train", clicks, "-o", tmp_path / "m", "--model", "item-knn", "--holdout", "1d")[1]
    assert all(name in out for name in ("item-knn", "s-pop", "v-sknn", "new items only"))
    out = cli("evaluate", tmp_path / "m", clicks)[1]
    assert out.index("new items") < out.index("papers")


def test_ids_are_printed_as_text(cli, tmp_path):
    starhop.train(log_of([["a", "[bold]:smile:[/x]", "\x1b[2J"]] * 12), "sequential-rules").save(tmp_path)
    out = cli("recommend", tmp_path, "a")[1]
    assert "[bold]:smile:[/x]" in out
    assert r"\x1b[2J" in out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no clicks"),
        ("session_id,item_id,timestamp\n", "no clicks"),
        ("session_id,colour,timestamp\ns1,red,2026-03-13 09:00:00\n", "--item"),
        ("session_id,item_id\ns1,a\ns1,b\n", "too small to split"),
    ],
)
def test_a_log_that_cannot_be_trained_on_names_the_cause(cli, tmp_path, content, words):
    (tmp_path / "log.csv").write_text(content)
    status, out, err = cli("train", tmp_path / "log.csv", "-o", tmp_path / "model", "--json")
    assert (status, (tmp_path / "model").exists()) == (2, False)
    assert words in err
    assert words in json.loads(out)["error"]


def test_a_wrong_option_gives_json_too(cli):
    status, out, err = cli("train", "--no-such-option", "--json")
    assert (status, "Usage" in err, "--no-such-option" in json.loads(out)["error"]) == (2, True, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--set", "colour=red"], "no setting 'colour'"),
        (["--set", "dim"], "KEY=VALUE"),
        (["--model", "best"], "no model"),
    ],
)
def test_a_bad_option_exits_with_2(cli, clicks, tmp_path, options, words):
    status, _, err = cli("train", clicks, "-o", tmp_path / "model", *options)
    assert status == 2
    assert words in err


def test_a_wrong_output_folder_is_refused_before_the_log_is_read(cli, clicks, tmp_path):
    status, _, err = cli("train", "missing.csv", "-o", tmp_path)
    assert status == 2
    assert "clicks.csv" in err


def test_ctrl_c_leaves_the_earlier_model(cli, clicks, folder, ring_model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "step", interrupt)
    assert cli("train", clicks, "-o", folder)[0] == 130
    assert starhop.load(folder).recommend(RING[:2]) == ring_model.recommend(RING[:2])


def test_a_damaged_model_exits_with_2(cli, folder):
    next(folder.glob("arrays-*")).write_bytes(b"half a file")
    status, _, err = cli("recommend", folder, "7")
    assert status == 2
    assert "damaged" in err


def test_models_lists_every_model_and_explains_every_setting(cli):
    described = {model["name"]: model for model in json.loads(cli("models", "--json")[1])["models"]}
    assert list(described) == list(MODELS)
    assert {name for name, model in described.items() if model["reconstruction"]} == {"hogan", "pen4rec"}
    assert all(
        setting["description"] for model in described.values() for setting in model["settings"].values()
    )
    assert described["sgnn-hn"]["settings"]["layers"]["paper"] == 6
    assert "(reconstruction)" in cli("models")[1]
    assert "High-order layers" in cli("models", "hogan")[1]


def test_the_demo_learns_its_simulated_shop(cli):
    result = json.loads(cli("demo", "--json")[1])
    assert result["evaluation"]["new_items"]["recall@20"] > 60
    assert result["examples"][0]["items"][0]["id"] == "Nordic Coffee Grinder"
    assert result["launch"]["items"][0]["id"] == "Solar Camping Lantern"


def test_help_imports_no_numeric_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "starhop", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "recommend" in run.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "numba", "duckdb", "scipy"}
