"""From a model's name and settings to an object that trains or predicts. Models are imported on demand."""

import dataclasses
import importlib
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from starhop.errors import SettingsError
from starhop.inference.lists import Predictor
from starhop.models.base import Arrays, Described, Recommender
from starhop.settings import checked, choices

MODELS = {
    "sgnn-hn": "starhop.models.sgnn_hn:SgnnHn",
    "s-pop": "starhop.models.s_pop:SPop",
    "v-sknn": "starhop.models.v_sknn:VSknn",
}
DEFAULT_MODEL = "sgnn-hn"
RECIPES = ("fast", "paper")


@dataclasses.dataclass(frozen=True)
class Spec:
    """A model with every setting decided."""

    name: str
    recipe: str
    kind: type[Described]
    settings: Any

    @property
    def values(self) -> dict[str, Any]:
        """Every setting, as `--set` names it."""
        return dataclasses.asdict(self.settings)

    @property
    def descriptions(self) -> dict[str, str]:
        return {
            field.name: field.metadata.get("description", "") for field in dataclasses.fields(self.settings)
        }

    def build(self) -> Recommender[Any]:
        if issubclass(self.kind, Recommender):
            return self.kind(self.settings)
        from starhop.training.neural import NeuralRecommender

        return NeuralRecommender(self.kind, self.settings)  # type: ignore[arg-type]


def specify(name: str, recipe: str = "fast", settings: Mapping[str, Any] | None = None) -> Spec:
    """`name` is a key of `MODELS`, or `file.py:Class` for the caller's own model, which runs that file."""
    if recipe not in RECIPES:
        raise SettingsError(f"There is no recipe {recipe!r}. {choices(recipe, RECIPES)}")
    kind = model_class(name)
    values = {**kind.recipes.get(recipe, {}), **(settings or {})}
    return Spec(short_name(name), recipe, kind, checked(kind.Settings, values, name))


def restore(name: str, settings: Mapping[str, Any], arrays: Arrays) -> Predictor:
    """A trained model, from what its folder holds."""
    recommender = specify(name, settings=settings).build()
    recommender.restore(arrays)
    return recommender


def is_own_code(name: str) -> bool:
    return ".py:" in name


def short_name(name: str) -> str:
    """The name that a model folder records, which leaves out the trainer's directories."""
    return Path(name).name if is_own_code(name) else name


def model_class(name: str) -> type[Described]:
    if is_own_code(name):
        return _own_class(name)
    if name not in MODELS:
        raise SettingsError(
            f"There is no model {name!r}. {choices(name, MODELS)} For your own, give file.py:Class."
        )
    module, _, attribute = MODELS[name].partition(":")
    kind: type[Described] = getattr(importlib.import_module(module), attribute)
    return kind


def _own_class(name: str) -> type[Described]:
    file, _, attribute = name.rpartition(":")
    path = Path(file).expanduser()
    found = importlib.util.spec_from_file_location(f"starhop_own_{path.stem}", path)
    if not path.is_file() or found is None or found.loader is None:
        raise SettingsError(f"There is no Python file {path}.")
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    kind = getattr(module, attribute, None)
    if not (isinstance(kind, type) and issubclass(kind, Described)):
        raise SettingsError(f"{path} has no class {attribute!r} that derives from Network or Recommender.")
    return kind
