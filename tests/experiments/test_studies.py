import json
import threading
from functools import cache

import numpy as np
import pytest
import torch
from scipy import stats

import starhop
from starhop.api import validation
from starhop.api.model import runtime_of
from starhop.datasets.benchmark import Benchmark
from starhop.errors import SettingsError
from starhop.evaluation.significance import paired_test
from starhop.experiments import runs as run_module
from starhop.experiments import stopwatch
from starhop.experiments.split import Split
from starhop.experiments.studies.declared import CUSTOM, STUDIES
from starhop.experiments.studies.tables import study_tables
from starhop.testing.logs import log_of
from tests.experiments.helpers import LOG, SESSIONS, TINY, TINY_FLAGS

RIVALS = [(name, {}) for name in ("sgnn-hn", "niser-plus", "sr-iem", "csrm")]
SR = ("sgnn-hn", {"join": "none"})
JOINS = [
    ("sgnn-hn", {"join": join, "join_over": over})
    for join in ("average", "attention", "gru", "gating", "concat")
    for over in ("pair", "all")
]
PARTS = {"graph_attention": False}, {"self_attention": False}, {"layers": 0}, {"attention": False}
KS = [5, 10, 20, 30, 40, 50]


def rows_of(models, key=None, values=(None,), **fixed):
    return [(name, own | fixed | ({key: value} if key else {})) for name, own in models for value in values]


def variants(name, *changes):
    return [(name, change) for change in ({}, *changes)]


EXPECTED = {
    "top-k": rows_of([*RIVALS, ("hogan", {})], "k", KS),
    "star": rows_of(
        variants("sgnn-hn", {"propagation": "gated"}, {"propagation": "attention"}), "k", KS, layers=6
    )
    + rows_of([("sgnn-hn", {"layers": 0})], "k", KS),
    "graph-layers": [
        ("sgnn-hn", {"layers": 6, "propagation": way, "graph_layer": layer})
        for way in ("star", "gated")
        for layer in ("gated", "gcn", "gat")
    ],
    "highway": rows_of([RIVALS[0], SR, *JOINS], layers=6),
    "depth": rows_of([RIVALS[0], SR, RIVALS[1]], "layers", range(1, 7)),
    "length": rows_of(RIVALS, "length", range(1, 11)),
    "data-size": rows_of(RIVALS, "newest", [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]),
    "width": rows_of(RIVALS[:1], "dim", [16, 32, 64, 128, 256, 512]),
    "l2": rows_of(RIVALS[:1], "weight_decay", [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3]),
    "cost": rows_of([*RIVALS, ("hogan", {}), ("sr-gnn", {}), ("lessr", {})]),
    "case": rows_of([RIVALS[0], SR], layers=6),
    "convergence": rows_of([("hogan", {}), ("sr-gnn", {}), ("lessr", {})]),
    "hogan-rivals": [
        ("hogan", {}),
        ("niser-plus", {}),
        (
            "hogan",
            {
                "scale": 0,
                "input_length": 0,
                "item_init": 0.05,
                "row_rate": 3,
                "start_global": 2,
                "start_current": 2,
            },
        ),
        *((name, {}) for name in ("sr-gnn", "lessr", "tagnn")),
    ],
    "hogan-parts": variants(
        "hogan",
        *PARTS,
        {key: value for part in PARTS for key, value in part.items()},
        {"target_attention": True},
    ),
    "hogan-depth": rows_of([("hogan", {})], "layers", range(1, 11)),
}
"""Each study's rows, written out apart from its declaration."""


@pytest.fixture
def study(runs):
    def run(name, log=LOG, **options):
        settings = {key: value for key, value in TINY.items() if key != STUDIES[name].axis}
        options = {"settings": settings, "cache": runs, "threads": 1, "progress": False} | options
        return starhop.study(name, log, **options).result

    return run


@cache
def trained(name, newest=1, seed=0, **settings):
    """On the newest share of the first 180 sessions. The last 20 are held out."""
    log = log_of(SESSIONS[180 - round(180 * newest) :])
    options = {"holdout": "20h", "threads": 1, "baselines": False, "progress": False}
    return starhop.train(log, name, settings=TINY | settings, seed=seed, **options), log


def ranking(name, k=20, **settings):
    return starhop.evaluate(*trained(name, **settings), k, progress=False).new_items


def direct(name, k=20, length=None, **settings):
    scored = ranking(name, k, **settings)
    ranks = scored.ranks[np.minimum(scored.examples.lengths, 10) == length] if length else scored.ranks
    hits = ranks[ranks > 0]
    return [100 * total / len(ranks) for total in (len(hits), sum(1 / hits), sum(1 / np.log2(hits + 1)))]


