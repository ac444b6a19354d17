"""Live counting with no model, to compare with."""

from dataclasses import replace

from starhop.arrays import Floats
from starhop.live.features import COLUMN
from starhop.live.stage import LiveStage, Scoring

_POPULARITY_WEIGHT = 5


def _popularity(features: Floats) -> Floats:
    return features[:, COLUMN["share_15m"]]


def _steps(features: Floats) -> Floats:
    return features[:, COLUMN["steps_1h"]] + _POPULARITY_WEIGHT * _popularity(features)


def _ties_by_training(scoring: Scoring) -> Scoring:
    return lambda features: scoring(features).astype(float) + 1e-6 * features[:, COLUMN["trained_share"]]


LIVE_BASELINES = {"live-popularity": _popularity, "live-steps": _steps}


def baseline_stage(stage: LiveStage, name: str) -> LiveStage:
    """Of the model it uses only the popularity of its training clicks, to break ties."""
    builder = replace(stage.builder, predictor=stage.builder.lately)
    return LiveStage(builder, stage.numbering, _ties_by_training(LIVE_BASELINES[name]), has_logits=False)
