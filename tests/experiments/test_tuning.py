import json
from pathlib import Path

import pytest

import starhop
from starhop.api.settings import read_settings
from starhop.errors import LogError, SettingsError, TrainingError
from starhop.experiments.model_configs import parse_models
from starhop.experiments.tuning import search
from starhop.experiments.tuning.optuna_trial import OptunaTrial
from starhop.experiments.tuning.search import Budget
from starhop.experiments.tuning.space import described, holds, space_of
from starhop.registry import MODELS, RECIPES
from starhop.testing.logs import log_of
from tests.experiments.helpers import LOG, SESSIONS, TINY

FREE_RATE = {key: value for key, value in TINY.items() if key != "learning_rate"}


@pytest.fixture
def tune(tmp_path):
    def run(model="v-sknn", log=LOG, **options):
        return starhop.tune(
            log, model, **{"cache": tmp_path / "runs", "threads": 1, "progress": False} | options
        )

    return run


def story(tuning):
    return [(trial["settings"], trial.get("merit")) for trial in tuning.result["trials"]]


def validation(model, settings, **options):
    options |= {"holdout": "10%", "threads": 1, "baselines": False, "progress": False}
    return starhop.train(LOG, model, settings=settings, **options).facts.validation.figures


@pytest.mark.parametrize("repeats", [False, True])
def test_the_defaults_come_first_and_the_best_is_what_training_validates(tune, repeats):
    tuning = tune("item-knn", trials=7, repeats=repeats)
    trials, best = tuning.result["trials"], tuning.result["best"]
    assert (trials[0]["settings"], trials[0]["validation"]) == (
        {},
        validation("item-knn", {}, repeats=repeats),
    )
    assert best["validation"] == validation("item-knn", tuning.settings, repeats=repeats)
    sums = [trial["validation"]["recall@20"] + trial["validation"]["mrr@20"] for trial in trials]
    assert best["merit"] == max(sums) > sums[0]


def test_the_held_out_sessions_have_no_say(tune):
    other = log_of([*SESSIONS[:180], *(session[::-1] for session in SESSIONS[:20])])
    assert story(tune(trials=7)) == story(tune(log=other, trials=7))


