"""One session as a live model reads it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from starhop.api.lists.explain import explained
from starhop.api.lists.visit import Visit
from starhop.api.results import Recommendation
from starhop.api.runtime import Runtime
from starhop.inference.lists import Lists, Rules
from starhop.inference.predictor import Predictor
from starhop.items import ItemRows
from starhop.live.counts import LiveCounts
from starhop.live.features import Moments
from starhop.live.reasons import is_frozen_candidate, live_reasons
from starhop.live.stage import LiveStage, Proposals, frozen_views
from starhop.sessions import Prefixes

_NOW = np.zeros(1, np.int64)


class LiveVisit(Visit):
    def __init__(
        self,
        model: Runtime,
        items: ItemRows,
        asked: Prefixes,
        unknown: list[str],
        stage: LiveStage,
        counts: LiveCounts,
        context: int,
        trending: Callable[[], Predictor],
    ) -> None:
        super().__init__(model, items, model.builder.in_order(asked), unknown)
        self._stage, self._counts, self._context, self._trending = stage, counts, context, trending
        self._proposals: Proposals | None = None

    @property
    def fallback(self) -> bool:
        return not (self._proposals and self._proposals.has_clicks) and super().fallback

    @property
    def trending(self) -> Predictor:
        return self._trending()

    def lists(self, rules: Rules) -> Lists:
        stage, asked = self._stage, self.asked
        frozen = stage.frozen(asked, [*frozen_views(rules), *([] if rules.among is None else [rules])])
        whole = None if rules.among is None else frozen.pop()
        moments = Moments(asked.clicks, asked.starts, asked.ends, np.array([self._context]), _NOW)
        self._proposals = stage.scored(*self._counts.candidates(stage.numbering, moments, frozen[0]))
        return stage.lists(asked, self._proposals, rules, frozen[-1], whole)

    def explained(self, result: Recommendation, repeats: bool) -> Recommendation:
        model, asked, proposals = self.model, self.asked, self._proposals
        features = (
            dict(zip(proposals.items[0].tolist(), proposals.features, strict=False)) if proposals else {}
        )
        rows = self.items.rows(item.id for item in result.items).tolist()
        by_model = [
            item
            for item, row in zip(result.items, rows, strict=True)
            if 0 <= row < len(model.items) and (row not in features or is_frozen_candidate(features[row]))
        ]
        frozen = explained(model, replace(result, items=by_model, fallback=super().fallback), asked, repeats)
        reasons = {item.id: item.reasons or [] for item in frozen.items}
        last = next(
            (model.title(row) or self.items.ids_of([row])[0] for row in asked.clicks[-1:].tolist()), None
        )
        items = [
            item.with_reasons(live_reasons(features.get(row), reasons.get(item.id, []), last, place))
            for place, (item, row) in enumerate(zip(result.items, rows, strict=True))
        ]
        return replace(result, items=items, clicks=frozen.clicks)
