"""Which settings a search tries, and over what values."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args, get_type_hints

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from starhop.errors import SettingsError
from starhop.experiments.entries import Entry
from starhop.registry import Spec, require_known

Range = FloatDistribution | IntDistribution
Values = Range | CategoricalDistribution
Space = dict[str, Values]
Rule = Callable[[Any, Any], Values | None]
"""From a setting's default and type to its values. None leaves it alone."""


def _around(factor: float) -> Rule:
    """A default of 0 means that something is switched off, and it stays so."""
    return lambda default, _: _range(default / factor, default * factor, default) if default > 0 else None


def _between(low: float, high: float) -> Rule:
    return lambda default, _: FloatDistribution(min(low, default), max(high, default))


def _times(*factors: float) -> Rule:
    return lambda default, _: CategoricalDistribution(sorted({math.ceil(default * one) for one in factors}))


def _any_choice(default: Any, kind: Any) -> Values:
    return CategoricalDistribution(get_args(kind))


_FOR_NETWORKS: dict[str, Rule] = {
    "learning_rate": _around(3),
    "row_rate": _around(3),
    "dim": _times(0.5, 1, 2),
    "epochs": _times(1, 2),
    "recency": _between(0, 4),
    "weight_decay": _around(30),
    "scale": _around(1.5),
    "temperature": _around(1.5),
    **dict.fromkeys(["dropout", "output_dropout", "state_dropout"], _between(0, 0.6)),
    "leaves": _around(3),
    "ranker_rate": _around(2),
}
"""For every network that has these settings, the user's own included, and for the ranker."""
_FOR_COUNTING: dict[str, dict[str, Rule]] = {
    "item-knn": {"shrink": _around(10), "alpha": _between(0, 1)},
    "sequential-rules": {"steps": _around(5), "gap": _any_choice},
    "v-sknn": {
        "neighbours": _around(10),
        "sample": _around(5),
        "position": _any_choice,
        "gap": _any_choice,
        "idf": _between(0, 10),
    },
    "stan": {
        "neighbours": _around(10),
        "sample": _around(5),
        **dict.fromkeys(["position_decay", "days", "distance_decay"], _around(8)),
    },
    "slist": {
        "alpha": _between(0, 1),
        **dict.fromkeys(["penalty", "training_decay", "position_decay", "days"], _around(8)),
    },
}


def space_of(entry: Entry, vary: Mapping[str, str | Iterable[Any]] | None = None) -> Space:
    """The user's values, each `LOW..HIGH` or a list, or else the built-in ones. Given settings stay fixed."""
    spec = entry.spec
    if vary:
        require_known(vary, spec.values, entry.label)
        return {key: _asked(entry, key, values) for key, values in vary.items()}
    rules = _FOR_NETWORKS if "epochs" in spec.values else _FOR_COUNTING.get(spec.name, {})
    space = {}
    for key, (kind, bounds) in _declared(spec).items():
        if key in rules and key not in entry.settings and (values := rules[key](spec.values[key], kind)):
            space[key] = values if isinstance(values, CategoricalDistribution) else _within(values, bounds)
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


def _range(low: float, high: float, like: Any, log: bool = True) -> Range:
    if isinstance(like, int):
        return IntDistribution(math.ceil(low), int(high), log=log)
    return FloatDistribution(float(f"{low:.12g}"), float(f"{high:.12g}"), log=log)


def _within(values: Range, bounds: Mapping[str, Any]) -> Range:
    low, high = max(values.low, bounds.get("ge", -math.inf)), min(values.high, bounds.get("le", math.inf))
    return _range(low, high, values.low, values.log)


def _declared(spec: Spec) -> dict[str, tuple[Any, Mapping[str, Any]]]:
    """Each setting's type and bounds."""
    kinds = get_type_hints(type(spec.settings))
    own = {field.name: (kinds[field.name], field.metadata) for field in dataclasses.fields(spec.settings)}
    return {**own, **(_declared(spec.first_stage) if spec.first_stage else {})}


def _asked(entry: Entry, key: str, values: str | Iterable[Any]) -> Values:
    def typed(value: Any) -> Any:
        resolved = entry.changed({key: value}).spec.values[key]
        return value if key == "network" else resolved  # A first stage is recorded without its directory.

    if key in entry.settings:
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
