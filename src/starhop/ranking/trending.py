"""Items that are clicked more now than they usually are."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.list_builder import recent_clicks
from starhop.inference.lists import Lists, Rules, best_candidates, fill
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.inference.sparse import POPULAR_LATELY, Popularity
from starhop.sessions import DAY, Prefixes, Sessions

_FEWEST_SESSIONS, _FEWEST_DEVIATIONS = 2.5, 1.5


@dataclass(frozen=True)
class Trending(Predictor):
    """Rising items, by how many standard deviations they are above their rate, and then popular ones."""

    rising: Ints
    deviations: Floats
    ratios: Floats
    lately: Popularity

    @classmethod
    def of(cls, rows: Ints, recent: Floats, usual: Floats, lately: Popularity) -> "Trending":
        """From these rows' counts that fade fast and slowly. One beyond `lately` is listed if it rises."""
        expected = usual * (recent.sum() / max(usual.sum(), 1e-9))
        deviations = (recent - expected) / np.sqrt(expected + 1)
        at = np.flatnonzero((recent >= _FEWEST_SESSIONS) & (deviations >= _FEWEST_DEVIATIONS))
        at = at[np.argsort(rows[at])]
        return cls(
            rows[at].astype(np.int32), deviations[at], recent[at] / np.maximum(expected[at], 1e-9), lately
        )

    @classmethod
    def of_sessions(cls, sessions: Sessions | None, lately: Popularity) -> "Trending":
        if sessions is None:
            return cls(np.zeros(0, np.int32), np.zeros(0), np.zeros(0), lately)
        recent = recent_clicks(sessions, share=0.03, longest=2 * DAY)
        usual = recent_clicks(sessions, share=0.5, longest=28 * DAY)
        return cls.of(np.arange(len(recent)), recent, usual, lately)

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        items, scores = (
            self.rising[None].repeat(len(prefixes), 0),
            self.deviations[None].repeat(len(prefixes), 0),
        )
        lists = best_candidates(items, scores, prefixes, rules)
        fill(lists, self.lately.top(prefixes, rules))
        return lists

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        ratios = dict(zip(self.rising.tolist(), self.ratios.tolist(), strict=True))
        return [
            [
                Reason("trending", f"Lately at {ratios[row]:.1f} times its usual rate.")
                if row in ratios
                else POPULAR_LATELY
            ]
            for row in asked.listed.tolist()
        ]
