"""What each group of the ranker's features is worth, on validation data. The test file is not used.

python benchmarks/ablation.py BENCHMARK_FOLDER
"""

import argparse
from dataclasses import replace
from pathlib import Path

from starhop.datasets.benchmark import read_benchmark
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.history.history import training_history
from starhop.history.split import ranker_examples, split_newest
from starhop.inference.list_builder import ListBuilder, recent_clicks
from starhop.inference.sparse import Popularity
from starhop.inference.star_encoder import StarEncoder
from starhop.models.base import Job, Run
from starhop.ranking.boosting import fit_trees
from starhop.ranking.columns import groups_for
from starhop.ranking.evidence import Evidence
from starhop.ranking.examples import ranking_examples
from starhop.ranking.ranker import Ranker
from starhop.ranking.reranker import Reranker
from starhop.registry import specify

VALIDATION_EXAMPLES = 20_000


def main() -> None:
    """Follows `TwoStage.fit`, but trains the network once for all the rankers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    validation = split_newest(
        training_history(read_benchmark(arguments.data), None, 1).sessions, VALIDATION_EXAMPLES
    )
    spec = specify("starhop")
    settings, first_stage = spec.settings, spec.first_stage
    job = Job(validation.older, Run(threads=arguments.threads, repeats=True), lambda predictor: 0)
    split = split_newest(
        job.sessions, ranker_examples(job.sessions, settings.ranker_share, settings.ranker_examples)
    )
    earlier, network = replace(job, sessions=split.older), first_stage.build()

    network.fit(earlier)
    examples = ranking_examples(
        StarEncoder(first_stage.values, network.arrays()), earlier, split.newest, settings
    )
    network.extend(job, split.fresh)
    encoder, evidence = (
        StarEncoder(first_stage.values, network.arrays()),
        Evidence.of(job.sessions, job.items),
    )

    def report(name: str, predictor: StarEncoder | Reranker) -> None:
        builder = ListBuilder(predictor, Popularity(recent_clicks(job.sessions)))
        scores = figures(rank_examples(builder, validation.newest, 20, repeats=True), [20])
        print(f"{name}: {scores['recall@20']:.2f} / {scores['mrr@20']:.2f}", flush=True)

    report("the network alone", encoder)
    groups = groups_for(events=False, attributes=False)
    for without in ["", *groups]:
        trees = fit_trees(examples, [group for group in groups if group != without], settings, job.run)
        report(
            f"without {without}" if without else "all features",
            Reranker(encoder, evidence, Ranker((trees,)), settings, True),
        )


if __name__ == "__main__":
    main()
