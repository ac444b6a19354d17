"""From a model's name and settings to an object that trains or predicts. Models are imported on demand."""

import dataclasses
import importlib
import importlib.util
import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from starhop.errors import ModelFolderError, SettingsError, suggestions
from starhop.inference.predictor import Predictor
from starhop.models.base import Arrays, Described, Recommender, SecondStage
from starhop.support.cores import brief_spinning
from starhop.support.own_code import name_of_class, own_class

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
    "tagnn": "starhop.models.tagnn:Tagnn",
    "gce-gnn": "starhop.models.gce_gnn:GceGnn",
    "bert4rec": "starhop.models.bert4rec:Bert4Rec",
}
COMPILED_FORMS = {"sgnn-hn": "starhop.inference.star_encoder:restore"}
"""Functions that give a saved network's predictor without PyTorch, or None if its settings have none."""
Settings = TypeVar("Settings")
ModelName = str | type[Described]
"""A key of `MODELS`, `file.py:Class` for the caller's own model, or a class."""

DEFAULT_MODEL = "starhop"
RECIPES = ("fast", "best", "paper")
_CHOICE_OF_EPOCH = (
    "The number of epochs is chosen on validation data from the newest sessions, never on the test split."
)


@dataclasses.dataclass(frozen=True)
class Spec:
    """A model with every setting decided."""

    name: str
    recipe: str
    kind: type[Described]
    settings: Any
    first_stage: "Spec | None" = None
    code: str | None = None
    """The caller's `file.py:Class`, if a stage of the model is their own."""

    @property
    def values(self) -> dict[str, Any]:
        """Every setting, as `--set` names it."""
        own = dataclasses.asdict(self.settings)
        if self.first_stage and issubclass(self.kind, SecondStage):
            own |= {self.kind.first_stage_setting: self.first_stage.name, **self.first_stage.values}
        return own

    @property
    def descriptions(self) -> dict[str, str]:
        own = {
            field.name: field.metadata.get("description", "") for field in dataclasses.fields(self.settings)
        }
        return own | (self.first_stage.descriptions if self.first_stage else {})

    @property
    def caveats(self) -> list[str]:
        """What a table of results must say beside the model's name."""
        own = ["reconstruction" if self.kind.reconstruction else "", self.kind.departure(self.settings)]
        if self.first_stage:
            inherited = (one for one in self.first_stage.caveats if one != self.first_stage._recipe_mark)
            return [*filter(None, own), *inherited]
        return [*filter(None, [*own, self._recipe_mark])]

    @property
    def _recipe_mark(self) -> str:
        """Empty only where the settings are those of the model's paper, or it has none."""
        recipes = self.kind.recipes
        if "paper" not in recipes:
            return "no paper recipe" if self.recipe == "paper" else ""
        if self.settings == _checked(self.kind.Settings, recipes["paper"], self.name):
            return ""
        return f"{self.recipe} recipe" if self.recipe != "paper" else "changed settings"

    @property
    def recipe_notes(self) -> list[str]:
        """What someone who asked for the recipe `paper` must be told."""
        if self.recipe != "paper":
            return []
        if "paper" not in self.kind.recipes:
            return [f"{self.name} has no recipe `paper`, so it was trained by `fast`."]
        own = [f"Unlike the paper: {text}" for text in self.departures]
        return own + (self.first_stage.recipe_notes if self.first_stage else [])

    @property
    def departures(self) -> list[str]:
        """Of these settings' recipe `paper` from what the authors did."""
        stops_early = getattr(self.settings, "patience", 0) and getattr(self.settings, "retrain", False)
        return [*self.kind.paper_departures, *([_CHOICE_OF_EPOCH] if stops_early else [])]

    def build(self) -> Recommender[Any]:
        if self.first_stage and issubclass(self.kind, SecondStage):
            return self.kind(self.settings, self.first_stage.build())
        if issubclass(self.kind, Recommender):
            return self.kind(self.settings)
        from starhop.training.neural import NeuralRecommender

        return NeuralRecommender(self.kind, self.settings)  # type: ignore[arg-type]


