import json
from dataclasses import replace

import numpy as np
import pytest

import starhop
from starhop.errors import LogError, SettingsError
from starhop.experiments import measuring
from starhop.experiments.stopwatch import Elapsed
from starhop.testing.logs import log_of
from tests.experiments.helpers import LAUNCH, SESSIONS


@pytest.fixture
def compare(tmp_path):
    return lambda log=LAUNCH, models=("item-knn",), **options: starhop.compare(
        log, models, cache=tmp_path / "runs", threads=1, **options
    )


@pytest.fixture
def trained(monkeypatch):
    """The name of each model that is trained, and whether with a live ranker."""
    calls, train = [], starhop.train

    def watched(data, model, **options):
        calls.append((model, options.get("live", True)))
        return train(data, model, **options)

    monkeypatch.setattr(starhop, "train", watched)
    return calls


def test_a_live_run_equals_training_and_replaying_alone(compare):
    comparison, model = compare(live=True), starhop.train(LAUNCH, "item-knn", holdout="10%", threads=1)
    ranks, alone = comparison.runs[0].ranks, starhop.evaluate(model, LAUNCH, live=True)
    assert ranks["papers"].tolist() == alone.papers.ranks.tolist()
    assert ranks["new_items"].tolist() == alone.new_items.ranks.tolist()
    assert comparison.result["runs"][0]["validation_live"] == model.facts.validation.live
    assert (comparison.result["live"], compare().result["live"]) == (True, False)


def test_the_baselines_list_a_new_item_from_its_first_clicks_and_are_tested_like_any_model(compare, tmp_path):
    comparison = compare(live=True)
    comparison.write_ranks(tmp_path / "ranks.jsonl")
    lines = map(json.loads, (tmp_path / "ranks.jsonl").read_text().splitlines())
    first, *_, last = (line["new_items"] for line in lines if line["target"] == "novelty")
    assert first == {"item-knn": [None], "live-popularity": [None], "live-steps": [None]}
    assert last["live-popularity"] == [1]
    _, popularity, steps = (model["new_items"]["recall@20"] for model in comparison.result["models"])
    assert popularity["interval"][0] < popularity["mean"] < popularity["interval"][1] < steps["mean"]
    assert popularity["p"] < 0.05


def test_only_live_runs_fit_a_live_ranker_and_a_baseline_is_replayed_once_for_all_seeds(compare, trained):
    compare()
    models = compare(live=True, seeds=2).result["models"]
    assert trained == [("item-knn", False), ("item-knn", True), *[("s-pop", False)] * 2, ("item-knn", True)]
    assert [model["seeds"] for model in models] == [[0, 1]] * 3


def test_a_kept_live_run_is_not_used_for_other_contexts_or_visitors(compare):
    def reused(log):
        return {run["reused"] for run in compare(log, ["s-pop"], live=True).result["runs"]}

    def with_contexts(period):
        codes = 1 + LAUNCH.sessions.owners.astype(np.int64) % period
        return replace(LAUNCH, sessions=replace(LAUNCH.sessions, contexts=codes))

    assert (reused(with_contexts(2)), reused(with_contexts(2))) == ({False}, {True})
    assert reused(with_contexts(3)) == {False}
    assert reused(replace(with_contexts(2), session_ids=LAUNCH.session_ids[::-1])) == {False}


def test_what_cannot_be_compared_live_is_refused_before_any_training(compare, tmp_path):
    with pytest.raises(LogError, match="no times"):
        compare(log_of(SESSIONS, timed=False), live=True, tune=2)
    with pytest.raises(SettingsError, match="another label"):
        compare(models=["s-pop,label=live-steps"], live=True)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("live", [False, True])
def test_prediction_time_is_for_one_example_in_both_views(compare, monkeypatch, live):
    monkeypatch.setattr(measuring.Stopwatch, "elapsed", lambda self: Elapsed(3, 2))
    result = compare(live=live).result
    examples, run = result["tested"]["papers"]["examples"], result["runs"][0]
    assert (run["prediction_ms"], run["prediction_cpu_ms"]) == (3000 / examples, 2000 / examples)