@pytest.mark.parametrize("name", [name for name in STUDIES if name != CUSTOM])
def test_a_study_prints_what_training_and_evaluating_directly_gives(study, name):
    result = study(name)
    table = next(table for table in study_tables(result) if "examples" in table.header)
    expected = [direct(model, **settings) for model, settings in EXPECTED[name]]
    printed = [[float(cell) for cell in row[-6::2]] for row in table.rows]
    np.testing.assert_allclose(printed, expected, atol=0.0051)
    distinct = {
        (model, *(own.items() - {("k", own.get("k")), ("length", own.get("length"))}))
        for model, own in EXPECTED[name]
    }
    assert len(result["runs"]) == len(distinct)
    json.dumps(result, allow_nan=False)


def test_rows_are_tested_against_the_first_model_and_against_the_reference_value(study):
    result = study("depth", models=["sgnn-hn", "sgnn-sr"], vary={"layers": ["1", "6"]}, seeds=2)
    cells = {(row["label"], row["value"]): row["new_items"]["recall"] for row in result["rows"]}

    def hits(**settings):
        return np.mean([100.0 * (ranking("sgnn-hn", seed=seed, **settings).ranks > 0) for seed in (0, 1)], 0)

    assert not {"against_model", "against_value"} & cells["sgnn-hn", 1].keys()
    for kind, rival in ("against_model", {"layers": 6}), ("against_value", {"join": "none", "layers": 1}):
        test, differences = cells["sgnn-sr", 6][kind], hits(join="none", layers=6) - hits(**rival)
        assert test["difference"] == pytest.approx(differences.mean())
        assert test["interval"][0] < test["difference"] < test["interval"][1]
        assert test["p_uncorrected"] == pytest.approx(
            paired_test(differences, ranking("sgnn-hn").examples.sessions)
        )
        assert test["p"] > test["p_uncorrected"]


def test_with_one_seed_the_interval_of_a_difference_agrees_with_its_test(study):
    test = study("star", models=["sgnn-hn", "no-graph"], vary={"k": [20]})["rows"][1]["papers"]["mrr"]
    test, student = test["against_model"], stats.t(19)
    reach = abs(test["difference"]) / student.isf(test["p_uncorrected"] / 2) * student.isf(0.025)
    assert test["interval"] == pytest.approx([test["difference"] - reach, test["difference"] + reach])


def test_studies_and_comparisons_share_their_runs_and_say_what_is_left(study, tmp_path):
    starhop.compare(LOG, ["sgnn-hn"], settings=TINY, cache=tmp_path, threads=1)
    told = []
    result = study("depth", models=["sgnn-hn"], vary={"layers": [1, 2, 3]}, cache=tmp_path, tell=told.append)
    assert [run["reused"] for run in result["runs"]] == [True, False, False]
    assert told[0] == "Runs needed: 3. Finished earlier: 1. To train: 2."
    assert "the rest takes about 0:" in told[1]
    for name in "top-k", "length", "cost":
        assert [run["reused"] for run in study(name, models=["sgnn-hn"], cache=tmp_path)["runs"]] == [True]


def test_a_run_that_another_study_is_training_is_left_to_it(study, tmp_path, monkeypatch):
    begun, may_end, order, measure = threading.Event(), threading.Event(), [], run_module.measure

    def slow(task, *rest):
        order.append(task.config.label)
        if task.config.label == "s-pop":
            begun.set()
            assert may_end.wait(60)
        result = measure(task, *rest)
        may_end.set()
        return result

    monkeypatch.setattr(run_module, "measure", slow)
    options = {"settings": {}, "cache": tmp_path}
    other = threading.Thread(target=lambda: study("cost", models=["s-pop"], **options))
    other.start()
    assert begun.wait(60)
    result = study("length", models=["s-pop", "item-knn"], **options)
    other.join()
    assert order == ["s-pop", "item-knn"]
    assert [run["reused"] for run in result["runs"]] == [True, False]


@pytest.mark.parametrize(("timed", "holdout"), [(True, "20h"), (True, "10%"), (False, "10%")])
def test_the_newest_share_keeps_the_held_out_sessions(timed, holdout):
    whole = Split(log_of(SESSIONS, timed), None, holdout, False, 1)
    part = whole.newest(0.25)
    history = part.history()
    assert [[history.items.ids[row] for row in history.sessions[at]] for at in range(45)] == SESSIONS[135:180]
    assert len(history.sessions) == 45
    assert part.examples["papers"].targets.tolist() == whole.examples["papers"].targets.tolist()


def test_a_benchmark_is_studied_in_the_papers_view_and_shares_multiply(study):
    sessions = LOG.sessions
    data = Benchmark(sessions.take(np.arange(180)), sessions.take(np.arange(180, 200)).examples(), LOG.items)
    result = study(
        "data-size", data, models=["s-pop"], vary={"newest": ["1/2", 1]}, newest="50%", settings={}
    )
    assert (result["view"], [row["training_sessions"] for row in result["rows"]]) == ("papers", [45, 90])


