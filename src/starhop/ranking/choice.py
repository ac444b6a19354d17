"""Which of several models to keep, by their merits on the same validation examples."""

from collections.abc import Mapping

import numpy as np

from starhop.arrays import Floats

_STANDARD_ERRORS = 2


def chosen(merits: Mapping[str, Floats], favourite: str) -> str:
    """The best, but the favourite, if it is among them, gives way only to a lead that is no noise."""
    best = max(merits, key=lambda name: float(merits[name].sum()))
    if favourite not in merits:
        return best
    leads = merits[best] - merits[favourite]
    return best if leads.sum() > _STANDARD_ERRORS * np.sqrt(leads @ leads) else favourite
