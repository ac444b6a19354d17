"""`starhop study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli import experiment_options as shared
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, print_table, say
from starhop.errors import SettingsError


@with_log_options
@shared.with_experiment_options
def study(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME] DATA...", help="A study, then logs or one benchmark folder."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME[,KEY=VALUE]...", help="In place of the study's. Repeatable."),
    ] = None,
    varied: Annotated[
        list[str] | None,
        typer.Option(
            "--vary", metavar="KEY=A,B,C", help="A setting, or k, length or newest, and its values."
        ),
    ] = None,
    seeds: shared.Seeds = 1,
    k: Annotated[int, typer.Option("-k", metavar="N", help="List length, unless the study varies it.")] = 20,
    example: Annotated[int, typer.Option(metavar="N", help="Which session the case study draws.")] = 1,
    report: shared.ReportFile = None,
    plots: shared.PlotFolder = None,
    as_json: JsonOption = False,
    *,
    flags: shared.ExperimentFlags,
    reading: dict[str, Any],
) -> None:
    """Run an experiment of the papers, or vary any setting. With no name, list the studies."""
    if not arguments:
        _list_studies(as_json)
        return
    name, data = _name_and_data(arguments, bool(varied))
    from starhop.experiments.reports.report import check_places
    from starhop.experiments.studies.study import study
    from starhop.experiments.studies.tables import study_notes, study_tables

    check_places(report, plots)
    vary = _parse_vary(varied or [])
    log, keywords = flags.read(data, reading)
    outcome = study(name, log, models=models, vary=vary, seeds=seeds, k=k, example=example, **keywords)
    result = outcome.result
    shared.add_provenance(result, [*data, *(flags.valid or ()), *(flags.test or ())])
    if as_json:
        print_json(result)
    else:
        say(f"{result['question']}\n")
        shared.print_tables(study_tables(result), study_notes(result))
    shared.save_report(outcome.save_report, report, plots)
    shared.report_runs(result["runs"])


def _list_studies(as_json: bool) -> None:
    from starhop.experiments.studies.declared import STUDIES

    header = ["name", "question", "paper"]
    rows = [[name, design.question, design.paper] for name, design in STUDIES.items()]
    if as_json:
        print_json({"studies": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        print_table(header, rows, text_columns=3)


def _name_and_data(arguments: list[str], varies: bool) -> tuple[str, list[str]]:
    """With --vary, the name may be left out."""
    from starhop.experiments.studies.declared import CUSTOM, STUDIES, design_of

    name, *data = arguments
    if varies and name not in STUDIES and (not data or Path(name).exists()):
        return CUSTOM, arguments
    design_of(name)
    if not data:
        raise SettingsError(f"Name the data too: starhop study {name} DATA.")
    return name, data


def _parse_vary(texts: list[str]) -> dict[str, list[str]]:
    if len(texts) > 1 or not all("=" in text for text in texts):
        raise SettingsError("Give --vary once, as KEY=A,B,C, such as layers=1,2,3.")
    pairs = (text.partition("=") for text in texts)
    return {key.strip(): [value.strip() for value in values.split(",")] for key, _, values in pairs}
