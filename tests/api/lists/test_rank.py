import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import starhop
from starhop.errors import SettingsError
from tests.builders import ids
from tests.live.helpers import visits

VISIT = ["Rustic Tent"]
PAGE = ["Slim Desk", "Slim Kettle", "Rustic Sleeping Bag", "Urban Apron", "Classic Tent"]
SOLD_OUT = "Slim Milk Jug"


@pytest.fixture(scope="module")
def model(full_folder):
    return starhop.load(full_folder)


@pytest.fixture(scope="module")
def live(model):
    with starhop.live(model) as running:
        running.record(visits([*VISIT, "Urban Apron"], 60))
        yield running


def test_the_order_is_that_of_the_models_list(model):
    listed = ids(model.recommend(VISIT, 15))
    assert ids(model.rank(VISIT, sorted(listed))) == listed
    page = sorted(listed)[::3]
    assert ids(model.rank(VISIT, page)) == ids(model.recommend(VISIT, 10, only=page))
    assert set(ids(model.rank(VISIT, PAGE))[:2]) == {"Rustic Sleeping Bag", "Classic Tent"}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    page=st.lists(st.sampled_from([*PAGE, *VISIT, SOLD_OUT, "gone", "007"])),
    clicks=st.lists(st.sampled_from([*PAGE, "gone"]), max_size=3),
    blend=st.sampled_from([0, 0.3, 1]),
    rules=st.sampled_from([{}, {"brands": ["Slim"]}, {"diversity": 1}, {"exclude": PAGE}, {"repeats": True}]),
)
def test_every_id_comes_back_once_and_unknown_ones_keep_their_place(model, live, page, clicks, blend, rules):
    distinct = list(dict.fromkeys(page))
    for one in model, live:
        ranked = ids(one.rank(clicks, page, blend=blend, **rules))
        assert sorted(ranked) == sorted(distinct)
        assert all(ranked[at] == item for at, item in enumerate(distinct) if item in ("gone", "007"))
        assert blend < 1 or ranked == distinct


def test_what_cannot_be_bought_comes_last_and_each_place_is_explained(model):
    assert model.fields(SOLD_OUT, ["available"]) == {"available": False}
    result = model.rank(VISIT, [SOLD_OUT, "gone", *PAGE], explain=True, fields=["price"])
    assert (result.items[-1].id, result.unmatched) == (SOLD_OUT, ["items: gone"])
    assert [result.items[at].reasons[0].kind for at in (1, -1)] == ["unknown", "rules"]
    assert result.items[1].fields == {"price": None}
    assert all(item.reasons for item in result.items)


def test_a_viewed_item_moves_down_and_not_to_the_end(model):
    page = [*VISIT, *model.search("tent"), *model.search("sleeping bag"), *model.search("a", 60)]
    plain, repeating = (
        ids(model.rank(VISIT, page, repeats=one)).index(VISIT[0]) + 1 for one in (False, True)
    )
    assert repeating < plain <= 5 * repeating < 60


def test_blend_moves_from_the_models_order_to_the_callers(model):
    backwards = ids(model.rank(VISIT, PAGE))[::-1]
    places = [ids(model.rank(VISIT, backwards, blend=blend)).index(backwards[0]) for blend in (0, 0.4, 1)]
    assert places[0] == 4 > places[1] > places[2] == 0


def test_pins_boosts_and_live_clicks_move_an_id(model, live):
    last = ids(model.rank(VISIT, PAGE))[-1]
    assert ids(model.rank(VISIT, PAGE, pin=[{"id": last, "position": 2}]))[1] == last
    assert ids(model.rank(VISIT, PAGE, boost=[{"id": last, "factor": 10}]))[0] == last
    assert ids(live.rank(VISIT, PAGE))[0] == "Urban Apron" != ids(model.rank(VISIT, PAGE))[0]
    live.record([{"session": "own", "item": VISIT[0]}])
    assert ids(live.rank(items=PAGE, session="own")) == ids(live.rank(VISIT, PAGE))


@pytest.mark.parametrize(
    ("asked", "words"), [({"blend": 2}, "from 0 to 1"), ({"max_per_brand": 1}, "returns every id")]
)
def test_mistakes_are_named(model, asked, words):
    with pytest.raises(SettingsError, match=words):
        model.rank(VISIT, PAGE, **asked)
