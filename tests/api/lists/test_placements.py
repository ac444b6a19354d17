from collections import Counter

import pytest

import starhop
from starhop.api.lists.placements import arm_of
from starhop.errors import SettingsError
from tests.builders import ids

FILE = """
[home]
k = 3
brands = ["Urban"]

[similar]
kind = "similar"
k = 4

[cart]
kind = "together"
otherwise = "home"

[past]
kind = "trending"
ends = 2020-12-24
otherwise = "similar"

[future]
starts = 2999-01-01T08:00:00+01:00

[tested]
control = 0.5

[hidden]
control = 1
control_shows = "nothing"
"""
VISIT = ["Slim Kettle", "Rustic Tent"]


@pytest.fixture(scope="module")
def model(full_folder):
    return starhop.load(full_folder)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "placements.toml").write_text(text, encoding)
        return starhop.read_placements(tmp_path / "placements.toml")

    return read


def test_a_placement_is_the_request_that_it_names(model, read):
    placements = read(FILE.replace("\n", "\r\n"), "utf-8-sig")

    def shown(name, *clicks, **page):
        return placements.show(model, name, *clicks, **page).recommendation

    assert shown("home", VISIT) == model.recommend(VISIT, 3, brands=["Urban"])
    assert shown("similar", VISIT) == shown("past", VISIT) == model.similar("Rustic Tent", 4)
    assert shown("similar", VISIT, items=["Slim Desk"]) == model.similar("Slim Desk", 4)
    assert shown("cart", items=["gone"]) == model.recommend(["gone"], 3, brands=["Urban"])
    assert shown("future", VISIT).items == shown("hidden", VISIT, session="s").items == []
    with pytest.raises(SettingsError, match="home"):
        shown("hone")


def test_the_control_group_gets_best_sellers(model, read):
    placements, expected = (
        read(FILE),
        {"model": model.recommend(VISIT), "control": model.popular(clicks=VISIT)},
    )
    found = [placements.show(model, "tested", VISIT, session=number) for number in range(20)]
    assert {one.arm for one in found} == expected.keys()
    assert all(ids(one.recommendation) == ids(expected[one.arm]) for one in found)
    assert len({one.list_id for one in found}) == 20


def test_arms_have_their_shares_and_are_drawn_apart_for_each_placement():
    arms = Counter((arm_of("a", str(at), 0.2), arm_of("b", str(at), 0.5)) for at in range(20_000))
    assert arms["control", "control"] == pytest.approx(2000, rel=0.07)
    assert arms["control", "model"] == pytest.approx(2000, rel=0.07)
    assert arms["model", "control"] == pytest.approx(8000, rel=0.03)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "names no placement"),
        ("[a\n", "not TOML"),
        ('[a]\nkind = "nxt"', "a.kind"),
        ("[a]\nmax_prise = 3", "a.max_prise"),
        ("[a]\ncontrol = 10", "a.control"),
        ("[a]\nstarts = 2027-02-01\nends = 2027-01-01", "ends before it starts"),
        ('[a]\notherwise = "a"', "no otherwise of its own"),
        ("#" * 1_000_001, "over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, words):
    with pytest.raises(SettingsError, match=words):
        read(text)


def test_a_file_is_checked_against_the_model(model, read):
    assert read('[a]\nbrands = ["Acne"]').check(model) == [
        "In the placement a, no item matches brands: Acne."
    ]
    with pytest.raises(SettingsError, match="The placement a: fields"):
        read('[a]\nfields = ["colour"]').check(model)
