import numpy as np
import pytest

from starhop.inference.lists import Lists
from starhop.live import tables
from starhop.live.counting import HOUR
from starhop.live.counts import LiveCounts
from starhop.live.features import COLUMN, Moments, Numbering
from starhop.live.stream import Stream
from starhop.sessions import DAY

START = 20_000 * DAY
NUMBERING = Numbering.of(np.ones(10), np.zeros(0, np.int64))


def stream(sessions, time=START, first=1, context=0):
    visitors = np.repeat(2 * (first + np.arange(len(sessions))), [len(one) for one in sessions])
    same = np.ones(len(visitors), np.int64)
    return Stream(
        visitors, np.concatenate(sessions), time * same, np.zeros(len(same), np.int8), context * same
    )


def counted(*streams):
    counts = LiveCounts(10, None, stream([[9]] * 5, first=10**6))
    for one in streams:
        counts.add(one)
    return counts


def features(counts, clicks, name, context=0):
    bounds = np.array([0, len(clicks)])
    moments = Moments(np.array(clicks, np.int32), bounds[:1], bounds[1:], np.array([context]), bounds[:1])
    items, found = counts.candidates(NUMBERING, moments, Lists.empty(1, 1))
    return {
        item: value
        for item, value in zip(items[0].tolist(), found[:, COLUMN[name]].tolist(), strict=False)
        if value
    }


def test_a_session_counts_once_for_an_item_and_a_pair():
    counts = counted(stream([[0, 1] * 300, [0, 1], [0, 2, 1], [1, 0]]))
    assert features(counts, [0], "clicks_1h") == {1: 4, 2: 1, 9: 5}
    assert features(counts, [0], "steps_1h") == {1: 2, 2: 1}
    assert features(counts, [0], "near_1h") == {1: 1 + 1 + 1 / 2 + 1 / 2, 2: 1}


def test_counts_fade_at_their_half_lives():
    counts = counted(stream([[0, 1]] * 16), stream([[8]] * 3, START + HOUR, 100))
    assert features(counts, [0], "clicks_15m")[1] == pytest.approx(1)
    assert features(counts, [0], "steps_1h")[1] == pytest.approx(8)
    assert features(counts, [0], "model_age")[1] == pytest.approx(1)


@pytest.mark.parametrize("days", [200, -200])
def test_a_session_with_stray_dates_does_not_move_the_clock(days):
    counts = counted(
        stream([[0, 1]] * 16),
        stream([[2, 3, 4, 5, 6, 7]], START + days * DAY, 100),
        stream([[0, 1]] * 4, first=200),
    )
    assert features(counts, [0], "steps_1h") == {1: 20}
    assert features(counts, [2], "clicks_1h").get(3) == (1 if days > 0 else None)


def test_a_context_has_counts_of_its_own():
    counts = counted(stream([[1]] * 6, context=5), stream([[2]] * 3 + [[1]], first=50, context=7))
    assert features(counts, [0], "context_clicks_0", 7) == {1: 1, 2: 3}
    lifts = features(counts, [0], "context_lift_0", 7)
    assert lifts[2] > 0 > lifts[1]


def test_a_session_keeps_its_newest_clicks_until_a_long_pause():
    clicks = np.arange(100) % 7
    counts = counted(stream([clicks]))
    assert counts.session(2, NUMBERING)[0].tolist() == clicks[-tables.MOST_SESSION_CLICKS :].tolist()
    counts.add(stream([[3]], START + DAY))
    assert counts.session(2, NUMBERING)[0].tolist() == [3]


def test_full_tables_give_way_to_what_is_clicked_and_mix_no_items_up():
    """A flood of one-off ids, past every limit."""
    wanted, flood = -5, -10 - np.arange(4 * tables.MOST_NEW_ITEMS)
    counts = counted(stream([[0, wanted]] * 5), stream([[-7, 1]], first=10))
    row = counts.session(2, NUMBERING)[0][1]
    counts.add(stream(flood.reshape(-1, 32).repeat(2, 0), first=20))
    assert counts.session(20, NUMBERING)[0].tolist() == [1]
    counts.add(stream(flood[:, None], first=10**5))
    assert features(counts, [0], "steps_1h") == {row: 5}
    assert len(counts.session(2, NUMBERING)[0]) == 0


def test_batches_make_no_difference():
    rng = np.random.default_rng(0)
    whole = stream(list(rng.integers(-20, 10, (300, 4))))
    whole = whole._replace(times=whole.times + np.arange(1200) * HOUR // 100)
    parts = [Stream(*(one[first : first + 7] for one in whole)) for first in range(0, 1200, 7)]
    assert features(counted(whole), [3, 4], "prior") == features(counted(*parts), [3, 4], "prior")
