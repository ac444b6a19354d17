"""What a comparison found, in words."""

from collections.abc import Iterator
from typing import Any

from starhop.experiments.figures import is_real
from starhop.experiments.tables import has_seeds, interval_of, metric_at, name_of, p_of


def verdict(result: dict[str, Any], view: str) -> Iterator[str]:
    """A few sentences for each of recall and MRR, at the longest list."""
    k = max(result["k"])
    for metric in "recall", "mrr":
        best = max(result["models"], key=lambda model: model[view][f"{metric}@{k}"]["mean"])
        cell, title = best[view][f"{metric}@{k}"], metric_at(metric, k)
        if (test := cell.get("against_best")) is None:
            yield f"{name_of(best)} has a {title} of {cell['mean']:.2f}."
            continue
        lead, rival = test["difference"], cell["mean"] - test["difference"]
        relative = f", or {100 * lead / rival:.1f}%," if rival > 0 else ""
        judged = "more than noise" if is_real(test) else "within noise"
        yield (
            f"{name_of(best)} is best by {title}, with {cell['mean']:.2f}. "
            f"That is {lead:.2f} points{relative} ahead of {cell['against']}, which is {judged} "
            f"(95% interval {interval_of(test)}, p {p_of(test)})."
        )
    if len(result["models"]) > 1 and not has_seeds(result):
        yield "Each model was trained once. To allow for the luck of a seed too, add --seeds 3."
