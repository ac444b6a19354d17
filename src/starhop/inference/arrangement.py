"""What a shop asks of a list's order and make-up, on top of any model's."""

from collections.abc import Callable
from dataclasses import dataclass

from starhop.arrays import Floats, Ints


@dataclass(frozen=True)
class Arrangement:
    """It goes by places in the model's list, and not by scores, so it means the same for every model."""

    max_per_category: int | None = None
    max_per_brand: int | None = None
    factors: Callable[[Ints], Floats] | None = None
    """What each of these items' place is divided by."""
    reach: float = 1
    """How many times k places down an item may be and still get into the list by its factor."""
    diversity: float = 0
    likeness: Callable[[Ints], Floats] | None = None
    """For each pair of these items, from 0 to 1."""
    pins: tuple[tuple[int, int], ...] = ()
    """Each a place, from 0, and an item that the rules allow. They are sorted."""


AS_RANKED = Arrangement()
