import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import starhop
from starhop.api.model import runtime_of
from starhop.errors import SettingsError
from starhop.graphs.batch import Batch
from starhop.sessions import EVENTS
from starhop.testing.logs import RING
from tests.builders import AWKWARD, CPU, SMALL, all_ids, encoder_of, ids, network_of, prefixes_of

SAMPLES = Path(__file__).parents[3] / "shared/data/logs"


@pytest.fixture(scope="module")
def model(full_folder):
    return starhop.load(full_folder)


def test_types_help_the_network_on_the_simulated_shop(typed_shop):
    def mrr(log):
        model = starhop.train(log, "sgnn-hn", settings={"dim": 32}, holdout="20%", threads=1)
        return starhop.evaluate(model, log)["new_items"]["mrr@20"]

    assert mrr(typed_shop) > mrr(replace(typed_shop, sessions=replace(typed_shop.sessions, events=None))) + 5


def test_a_request_with_a_cart_gets_accessories_and_one_without_types_gets_other_styles(model):
    assert {"last_event", "cart_rate"} <= set(runtime_of(model).predictor.ranker.names)
    asked = {"clicks": ["Classic Tent"], "k": 1, "repeats": True, "exclude": ["Classic Tent"]}
    assert ids(model.recommend(**asked))[0].endswith(" Tent")
    assert ids(model.recommend(**asked, events=["add_to_cart"])) == ["Classic Sleeping Bag"]
    assert (
        model.recommend(["x", "Slim Desk"], events=["purchase", "cart"]).items
        == model.recommend(["Slim Desk"], events=["cart"]).items
    )


def test_evaluate_reports_each_type_of_target(model, typed_shop):
    result = starhop.evaluate(model, typed_shop)
    later = typed_shop.sessions.take(runtime_of(model).boundary.unseen(typed_shop))
    types = np.delete(later.events, later.offsets[:-1])
    for number, name in enumerate(EVENTS):
        scores = result["slices"]["event"][name]
        assert scores["examples"] == (types == number).sum()
        assert scores["recall@20"] == pytest.approx(100 * (result.papers.ranks[types == number] > 0).mean())


def test_the_compiled_encoder_reads_types_as_the_network_does():
    network, table = network_of("sgnn-hn")
    network.events = torch.nn.Parameter(torch.randn(2, 16))
    plain = prefixes_of(AWKWARD)
    typed = replace(plain, events=(np.arange(len(plain.clicks)) % 3).astype(np.int8))
    batch, every = Batch(typed, 10, CPU), np.tile(np.arange(12), (6, 1))
    expected = network.scores(batch, table[batch.node_items], network.candidates(table)).detach().numpy()
    np.testing.assert_allclose(encoder_of(network, table).scored(typed).at(every), expected, atol=1e-3)
    assert np.abs(encoder_of(network, table).scored(plain).at(every) - expected).max() > 1


@pytest.mark.parametrize(
    ("events", "words"), [(["veiw"], "veiw"), ([], "0 types for 1"), ("cart", "list of types")]
)
def test_bad_types_are_named(model, events, words):
    with pytest.raises(SettingsError, match=words):
        model.recommend(["Classic Tent"], events=events)


def test_a_model_without_types_takes_them_and_ignores_them(ring_model):
    assert ring_model.recommend(RING[:1], events=["cart"]) == ring_model.recommend(RING[:1])


def test_untyped_clicks_are_purchases_to_a_model_that_saw_nothing_else(ring_log):
    events = np.full(len(ring_log.sessions.clicks), 2, np.int8)
    log = replace(ring_log, sessions=replace(ring_log.sessions, events=events))
    model = starhop.train(log, "sgnn-hn", settings=SMALL, threads=1)
    assert model.recommend(RING[:2]) == model.recommend(RING[:2], events=["purchase"] * 2)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public samples in ../shared/data are absent")
@pytest.mark.parametrize(
    ("name", "options"), [("otto-sample.jsonl", ["--gap=30m"]), ("rees46-sample.csv", [])]
)
def test_the_real_samples_run_end_to_end(cli, tmp_path, name, options):
    log = SAMPLES / name
    assert cli("train", log, "-o", tmp_path, "--holdout=30%", "--set=min_steps=0", *options)[0] == 0
    assert set(json.loads(cli("evaluate", tmp_path, log, "--json")[1])["slices"]["event"]) == set(EVENTS)
    assert cli("update", tmp_path, log, "--force")[0] == 0
    item = all_ids(starhop.load(tmp_path))[-1]
    assert len(json.loads(cli("recommend", tmp_path, item, "--events=cart", "--json")[1])["items"]) == 10
