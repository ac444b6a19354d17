"""The values that `starhop tune` may try for a setting, given as `setting(..., search=)`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WithinFactor:
    """Around the recipe's value, on a log scale. A value of 0 switches something off, and stays."""

    factor: float


@dataclass(frozen=True)
class Between:
    """On a linear scale, widened where needed to hold the recipe's value."""

    low: float
    high: float


@dataclass(frozen=True)
class Multiples:
    """Of the recipe's value, rounded up to whole numbers."""

    factors: tuple[float, ...]


@dataclass(frozen=True)
class AnyChoice:
    """Each value of the setting's `Literal` type."""


SearchRange = WithinFactor | Between | Multiples | AnyChoice

DROPOUT_RANGE = Between(0, 0.6)
SCALE_RANGE = WithinFactor(1.5)

USUAL_RANGES: dict[str, SearchRange] = {
    "dropout": DROPOUT_RANGE,
    "output_dropout": DROPOUT_RANGE,
    "state_dropout": DROPOUT_RANGE,
    "scale": SCALE_RANGE,
    "temperature": SCALE_RANGE,
}
"""For a user's own network that has a setting of this name, and gives it no range."""
