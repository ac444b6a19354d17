"""From a study's declaration and the user's changes to the rows that it will have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from starhop.api import arguments
from starhop.errors import SettingsError
from starhop.experiments.model_configs import ModelConfig, Models, as_names, parse_models
from starhop.experiments.split import parse_share
from starhop.experiments.star_weights import has_star
from starhop.experiments.studies.declared import CUSTOM, LENGTH, NEWEST, VARIANTS, Design, K, design_of
from starhop.registry import require_known

LONGEST = 10
"""Sessions of this length and over make one group."""


@dataclass(frozen=True)
class Row:
    """One model at one value of what is varied."""

    config: ModelConfig
    value: Any
    k: int
    share: float
    length: int | None


def adapted(name: str, models: Models | None, vary: Mapping[str, Iterable[Any]] | None) -> Design:
    """A study's declaration with the user's models and values."""
    design = design_of(name)
    design = replace(design, models=as_names(models or design.models))
    if not vary:
        if name == CUSTOM:
            raise SettingsError("Say what to vary, such as --vary dim=32,64.")
        return design
    (axis, values), *others = vary.items()
    if others or isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise SettingsError("A study varies one thing, over a list of values.")
    if axis != design.axis:
        question = f"{design.question}, by {axis}" if design.axis is None else f"The effect of {axis}"
        design = replace(
            design, question=f"The effect of {axis}" if name == CUSTOM else question, reference=None
        )
    return replace(design, axis=axis, values=values)


def plan_rows(design: Design, recipe: str, settings: Mapping[str, Any], k: int) -> list[Row]:
    """A model's own settings beat the varied one, which beats the shared ones, which beat the study's."""
    axis = design.axis
    if axis in settings:
        raise SettingsError(
            f"This study varies {axis}, so it cannot be set. Give values with --vary {axis}=A,B."
        )
    configs = parse_models(map(_spelled_out, design.models), recipe, settings, "This study")
    values = _values(design, configs)
    rows = [
        Row(
            _with_defaults(config, {**design.settings, **({axis: value} if axis else {})}),
            value,
            value if axis == K else k,
            value if axis == NEWEST else 1,
            value if axis == LENGTH else None,
        )
        for config in configs
        for value in values
    ]
    for row in rows:
        if design.shows == "gates" and not has_star(row.config.spec):
            raise SettingsError(
                f"{row.config.label} has no star to draw. Name sgnn-hn or a variant with layers."
            )
        if design.shows == "epochs" and "epochs" not in row.config.spec.values:
            raise SettingsError(f"{row.config.label} does not learn in epochs. Name networks only.")
    return rows


def _spelled_out(text: str) -> str:
    name, *pairs = (part.strip() for part in text.split(","))
    return (
        ",".join([VARIANTS[name], f"label={' '.join([name, *pairs])}", *pairs]) if name in VARIANTS else text
    )


def _with_defaults(config: ModelConfig, settings: Mapping[str, Any]) -> ModelConfig:
    return config.changed({key: value for key, value in settings.items() if _is_open(config, key)})


def _is_open(config: ModelConfig, key: str) -> bool:
    return key in config.spec.values and key not in config.settings


def _values(design: Design, configs: Sequence[ModelConfig]) -> list[Any]:
    """Each as its own type, where the user gave text."""
    axis = design.axis
    if axis is None:
        return [None]
    values: list[Any]
    if axis == NEWEST:
        values = [parse_share(value) for value in design.values]
    elif axis in (K, LENGTH):
        numbers = (int(text) if str(text).isdecimal() else text for text in design.values)
        values = [
            arguments.whole(axis, one, 1, arguments.LARGEST_K if axis == K else LONGEST) for one in numbers
        ]
    else:
        require_known([axis], {key: None for config in configs for key in config.spec.values}, "This study")
        varied = next((config for config in configs if _is_open(config, axis)), None)
        if varied is None:
            raise SettingsError(f"Every model that has {axis} sets it itself, so there is nothing to vary.")
        # A model records its first stage without the directory, which training needs.
        resolved = (varied.changed({axis: value}).spec.values[axis] for value in design.values)
        values = list(design.values if axis == "network" else resolved)
    if len(set(values)) < len(values):
        raise SettingsError(f"A value of {axis} is listed twice.")
    return values
