"""The models of a comparison, as the user lists them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from starhop.api.settings import parse_settings
from starhop.errors import SettingsError
from starhop.live.baselines import LIVE_BASELINES
from starhop.registry import ModelName, Spec, is_own_code, name_of, require_known, short_name, specify

_CHEAPEST = "s-pop"
Models = ModelName | Iterable[ModelName]


@dataclass(frozen=True)
class ModelConfig:
    """A model with its settings, and the label that tables show for it."""

    label: str
    model: str
    settings: Mapping[str, Any]
    """The ones that the user gave."""
    spec: Spec
    baseline: str | None = None
    """A live baseline that is scored in the model's place. It takes only the model's items and cut-off."""

    @property
    def own_code(self) -> list[str]:
        """The names of the user's own code that this model runs."""
        return [name for name in (self.model, name_of(self.settings.get("network", ""))) if is_own_code(name)]

    def changed(self, settings: Mapping[str, Any]) -> "ModelConfig":
        settings = {**self.settings, **settings}
        return replace(self, settings=settings, spec=specify(self.model, self.spec.recipe, settings))


def as_names(models: Models) -> list[str]:
    return list(map(name_of, [models] if isinstance(models, str | type) else models))


def parse_models(
    models: Models, recipe: str, shared: Mapping[str, Any], whose: str = "This comparison"
) -> list[ModelConfig]:
    """Each is a class, `NAME` or `NAME,KEY=VALUE,...`. A shared setting goes to every model that has it."""
    configs: dict[str, ModelConfig] = {}
    for text in as_names(models):
        model, *pairs = (part.strip() for part in text.split(","))
        own = parse_settings(pairs)
        label = own.pop("label", " ".join([short_name(model), *pairs]))
        if label in configs:
            raise SettingsError(
                f"{label} is listed twice. Tell the two apart with a setting, or with label=NAME."
            )
        known = specify(model, recipe, own).values
        settings = {key: value for key, value in shared.items() if key in known} | own
        configs[label] = ModelConfig(label, model, settings, specify(model, recipe, settings))
    if not configs:
        raise SettingsError("Name at least one model to compare, with --model.")
    require_known(shared, {key: None for config in configs.values() for key in config.spec.values}, whose)
    return list(configs.values())


def live_baselines(beside: Iterable[ModelConfig]) -> list[ModelConfig]:
    for label in LIVE_BASELINES.keys() & {config.label for config in beside}:
        raise SettingsError(f"--live adds a row named {label}. Give your model another label.")
    return [ModelConfig(name, _CHEAPEST, {}, specify(_CHEAPEST), name) for name in LIVE_BASELINES]
