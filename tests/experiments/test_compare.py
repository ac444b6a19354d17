import json
from importlib import metadata

import numpy as np
import pytest

import starhop
from starhop.errors import SettingsError
from starhop.experiments import cache
from starhop.testing.logs import log_of, ring_sessions
from tests.builders import SMALL, write_csv

VERSION = metadata.version("starhop")
MODELS = ["sequential-rules", "sequential-rules,steps=1,label=next only", "s-pop"]
LOG = log_of([[*session, session[0]] for session in ring_sessions()])


@pytest.fixture
def compare(tmp_path):
    return lambda models, log=LOG, **options: starhop.compare(
        log, models, cache=tmp_path / "runs", threads=1, **options
    )


@pytest.fixture
def command(cli, tmp_path):
    log = write_csv(tmp_path / "clicks.csv", LOG)
    return lambda *options: cli("compare", log, "--cache", tmp_path / "runs", "--threads", 1, *options)


def test_each_run_equals_training_and_evaluating_alone(compare):
    result = compare(["hogan", "s-pop"], settings={**SMALL, "epochs": 1}, seeds=2, k=[1, 20]).result
    assert [(run["model"], run["seed"]) for run in result["runs"]] == [
        ("hogan", 0),
        ("s-pop", 0),
        ("hogan", 1),
        ("s-pop", 1),
    ]
    options = {"settings": {**SMALL, "epochs": 1}, "holdout": "10%", "threads": 1}
    alone = [
        starhop.evaluate(starhop.train(LOG, "hogan", seed=seed, **options), LOG)["mrr@20"] for seed in (0, 1)
    ]
    hogan = result["models"][0]
    assert [run["mrr@20"] for run in result["runs"][::2]] == alone
    cell = hogan["papers"]["mrr@20"]
    assert (cell["mean"], cell["spread"]) == pytest.approx((np.mean(alone), np.std(alone, ddof=1)))
    assert cell["interval"][0] < cell["mean"] < cell["interval"][1]
    assert (hogan["caveats"], hogan["settings"]["dim"], result["version"]) == (
        ["reconstruction", "fast recipe"],
        16,
        VERSION,
    )


def test_each_model_is_tested_against_the_best_other_with_a_correction(compare):
    rules, next_only, popular = (model["new_items"]["mrr@20"] for model in compare(MODELS).result["models"])
    assert (rules["against"], next_only["against"], popular["against"]) == (
        "next only",
        *["sequential-rules"] * 2,
    )
    assert rules["p"] == 1
    assert 3 * popular["p_uncorrected"] < popular["p"] < 1e-6


def test_an_interrupted_comparison_resumes(compare, monkeypatch):
    trained, train = [], starhop.train

    def watched(data, model, **options):
        trained.append(model)
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(data, model, **options)

    monkeypatch.setattr(starhop, "train", watched)
    with pytest.raises(KeyboardInterrupt):
        compare(MODELS)
    assert [run["reused"] for run in compare(MODELS).result["runs"]] == [True, True, False]
    assert trained == ["sequential-rules", "sequential-rules", "s-pop", "s-pop"]


@pytest.mark.parametrize(
    "change",
    [
        {"log": log_of(ring_sessions())},
        {"holdout": "20%"},
        {"k": 51},
        {"newest": 0.5},
        {"min_count": 2},
        {"settings": {"keep": 3}},
        {"fresh": True},
    ],
)
def test_a_kept_run_is_not_used_for_another_question(compare, change):
    compare(MODELS[:1])
    assert not compare(MODELS[:1], **change).result["runs"][0]["reused"]


def test_a_kept_run_answers_for_any_k_up_to_50_and_any_spelling_of_its_settings(compare):
    compare(["sequential-rules"])
    comparison = compare(["sequential-rules,steps=10"], k=2)
    (run,) = comparison.result["runs"]
    alone = starhop.evaluate(starhop.train(LOG, "sequential-rules", holdout="10%"), LOG, 2)
    assert run["reused"]
    assert [run[name] for name in ("mrr@2", "coverage@2")] == [alone["mrr@2"], alone["coverage@2"]]
    assert comparison.runs[0].ranks["papers"].tolist() == alone.papers.ranks.tolist()


def test_a_change_of_the_source_ends_a_kept_run_unless_a_tag_stands_in(compare, monkeypatch):
    def reused_after_an_edit():
        compare(["s-pop"])
        with monkeypatch.context() as patch:
            patch.setattr(cache, "_code", lambda: "edited")
            return compare(["s-pop"]).result["runs"][0]["reused"]

    assert not reused_after_an_edit()
    monkeypatch.setenv("STARHOP_CACHE_TAG", "mine")
    assert reused_after_an_edit()


def test_a_damaged_kept_run_is_run_again(compare, tmp_path):
    compare(["s-pop"])
    (path,) = (tmp_path / "runs").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert not compare(["s-pop"]).result["runs"][0]["reused"]


def test_one_failed_model_does_not_lose_the_others(command):
    status, out, err = command("--model", "sgnn-hn,learning_rate=1e30,dim=8", "--model", "s-pop", "--json")
    result = json.loads(out)
    assert (status, [model["label"] for model in result["models"]]) == (2, ["s-pop"])
    assert "diverged" in result["runs"][0]["error"]
    assert "1 of 2 runs failed" in err


@pytest.mark.parametrize(
    ("models", "settings", "words"),
    [
        (["s-pop", "s-pop"], {}, "listed twice"),
        (["s-pop", "stan,k=1"], {}, "no setting 'k'"),
        (["stan"], {"dim": 8}, "no setting 'dim'"),
    ],
)
def test_mistakes_are_found_before_anything_is_trained(compare, tmp_path, models, settings, words):
    with pytest.raises(SettingsError, match=words):
        compare(models, settings=settings)
    assert not (tmp_path / "runs").exists()


def test_exported_ranks_give_the_printed_figures(command, tmp_path):
    path = tmp_path / "ranks.jsonl"
    (run,) = json.loads(command("--model", "item-knn", "--ranks", path, "--json")[1])["runs"]
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["target"] for line in lines[:1]] == ring_sessions()[540][1:2]
    assert {line["session"] for line in lines} == set(range(540, 600))
    for view, scores in ("papers", run), ("new_items", run["new_items"]):
        ranks = [line[view]["item-knn"][0] for line in lines if line[view]]
        assert np.mean([100 / rank if rank else 0 for rank in ranks]) == pytest.approx(scores["mrr@20"])
    assert command("--model", "item-knn", "--ranks", tmp_path / "clicks.csv")[0] == 2


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("table", r"a|b_&\x (reconstruction, fast recipe)"),
        ("markdown", r"| a\|b\_\&\\x (reconstruction, fast recipe) |"),
        ("latex", r"a\textbar{}b\_\&\textbackslash{}x (reconstruction, fast recipe) &"),
    ],
)
def test_every_format_marks_reconstructions_keeps_labels_as_text_and_records_its_origin(command, form, name):
    status, out, _ = command(
        "--model", r"pen4rec,dim=8,epochs=1,min_steps=0,label=a|b_&\x", "--model", "s-pop", "--format", form
    )
    assert status == 0
    assert all(
        words in out
        for words in (name, "Coverage@20", f"Starhop {VERSION}, recipe fast, seeds 0", "clicks.csv", "dim=8")
    )
