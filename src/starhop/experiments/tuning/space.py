"""Which settings a search tries, and over what values."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import Any, get_args, get_type_hints

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from starhop.errors import SettingsError
from starhop.experiments.model_configs import ModelConfig
from starhop.models.search_ranges import (
    USUAL_RANGES,
    AnyChoice,
    Between,
    Multiples,
    SearchRange,
    WithinFactor,
)
from starhop.registry import Spec, require_known

Range = FloatDistribution | IntDistribution
Values = Range | CategoricalDistribution
Space = dict[str, Values]


def space_of(config: ModelConfig, vary: Mapping[str, str | Iterable[Any]] | None = None) -> Space:
    """The user's values, each `LOW..HIGH` or a list, or else the declared ones. Given settings stay fixed."""
    spec = config.spec
    if vary:
        require_known(vary, spec.values, config.label)
        return {key: _asked(config, key, values) for key, values in vary.items()}
    usual = _usual_ranges() if "epochs" in spec.values else {}
    space = {}
    for key, (kind, metadata) in _declared(spec).items():
        search = metadata.get("search") or usual.get(key)
        if search and key not in config.settings and (values := _values(search, spec.values[key], kind)):
            space[key] = values if isinstance(values, CategoricalDistribution) else _within(values, metadata)
    return space


def holds(values: Values, value: Any) -> bool:
    if isinstance(values, CategoricalDistribution):
        return value in values.choices
    return bool(values.low <= value <= values.high)


def tidy(values: Values, value: Any) -> Any:
    """Three digits are plenty for a setting, and easier to read."""
    if isinstance(values, FloatDistribution):
        return min(max(float(f"{value:.3g}"), values.low), values.high)
    return value


def described(values: Values) -> str:
    """As `--vary` takes it."""
    if isinstance(values, CategoricalDistribution):
        return ",".join(map(str, values.choices))
    return "..".join(
        f"{end:.4g}" if isinstance(end, float) else str(end) for end in (values.low, values.high)
    )


def _usual_ranges() -> dict[str, SearchRange | None]:
    """By name, for a user's own network. It may declare `dim` again, say, only to change the default."""
    from starhop.models.network import NetworkSettings

    shared = {field.name: field.metadata["search"] for field in dataclasses.fields(NetworkSettings)}
    return {**shared, **USUAL_RANGES}


def _values(search: SearchRange, default: Any, kind: Any) -> Values | None:
    """For a setting with this default and type. None leaves it alone."""
    match search:
        case WithinFactor(factor):
            return _range(default / factor, default * factor, default) if default > 0 else None
        case Between(low, high):
            return _range(min(low, default), max(high, default), default, log=False)
        case Multiples(factors):
            return CategoricalDistribution(sorted({math.ceil(default * factor) for factor in factors}))
        case AnyChoice():
            return CategoricalDistribution(get_args(kind))


def _range(low: float, high: float, like: Any, log: bool = True) -> Range:
    if isinstance(like, int):
        return IntDistribution(math.ceil(low), int(high), log=log)
    return FloatDistribution(float(f"{low:.12g}"), float(f"{high:.12g}"), log=log)


def _within(values: Range, bounds: Mapping[str, Any]) -> Range:
    low = max(values.low, bounds.get("ge", -math.inf))
    high = min(values.high, bounds.get("le", math.inf))
    return _range(low, high, values.low, values.log)


def _declared(spec: Spec) -> dict[str, tuple[Any, Mapping[str, Any]]]:
    """Each setting's type, and what `setting` was given."""
    kinds = get_type_hints(type(spec.settings))
    own = {field.name: (kinds[field.name], field.metadata) for field in dataclasses.fields(spec.settings)}
    return {**own, **(_declared(spec.first_stage) if spec.first_stage else {})}


def _asked(config: ModelConfig, key: str, values: str | Iterable[Any]) -> Values:
    def typed(value: Any) -> Any:
        resolved = config.changed({key: value}).spec.values[key]
        return value if key == "network" else resolved  # A first stage is recorded without its directory.

    if key in config.settings:
        raise SettingsError(f"{key} is both set and varied. Choose one.")
    advice = f"Vary {key} over a list, as A,B,C, or over a rising range of numbers, as LOW..HIGH."
    if isinstance(values, str) and ".." in values and key != "network":
        low, high = (typed(end.strip()) for end in values.split("..", 1))
        if type(low) not in (int, float) or low >= high:
            raise SettingsError(advice)
        return _range(low, high, low, log=0 < 10 * low <= high)
    listed = [text.strip() for text in values.split(",")] if isinstance(values, str) else values
    if not isinstance(listed, Iterable) or not (distinct := list(dict.fromkeys(map(typed, listed)))):
        raise SettingsError(advice)
    return CategoricalDistribution(distinct)
