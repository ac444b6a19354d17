"""`starhop inspect`: how a log is read, and what it holds."""

from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say
from starhop.errors import LogError


@with_log_options
def inspect(
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG...", help="Files, folders or patterns, or a benchmark folder.")
    ],
    export: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Write the sessions, one a line, oldest first.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Shuffles sessions that are baskets.")] = 0,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how a log is read, what it holds and what is dropped."""
    from starhop.datasets.benchmark import read_benchmark
    from starhop.logs.dataset import is_benchmark
    from starhop.logs.read import read_log
    from starhop.logs.sources import expand
    from starhop.logs.summary import session_lines, summarize
    from starhop.support.outputs import ResultFile
    from starhop.support.progress_bars import ProgressBars

    folder = Path(logs[0]) if len(logs) == 1 and is_benchmark(Path(logs[0])) else None
    if folder and reading:
        raise LogError(f"{folder} is a benchmark folder, which takes no options for reading a log.")
    exported = ResultFile(export, "--export", "sessions") if export else None
    if exported:
        exported.check(folder.iterdir() if folder else expand(logs, []))
    data = read_benchmark(folder) if folder else read_log(logs, seed=seed, progress=ProgressBars(), **reading)
    if exported:
        with exported.writing() as path, path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(session_lines(data))
    (print_json if as_json else _show)(summarize(data))


def _show(summary: dict[str, Any]) -> None:
    for label, value in _facts(summary).items():
        say(f"{label:<16}{value}")
    for note in summary.get("notes", ()):
        say(f"\n{note}")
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
    if reading := summary.get("reading"):
        cut = f", cut at pauses over {reading['gap']}" if "gap" in reading else ""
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
    return facts
