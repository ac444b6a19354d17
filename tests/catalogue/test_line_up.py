"""What is reused of an earlier catalogue must equal what would be worked out from nothing."""

from dataclasses import replace

import numpy as np
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.arrays import within
from starhop.catalogue import line_up
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.cold_start import ColdStart
from starhop.inference.lists import Rules
from starhop.inference.sparse import Popularity
from starhop.store.contents import CATALOGUE, Contents
from starhop.store.read import read_manifest
from tests.builders import prefixes_of


@pytest.fixture(scope="module")
def model(full_folder):
    return runtime_of(starhop.load(full_folder))


def lined_up(model, trained, feed, earlier=None):
    contents = Contents(model.facts, trained, {"catalogue.clicks": 1000 - np.arange(len(trained))})
    return Catalogue(within(line_up.with_catalogue(contents, feed, earlier).arrays, CATALOGUE), 0)


@pytest.mark.parametrize("later", [slice(0, 61), slice(1, 90), slice(30, 90)], ids=["same", "more", "others"])
def test_an_unchanged_catalogue_is_not_described_again(model, later, monkeypatch):
    ids = ["not in the catalogue", *model.contents.ids[::2]]
    earlier, feed = (
        lined_up(model, ids[:61], model.feed),
        replace(model.feed, available=~model.feed.available),
    )
    fresh = lined_up(model, ids[later], feed)
    monkeypatch.setattr(line_up, "describe", None)
    reused = lined_up(model, ids[later], feed, earlier)
    np.testing.assert_equal(
        (reused.places, reused.attributes, reused.unavailable, reused.nearest),
        (fresh.places, fresh.attributes, fresh.unavailable, fresh.nearest),
    )


def test_a_new_price_is_described(model):
    ids, feed = model.contents.ids[:50], replace(model.feed, prices=model.feed.prices[::-1].copy())
    reused, fresh = lined_up(model, ids, feed, lined_up(model, ids, model.feed)), lined_up(model, ids, feed)
    np.testing.assert_equal(reused.attributes, fresh.attributes)


def test_an_update_of_clicks_keeps_the_catalogues_file(full_folder, typed_shop, tmp_path):
    starhop.load(full_folder).save(tmp_path)
    before = read_manifest(tmp_path).files
    starhop.update(tmp_path, typed_shop, threads=1).save(tmp_path)
    after = read_manifest(tmp_path).files
    assert (after.catalogue == before.catalogue, after.arrays == before.arrays) == (True, False)


@pytest.mark.parametrize("k", [1, 15, 40])
def test_skipping_weak_cold_items_changes_no_list(model, k):
    catalogue = lined_up(model, model.contents.ids[::4], model.feed)
    scores = Popularity(np.arange(catalogue.trained))
    cold, asked = ColdStart(scores, catalogue), prefixes_of([[row] for row in range(len(catalogue.places))])
    quick = cold.top(asked, Rules(k))
    # The trained items cannot fill this list, so every cold item is scored.
    whole = cold.top(asked, Rules(len(catalogue.places)))
    assert np.array_equal(quick.items, whole.items[:, :k])
    assert k == 1 or (quick.items >= catalogue.trained).any()
