import numpy as np
import pytest
from scipy import stats

from starhop.evaluation.significance import holm, interval, paired_test

FIRST, SECOND = np.random.default_rng(0).uniform(20, 80, (2, 40))
SESSIONS = np.arange(40)


def test_with_one_example_a_session_these_are_the_textbook_test_and_interval():
    assert paired_test(FIRST - SECOND, SESSIONS) == pytest.approx(stats.ttest_rel(FIRST, SECOND).pvalue)
    assert interval(FIRST[None], SESSIONS) == pytest.approx(
        tuple(stats.ttest_1samp(FIRST, 0).confidence_interval())
    )


def test_more_prefixes_of_the_same_sessions_are_no_more_evidence():
    sessions = np.repeat(SESSIONS, 9)
    assert paired_test(np.repeat(FIRST - SECOND, 9), sessions) == pytest.approx(
        paired_test(FIRST - SECOND, SESSIONS)
    )
    assert interval(np.repeat(FIRST, 9)[None], sessions) == pytest.approx(interval(FIRST[None], SESSIONS))


def test_the_interval_allows_for_seeds_that_disagree():
    levels = np.array([48.0, 50, 55])
    expected = tuple(stats.ttest_1samp(levels, 0).confidence_interval())
    assert interval(np.tile(levels[:, None], 40), SESSIONS) == pytest.approx(expected)
    assert np.ptp(interval(np.stack([FIRST - 5, FIRST + 5]), SESSIONS)) > 2 * np.ptp(
        interval(FIRST[None], SESSIONS)
    )


def test_equal_models_do_not_differ_and_one_session_shows_nothing():
    assert paired_test(np.zeros(40), SESSIONS) == 1
    assert paired_test(FIRST, np.zeros(40, int)) is None
    assert interval(FIRST[None], np.zeros(40, int)) is None


def test_holm():
    assert holm([0.04, 0.01, 0.7, 0.03]) == pytest.approx([0.09, 0.04, 0.7, 0.09])
