"""`starhop inspect`: how a log or a catalogue is read, and what it holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import experiment_options as shared
from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say
from starhop.errors import LogError, SettingsError

if TYPE_CHECKING:
    from starhop.logs.dataset import Dataset


@with_log_options
def inspect(
    logs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LOG]...", help="Files, folders or patterns, a journal, or a benchmark folder."
        ),
    ] = None,
    items: options.Items = None,
    items_columns: options.ItemsColumns = None,
    items_encoding: options.ItemsEncoding = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE.jsonl", help="Write the sessions, or with --items the items, one a line."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Shuffles sessions that are baskets.")] = 0,
    report: shared.ReportFile = None,
    plots: shared.PlotFolder = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how a log or a catalogue is read, what it holds and what is dropped."""
    from starhop.api.read import input_files
    from starhop.catalogue.rows import Earlier
    from starhop.catalogue.summary import item_lines, match, summarize_catalogue
    from starhop.catalogue.values import inspect_feed
    from starhop.logs.dataset import is_benchmark
    from starhop.logs.summary import session_lines, summarize
    from starhop.support.outputs import ResultFile

    columns = options.catalogue_columns(items, items_columns, items_encoding)
    if not logs and (items is None or reading):
        raise SettingsError(
            "Give a log, or a catalogue as --items FILE. "
            "The options for a catalogue are --items-column and --items-encoding."
        )
    if report or plots:
        from starhop.experiments.reports.report import check_places

        if not logs:
            raise SettingsError("--report and --plots draw a log's sessions. Give a log too.")
        check_places(report, plots)
    folder = Path(logs[0]) if logs and len(logs) == 1 and is_benchmark(Path(logs[0])) else None
    exported = ResultFile(export, "--export", "items" if items else "sessions") if export else None
    if exported:
        sources = [*([] if folder else logs or []), *([items] if items else [])]
        exported.check([*(folder.iterdir() if folder else ()), *input_files(sources)])
    data = _read(logs, folder, seed, reading) if logs else None
    if items is None:
        assert data
        summary, lines, show = summarize(data), session_lines(data), _show_log
    else:
        inspected = inspect_feed(
            items, items_encoding, columns, Earlier(ids=data.items.ids if data else ()), None
        )
        summary, lines, show = summarize_catalogue(inspected), item_lines(inspected.feed), _show_catalogue
        if data:
            summary |= {"match": match(inspected.feed, data), "log": summarize(data)}
    if exported:
        with exported.writing() as path, path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(lines)
    (print_json if as_json else show)(summary)
    if report or plots:
        from starhop.experiments.reports.of_data import data_report

        of_log = summary.get("log", summary)
        shared.save_report(data_report(of_log, _facts(of_log), shared.command_line()).save, report, plots)


def _read(logs: list[str], benchmark: Path | None, seed: int, reading: dict[str, Any]) -> "Dataset":
    from starhop.api.read import read_log
    from starhop.support.progress_bars import ProgressBars

    if benchmark and reading:
        raise LogError(f"{benchmark} is a benchmark folder, which takes no options for reading a log.")
    return read_log(logs, seed=seed, progress=ProgressBars(), **reading)


def _show_catalogue(summary: dict[str, Any]) -> None:
    if "log" in summary:
        _show_log(summary["log"])
        say()
    filled, prices = summary["filled"], summary["prices"]
    facts = {
        "Catalogue": f"{summary['items']:,} items, {summary['available']:,} available",
        "Export": summary["export"],
        "Columns": ", ".join(f"{role}: {name}" for role, name in summary["columns"].items()),
        "With a value": ", ".join(f"{role}: {count:,}" for role, count in filled.items()),
        "Prices": prices and f"{prices['min']:,.2f} to {prices['max']:,.2f}",
        "Categories": summary["categories"] and f"{summary['categories']:,}",
        "Groups": summary["groups"] and f"{summary['groups']:,}",
    }
    if match := summary.get("match"):
        examples = f", such as {', '.join(match['missing'])}" if match["missing"] else ""
        facts |= {
            "Match": "{items_in_catalogue:,} of the log's items, with {catalogue_percent:.1f}% of its clicks "
            "({available_percent:.1f}% on available items)".format(**match),
            "Missing": f"{match['items_missing']:,} clicked items{examples}",
            "Never clicked": f"{match['items_never_clicked']:,} items",
        }
    _show_facts(facts, summary["notes"])
    _show_counts("Unavailable items", summary["unavailable"])


def _show_facts(facts: dict[str, str], notes: list[str]) -> None:
    for label, value in facts.items():
        if value:
            say(f"{label:<16}{value}")
    for note in notes:
        say(f"\n{note}")


def _show_log(summary: dict[str, Any]) -> None:
    _show_facts(_facts(summary), summary.get("notes", ()))
    if summary["events"]["view"] < summary["clicks"]:
        _show_counts("Event types", summary["events"])
    _show_counts("Dropped rows", summary["dropped"])
    _show_counts("Top items", {item["id"]: item["clicks"] for item in summary["top_items"]})


def _show_counts(title: str, counts: dict[str, int]) -> None:
    if counts:
        say(f"\n{title}")
    for name, count in counts.items():
        say(f"{count:>14,}  {name}")


def _facts(summary: dict[str, Any]) -> dict[str, str]:
    facts = {}
    if "columns" in (reading := summary.get("reading", {})):
        cut = f", cut at pauses over {reading['gap']}" if "gap" in reading else ""
        facts["Export"] = reading.get("export")
        facts["Columns"] = ", ".join(f"{role}: {name}" for role, name in reading["columns"].items())
        facts["Keyed by"] = reading["key"] + cut
        facts["Rows"] = f"{summary['rows']:,}"
    facts |= {
        "Period": f"{summary['start']} to {summary['end']}" if summary["start"] else "no times",
        "Clicks": f"{summary['clicks']:,}",
        "Sessions": f"{summary['sessions']:,} ({summary['single_click_sessions']:,} of one click)",
        "Items": f"{summary['items']:,}",
        "Session length": "mean {mean:.1f}, median {median:,}, 90% up to {p90:,}, longest {max:,}".format(
            **summary["session_length"]
        ),
        "Repeats": f"{summary['repeat_percent']:.1f}% of next clicks are on an item already in the session",
        "Examples": f"{summary['examples']:,}",
    }
    if "test_examples" in summary:
        facts["Test examples"] = f"{summary['test_examples']:,}"
    if paper := summary.get("paper_statistics"):
        facts["As papers count"] = (
            "{clicks:,} clicks with the test's, {items_in_prefixes:,} items in prefixes, "
            "{mean_example_length:.2f} clicks an example".format(**paper)
        )
    return facts
