"""SLIST: one linear map between items, fitted in closed form to co-occurrence and to order."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from starhop.arrays import Floats, spans
from starhop.errors import TrainingError
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.models.base import Arrays, Job, Recommender, setting
from starhop.models.parts.decay import freshness
from starhop.models.search_ranges import Between, WithinFactor
from starhop.sessions import Prefixes, Sessions

_MATRICES_AT_ONCE = 4
_NEGLIGIBLE = 16
"""Decay lengths after which a weight is below float32's resolution."""


@dataclass(frozen=True)
class SlistSettings:
    alpha: float = setting(
        0.4,
        "Weight of co-occurrence against order. 1 is SLIS and 0 is SLIT.",
        ge=0,
        le=1,
        search=Between(0, 1),
    )
    penalty: float = setting(10.0, "L2 penalty.", gt=0, search=WithinFactor(8))
    training_decay: float = setting(
        1.0, "Clicks over which a later click's weight as a target falls by e.", gt=0, search=WithinFactor(8)
    )
    position_decay: float = setting(
        1.0, "Clicks over which a click's weight in the session falls by e.", gt=0, search=WithinFactor(8)
    )
    days: float = setting(
        32.0, "Days over which a session's weight falls by e. Needs times.", gt=0, search=WithinFactor(8)
    )
    diagonal_cap: float = setting(10.0, "Limit on an item's weight on itself, for alpha = 1 only.", ge=0)


class Slist(Recommender[SlistSettings]):
    Settings = SlistSettings
    paper = "Choi, Kim, Lee, Shim and Lee, WWW 2021"
    recipes = {"paper": {"days": 4.0}}

    def check(self, items: int) -> None:
        from starhop.support.memory import available_bytes

        needed, available = _MATRICES_AT_ONCE * 4 * items**2, available_bytes()
        if needed > available:
            raise TrainingError(
                f"slist would need about {needed / 1e9:,.1f} GB of memory for {items:,} items, and "
                f"{available / 1e9:,.1f} GB is free. "
                "Raise --min-count to keep fewer items, or choose another model."
            )

    def fit(self, job: Job) -> None:
        from scipy.linalg import lapack

        settings = self.settings
        self.notes = []
        if job.sessions.times is None:
            self.notes.append("The data has no times, so sessions are not weighed by age.")
        self._weights: Floats = np.zeros((0, 0), np.float32)  # Frees an earlier fit.
        with job.run.progress.task("Solving for the item weights"):
            gram, right = self._normal_equations(job.sessions, job.items)
            inverse = gram.astype(np.float32).toarray(order="F")
            inverse[np.diag_indices(job.items)] += settings.penalty
            inverse, failed = lapack.spotrf(inverse, overwrite_a=True)
            if failed:
                raise TrainingError(
                    f"slist cannot solve for its weights. Raise penalty (now {settings.penalty:g})."
                )
            # Inverting and then multiplying by the sparse right side takes under half the work of solving.
            inverse = lapack.spotri(inverse, overwrite_c=True)[0].T
            inverse += np.tril(inverse, -1).T
            weights = right.T.tocsr().astype(np.float32) @ inverse
            if settings.alpha == 1:
                excess = np.maximum(weights.diagonal() - settings.diagonal_cap, 0) / inverse.diagonal()
                weights -= inverse * excess[:, None]
            del inverse
            self._weights = np.ascontiguousarray(weights.T)

    def _normal_equations(self, sessions: Sessions, items: int) -> tuple[Any, Any]:
        from scipy import sparse

        settings = self.settings
        clicks, owners = sessions.clicks, sessions.owners
        fresh = freshness(sessions, settings.days)
        holds = sparse.csr_array((np.ones(len(clicks)), (owners, clicks)), (len(sessions), items)).sign()
        shares = sparse.diags_array(1 / holds.sum(1)) @ holds
        weighted = (shares.T @ sparse.diags_array(settings.alpha * fresh)).tocsr()

        later = sessions.offsets[1:][owners] - np.arange(len(clicks)) - 1
        weights = (1 - settings.alpha) * fresh[owners]
        gram = weighted @ shares + sparse.diags_array(
            np.bincount(clicks, np.where(later > 0, weights, 0), items)
        )
        right = weighted @ holds
        for gap in range(min(later.max(), round(_NEGLIGIBLE * settings.training_decay) + 1)):
            at = np.flatnonzero(later > gap)
            steps = weights[at] * np.exp(-gap / settings.training_decay), (clicks[at], clicks[at + gap + 1])
            right = right + sparse.csr_array(steps, (items, items))
        return gram, right

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return Lists.joined(
            [top_of_scores(self.scores(chunk), chunk, rules) for chunk in prefixes.chunks(64)]
        )

    def scores(self, prefixes: Prefixes) -> Floats:
        from scipy import sparse

        at = spans(prefixes.starts, prefixes.lengths)
        owners = np.repeat(np.arange(len(prefixes)), prefixes.lengths)
        weights = np.exp((at + 1 - prefixes.ends[owners]) / self.settings.position_decay).astype(np.float32)
        inputs = sparse.csr_array(
            (weights, (owners, prefixes.clicks[at])), (len(prefixes), len(self._weights))
        )
        return np.asarray(inputs @ self._weights)

    def arrays(self) -> Arrays:
        return {"weights": self._weights}

    def restore(self, arrays: Arrays) -> None:
        self._weights = arrays["weights"]
