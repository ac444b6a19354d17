import numpy as np
import pytest

from starhop.ranking.columns import COLUMN
from starhop.ranking.forest import Trees

TEXT = """tree
feature_names=votes clicks

Tree=0
num_leaves=3
split_feature=1 0
threshold=2.5 0.1
left_child=-1 -2
right_child=1 -3
leaf_value=-1 2 6
leaf_count=4 3 1

Tree=1
num_leaves=1
split_feature=
threshold=
left_child=
right_child=
leaf_value=0.5
leaf_count=

end of trees
"""


@pytest.mark.parametrize(
    ("clicks", "votes", "score", "by_clicks", "by_votes"),
    [(2.5, 9, -0.5, -2, 0), (3, 0.09, 2.5, 2, -1), (3, 0.1, 6.5, 2, 3)],
)
def test_scores_and_contributions_worked_out_by_hand(clicks, votes, score, by_clicks, by_votes):
    """As a float32, 0.1 is just above the threshold."""
    trees, columns = Trees(np.frombuffer(TEXT.encode(), np.uint8)), [COLUMN["clicks"], COLUMN["votes"]]
    features, shares = np.zeros((1, len(COLUMN)), np.float32), np.zeros((1, len(COLUMN)))
    features[0, columns] = clicks, votes
    trees.add_contributions(features, shares)
    assert (trees.scores(features)[0], *shares[0, columns]) == (score, by_clicks, by_votes)
