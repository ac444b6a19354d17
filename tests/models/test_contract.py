"""Every registered model, with each recipe that differs, passes the contract suite."""

import pytest

from starhop.api.results import Item, Recommendation
from starhop.registry import MODELS, RECIPES, specify
from starhop.testing import ModelContract
from starhop.testing.contract import assert_same_list
from tests.builders import SMALL

TINY = {**SMALL, "hidden": 16, "inner": 16, "topics": 3, "memory": 200, "patience": 0, "retrain": False}
CHANGES = {
    ("fpmc", "paper"): {"epochs": 30, "learning_rate": 0.05},
    ("gru4rec", "paper"): {"batch_size": 32, "negatives": 16, "learning_rate": 0.2},
    ("sgnn-hn", "paper"): {"layers": 2},
    ("bert4rec", "paper"): {"layers": 1, "masked": 0.1, "dropout": 0.1},
    ("lessr", "paper"): {"layers": 2},
}


def contract(name, recipe):
    known = specify(name).values
    settings = {key: value for key, value in TINY.items() if key in known}
    settings |= CHANGES.get((name, recipe), {})
    attributes = {"model": name, "recipe": recipe, "settings": settings, "learns_order": name != "s-pop"}
    return type(f"Test_{name}_{recipe}", (ModelContract,), attributes)


for name in MODELS:
    for recipe in RECIPES:
        if recipe == "fast" or specify(name, recipe).values != specify(name).values:
            globals()[f"Test_{name}_{recipe}"] = contract(name, recipe)


def listing(**scores):
    return Recommendation([Item(*pair) for pair in scores.items()], [], False)


def test_rounding_may_swap_a_near_tie():
    assert_same_list(listing(a=2.000001, b=2.0), listing(b=2.000001, a=2.0))


@pytest.mark.parametrize(
    "other",
    [listing(a=2, c=1, b=1), listing(b=1, c=1, a=2), listing(a=2, c=1.01, b=1), listing(a=2, b=1)],
    ids=["a tie broken otherwise", "not best first", "more than rounding", "an item short"],
)
def test_any_other_change_makes_another_list(other):
    with pytest.raises(AssertionError):
        assert_same_list(listing(a=2, b=1, c=1), other)
