"""From a model's name and settings to an object that trains or predicts. Models are imported on demand."""

import dataclasses
import importlib
import importlib.util
import math
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from starhop.errors import ModelFolderError, SettingsError, suggestions
from starhop.inference.lists import Predictor
from starhop.inference.star_encoder import StarEncoder, is_compiled_form
from starhop.models.base import Arrays, Described, Recommender
from starhop.ranking.two_stage import TwoStage, TwoStageSettings, restore_two_stage

MODELS = {
    "starhop": "starhop.ranking.two_stage:TwoStage",
    "sgnn-hn": "starhop.models.sgnn_hn:SgnnHn",
    "hogan": "starhop.models.hogan:Hogan",
    "s-pop": "starhop.models.s_pop:SPop",
    "item-knn": "starhop.models.item_knn:ItemKnn",
    "sequential-rules": "starhop.models.sequential_rules:SequentialRules",
    "v-sknn": "starhop.models.v_sknn:VSknn",
    "stan": "starhop.models.stan:Stan",
    "slist": "starhop.models.slist:Slist",
    "fpmc": "starhop.models.fpmc:Fpmc",
    "gru4rec": "starhop.models.gru4rec:Gru4Rec",
    "narm": "starhop.models.narm:Narm",
    "stamp": "starhop.models.stamp:Stamp",
    "csrm": "starhop.models.csrm:Csrm",
    "hcrnn": "starhop.models.hcrnn:Hcrnn",
    "sr-iem": "starhop.models.sr_iem:SrIem",
    "sasrec": "starhop.models.sasrec:SasRec",
    "core": "starhop.models.core:Core",
    "sr-gnn": "starhop.models.sr_gnn:SrGnn",
    "niser-plus": "starhop.models.niser_plus:NiserPlus",
    "pen4rec": "starhop.models.pen4rec:Pen4Rec",
    "lessr": "starhop.models.lessr:Lessr",
}
Settings = TypeVar("Settings")

DEFAULT_MODEL = "starhop"
RECIPES = ("fast", "best", "paper")


@dataclasses.dataclass(frozen=True)
class Spec:
    """A model with every setting decided."""

    name: str
    recipe: str
    kind: type[Described]
    settings: Any
    first_stage: "Spec | None" = None

    @property
    def values(self) -> dict[str, Any]:
        """Every setting, as `--set` names it."""
        if self.first_stage is None:
            return dataclasses.asdict(self.settings)
        return {
            **dataclasses.asdict(self.settings),
            "network": self.first_stage.name,
            **self.first_stage.values,
        }

    @property
    def descriptions(self) -> dict[str, str]:
        own = {
            field.name: field.metadata.get("description", "") for field in dataclasses.fields(self.settings)
        }
        return own | (self.first_stage.descriptions if self.first_stage else {})

    @property
    def caveats(self) -> list[str]:
        """What a table of results must say beside the model's name."""
        own = ["reconstruction" * self.kind.reconstruction, self.kind.departure(self.settings)]
        return [*filter(None, own), *(self.first_stage.caveats if self.first_stage else [])]

    def build(self) -> Recommender[Any]:
        if self.first_stage is not None:
            return TwoStage(self.settings, self.first_stage.build())
        if issubclass(self.kind, Recommender):
            return self.kind(self.settings)
        from starhop.training.neural import NeuralRecommender

        return NeuralRecommender(self.kind, self.settings)  # type: ignore[arg-type]


def specify(name: str, recipe: str = "fast", settings: Mapping[str, Any] | None = None) -> Spec:
    """`name` is a key of `MODELS`, or `file.py:Class` for the caller's own model, which runs that file."""
    if recipe not in RECIPES:
        raise SettingsError(f"There is no recipe {recipe!r}. {suggestions(recipe, RECIPES)}")
    kind = model_class(name)
    base = (
        kind.recipes.get("fast", {}) if recipe == "best" else {}
    )  # `best` lists how it departs from `fast`.
    values = {**base, **kind.recipes.get(recipe, {}), **(settings or {})}
    if kind is not TwoStage:
        return Spec(short_name(name), recipe, kind, _checked(kind.Settings, values, name))
    own, others = _two_stage_settings(values)
    known = [*dataclasses.asdict(own), *specify(own.network).values]
    require_known(others, known, name)
    return Spec(name, recipe, kind, own, specify(own.network, recipe, others))


def restore(name: str, settings: Mapping[str, Any], arrays: Arrays, code: str | None) -> Predictor:
    """A trained model, from what its folder holds. The only file that this runs is the caller's `code`."""
    if name == "starhop":
        own, others = _two_stage_settings(settings)
        return restore_two_stage(own, arrays, lambda weights: restore(own.network, others, weights, code))
    if name == "sgnn-hn" and is_compiled_form(settings):
        return StarEncoder(settings, arrays)
    recommender = respecify(name, settings, code).build()
    recommender.restore(arrays)
    return recommender


def respecify(name: str, settings: Mapping[str, Any], code: str | None) -> Spec:
    """For the name and settings in a folder, which may not choose what code runs."""
    if name == "starhop":
        settings = {**settings, "network": _trusted(settings["network"], code)}
    return specify(_trusted(name, code), settings=settings)


def _trusted(name: str, code: str | None) -> str:
    if not is_own_code(name):
        return name
    if code is None or not is_own_code(code):
        raise ModelFolderError(
            f"This model was trained with the code {name}, which runs only if you name it. "
            "If you trust that file, pass it as --code FILE.py:CLASS (in Python, code=)."
        )
    return code


def _two_stage_settings(values: Mapping[str, Any]) -> tuple[TwoStageSettings, dict[str, Any]]:
    """The second stage's own settings, and the rest, which are its network's."""
    names = {field.name for field in dataclasses.fields(TwoStageSettings)}
    own = _checked(TwoStageSettings, {key: value for key, value in values.items() if key in names}, "starhop")
    if own.network == "starhop":
        raise SettingsError("starhop cannot be its own first stage. Set network to a network, such as hogan.")
    return own, {key: value for key, value in values.items() if key not in names}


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
            f"There is no model {name!r}. {suggestions(name, MODELS)} For your own, give file.py:Class."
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


def _checked(kind: type[Settings], values: Mapping[str, Any], model: str) -> Settings:
    """Text such as `0.1` or `false` is converted to the field's type."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    require_known(values, names, model)
    try:
        settings = pydantic.TypeAdapter(kind).validate_python(dict(values))
    except pydantic.ValidationError as error:
        problems = (
            f"Bad setting {problem['loc'][0]}={problem['input']!r} for {model}: {problem['msg']}."
            if problem["loc"]
            else f"Bad settings for {model}: {problem['msg']}."
            for problem in error.errors()
        )
        raise SettingsError("\n".join(problems)) from error
    for name in names:
        value = getattr(settings, name)
        if isinstance(value, float) and not math.isfinite(value):
            raise SettingsError(f"Bad setting {name}={value} for {model}: it must be a finite number.")
    return settings


def require_known(given: Iterable[str], known: Collection[str], model: str) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{model} has no setting {name!r}. {suggestions(name, known)}")
