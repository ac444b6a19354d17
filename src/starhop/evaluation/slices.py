"""A ranking's figures for each kind of example, and how popular its lists are."""

from collections.abc import Sequence

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.evaluation.metrics import Figures, gains
from starhop.evaluation.ranks import Ranking, is_repeat
from starhop.sessions import EVENTS

_LENGTHS = {"1": (1, 1), "2": (2, 2), "3-4": (3, 4), "5-9": (5, 9), "10+": (10, np.inf)}
_CLICKS = {"under 5": (0, 4), "5+": (5, np.inf), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}
_TOP_SHARE = 0.01


def slices(ranking: Ranking, clicks: Ints, ks: Sequence[int]) -> dict[str, dict[str, Figures]]:
    """By the target's type, its clicks in training and whether it is a repeat, and by the prefix's length."""

    def among(chosen: Mask) -> Figures:
        means: Figures = {"examples": int(chosen.sum())}
        for k in ks:
            for name, values in gains(ranking.ranks[chosen], k).items():
                means[f"{name}@{k}"] = float(values.mean()) if len(values) else None
        return means

    def banded(values: Ints, bands: dict[str, tuple[int, float]]) -> dict[str, Figures]:
        return {name: among((low <= values) & (values <= high)) for name, (low, high) in bands.items()}

    repeats = is_repeat(ranking.examples, ranking.groups)
    events = ranking.examples.events
    types = {name: (number, float(number)) for number, name in enumerate(EVENTS)}
    return {
        **({} if events is None else {"event": banded(events[ranking.examples.ends], types)}),
        "length": banded(ranking.examples.lengths, dict(_LENGTHS)),
        "popularity": banded(_target_clicks(ranking, clicks), dict(_CLICKS)),
        "repeat": {"repeat": among(repeats), "new": among(~repeats)},
    }


def popularity(ranking: Ranking, clicks: Ints) -> Figures:
    """For listed items and for targets: mean training clicks, and the percentage in the top 1% of items."""
    if not ranking.listed.any():
        return dict.fromkeys(["listed_clicks", "target_clicks", "listed_top_share", "target_top_share"])
    targets, top = _target_clicks(ranking, clicks), np.sort(clicks)[-max(1, round(_TOP_SHARE * len(clicks)))]
    return {
        "listed_clicks": float(np.average(clicks, weights=ranking.listed)),
        "target_clicks": float(targets.mean()),
        "listed_top_share": float(100 * np.average(clicks >= top, weights=ranking.listed)),
        "target_top_share": float(100 * (targets >= top).mean()),
    }


def _target_clicks(ranking: Ranking, clicks: Ints) -> Ints:
    return np.append(clicks, 0)[np.minimum(ranking.examples.targets, len(clicks))]
