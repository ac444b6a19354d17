import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import starhop
from starhop import registry
from starhop.api.model import runtime_of
from starhop.datasets.shop import write_shop
from starhop.errors import SettingsError
from starhop.models.base import Run
from starhop.models.v_sknn import VSknn
from starhop.ranking import two_stage
from starhop.ranking.columns import GROUPS
from starhop.ranking.reranker import Reranker
from starhop.testing import ModelContract
from starhop.testing.logs import RING, log_of, ring_sessions
from starhop.training.neural import NeuralRecommender
from tests.builders import SMALL, TWO_STAGE, ids, job_of

VISIT = ["Rustic Tent", "Rustic Sleeping Bag"]


def favouring(kind):
    return lambda one: np.full(100, 100.0 * isinstance(one, kind))


def train(log, settings=TWO_STAGE, **options):
    return starhop.train(log, settings=settings, threads=1, **options)


@pytest.fixture(scope="module", params=[False, True], ids=["new items", "repeats"])
def model(shop, request):
    return train(shop, holdout="10%", repeats=request.param)


class TestWithARanker(ModelContract):
    """The contract's log is too small for the default share, and too easy for a trained network."""

    model = "starhop"
    settings = {**TWO_STAGE, "learning_rate": 1e-6, "ranker_share": 0.5, "from_network": 10}

    def test_the_ranker_was_kept(self, trained):
        assert isinstance(runtime_of(trained).builder.predictor, Reranker)


def test_it_beats_its_network_and_the_neighbours(shop, model):
    def scores(model):
        return starhop.evaluate(model, shop).views[0][1]

    repeats, network = model.facts.view == "papers", {key: TWO_STAGE[key] for key in SMALL}
    for name, settings in ("sgnn-hn", network), ("v-sknn", {}):
        rival = starhop.train(shop, name, settings=settings, holdout="10%", repeats=repeats, threads=1)
        assert scores(model)["mrr@20"] > scores(rival)["mrr@20"] + 2


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("repeats", [True, False])
def test_on_pure_noise_the_two_stages_stay_at_chance(monkeypatch, timed, repeats):
    """Choosing a simple model would hide a leak, so the ranker is kept whatever it scores."""
    fit = two_stage.TwoStage.fit
    monkeypatch.setattr(
        two_stage.TwoStage,
        "fit",
        lambda self, job: fit(self, replace(job, validate=favouring(Reranker))),
    )
    log = log_of(np.random.default_rng(0).integers(200, size=(4000, 5)).astype(str).tolist(), timed)
    model = train(log, {**TWO_STAGE, "ranker_share": 0.3}, holdout="10%", repeats=repeats)
    assert isinstance(runtime_of(model).builder.predictor, Reranker)
    assert model.facts.validation.figures["recall@20"] == pytest.approx(10, abs=2.5)
    assert starhop.evaluate(model, log)["new_items"]["recall@20"] == pytest.approx(10, abs=2.5)


def test_the_ranker_is_fitted_on_sessions_later_than_its_evidence_and_earlier_than_validation(
    shop, monkeypatch
):
    asked, ranking_examples = [], two_stage.ranking_examples
    monkeypatch.setattr(
        two_stage,
        "ranking_examples",
        lambda *arguments: asked.append(arguments) or ranking_examples(*arguments),
    )
    model = train(shop)
    starts = shop.sessions.times[shop.sessions.offsets[:-1]]
    assert len(asked) == 4
    for reranker, earlier, examples in asked:
        assert len(earlier.sessions) <= examples.sessions.min()
        assert earlier.sessions.times.max() <= starts[examples.sessions.min()]
        assert np.array_equal(reranker.evidence.clicks, earlier.sessions.clicks)
    for (_, _, examples), (_, before_next, _) in pairwise(asked):
        assert examples.sessions.max() < len(before_next.sessions)
    later_examples = (shop.sessions.lengths[asked[2][2].sessions.max() + 1 :] - 1).sum()
    assert later_examples >= model.facts.validation.figures["examples"]


@pytest.mark.parametrize(("winner", "name"), [(VSknn, "v-sknn"), (NeuralRecommender, "sgnn-hn")])
def test_a_ranker_that_loses_gives_way_to_the_better_simple_model(shop, winner, name):
    spec = registry.specify("starhop", settings=TWO_STAGE)
    model = spec.build()
    model.fit(job_of(shop.sessions, favouring(winner)))
    assert model.notes == [f"The ranker lost on validation, so the better simple model was kept: {name}."]
    restored = registry.restore("starhop", spec.values, model.arrays(), None)
    assert isinstance(restored, VSknn) == (name == "v-sknn")
    assert not isinstance(restored, Reranker)


def test_a_few_dozen_sessions_work_with_the_defaults():
    model = starhop.train(log_of(ring_sessions(40)), threads=1)
    assert (model.facts.model, "too little data to fit a ranker" in model.facts.notes[0]) == ("starhop", True)
    result = model.recommend([RING[20]], explain=True)
    assert (result.items[0].id, len(result.items[0].reasons)) == (RING[21], 1)


@pytest.mark.parametrize("repeats", [False, True])
def test_lists_past_the_candidates_are_whole_ordered_and_stable_under_exclusion(model, repeats):
    everything = model.recommend(VISIT, 1000, repeats=repeats)
    assert sorted(ids(everything)) == sorted(set(runtime_of(model).items.ids) - set(() if repeats else VISIT))
    assert (np.diff([item.score for item in everything.items]) <= 0).all()
    assert ids(model.recommend(VISIT, 100, repeats=repeats)) == ids(everything)[:100]
    for excluded in 1, 25, 200:
        rest = model.recommend(VISIT, 20, repeats=repeats, exclude=ids(everything)[:excluded])
        assert ids(rest) == ids(everything)[excluded : excluded + 20]


