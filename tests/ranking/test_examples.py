import numpy as np
import pytest

from starhop.ranking.examples import _owed_to_a_filter
from starhop.sessions import Sessions
from tests.builders import job_of


@pytest.mark.parametrize(("singles", "left_out"), [(500, 0), (20, 100)])
def test_rare_targets_are_thinned_only_where_the_log_lacks_rare_items(singles, left_out):
    earlier = job_of([list(range(200))] * 5 + [list(range(200, 200 + singles))])
    examples = Sessions.from_lists([[0, 1]] * 300 + [[0, 205]] * 300).examples()
    owed = _owed_to_a_filter(examples, earlier)
    assert (np.count_nonzero(owed[:300]), np.count_nonzero(owed[300:])) == (0, left_out)
