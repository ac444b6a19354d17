"""Adds to a model's answer why each item is in it, and how much each click weighed."""

from dataclasses import replace

from starhop.api.results import Click, Recommendation
from starhop.api.runtime import Runtime
from starhop.inference.list_builder import known_clicks
from starhop.inference.lists import NO_ITEM
from starhop.inference.predictor import Explained, Reason
from starhop.ranking.reasons import click_weights
from starhop.sessions import Prefixes

_POPULAR_LATELY = Reason("popularity", "Popular lately.")


def explained(model: Runtime, result: Recommendation, asked: Prefixes, repeats: bool) -> Recommendation:
    """`asked` is the one session."""
    catalogue, known = model.catalogue, known_clicks(asked, model.builder.readable)
    listed = model.items.rows(item.id for item in result.items)
    is_cold = listed >= len(model.contents.ids)
    trained, weighted = listed[~is_cold], []
    why = {row: [_POPULAR_LATELY] for row in trained.tolist()}
    if len(trained) and not result.fallback:
        read = replace(known, clicks=catalogue.stand_ins[known.clicks]) if catalogue else known
        pairs = zip(read[0].tolist(), known[0].tolist(), strict=True)
        stood_for = {row: model.name(click) for row, click in pairs if row not in known[0]}
        reasons = model.predictor.reasons(Explained(read, trained, repeats, model.name, stood_for))
        why = dict(zip(why, reasons, strict=True))
        if network := model.predictor.scorer:
            weights = zip(known[0], click_weights(network, read, trained).tolist(), strict=True)
            weighted = [Click(model.items.ids[row], weight, model.title(row)) for row, weight in weights]
    if catalogue:
        for row in listed[is_cold].tolist():
            like = int(catalogue.stand_ins[row])
            ending = "." if like == NO_ITEM else f", and like {model.name(like)}."
            why[row] = [Reason("new", f"In the catalogue with no clicks yet{ending}")]
    items = [replace(item, reasons=why[row]) for item, row in zip(result.items, listed.tolist(), strict=True)]
    return replace(result, items=items, clicks=weighted)
