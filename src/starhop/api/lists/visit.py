"""One session as a model reads it, and the list of what it may click next."""

from dataclasses import replace

from starhop.api.arguments import Events
from starhop.api.lists.explain import explained, with_rules_named
from starhop.api.results import Recommendation
from starhop.api.runtime import Runtime
from starhop.catalogue.request import Ids, Request
from starhop.catalogue.rules import Resolved, resolve
from starhop.inference.lists import Lists, Rules
from starhop.inference.merchandising import arranged, deepened
from starhop.inference.predictor import Explained, Predictor
from starhop.items import ItemRows
from starhop.sessions import Prefixes


class Visit:
    """For a frozen model."""

    def __init__(self, model: Runtime, items: ItemRows, asked: Prefixes, unknown: list[str]) -> None:
        self.model, self.items, self.asked, self.unknown = model, items, asked, unknown

    @classmethod
    def of(cls, model: Runtime, clicks: Ids, events: Events | None = None) -> "Visit":
        asked, (unknown,) = model.prefixes([clicks], [events])
        return Visit(model, model.items, asked, unknown)

    @property
    def fallback(self) -> bool:
        """Whether no click says anything. It holds once `lists` has been called."""
        return (
            min(self.asked.clicks.tolist(), default=self.model.builder.readable)
            >= self.model.builder.readable
        )

    @property
    def trending(self) -> Predictor:
        return self.model.trending

    def resolve(self, k: int, request: Request) -> Resolved:
        return resolve(request, k, self.model.item_facts, self.items)

    def lists(self, rules: Rules) -> Lists:
        return self.model.builder.top(self.asked, rules)

    def explained(self, result: Recommendation, repeats: bool) -> Recommendation:
        """For items of the latest `lists`."""
        return explained(self.model, result, self.asked, repeats)

    def recommend(self, k: int, request: Request, explain: bool) -> Recommendation:
        resolved = self.resolve(k, request)
        lists = self.lists(resolved.rules)
        result = self.model.answer(self.items, lists, 0, resolved, self.unknown, self.fallback)
        if explain:
            return with_rules_named(self.explained(result, resolved.rules.repeats), self.items, resolved)
        return result

    def listed_by(self, source: Predictor, k: int, request: Request, explain: bool) -> Recommendation:
        """Another kind of list, under the same rules."""
        resolved, model, asked = self.resolve(k, request), self.model, self.asked
        rules, size = resolved.rules, len(self.items)
        first = source.top(asked, deepened(rules, size))
        lists = arranged(
            first, lambda _, own: source.top(asked, own), asked, rules, model.builder.codes, size
        )
        result = model.answer(self.items, lists, 0, resolved, self.unknown, False)
        if not explain:
            return result
        listed = lists.items[0, : len(result.items)]
        reasons = (
            source.reasons(Explained(asked, listed, rules.repeats, model.name, {})) if len(listed) else []
        )
        items = [item.with_reasons(own) for item, own in zip(result.items, reasons, strict=True)]
        return with_rules_named(replace(result, items=items), self.items, resolved)
