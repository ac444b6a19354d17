"""Ranking metrics for one right answer an example, as percentages."""

from collections.abc import Iterable

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.evaluation.ranks import MISS, Ranking

Figures = dict[str, float | None]
"""`examples`, and each metric at each K, such as `recall@20`. With no example, the metrics are None."""

METRICS = ("recall", "mrr", "ndcg", "precision", "coverage")


def gains(ranks: Ints, k: int) -> dict[str, Floats]:
    """What each example adds to the metrics that are means over examples."""
    hits = 100.0 * ((ranks != MISS) & (ranks <= k))
    places = np.maximum(ranks, 1)
    return {"recall": hits, "mrr": hits / places, "ndcg": hits / np.log2(places + 1), "precision": hits / k}


def figures(ranking: Ranking, ks: Iterable[int]) -> Figures:
    result: Figures = {"examples": len(ranking.ranks)}
    for k in ks:
        values = {**gains(ranking.ranks, k), "coverage": gains(ranking.best_ranks, k)["recall"]}
        values |= ranking.rest.gains(k) if ranking.rest else {}
        for name in values:
            result[f"{name}@{k}"] = float(values[name].mean()) if len(ranking.ranks) else None
    return result
