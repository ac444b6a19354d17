"""One comparison on each of several data sets, or slices of one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from starhop.errors import SettingsError
from starhop.experiments.comparisons.compare import Comparison, compare, records_of
from starhop.experiments.comparisons.paper_table import legend, paper_table
from starhop.experiments.comparisons.tables import scored_views
from starhop.experiments.markup import as_latex, as_markdown
from starhop.experiments.model_configs import Models, as_names, parse_models
from starhop.experiments.reports.report import FilePath
from starhop.experiments.tables import Table, footnotes
from starhop.support.frames import frame_of


@dataclass(frozen=True, repr=False)
class Comparisons:
    result: dict[str, Any]
    """The JSON of `starhop compare` on several data sets: under `datasets`, that of each."""
    comparisons: dict[str, Comparison]

    def __repr__(self) -> str:
        return self.markdown()

    def tables(self) -> Iterator[Table]:
        results = self.result["datasets"]
        first = next(iter(results.values()))
        for view in dict.fromkeys(view for result in results.values() for view in scored_views(result)):
            yield from (paper_table(results, view, k, self.result["mean"]) for k in first["k"])

    def notes(self) -> Iterator[str]:
        """One that holds for every data set is given once."""
        notes = {name: list(footnotes(one, one["models"])) for name, one in self.result["datasets"].items()}
        shared = [note for note in next(iter(notes.values())) if all(note in own for own in notes.values())]
        yield legend(self.result["against"])
        yield from (f"{name}: {note}" for name, own in notes.items() for note in own if note not in shared)
        yield from shared

    def markdown(self) -> str:
        return as_markdown(self.tables(), self.notes())

    def latex(self) -> str:
        return as_latex(self.tables(), self.notes())

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each data set, model, view and K."""
        results = self.result["datasets"].items()
        return frame_of({"data": name, **record} for name, result in results for record in records_of(result))

    def save_report(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write one HTML file, and each plot as SVG to the folder `plots`."""
        from starhop.experiments.reports.of_comparison import across_report

        across_report(self.result, list(self.tables()), list(self.notes())).save(path, plots)


def compare_across(
    datasets: Mapping[str, Any], models: Models, *, mean: bool = False, **options: Any
) -> Comparisons:
    """`compare` on each named data set, with the same options. `mean` adds the mean over them, as for slices.

    Unless `against` names another, the first model is the one that the others are tested against.
    """
    if not isinstance(datasets, Mapping) or not datasets:
        raise SettingsError('Give the data sets by name, such as {"shop": "clicks.csv"}.')
    if options.get("test") is not None or options.get("valid") is not None:
        raise SettingsError(
            "Each data set has its own test file. Give it as `starhop.read_split(train, test)`."
        )
    names = as_names(models)
    configs = parse_models(names, options.get("recipe", "fast"), options.get("settings") or {})
    options["against"] = options.get("against") or configs[0].label
    comparisons = {str(name): compare(data, names, **options) for name, data in datasets.items()}
    results = {name: one.result for name, one in comparisons.items()}
    against = next(iter(results.values()))["against"]
    return Comparisons({"against": against, "mean": mean, "datasets": results}, comparisons)