def test_an_interrupted_search_resumes_and_equals_an_unbroken_one(tune, monkeypatch):
    unbroken, fit, fitted = story(tune(trials=8, seed=1)), search.fit, []

    def interrupted(*arguments, **options):
        fitted.append(None)
        if len(fitted) == 7:
            raise KeyboardInterrupt
        return fit(*arguments, **options)

    monkeypatch.setattr(search, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tune(trials=8, seed=1, fresh=True)
    resumed = tune(trials=8, seed=1)
    assert (story(resumed), resumed.result["reused"], len(fitted)) == (unbroken, 6, 9)
    assert story(tune(trials=3, seed=1)) == unbroken[:3] != story(tune(trials=3))


def test_poor_trials_end_early(tune):
    # From the graph, even a network that learns nothing would score well on this log.
    settings, vary = FREE_RATE | {"epochs": 3, "graph_init": 0}, {"learning_rate": "1e-6..0.1"}
    trials = tune("sgnn-hn", trials=8, settings=settings, vary=vary).result["trials"]
    pruned = next(trial for trial in trials if trial["state"] == "pruned")
    step = len(pruned["steps"]) - 1
    before = sorted(trial["steps"][step] for trial in trials[: pruned["number"]] if "merit" in trial)
    assert max(pruned["steps"]) < before[len(before) // 2]
    assert len(trials[0]["steps"]) == 2
    assert "validation" not in pruned


def test_a_longer_run_is_judged_at_the_same_share_of_its_training(tune):
    settings = {key: value for key, value in TINY.items() if key != "epochs"}
    usual, longer = tune("sgnn-hn", trials=9, settings=settings, vary={"epochs": [6]}).result["trials"]
    curve = []
    validation("sgnn-hn", settings | {"epochs": 6}, watch=curve.append)
    assert len(usual["steps"]) == 2
    assert longer["steps"] == [curve[epoch]["recall@20"] + curve[epoch]["mrr@20"] for epoch in (1, 3)]


def test_a_failed_trial_is_reported_but_failing_defaults_end_the_search(tune):
    tuning = tune("sgnn-hn", trials=9, settings=FREE_RATE, vary={"learning_rate": "1e30, 0.03"})
    assert sorted(trial["state"] for trial in tuning.result["trials"]) == ["complete", "complete", "failed"]
    assert any("failed with learning_rate=1e+30" in note for note in tuning.notes())
    with pytest.raises(TrainingError, match="diverged"):
        tune("sgnn-hn", trials=2, settings=TINY | {"learning_rate": 1e30})
    with pytest.raises(LogError, match="--repeats"):
        tune(log=log_of([["mug", "mug"]] * 40), trials=2)


def test_no_trial_starts_that_would_end_after_the_time():
    done = [{"seconds": seconds} for seconds in (30, 10, 10)]
    assert [Budget(9, seconds).allows_more(done) for seconds in (59, 60)] == [False, True]
    assert Budget(9, 1).allows_more([])


@pytest.mark.parametrize("name", [name for name in MODELS if name != "s-pop"])
def test_each_built_in_range_holds_the_default_and_only_valid_values(name):
    for recipe in RECIPES:
        (config,) = parse_models([name], recipe, {})
        space = space_of(config)
        assert len(space) >= 2
        assert all(holds(values, config.spec.values[key]) for key, values in space.items())
        for end, place in ("low", 0), ("high", -1):
            ends = {
                key: getattr(one, end) if hasattr(one, end) else one.choices[place]
                for key, one in space.items()
            }
            assert ends.items() <= config.changed(ends).spec.values.items()


OWN_NETWORK = """
from dataclasses import dataclass

from starhop.models.base import setting
from starhop.models.network import Network, NetworkSettings
from starhop.models.search_ranges import Between


@dataclass(frozen=True)
class MySettings(NetworkSettings):
    dim: int = 20
    dropout: float = 0.1
    scale: float = setting(12.0, "Has a usual name and no range.", le=15)
    temperature: float = setting(1.0, "Has a usual name and its own range.", search=Between(1, 2))
    hops: int = setting(2, "Has its own range.", search=Between(1, 4))
    fade: float = setting(1.0, "Has neither.")


class Mine(Network[MySettings]):
    Settings = MySettings
"""


def test_an_own_network_is_searched_by_its_ranges_or_else_by_the_usual_names(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_NETWORK)
    (config,) = parse_models([f"{tmp_path}/mine.py:Mine"], "fast", {})
    space = {key: described(values) for key, values in space_of(config).items()}
    expected = {"dim": "10,20,40", "dropout": "0..0.6", "scale": "8..15", "temperature": "1..2"}
    assert expected.items() < space.items()
    assert space.keys() - expected.keys() == {"hops", "epochs", "learning_rate", "row_rate", "recency"}
    assert isinstance(OptunaTrial(space_of(config), config.spec.values, [], 0).suggest()["hops"], int)


def test_the_search_moves_toward_better_values():
    (config,) = parse_models(["item-knn"], "fast", {})
    space, done = space_of(config, {"alpha": "0..1"}), []
    for _ in range(25):
        settings = OptunaTrial(space, config.spec.values, done, 0).suggest()
        done.append(
            {"settings": settings, "state": "complete", "merit": -abs(settings["alpha"] - 0.8), "steps": []}
        )
    assert sum(record["merit"] > -0.15 for record in done[10:]) >= 9


def test_the_command_takes_both_kinds_of_time_and_writes_a_settings_file(
    cli, log_file, runs, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    options = [log_file, "--model", "item-knn", "--set", "keep=30", "--cache", runs]
    status, out, _ = cli("tune", *options, "--time", "timestamp", "--time", "0.0001s")
    assert (status, "Trials: 1 complete" in out) == (0, True)
    assert "--settings item-knn-settings.json --holdout 10%" in out
    result = json.loads(cli("tune", *options, "--trials", 6, "--json")[1])
    file = read_settings("item-knn-settings.json")
    assert (file.model, file.recipe, file.settings) == (
        "item-knn",
        "fast",
        {"keep": 30, **result["best"]["settings"]},
    )
    assert validation(file.model, file.settings) == result["best"]["validation"]
    Path("mine.json").write_text("{}")
    for flags, words in [
        ("--time=nowhere", "nowhere"),
        ("--time=30", "with a unit"),
        ("-omine.json", "overwrite"),
    ]:
        status, _, err = cli("tune", *options, flags)
        assert (status, words in err) == (2, True)


def test_a_comparison_gives_each_model_the_same_number_of_trials(tune, tmp_path):
    longer = tune(trials=6).result["trials"]
    models = ["v-sknn", "item-knn,alpha=0.3", "s-pop", "sasrec,dim=8,heads=3"]
    comparison = starhop.compare(LOG, models, tune=4, cache=tmp_path / "runs", threads=1, progress=False)
    neighbours, items, popular, broken = comparison.result["tuning"].values()
    assert neighbours["trials"] == longer[:4]
    assert (len(items["trials"]), list(items["space"]), len(popular["trials"])) == (4, ["shrink"], 1)
    assert "multiple of heads" in broken["error"]
    alone = starhop.train(LOG, "v-sknn", settings=neighbours["best"]["settings"], holdout="10%")
    assert comparison.result["runs"][0]["mrr@20"] == starhop.evaluate(alone, LOG)["mrr@20"]
    assert "v-sknn was tuned on validation data. Trials: 4." in comparison.markdown()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "soon"}, "with a unit"),
        ({"trials": 0}, "whole number"),
        ({"vary": {"neighbors": "1..5"}}, "Did you mean neighbours"),
        ({"vary": {"neighbours": "5..1"}}, "rising range"),
        ({"vary": {"neighbours": "0..9"}}, "Bad setting neighbours"),
        ({"vary": {"gap": "div..log"}}, "rising range"),
        ({"vary": {"idf": [1, 2]}, "settings": {"idf": 1}}, "both set and varied"),
    ],
)
def test_mistakes_are_found_before_anything_is_trained(tune, tmp_path, options, words):
    with pytest.raises(SettingsError, match=words):
        tune(**options)
    assert not (tmp_path / "runs").exists()
