"""The index of a large catalogue, on a small one with lowered limits."""

import numpy as np
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.inference import index
from starhop.inference.item_vectors import ItemVectors, Queries
from starhop.inference.lists import Rules
from starhop.testing import ModelContract
from tests.builders import SMALL, TWO_STAGE, prefixes_of


@pytest.fixture(scope="module", autouse=True)
def small_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "FEWEST_ITEMS", 40)
        patch.setattr(index, "SCANNED", 30)
        yield


class TestIndexed(ModelContract):
    model = "sgnn-hn"
    settings = SMALL

    def test_has_an_index(self, trained):
        assert runtime_of(trained).predictor.scorer.index.searcher.ntotal == 30


@pytest.mark.parametrize("allowed", [1, 0.7, 0.01])
def test_lists_are_nearly_those_of_the_exact_scan_and_obey_the_rules(allowed):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(100, 32)).repeat(50, 0) + 0.5 * rng.normal(size=(5000, 32))).astype(np.float32)
    item_vectors, clicks = ItemVectors.of(rows), rng.integers(5000, size=60)
    found = index.Index(item_vectors, index.index_arrays(rows, rng.integers(100, size=5000), 1))
    asked = item_vectors, prefixes_of(clicks[:, None].tolist()), item_vectors.vectors()[clicks]
    rules = Rules(10, blocked=None if allowed == 1 else rng.random(5000) > allowed)
    quick, exact = index.IndexedQueries(*asked, found).top(rules), Queries(*asked).top(rules)
    assert (quick.items == exact.items).mean() > 0.98
    assert not (quick.items == clicks[:, None]).any()
    assert rules.blocked is None or not rules.blocked[quick.items].any()
    assert np.array_equal(quick.scores, Queries(*asked).at(quick.items))


def test_an_index_keeps_the_signs_of_its_head_and_one_of_format_3_scans_it_all(monkeypatch):
    monkeypatch.setattr(index, "SCANNED", 8192)
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(100, 64)).repeat(90, 0) + 0.5 * rng.normal(size=(9000, 64))).astype(np.float32)
    item_vectors, clicks = ItemVectors.of(rows), rng.integers(9000, size=60)
    arrays = index.index_arrays(rows, rng.integers(100, size=9000), 1)
    assert arrays["signs"].shape == (65, 8192 // 64)
    asked = item_vectors, prefixes_of(clicks[:, None].tolist()), item_vectors.vectors(clicks)
    for stored in arrays, {name: arrays[name] for name in ("head", "faiss")}:
        quick = index.IndexedQueries(*asked, index.Index(item_vectors, stored)).top(Rules(10))
        assert (quick.items == Queries(*asked).top(Rules(10)).items).mean() > 0.98


def test_the_default_model_trains_and_updates_through_the_index(shop, shop_folder):
    model = starhop.train(shop, settings=TWO_STAGE, holdout="10%", threads=1)
    recalls = [
        starhop.evaluate(one, shop)["new_items"]["recall@20"] for one in (model, starhop.load(shop_folder))
    ]
    assert recalls[0] == pytest.approx(recalls[1], abs=1)
    assert (
        runtime_of(starhop.update(model, shop, threads=1)).predictor.scorer.index.searcher.ntotal
        == len(runtime_of(model).items) - 30
    )
