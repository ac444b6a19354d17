"""`starhop train`."""

import os
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, duration, print_json, print_table, remark, say
from starhop.errors import SettingsError

if TYPE_CHECKING:
    from starhop.api.model import Model
    from starhop.store.manifest import Facts
    from starhop.support.process_group import ProcessGroup


@with_log_options
def train(
    data: options.Data,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="See `starhop models`.")] = None,
    recipe: Annotated[str | None, options.RECIPE] = None,
    settings_file: Annotated[
        Path | None, typer.Option("--settings", metavar="FILE", help="Settings that `tune` wrote.")
    ] = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
    ] = None,
    items: options.Items = None,
    items_columns: options.ItemsColumns = None,
    items_encoding: options.ItemsEncoding = None,
    orders: options.OrdersFile = None,
    orders_columns: options.OrdersColumns = None,
    no_items: Annotated[
        bool, typer.Option("--no-items", help="Drop the catalogue of the model in the folder.")
    ] = False,
    force: options.Force = False,
    holdout: options.Holdout = None,
    repeats: options.AimAtRepeats = False,
    min_count: options.MinCount = 1,
    keep: options.Keep = None,
    checkpoint_seconds: Annotated[
        float, typer.Option(metavar="N", min=0, help="The least time between two checkpoints.")
    ] = 60,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    threads: options.Threads = None,
    device: options.Device = "auto",
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Train a model, and print its score on sessions that it had not yet seen."""
    started = time.monotonic()
    import starhop
    from starhop import registry
    from starhop.api.predecessor import Predecessor
    from starhop.api.settings import SettingsFile, parse_settings, read_settings
    from starhop.catalogue.changes import count_changes, describe_changes
    from starhop.store.write import check_writable
    from starhop.support.progress import SILENT
    from starhop.support.progress_bars import ProgressBars

    if items and no_items:
        raise SettingsError("Give --items or --no-items, and not both.")
    given = parse_settings(pairs or [])
    file = read_settings(settings_file, [model, given.get("network")]) if settings_file else SettingsFile()
    name, recipe = model or file.model or registry.DEFAULT_MODEL, recipe or file.recipe or "fast"
    retired = registry.retired_settings(name, file.settings)
    if retired:
        remark(f"Left out of {settings_file}, since {name} no longer has them: {', '.join(retired)}.")
    settings = {key: value for key, value in file.settings.items() if key not in retired} | given
    registry.specify(name, recipe, settings)
    with _process_group(device) as processes:
        progress, tell = ProgressBars(), remark if as_json else say
        if processes.is_main:
            check_writable(output)
        else:
            progress, tell = SILENT, lambda text: None  # type: ignore[assignment]
        old = Predecessor.of(output)
        earlier = old.origin.feed if old else None
        log = options.read_data(data, tell, seed=seed, threads=threads, progress=progress, **reading)
        feed = options.read_catalogue(
            items, items_columns, items_encoding, earlier, False, threads, tell, log.items.ids
        )
        if earlier and feed:
            tell(describe_changes(count_changes(earlier, feed)))
        elif earlier and not no_items:
            tell(f"The catalogue in {output} is carried over. --no-items drops it.")
        if old and old.manifest.orders and orders is None:
            tell(f"The orders in {output} are carried over. --orders none drops them.")
        trained = starhop.train(
            log,
            name,
            recipe=recipe,
            settings=settings,
            items=False if no_items else feed,
            orders=False
            if orders == "none"
            else options.read_order_file(orders, orders_columns, {}, threads, tell),
            holdout=holdout,
            repeats=repeats,
            min_count=min_count,
            keep=keep,
            seed=seed,
            threads=threads,
            device=device,
            over=output,
            force=force,
            checkpoints=output,
            checkpoint_seconds=checkpoint_seconds,
            processes=processes,
            progress=progress,
        )
        shares = processes.gather(processes.examples) if processes.size > 1 else [1]
    if not processes.is_main:
        return
    trained.save(output, force=force)
    facts, seconds = trained.facts, time.monotonic() - started
    if not as_json:
        print_training(facts)
        print_catalogue(trained)
        undo = f" `starhop rollback {output}` goes back." if old else ""
        say(f"\nSaved to {output} after {seconds:.0f} s.{undo}")
        return
    print_json(
        {
            "model": facts.model,
            "folder": str(output),
            "view": facts.view,
            "validation": facts.validation.figures,
            **({"validation_live": facts.validation.live} if facts.validation.live else {}),
            "validation_hours": facts.validation.hours,
            "baselines": facts.validation.baselines,
            "baselines_live": facts.validation.live_baselines,
            "seconds": seconds,
            "examples_by_process": [round(facts.trained.examples * own / sum(shares)) for own in shares],
            "trained": facts.trained.model_dump(exclude={"dropped"}),
            "dropped": {**log.dropped, **facts.trained.dropped},
            "history": trained.history,
            "notes": facts.notes,
        }
    )


def _process_group(device: str) -> "AbstractContextManager[ProcessGroup]":
    from starhop.support.process_group import ProcessGroup

    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        return nullcontext(ProcessGroup())
    from starhop.training.processes import joined

    return joined(device)


def print_catalogue(model: "Model") -> None:
    from starhop.api.model import runtime_of

    if catalogue := runtime_of(model).catalogue:
        missing = int((catalogue.places < 0).sum())
        say(
            f"\nItems known from the catalogue alone: {catalogue.cold_count:,}. "
            f"Clicked items that it lacks, which are never listed: {missing:,}."
        )


def print_training(facts: "Facts") -> None:
    from starhop.api.evaluate import percent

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
    clicks = (
        "the newest clicks"
        if validation.hours is None
        else f"the clicks of the last {duration(3600 * validation.hours)}"
    )
    say(f"\nValidation on {validation.figures['examples']:,} of {clicks} ({view}):")
    rows = {facts.model: validation.figures, **validation.baselines}
    if validation.live:
        rows = {f"{facts.model}, live": validation.live, **rows, **validation.live_baselines}
    print_table(
        ["model", "Recall@20", "MRR@20"],
        ([name, percent(one["recall@20"]), percent(one["mrr@20"])] for name, one in rows.items()),
    )
    if validation.needs_live:
        say("Live is far ahead, because this site changes by the hour. Serve it with --journal FILE.")
