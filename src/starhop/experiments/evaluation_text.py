"""What the terminal and the report both say about an evaluation, besides its scores."""

from collections.abc import Collection, Iterator

from starhop.api.evaluate import Evaluation, percent
from starhop.experiments.tables import Table

SLICES = {
    "event": "target's type",
    "length": "clicks so far",
    "popularity": "target's training clicks",
    "repeat": "target",
}


def remarks(result: Evaluation) -> Iterator[str]:
    if skipped := result["skipped_sessions"]:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        yield f"Skipped {sum(skipped.values()):,} sessions ({reasons})."
    yield from result["notes"]
    if result["unseen_targets"]:
        fate = "can be listed only after their first clicks" if result.live else "count as misses"
        yield f"{result['unseen_targets']:,} targets never occur in training, and {fate}."
    popularity = result.views[0][1]["popularity"]
    if popularity["listed_clicks"] is not None:
        yield (
            f"Listed items have {popularity['listed_clicks']:,.0f} training clicks on average, and targets "
            f"{popularity['target_clicks']:,.0f}. "
            f"The top 1% of items make up {popularity['listed_top_share']:.0f}% "
            f"of the lists and {popularity['target_top_share']:.0f}% of the targets."
        )


def slice_tables(result: Evaluation, kinds: Collection[str] = tuple(SLICES)) -> Iterator[Table]:
    """One for each view that has examples in slices of these kinds."""
    names = [f"{metric}@{k}" for k in result.ks for metric in ("recall", "mrr")]
    for title, view in result.views:
        rows = [
            [SLICES[kind], band, f"{scores['examples']:,}", *(percent(scores[name]) for name in names)]
            for kind, bands in view["slices"].items()
            for band, scores in bands.items()
            if kind in kinds and scores["examples"]
        ]
        if rows:
            yield Table(f"Slices, {title}", ["by", "slice", "examples", *names], rows, text_columns=2)
