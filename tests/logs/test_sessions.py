from dataclasses import replace

import numpy as np
import pytest

from starhop.sessions import Sessions

LISTS = [[1, 2, 3], [4], [5, 6], [7, 8, 9]]
SESSIONS = replace(Sessions.from_lists(LISTS), times=np.arange(9), events=np.arange(9, dtype=np.int8) % 3)


def test_examples_at_positions():
    examples = SESSIONS.examples_at(np.array([8, 1, 5]))
    assert [examples[at].tolist() for at in range(3)] == [[7, 8], [1], [5]]
    assert (examples.targets.tolist(), examples.sessions.tolist()) == ([9, 2, 6], [3, 0, 2])
    assert examples.events is SESSIONS.events


@pytest.mark.parametrize(("clicks", "count"), [(0, 1), (4, 1), (5, 2), (8, 3), (9, 4), (99, 4)])
def test_the_newest_sessions_are_whole_and_not_copied(clicks, count):
    newest = SESSIONS.newest(clicks)
    assert [newest[at].tolist() for at in range(len(newest))] == LISTS[-count:]
    assert (newest.times + 1).tolist() == newest.clicks.tolist()
    assert (newest.times % 3).tolist() == newest.events.tolist()
    assert np.shares_memory(newest.clicks, SESSIONS.clicks)
