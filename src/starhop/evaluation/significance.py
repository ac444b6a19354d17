"""Intervals and tests whose unit is the session, because the examples of one session are not independent."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from starhop.arrays import Floats, Ints

CONFIDENCE = 0.95


def interval(gains: Floats, sessions: Ints) -> tuple[float, float] | None:
    """For the mean of `gains`, which has one row a seed. It allows for other sessions and for other seeds."""
    variance, freedom = _session_variance(gains.mean(0), sessions)
    if not freedom:
        return None
    parts = [(variance, freedom)]
    if len(gains) > 1:
        parts.append((float(gains.mean(1).var(ddof=1)) / len(gains), len(gains) - 1))
    mean, total = float(gains.mean()), sum(variance for variance, _ in parts)
    if not total:
        return mean, mean
    satterthwaite = total**2 / sum(variance**2 / freedom for variance, freedom in parts)
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, satterthwaite)) * total**0.5
    return max(mean - reach, 0), min(mean + reach, 100)


def paired_test(differences: Floats, sessions: Ints) -> float | None:
    """The two-sided p-value for a mean difference of 0. With one example a session, it is the t-test."""
    variance, freedom = _session_variance(differences, sessions)
    if not freedom:
        return None
    if not variance:
        return float(not differences.any())
    return float(2 * stats.t.sf(abs(differences.mean()) / variance**0.5, freedom))


def holm(values: Sequence[float]) -> list[float]:
    """P-values corrected for how many there are."""
    order = np.argsort(values)
    corrected = np.empty(len(values))
    corrected[order] = np.maximum.accumulate(np.asarray(values)[order] * np.arange(len(values), 0, -1))
    return [min(float(value), 1.0) for value in corrected]


def _session_variance(values: Floats, sessions: Ints) -> tuple[float, int]:
    """The variance of the mean over examples when whole sessions are drawn, and its degrees of freedom."""
    totals = np.bincount(np.unique(sessions, return_inverse=True)[1], values - values.mean())
    count = len(totals)
    return float(totals @ totals) / len(values) ** 2 * count / max(count - 1, 1), count - 1
