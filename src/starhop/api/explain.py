"""Adds to a model's answer why each item is in it, and how much each click weighed."""

from dataclasses import replace
from typing import TYPE_CHECKING

from starhop.api.results import Click, Recommendation
from starhop.inference.lists import NO_ITEM
from starhop.ranking.reasons import POPULAR_LATELY, Reason, click_weights, reasons
from starhop.sessions import Prefixes

if TYPE_CHECKING:
    from starhop.api.model import Model


def explained(model: "Model", result: Recommendation, known: Prefixes, repeats: bool) -> Recommendation:
    """`known` is the one session, without the clicks that the model cannot read."""
    ids, catalogue = model.items.ids, model.catalogue

    def name(row: int) -> str:
        return model.title(ids[row]) or ids[row]

    listed = model.items.rows(item.id for item in result.items)
    is_new = listed >= len(model.contents.ids)
    trained, weighted = listed[~is_new], []
    why = {row: [POPULAR_LATELY] for row in trained.tolist()}
    if len(trained) and not result.fallback:
        read = replace(known, clicks=catalogue.stand_ins[known.clicks]) if catalogue else known
        pairs = zip(read[0].tolist(), known[0].tolist(), strict=True)
        stood_for = {row: name(click) for row, click in pairs if row not in known[0]}
        why = dict(zip(why, reasons(model.predictor, read, trained, repeats, name, stood_for), strict=True))
        if model.network is not None:
            weights = zip(known[0], click_weights(model.network, read, trained).tolist(), strict=True)
            weighted = [Click(ids[row], weight, model.title(ids[row])) for row, weight in weights]
    if catalogue:
        for row, like in zip(
            listed[is_new].tolist(), catalogue.stand_ins[listed[is_new]].tolist(), strict=True
        ):
            ending = "." if like == NO_ITEM else f", and like {name(like)}."
            why[row] = [Reason("new", f"In the catalogue with no clicks yet{ending}")]
    items = [replace(item, reasons=why[row]) for item, row in zip(result.items, listed.tolist(), strict=True)]
    return replace(result, items=items, clicks=weighted)