def test_repeats_can_be_asked_of_a_model_trained_for_either_view(model):
    assert set(VISIT) & set(ids(model.recommend(VISIT, 20, repeats=True)))


def test_a_session_that_holds_the_whole_catalogue_gets_an_empty_list(model):
    assert model.recommend(runtime_of(model).items.ids, explain=True).items == []
    assert len(model.recommend(runtime_of(model).items.ids, repeats=True, explain=True).items) == 10


def test_any_network_can_be_the_first_stage(shop, tmp_path):
    train(shop, {**TWO_STAGE, "network": "stamp", "radius": 2}).save(tmp_path)
    model = starhop.load(tmp_path)
    assert (model.facts.settings["radius"], "layers" in model.facts.settings) == (2, False)
    assert "Rustic Camping Mat" in ids(model.recommend(VISIT, 5))


@pytest.mark.parametrize("network", ["v-sknn", "starhop"])
def test_the_first_stage_must_be_a_network(shop, network):
    with pytest.raises(SettingsError, match="network"):
        starhop.train(shop, settings={"network": network})


def test_a_group_of_features_can_be_left_out(shop, model):
    names = runtime_of(train(shop, {**TWO_STAGE, "without": "hops"})).predictor.ranker.names
    assert set(runtime_of(model).predictor.ranker.names) - set(names) == set(GROUPS["hops"]) - {
        "affinity_1_last"
    }


def test_reasons_state_true_counts_and_change_no_list(shop, model):
    result = model.recommend(["unheard of", *VISIT], 20, explain=True)
    assert [(item.id, item.score) for item in result.items] == [
        (item.id, item.score) for item in model.recommend(VISIT, 20).items
    ]
    sessions = shop.sessions.take(np.arange(3600))
    sessions = sessions.keep(sessions.times <= model.facts.cutoff)
    visits = [[shop.items.ids[item] for item in sessions[number]] for number in range(3600)]
    stated = [
        (item.id, reason.text) for item in result.items for reason in item.reasons if reason.kind == "follows"
    ]
    assert stated
    for item, text in stated:
        (click,) = (click for click in VISIT if f"after {click} in" in text)
        holders = [visit for visit in visits if click in visit]
        count = sum((click, item) in pairwise(visit) for visit in holders)
        assert f" in {count} of the last {len(holders)} sessions" in text
    assert [click.id for click in result.clicks] == VISIT


def test_a_clicks_weight_is_how_far_the_networks_scores_move_without_it(ring_model):
    def scores(clicks):
        return {item.id: item.score for item in ring_model.recommend(clicks, 60, repeats=True).items}

    first, second = RING[10], RING[20]
    result, both = ring_model.recommend([first, second], 5, explain=True), scores([first, second])
    moves = [sum(abs(scores([left])[item] - both[item]) for item in ids(result)) for left in (second, first)]
    assert [click.weight for click in result.clicks] == pytest.approx(np.divide(moves, sum(moves)), abs=1e-5)


def test_contributions_add_up_to_the_rankers_scores(model):
    reranker, prefixes = runtime_of(model).builder.predictor, log_of([["a", "b"]]).sessions.whole()
    candidates = reranker.candidates(prefixes, reranker.network.scored(prefixes))
    features = candidates.features[candidates.present]
    leftover = reranker.ranker.scores(features) - reranker.ranker.contributions(features).sum(1)
    assert np.ptp(leftover) < 1e-6


def test_explain_on_the_command_line(model, cli, tmp_path):
    model.save(tmp_path)
    assert "weight on each click" in cli("recommend", tmp_path, *VISIT, "--explain")[1]
    assert "reasons" not in cli("recommend", tmp_path, *VISIT, "--json")[1]
    fallback = json.loads(cli("recommend", tmp_path, "--explain", "--json")[1])
    assert fallback["items"][0]["reasons"] == [{"kind": "popularity", "text": "Popular lately."}]


def test_a_settings_file_from_the_time_of_the_trees_still_trains(cli, tmp_path):
    write_shop(tmp_path / "clicks.csv", 300)
    (tmp_path / "tuned.json").write_text(json.dumps({"settings": {**TWO_STAGE, "leaves": 12}}))
    status, *said = cli(
        "train", tmp_path / "clicks.csv", "-o", tmp_path / "model", "--settings", tmp_path / "tuned.json"
    )
    assert (status, starhop.load(tmp_path / "model").facts.settings["dim"]) == (0, TWO_STAGE["dim"])
    assert "no longer has them: leaves" in " ".join("".join(said).split())


def test_the_rankers_examples_do_not_depend_on_the_threads(shop, model):
    reranker, examples = runtime_of(model).builder.predictor, shop.sessions.examples().take(slice(2000))
    one, three = (
        two_stage.ranking_examples(
            reranker, replace(job_of(shop.sessions), run=Run(threads=threads)), examples
        )
        for threads in (1, 3)
    )
    assert len(one.scores) > 100
    assert np.array_equal(one.features, three.features)


def test_what_the_graph_adds_is_given_as_a_reason(model):
    reasons = [reason for item in model.recommend(VISIT, 20, explain=True).items for reason in item.reasons]
    assert max(reason.contribution for reason in reasons if reason.kind == "related") > 0
