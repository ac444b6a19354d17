"""The path that serves SGNN-HN without PyTorch, against the network that was trained."""

import subprocess
import sys

import numpy as np
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.inference.item_vectors import ItemVectors, Queries
from starhop.inference.lists import Rules, top_of_scores
from starhop.inference.star_encoder import StarEncoder
from starhop.testing.logs import RING
from tests.builders import AWKWARD, SMALL, encoder_of, network_of, prefixes_of, scores_of


@pytest.mark.parametrize(
    ("recipe", "settings"), [("fast", {}), ("paper", {}), ("fast", {"layers": 0}), ("fast", {"dim": 37})]
)
def test_scores_equal_the_networks(recipe, settings):
    network, table = network_of("sgnn-hn", recipe, **settings)
    scores = (
        encoder_of(network, table)
        .scored(prefixes_of(AWKWARD))
        .at(np.tile(np.arange(12, dtype=np.int32), (6, 1)))
    )
    np.testing.assert_allclose(scores, scores_of(network, table, AWKWARD).detach(), atol=1e-3)


def test_a_session_gets_the_same_bits_alone_and_in_a_batch(ring_model):
    sessions = [[RING[item] for item in clicks] for clicks in AWKWARD]
    assert isinstance(runtime_of(ring_model).builder.predictor, StarEncoder)
    assert ring_model.recommend_many(sessions) == [ring_model.recommend(clicks) for clicks in sessions]


@pytest.mark.parametrize("spread", [1, 0.003], ids=["apart", "closer than int8 can tell"])
@pytest.mark.parametrize(("k", "blocked"), [(1, 0), (20, 0), (20, 0.5), (20, 0.999)])
def test_the_int8_scan_finds_exactly_the_float32_lists(spread, k, blocked):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=48) + spread * rng.normal(size=(3000, 48))).astype(np.float32)
    vectors = rng.normal(size=(6, 48)).astype(np.float32)
    queries = Queries(ItemVectors.of(rows), prefixes_of(AWKWARD), vectors - vectors.mean(1, keepdims=True))
    rules = Rules(k, blocked=rng.random(3000) < blocked)
    exact = queries.at(np.tile(np.arange(3000, dtype=np.int32), (6, 1)))
    np.testing.assert_array_equal(queries.top(rules), top_of_scores(exact, queries.prefixes, rules))


def test_the_ablation_variants_still_serve(ring_log):
    model = starhop.train(ring_log, "sgnn-hn", settings={**SMALL, "join": "average"}, threads=1)
    assert model.recommend([RING[20]]).items[0].id == RING[21]


def test_the_default_model_loads_recommends_and_explains_without_pytorch(shop_folder):
    code = (
        "import starhop, sys; model = starhop.load(sys.argv[1]);"
        "model.recommend(['Rustic Tent'], explain=True);"
        "assert model._runtime.predictor.ranker; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, shop_folder], check=True)
