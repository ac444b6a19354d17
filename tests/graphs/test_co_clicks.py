import numpy as np
import pytest

from starhop.graphs.co_clicks import MOST_NEIGHBOURS, CoClickGraph
from starhop.graphs.embedding import graph_embeddings
from starhop.sessions import Sessions
from starhop.training.first_rows import first_rows
from tests.builders import dense_weights, job_of, network_of


def graph_of(sessions, items, freshness=None):
    return CoClickGraph.of(Sessions.from_lists(sessions), items, freshness)


def aisles(count):
    """Each session stays among ten items."""
    rng = np.random.default_rng(0)
    return (10 * rng.integers(count, size=(60 * count, 1)) + rng.integers(10, size=(60 * count, 3))).tolist()


def test_weights_worked_out_by_hand():
    affinity, transition = dense_weights(
        graph_of([[0, 1, 2], [1, 0], [3]], 5, np.array([1, 2, 1], np.float32))
    )
    degree = 1 + 2**0.5
    assert affinity[0] == pytest.approx([0, 2**0.5 / degree, (2 * degree) ** -0.5, 0, 0])
    assert affinity == pytest.approx(affinity.T)
    assert transition[0] == pytest.approx(np.array([0, 1 + 2 * 0.4, 0.5, 0, 0]) / 2.3)
    assert not transition[3:].any()


def test_a_session_that_goes_to_and_fro_counts_once():
    once, often = (dense_weights(graph_of([[0, 1] * times, [0, 2]], 3)) for times in (1, 400))
    assert often[:, 0] == pytest.approx(once[:, 0])


def test_an_item_keeps_its_strongest_edges():
    graph = graph_of([[0, other] for other in range(1, 200)] + [[0, 150]] * 3, 200)
    assert (graph.offsets[1], graph.neighbours[0]) == (MOST_NEIGHBOURS, 150)


def test_embeddings_put_an_aisle_together_and_keep_aisles_apart():
    rows = graph_embeddings(graph_of(aisles(40), 401), 32)
    cosines, same = rows[:400] @ rows[:400].T, np.arange(400)[:, None] // 10 == np.arange(400) // 10
    assert cosines[same].min() > 0.9
    assert np.abs(cosines[~same]).mean() < 0.2
    assert not rows[400].any()


def test_a_graph_with_no_edge_has_zero_embeddings():
    assert not graph_embeddings(graph_of([[0, 0], [1]], 2), 8).any()


@pytest.mark.parametrize(("factor", "near"), [(0, False), (2, True)])
def test_a_new_item_starts_near_the_items_that_it_is_clicked_with(factor, near):
    network, _ = network_of("sgnn-hn", graph_init=factor, dim=32)
    trained = first_rows(network, job_of(aisles(40)))
    (row,) = first_rows(network, job_of([*aisles(40), [11, 400, 12]]), trained)
    assert (row @ trained[15] / row.norm() / trained[15].norm() > 0.7) == near
