"""Every registered model, with each recipe that differs, passes the contract suite."""

from starhop.registry import MODELS, RECIPES, specify
from starhop.testing import ModelContract
from tests.builders import SMALL

TINY = {**SMALL, "hidden": 16, "inner": 16, "topics": 3, "memory": 200, "patience": 0}
CHANGES = {
    ("fpmc", "paper"): {"epochs": 30, "learning_rate": 0.05},
    ("gru4rec", "paper"): {"batch_size": 32, "negatives": 16, "learning_rate": 0.2},
    ("sgnn-hn", "paper"): {"layers": 2},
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