def test_the_curve_has_each_epoch_and_ends_at_the_validation_score(study):
    (row,) = study("convergence", models=["hogan"], settings=TINY | {"epochs": 3})["rows"]
    validation = trained("hogan", epochs=3)[0].facts.validation.figures
    assert [point["epoch"] for point in row["curve"]] == [1, 2, 3]
    assert row["curve"][-1]["mrr@20"] == pytest.approx(validation["mrr@20"])
    assert 0 < row["curve"][0]["cpu_seconds"] < row["curve"][-1]["cpu_seconds"] < row["cpu_seconds"]


def test_the_curve_leaves_out_the_time_spent_on_validation(study, tmp_path, monkeypatch):
    validations, rank_examples = [], validation.rank_examples

    def counted(*arguments, **options):
        validations.append(None)
        return rank_examples(*arguments, **options)

    monkeypatch.setattr(validation, "rank_examples", counted)
    # On these clocks, validation is all that takes time.
    monkeypatch.setattr(stopwatch, "_clocks", lambda: stopwatch.Elapsed(len(validations), len(validations)))
    settings = TINY | {"epochs": 2, "patience": 2}
    (row,) = study("convergence", models=["hogan"], settings=settings, cache=tmp_path)["rows"]
    assert [(point["seconds"], point["cpu_seconds"]) for point in row["curve"]] == [(0, 0), (0, 0)]
    assert row["seconds"] == row["cpu_seconds"] >= 2


def test_the_case_shows_the_gates_of_that_session_alone(study):
    with_highway, without = (row["session"] for row in study("case", example=3)["rows"])
    assert with_highway["clicks"] == without["clicks"] in [session[:-1][-10:] for session in SESSIONS[180:]]
    assert without["items"] == list(dict.fromkeys(without["clicks"]))
    model = trained("sgnn-hn", join="none", layers=6)[0]
    seen = runtime_of(model).predictor.network.layer.seen = []
    model.recommend(without["clicks"])
    for part, name in enumerate(["gates", "attention"]):
        np.testing.assert_allclose(without[name], torch.stack([layer[part] for layer in seen[:6]]), atol=1e-4)
    assert with_highway["gates"] != without["gates"]


def test_any_setting_can_be_varied_beside_a_model_that_lacks_it(cli, log_file, runs):
    models = ["--model", "v-sknn", "--model", "s-pop"]
    status, out, err = cli(
        "study", log_file, "--vary", "neighbours=1, 50", *models, "--cache", runs, "--json"
    )
    result = json.loads(out)
    alone = starhop.evaluate(starhop.train(LOG, "v-sknn", settings={"neighbours": 1}, holdout="10%"), LOG)
    assert (status, result["values"], len(result["rows"]), len(result["runs"])) == (0, [1, 50], 4, 3)
    assert result["rows"][0]["papers"]["mrr"]["mean"] == pytest.approx(alone["mrr@20"])
    assert "Runs needed: 3" in err


def test_a_failed_run_loses_only_its_row(cli, log_file, runs):
    flags = [flag for flag in TINY_FLAGS if "learning_rate" not in flag]
    options = ["--model", "sgnn-hn", "--vary", "learning_rate=1e30,0.03", "--cache", runs]
    status, out, _ = cli("study", "custom", log_file, *options, *flags)
    assert status == 2
    assert "sgnn-hn failed with seed 0 and learning_rate=1e+30" in out
    assert f"{direct('sgnn-hn')[1]:.2f}" in out


def test_with_no_name_the_studies_are_listed(cli):
    status, out, _ = cli("study")
    assert status == 0
    assert all(f"{name} " in out for name in STUDIES)
    assert "Did you mean depth?" in cli("study", "dept", "clicks.csv")[2]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("depth", {"settings": {"layers": 2}}, "varies layers"),
        ("depth", {"vary": {"layer": [1]}}, "Did you mean layers"),
        ("depth", {"vary": {"layers": [1, "1"]}}, "listed twice"),
        ("depth", {"vary": {"layers": [1, "x"]}}, "Bad setting layers"),
        ("depth", {"vary": {"layers": "12"}}, "list of values"),
        ("depth", {"models": ["no-graph"]}, "nothing to vary"),
        ("top-k", {"vary": {"k": ["0"]}}, "whole number"),
        ("star", {"newest": "1/0"}, "share above 0"),
        ("case", {"models": ["hogan"]}, "no star"),
        ("convergence", {"models": ["hogan", "stan"]}, "not learn in epochs"),
        ("custom", {}, "what to vary"),
    ],
)
def test_mistakes_are_found_before_anything_is_trained(study, tmp_path, name, options, words):
    with pytest.raises(SettingsError, match=words):
        study(name, cache=tmp_path / "runs", **options)
    assert not (tmp_path / "runs").exists()
