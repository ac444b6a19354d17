import numpy as np
import pytest

from starhop.support.selection import above, float_floor, integer_floor, leaders


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 1000])
@pytest.mark.parametrize("count", [1, 40, 2000])
@pytest.mark.parametrize("levels", [2, 10**6])
def test_a_floor_keeps_the_highest_values_with_their_ties_and_few_more(size, count, levels):
    rng = np.random.default_rng(size)
    values = rng.integers(-levels, levels, size).astype(np.float32) / 7
    values[::5] = -np.inf
    kept = above(values, float_floor(values, count))
    finite = np.sort(values[np.isfinite(values)])[::-1]
    least, most = (
        np.flatnonzero(values >= finite[:n].min(initial=np.inf)) for n in (count, count + count // 8)
    )
    assert set(least) <= set(kept) <= set(most)
    assert kept.tolist() == sorted(kept)


def test_small_integers_and_the_last_bit_of_a_block():
    keys = np.zeros(128, np.int16)
    keys[[63, 127]] = 9, 32767
    assert above(keys, integer_floor(keys, 2)).tolist() == [63, 127]


def test_leaders_are_positive():
    assert leaders(np.array([0, 3, -1, 1e-9, 0]), 4).tolist() == [1, 3]
