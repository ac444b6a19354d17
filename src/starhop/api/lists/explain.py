"""Adds to a model's answer why each item is in it, and how much each click weighed."""

from dataclasses import replace

from starhop.api.results import Click, Recommendation
from starhop.api.runtime import Runtime
from starhop.catalogue.rules import Resolved
from starhop.inference.click_weights import click_weights
from starhop.inference.list_builder import known_clicks
from starhop.inference.lists import NO_ITEM
from starhop.inference.predictor import Explained, Reason
from starhop.inference.sparse import POPULAR_LATELY
from starhop.items import ItemRows
from starhop.sessions import Prefixes


def explained(model: Runtime, result: Recommendation, asked: Prefixes, repeats: bool) -> Recommendation:
    """`asked` is the one session."""
    catalogue, known = model.catalogue, known_clicks(model.builder.in_order(asked), model.builder.readable)
    listed = model.items.rows(item.id for item in result.items)
    is_cold = listed >= len(model.contents.ids)
    trained, weighted = listed[~is_cold], []
    why = {row: [POPULAR_LATELY] for row in trained.tolist()}
    if len(trained) and not result.fallback:
        read = replace(known, clicks=catalogue.stand_ins[known.clicks]) if catalogue else known
        clicks = known[0].tolist()
        pairs, own = zip(read[0].tolist(), clicks, strict=True), set(clicks)
        stood_for = {row: model.name(click) for row, click in pairs if row not in own}
        reasons = model.predictor.reasons(Explained(read, trained, repeats, model.name, stood_for))
        why = dict(zip(why, reasons, strict=True))
        if network := model.predictor.scorer:
            weights = click_weights(network, read, trained).tolist()
            weighted = list(map(Click, model.items.ids_of(clicks), weights, map(model.title, clicks)))
    if catalogue:
        for row in listed[is_cold].tolist():
            like = int(catalogue.stand_ins[row])
            ending = "." if like == NO_ITEM else f", and like {model.name(like)}."
            why[row] = [Reason("new", f"In the catalogue with no clicks yet{ending}")]
    items = [item.with_reasons(why[row]) for item, row in zip(result.items, listed.tolist(), strict=True)]
    return replace(result, items=items, clicks=weighted)


def with_rules_named(result: Recommendation, items: ItemRows, resolved: Resolved) -> Recommendation:
    """A pin or a boost comes before the model's reasons."""
    if not resolved.rules.arrangement.pins and resolved.boosts is None:
        return result
    pinned, explained = {row for _, row in resolved.rules.arrangement.pins}, []
    rows = items.rows(one.id for one in result.items)
    factors = resolved.boosts.factors(rows).tolist() if resolved.boosts else [1] * len(rows)
    for item, row, factor in zip(result.items, rows.tolist(), factors, strict=True):
        own = item.reasons or []
        if row in pinned:
            own = [Reason("pin", "Pinned here.")]
        elif factor != 1:
            own = [Reason("boost", f"Boosted by a factor of {factor:g}."), *own]
        explained.append(item.with_reasons(own))
    return replace(result, items=explained)
