"""`starhop models`."""

import json
from dataclasses import fields
from typing import Annotated, Any

import typer

from starhop.cli.output import JsonOption, print_json, print_table, say


def models(
    name: Annotated[str | None, typer.Argument(help="Show this model's settings in full.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the models, their papers and their settings."""
    from starhop import registry

    described = [_describe(one) for one in ([name] if name else registry.MODELS)]
    if as_json:
        print_json({"models": described})
    elif name:
        _print_settings(described[0])
    else:
        rows = ([model["name"], _source(model), " ".join(_own_settings(model))] for model in described)
        print_table(["model", "paper", "settings"], rows, text_columns=3)
        say("\nNetworks also take the settings of training. `starhop models NAME` explains all of a model's.")


def _describe(name: str) -> dict[str, Any]:
    from starhop import registry

    specs = {recipe: registry.specify(name, recipe) for recipe in registry.RECIPES}
    values = {recipe: spec.values for recipe, spec in specs.items()}
    kind = specs["fast"].kind
    settings = {
        key: {"description": description, **{recipe: values[recipe][key] for recipe in specs}}
        for key, description in specs["fast"].descriptions.items()
    }
    return {
        "name": name,
        "paper": kind.paper,
        "reconstruction": kind.reconstruction,
        "paper_notes": specs["paper"].recipe_notes,
        "settings": settings,
    }


def _source(model: dict[str, Any]) -> str:
    return f"{model['paper']} (reconstruction)" if model["reconstruction"] else str(model["paper"])


def _own_settings(model: dict[str, Any]) -> list[str]:
    from starhop.models.network import NetworkSettings

    shared = {field.name for field in fields(NetworkSettings)}
    if not shared <= set(model["settings"]):
        shared = set()
    return [key for key in model["settings"] if key not in shared and "." not in key]


def _print_settings(model: dict[str, Any]) -> None:
    from starhop.registry import RECIPES

    say(f"{model['name']}: {_source(model)}\n")
    rows = (
        [
            key,
            *(json.dumps(setting[recipe]).strip('"') for recipe in RECIPES),
            setting["description"],
        ]
        for key, setting in model["settings"].items()
    )
    print_table(["setting", *RECIPES, "meaning"], rows, text_columns=5)
    for note in model["paper_notes"]:
        say(note)
