"""The models of a comparison, as the user lists them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from starhop.api.settings import parse_settings
from starhop.errors import SettingsError
from starhop.live.baselines import LIVE_BASELINES
from starhop.registry import Spec, is_own_code, require_known, short_name, specify

_CHEAPEST = "s-pop"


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
    def own_files(self) -> list[Path]:
        """The user's own code that this model runs."""
        names = (self.model, str(self.settings.get("network")))
        return [Path(name.rpartition(":")[0]).expanduser() for name in names if is_own_code(name)]

    def changed(self, settings: Mapping[str, Any]) -> "ModelConfig":
        settings = {**self.settings, **settings}
        return replace(self, settings=settings, spec=specify(self.model, self.spec.recipe, settings))


def parse_models(
    texts: Iterable[str], recipe: str, shared: Mapping[str, Any], whose: str = "This comparison"
) -> list[ModelConfig]:
    """Each text is `NAME` or `NAME,KEY=VALUE,...`. A shared setting goes to every model that has it."""
    configs: dict[str, ModelConfig] = {}
    for text in texts:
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
