import pytest

from starhop.support.threaded import threaded_map


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_their_order_and_inputs_are_drawn_only_a_little_ahead(threads):
    inputs = iter(range(100))
    results = threaded_map(lambda one: -one, inputs, threads)
    assert [next(results), next(results)] == [0, -1]
    skipped = next(inputs)
    assert skipped <= threads + 2
    assert list(results) == [-one for one in range(2, 100) if one != skipped]
