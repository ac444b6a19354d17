"""Finds the best items of a large catalogue: the most clicked by an exact scan, and the rest through Faiss.

Faiss's lists are clusters of item vectors, of which a search reads those nearest to the session's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from starhop.arrays import Array, Floats, Ints
from starhop.inference.item_vectors import ItemVectors, Queries, best_of
from starhop.inference.lists import Lists, Rules, allowed, best_candidates
from starhop.inference.signs import NO_SIGNS

FEWEST_ITEMS = 100_000
"""Below this the exact scan is about as quick. `benchmarks/large_catalogue.py` measures it."""
SCANNED = 32_768
PROBES = 48
_ROWS_AT_ONCE = 65_536
_SAMPLE_OF_A_LIST = 48


def index_arrays(rows: Floats, clicks: Ints, threads: int) -> dict[str, Array]:
    import faiss

    order = np.argsort(-clicks, kind="stable")
    head, tail, dim = np.sort(order[:SCANNED]), np.sort(order[SCANNED:]), rows.shape[1]
    lists, metric = round(2 * len(tail) ** 0.5), faiss.METRIC_INNER_PRODUCT
    searcher: Any = faiss.index_factory(dim, f"IVF{lists},SQ8", metric)
    searcher.by_residual, searcher.cp.spherical, searcher.cp.min_points_per_centroid = False, True, 1
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(threads)
    try:
        searcher.train(ItemVectors.units(rows[tail[:: max(1, len(tail) // (_SAMPLE_OF_A_LIST * lists))]])[0])
        for part in np.array_split(tail, len(tail) // _ROWS_AT_ONCE + 1):
            searcher.add_with_ids(ItemVectors.units(rows[part])[0], part)
    finally:
        faiss.omp_set_num_threads(before)
    signs = ItemVectors.of(rows[head]).signs
    return {"head": head.astype(np.int32), "signs": signs, "faiss": faiss.serialize_index(searcher)}


class Index:
    def __init__(self, item_vectors: ItemVectors, arrays: Mapping[str, Array]) -> None:
        import faiss

        self.head = arrays["head"]
        signs = arrays.get("signs", NO_SIGNS)  # Format 3 has none.
        self.head_codes = item_vectors.codes[self.head], item_vectors.steps[self.head], signs
        self.searcher = faiss.deserialize_index(arrays["faiss"])
        faiss.extract_index_ivf(self.searcher).nprobe = PROBES


@dataclass(frozen=True)
class IndexedQueries(Queries):
    index: Index

    def top(self, rules: Rules) -> Lists:
        index, lists = self.index, Lists.empty(len(self.prefixes), rules.k)
        _, starts, ends = rules.struck(self.prefixes)
        for row, query in enumerate(self.vectors):  # Faiss rounds differently in a batch.
            exact = Queries(self.item_vectors, self.prefixes.take(slice(row, row + 1)), query[None])
            count = (rules.k + 10) * (1 if rules.blocked is None else 4) + int(ends[row] - starts[row])
            tail = index.searcher.search(query[None], count)[1].astype(np.int32)
            head = index.head[best_of(*index.head_codes, query, count)][None]
            kept = [found[allowed(found, exact.prefixes, rules)] for found in (head, tail)]
            if min(map(len, kept)) >= rules.k:
                items = np.sort(np.concatenate(kept))[None]
                lists.items[row], lists.scores[row] = best_candidates(
                    items, exact.at(items), exact.prefixes, rules
                )
            else:  # The rules leave too few, so only a full scan can tell what comes next.
                lists.items[row], lists.scores[row] = exact.top(rules)
        return lists
