"""What the tables of all experiments share: their titles, the text of their cells, and their notes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

NAMES = {
    "recall": "Recall",
    "mrr": "MRR",
    "ndcg": "NDCG",
    "precision": "Precision",
    "coverage": "Coverage",
    "rest_recall": "Rest recall",
    "rest_precision": "Rest precision",
    "rest_map": "Rest MAP",
}
VIEW_TITLES = {
    "papers": "The papers' view, in which repeats count",
    "new_items": "New items only, as they are served",
}
LIVE_NOTE = (
    "Live scores come from a replay of the clicks in time order, as a server with a journal follows them. "
    "live-popularity lists what was clicked most in the last minutes, and live-steps adds what followed the "
    "last click in the last hours. Neither has a trained model."
)
TIME_COLUMNS = {
    "seconds": "training, s",
    "cpu_seconds": "CPU s",
    "prediction_ms": "one prediction in a batch, ms",
    "prediction_cpu_ms": "CPU ms",
}


class Cell(str):
    """A figure that may be bold or underlined, and have a raised mark. As plain text it has only the mark."""

    figure: str
    style: Literal["bold", "underline", ""]
    mark: str

    def __new__(cls, figure: str, style: Literal["bold", "underline", ""] = "", mark: str = "") -> Self:
        cell = super().__new__(cls, figure + mark)
        cell.figure, cell.style, cell.mark = figure, style, mark
        return cell


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    groups: Sequence[str] = ()
    """Titles over equally many of the other columns each."""

    @property
    def group_width(self) -> int:
        return (len(self.header) - self.text_columns) // len(self.groups)

    def flat_header(self, separator: str = " ") -> list[str]:
        """For a form with one line of header."""
        titles = [
            title.replace(", ", f",{separator}") + separator
            for title in self.groups
            for _ in range(self.group_width)
        ]
        return list(map(str.__add__, [""] * (len(self.header) - len(titles)) + titles, self.header))


def has_seeds(result: dict[str, Any]) -> bool:
    return any(run["seed"] for run in result["runs"])


def interval_note(result: dict[str, Any]) -> str:
    return f"Intervals are 95%, over sessions{' and seeds' if has_seeds(result) else ', for one seed'}."


def view_title(view: str, live: bool) -> str:
    return f"{VIEW_TITLES[view]}, live" if live else VIEW_TITLES[view]


def title_of(result: dict[str, Any], view: str) -> str:
    tested = result["tested"][view]
    title = view_title(view, result.get("live", False))
    return f"{title}: {tested['examples']:,} examples from {tested['sessions']:,} sessions"


def footnotes(result: dict[str, Any], models: Iterable[dict[str, Any]]) -> Iterator[str]:
    """What the figures of a comparison or a study come from, and which runs failed."""
    data, seeds = result["data"], sorted({run["seed"] for run in result["runs"]})
    holdout = result.get("protocol") or (
        f"holdout {result['holdout']}" if result["holdout"] else "the benchmark's test file"
    )
    yield (
        f"Starhop {result['version']}, recipe {result['recipe']}, seeds {', '.join(map(str, seeds))}, "
        f"threads {result['threads']}. "
        f"Data {', '.join([*data.get('sources', []), data['fingerprint']])}, {holdout}, "
        f"minimum count {result['min_count']}."
    )
    if catalogue := result.get("catalogue"):
        yield f"Catalogue {catalogue['fingerprint']}, of {catalogue['items']:,} items."
    if result["newest"] < 1:
        yield f"Trained on the newest {100 * result['newest']:g}% of the training sessions."
    if len(seeds) > 1:
        yield "After ± stands the standard deviation over seeds."
    for label, search in result.get("tuning", {}).items():
        if "error" in search:
            yield f"{label} could not be tuned: {search['error']}"
        elif not search["space"]:
            yield f"{label} has no setting to tune."
        else:
            best = f"trial {search['best']['number']}" if search["best"]["settings"] else "the defaults"
            yield f"{label} was tuned on validation data. Trials: {len(search['trials'])}. Best: {best}."
    for model in models:
        if given := model["given"]:
            yield f"{model['label']}: {pairs_of(given)}."
        yield from (f"{model['label']}: {note}" for note in model["notes"])
    for run in result["runs"]:
        if "error" in run:
            axis = result.get("axis")
            at = f" and {axis}={run['given'][axis]}" if axis in run["given"] else ""
            yield f"{run['label']} failed with seed {run['seed']}{at}: {run['error']}"


def name_of(model: dict[str, Any]) -> str:
    return f"{model['label']} ({', '.join(model['caveats'])})" if model["caveats"] else str(model["label"])


def metric_at(metric: str, k: int | str) -> str:
    return f"{NAMES[metric]}@{k}"


def pairs_of(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def mean_of(cell: dict[str, Any]) -> str:
    return f"{cell['mean']:.2f}" + ("" if cell["spread"] is None else f" ± {cell['spread']:.2f}")


def interval_of(cell: dict[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*cell["interval"]) if cell["interval"] else "-"


def time_of(record: dict[str, Any], key: str) -> str:
    """`key` is one of `TIME_COLUMNS`."""
    return f"{record[key]:.3f}" if key.endswith("_ms") else f"{record[key]:.1f}"


def p_of(test: dict[str, Any]) -> str:
    return "<0.001" if test["p"] < 0.001 else f"{test['p']:.3f}"
