import numpy as np
import pytest

from starhop.evaluation.ranks import Ranking
from starhop.evaluation.slices import popularity, slices
from starhop.sessions import Sessions

CLICKS = np.array([4, 5, 100])
# The targets are 1, then 0 (a repeat), 2, and 7, which training never saw.
RANKING = Ranking(
    Sessions.from_lists([[0, 1, 0, 2, 7]]).examples(), np.array([1, 2, 0, 0]), None, np.array([1, 0, 3])
)


def test_slices_worked_out_by_hand():
    found = {
        kind: {
            band: (scores["examples"], scores["mrr@20"])
            for band, scores in bands.items()
            if scores["examples"]
        }
        for kind, bands in slices(RANKING, CLICKS, [20]).items()
    }
    assert found == {
        "length": {"1": (1, 100), "2": (1, 50), "3-4": (2, 0)},
        "popularity": {"under 5": (2, 25), "5+": (2, 50), "5-19": (1, 100), "100+": (1, 0)},
        "repeat": {"repeat": (1, 50), "new": (3, pytest.approx(100 / 3))},
    }


def test_popularity_of_lists_and_targets():
    expected = {"listed_clicks": 76, "target_clicks": 109 / 4, "listed_top_share": 75, "target_top_share": 25}
    assert popularity(RANKING, CLICKS) == expected
