import lightgbm
import numpy as np
import pytest

from starhop.ranking.forest import Forest, predict


@pytest.mark.parametrize("smallest_leaf", [2, 10**6], ids=["trees", "no split at all"])
def test_predictions_equal_lightgbms(smallest_leaf):
    rng = np.random.default_rng(0)
    features = np.concatenate([rng.normal(size=(700, 2)), rng.integers(3, size=(700, 2))], 1).astype(
        np.float32
    )
    used = np.array([3, 0, 1])
    parameters = {"min_data_in_leaf": smallest_leaf, "num_leaves": 70, "num_threads": 1, "verbosity": -1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(features[:, used], np.sin(features).sum(1)), 12)
    forest = Forest.parse(booster.model_to_string(), used)
    on_the_edge = np.resize(forest.thresholds, features.shape)
    for rows in features, features[:1], on_the_edge, np.nextafter(on_the_edge, np.float32(np.inf)):
        np.testing.assert_allclose(predict(forest, rows), booster.predict(rows[:, used]), atol=1e-12)
