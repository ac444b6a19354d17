"""Items that are clicked more now than they usually are."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats
from starhop.inference.list_builder import recent_clicks
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.inference.sparse import POPULAR_LATELY
from starhop.sessions import DAY, Prefixes, Sessions

_FEWEST_SESSIONS, _FEWEST_DEVIATIONS = 2.5, 1.5


@dataclass(frozen=True)
class Trending(Predictor):
    """Rising items, by how many standard deviations they are above their rate, and then popular ones."""

    scores: Floats
    ratios: Floats

    @classmethod
    def of(cls, recent: Floats, usual: Floats, lately: Floats) -> "Trending":
        """From counts that fade fast and slowly. Rows beyond `lately` are listed only if they rise."""
        expected = usual * (recent.sum() / max(usual.sum(), 1e-9))
        deviations = (recent - expected) / np.sqrt(expected + 1)
        rising = (recent >= _FEWEST_SESSIONS) & (deviations >= _FEWEST_DEVIATIONS)
        others = np.pad(-1 / (1 + lately), (0, len(recent) - len(lately)), constant_values=-np.inf)
        return cls(np.where(rising, deviations, others), recent / np.maximum(expected, 1e-9))

    @classmethod
    def of_sessions(cls, sessions: Sessions | None, lately: Floats) -> "Trending":
        if sessions is None:
            return cls.of(lately, lately, lately)
        recent = recent_clicks(sessions, len(lately), share=0.03, longest=2 * DAY)
        return cls.of(recent, recent_clicks(sessions, len(lately), share=0.5, longest=28 * DAY), lately)

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return Lists.joined([top_of_scores(self.scores[None], one, rules) for one in prefixes.chunks(1)])

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        rising = (
            Reason("trending", f"Lately at {ratio:.1f} times its usual rate.")
            for ratio in self.ratios[asked.listed]
        )
        return [
            [one if score > 0 else POPULAR_LATELY]
            for one, score in zip(rising, self.scores[asked.listed], strict=True)
        ]
