from tests.builders import batch_of


def pairs(edges):
    return sorted(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))


def test_repeated_steps_count_once_and_an_immediate_repeat_is_a_loop():
    graphs = batch_of([[1, 2, 3, 2, 4], [7, 7, 1, 7, 1]]).graphs
    assert graphs.node_items.tolist() == [1, 2, 3, 4, 7, 1]
    assert graphs.click_nodes.tolist() == [0, 1, 2, 1, 3, 4, 4, 5, 4, 5]
    edges = list(zip(graphs.edge_sources.tolist(), graphs.edge_targets.tolist(), strict=True))
    assert edges == [(0, 1), (1, 2), (2, 1), (1, 3), (4, 4), (4, 5), (5, 4)]


def test_the_newest_clicks_are_kept_and_positions_count_from_either_end():
    batch = batch_of([[1, 2, 3, 4], [5]], max_clicks=3)
    assert batch.node_items.tolist() == [2, 3, 4, 5]
    assert batch.from_oldest.tolist() == [0, 1, 2, 0]
    assert batch.from_newest.tolist() == [2, 1, 0, 0]


def test_pairs_stay_within_a_prefix():
    batch = batch_of([[1, 1], [2]])
    assert pairs(batch.node_pairs) == [(0, 0), (1, 1)]
    assert pairs(batch.forward_click_pairs) == [(0, 0), (0, 1), (1, 1), (2, 2)]


def test_backward_steps_start_at_each_prefixs_own_last_click():
    steps = batch_of([[1], [2, 3, 4], [5, 6]]).backward_steps
    assert (steps.order.tolist(), steps.sizes) == ([3, 5, 0, 2, 4, 1], [3, 2, 1])
