"""`starhop impact`."""

from typing import Annotated

import typer

from starhop.cli import experiment_options as shared
from starhop.cli.output import JsonOption, print_json, print_table, say


def impact(
    journal: Annotated[str, typer.Argument(metavar="JOURNAL", help="A file, or redis://HOST:PORT.")],
    since: Annotated[
        str | None, typer.Option(metavar="14d", help="Leave out what is older than this.")
    ] = None,
    report: shared.ReportFile = None,
    plots: shared.PlotFolder = None,
    as_json: JsonOption = False,
) -> None:
    """Show each placement's click rate, conversion and revenue, and its lift over its control group."""
    import starhop
    from starhop.experiments.impact.tables import NOTES, impact_table, verdicts
    from starhop.experiments.reports.report import check_places

    check_places(report, plots)
    result = starhop.impact(journal, since)
    if as_json:
        print_json(result)
    else:
        table = impact_table(result["placements"])
        print_table(table.header, table.rows, table.text_columns)
        say("\n".join(["", *verdicts(result["placements"]), "", *NOTES]))
    if report or plots:
        from starhop.experiments.reports.of_impact import impact_report

        shared.save_report(impact_report(result).save, report, plots)
