import numpy as np
import pytest

from starhop.ranking.choice import chosen


def merits(won, lost):
    """The rival alone finds `won` targets, and the ranker alone `lost`."""
    return {
        "rival": np.repeat([100.0, 0, 100], [won, lost, 900]),
        "": np.repeat([0, 100.0, 100], [won, lost, 900]),
    }


@pytest.mark.parametrize(("won", "lost", "kept"), [(0, 0, ""), (40, 60, ""), (59, 41, ""), (61, 39, "rival")])
def test_the_favourite_gives_way_only_to_a_clear_lead(won, lost, kept):
    assert chosen(merits(won, lost), "") == kept


def test_without_the_favourite_any_lead_counts():
    assert chosen(merits(51, 49), "absent") == "rival"


def test_with_no_examples_the_favourite_stays():
    assert chosen({"rival": np.zeros(0), "": np.zeros(0)}, "") == ""
