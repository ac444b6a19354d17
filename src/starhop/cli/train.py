"""`starhop train`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, print_table, remark, say

if TYPE_CHECKING:
    from starhop.store.manifest import Facts


@with_log_options
def train(
    data: options.Data,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="See `starhop models`.")] = None,
    recipe: options.Recipe = "fast",
    pairs: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
    ] = None,
    holdout: options.Holdout = None,
    repeats: options.AimAtRepeats = False,
    min_count: options.MinCount = 1,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    threads: options.Threads = None,
    device: options.Device = "auto",
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Train a model, and print its score on sessions that it had not yet seen."""
    started = time.monotonic()
    from starhop import api, registry
    from starhop.bars import Bars
    from starhop.logs.log import Log
    from starhop.settings import parse_settings
    from starhop.store.write import check_writable

    name, settings, progress = model or registry.DEFAULT_MODEL, parse_settings(pairs or []), Bars()
    registry.specify(name, recipe, settings)
    check_writable(output)
    log = options.read_data(data, remark if as_json else say, seed=seed, progress=progress, **reading)
    trained = api.train(
        log,
        name,
        recipe=recipe,
        settings=settings,
        holdout=holdout,
        repeats=repeats,
        min_count=min_count,
        seed=seed,
        threads=threads,
        device=device,
        progress=progress,
    )
    trained.save(output)
    facts, seconds = trained.facts, time.monotonic() - started
    if not as_json:
        print_training(facts)
        say(f"\nSaved to {output} after {seconds:.0f} s.")
        return
    print_json(
        {
            "model": facts.model,
            "folder": str(output),
            "view": facts.view,
            "validation": facts.validation.figures,
            "baselines": facts.validation.baselines,
            "seconds": seconds,
            "examples_by_process": [facts.trained.examples],
            "trained": facts.trained.model_dump(exclude={"dropped"}),
            "dropped": {**(log.dropped if isinstance(log, Log) else {}), **facts.trained.dropped},
            "notes": facts.notes,
        }
    )


def print_training(facts: "Facts") -> None:
    from starhop.scoring import percent

    trained, validation = facts.trained, facts.validation
    say(
        f"Trained {facts.model} on {trained.sessions:,} sessions, "
        f"with {trained.clicks:,} clicks on {trained.items:,} items."
    )
    for reason, count in trained.dropped.items():
        say(f"Training clicks left out, {reason}: {count:,}.")
    for note in facts.notes:
        say(note)
    view = "repeats count" if facts.view == "papers" else "new items only"
    say(f"\nValidation on {validation.figures['examples']:,} of the newest clicks ({view}):")
    print_table(
        ["model", "Recall@20", "MRR@20"],
        (
            [name, percent(figures["recall@20"]), percent(figures["mrr@20"])]
            for name, figures in {facts.model: validation.figures, **validation.baselines}.items()
        ),
    )