def name_of(model: ModelName) -> str:
    if isinstance(model, str):
        return model
    if not (isinstance(model, type) and issubclass(model, Described)):
        raise SettingsError(
            f"A model is a name, or a class that derives from Network or Recommender, not {model!r}."
        )
    built_in = {place: name for name, place in MODELS.items()}
    return built_in.get(f"{model.__module__}:{model.__name__}") or name_of_class(model)


def specify(model: ModelName, recipe: str = "fast", settings: Mapping[str, Any] | None = None) -> Spec:
    """For `file.py:Class`, this runs that file."""
    name = name_of(model)
    settings = {key: name_of(one) if isinstance(one, type) else one for key, one in (settings or {}).items()}
    if recipe not in RECIPES:
        raise SettingsError(f"There is no recipe {recipe!r}. {suggestions(recipe, RECIPES)}")
    kind = model_class(name)
    # `best` lists how it departs from `fast`, which also stands in for a missing recipe.
    base = kind.recipes.get("fast", {}) if recipe == "best" or recipe not in kind.recipes else {}
    values = {**base, **kind.recipes.get(recipe, {}), **settings}
    if not issubclass(kind, SecondStage):
        code = name if is_own_code(name) else None
        return Spec(short_name(name), recipe, kind, _checked(kind.Settings, values, name), code=code)
    own, first_name, others = _by_stage(name, kind, values)
    require_known(others, [*dataclasses.asdict(own), *specify(first_name).values], name)
    first = specify(first_name, recipe, others)
    return Spec(name, recipe, kind, own, first, first.code)


def retired_settings(name: str, settings: Mapping[str, Any]) -> list[str]:
    """Those that only an earlier release of the model had."""
    kind = _second_stage(name)
    return [key for key in settings if key not in kind.migrated(settings)] if kind else []


def restore(name: str, settings: Mapping[str, Any], arrays: Arrays, code: str | None) -> Predictor:
    """A trained model, from what its folder holds. The only file that this runs is the caller's `code`."""
    compiled: Predictor | None = (
        _imported(COMPILED_FORMS[name])(settings, arrays) if name in COMPILED_FORMS else None
    )
    if compiled:
        return compiled
    if kind := _second_stage(name):
        own, first, others = _by_stage(name, kind, kind.migrated(settings))
        return kind.restored(own, arrays, lambda weights: restore(first, others, weights, code))
    recommender = respecify(name, settings, code).build()
    recommender.restore(arrays)
    return recommender


def respecify(name: str, settings: Mapping[str, Any], code: str | None) -> Spec:
    """For the name and settings in a folder, which may not choose what code runs."""
    if kind := _second_stage(name):
        key = kind.first_stage_setting
        settings = {**kind.migrated(settings), key: _trusted(settings[key], code)}
    return specify(_trusted(name, code), settings=settings)


def _second_stage(name: str) -> type[SecondStage[Any]] | None:
    kind = None if is_own_code(name) else model_class(name)
    return kind if kind and issubclass(kind, SecondStage) else None


def _trusted(name: str, code: str | None) -> str:
    if not is_own_code(name):
        return name
    if code is None or not is_own_code(code):
        raise ModelFolderError(
            f"This model was trained with the code {name}, which runs only if you name it. "
            "If you trust that file, pass it as --code FILE.py:CLASS (in Python, code=)."
        )
    return code


def _by_stage(
    name: str, kind: type[SecondStage[Any]], values: Mapping[str, Any]
) -> tuple[Any, str, dict[str, Any]]:
    """The second stage's own settings, the name of its first stage, and the rest, which are that one's."""
    names = {field.name for field in dataclasses.fields(kind.Settings)}
    own = _checked(kind.Settings, {key: value for key, value in values.items() if key in names}, name)
    first = getattr(own, kind.first_stage_setting)
    if first == name:
        raise SettingsError(
            f"{name} cannot be its own first stage. Set {kind.first_stage_setting} to another model."
        )
    return own, first, {key: value for key, value in values.items() if key not in names}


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
    kind: type[Described] = _imported(MODELS[name])
    return kind


def _imported(place: str) -> Any:
    module, _, attribute = place.partition(":")
    with brief_spinning():
        return getattr(importlib.import_module(module), attribute)


def _own_class(name: str) -> type[Described]:
    path, _, attribute = name.rpartition(":")
    kind = own_class(name)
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
