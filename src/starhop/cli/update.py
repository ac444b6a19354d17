"""`starhop update` and `starhop rollback`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, remark, say
from starhop.cli.train import print_catalogue


@with_log_options
def update(
    folder: options.ModelFolder,
    logs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LOG|JOURNAL]...", help="Logs or a journal with new clicks."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="MODEL", help="The folder to write. By default the same."),
    ] = None,
    items: options.Items = None,
    items_columns: options.ItemsColumns = None,
    items_encoding: options.ItemsEncoding = None,
    orders: options.OrdersFile = None,
    orders_columns: options.OrdersColumns = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="The catalogue file has only some items or columns.")
    ] = False,
    force: options.Force = False,
    keep: options.Keep = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Learn the new clicks in a log, or take a new catalogue, or both. Clicks can be rolled back."""
    started = time.monotonic()
    import starhop
    from starhop.api.model import runtime_of
    from starhop.store.write import check_writable
    from starhop.support.progress_bars import ProgressBars

    old, output, progress, tell = (
        starhop.load(folder, code),
        output or folder,
        ProgressBars(),
        remark if as_json else say,
    )
    check_writable(output)
    earlier, ids = runtime_of(old).feed, runtime_of(old).contents.ids
    feed = options.read_catalogue(items, items_columns, items_encoding, earlier, merge, threads, tell, ids)
    log = (
        options.read_data(
            logs,
            tell,
            like=old.facts.reading,
            after=runtime_of(old).bookmark,
            threads=threads,
            progress=progress,
            **reading,
        )
        if logs
        else None
    )
    new = starhop.update(
        old,
        log,
        items=feed,
        orders=options.read_order_file(orders, orders_columns, old.facts.orders_reading, threads, tell),
        merge=merge,
        force=force,
        keep=keep,
        threads=threads,
        device=device,
        progress=progress,
    )
    assert new.report
    in_place = output.exists() and output.samefile(folder)
    unchanged = in_place and new.version == old.version
    version = (
        old.version
        if unchanged
        else new.save(output, replaces=old.version if in_place else None, force=force)
    )
    seconds = time.monotonic() - started
    if as_json:
        facts = {"folder": str(output), "version": version, "previous": old.version, "seconds": seconds}
        print_json({**new.report.as_dict(), **facts, "changed": version != old.version})
        return
    for line in *new.report.lines(), *(f"Forced past a limit: {problem}" for problem in new.report.problems):
        say(line)
    print_catalogue(new)
    if in_place and version == old.version:
        say(f"Nothing is new, so {output} is as it was.")
    else:
        undo = (
            f" `starhop rollback {output}` goes back."
            if in_place and new.facts.updates != old.facts.updates
            else ""
        )
        say(f"Saved to {output} after {seconds:.0f} s.{undo}")


def rollback(folder: options.ModelFolder, as_json: JsonOption = False) -> None:
    """Go back to the model before the last training or update, with today's catalogue. Twice undoes it."""
    import starhop

    version = starhop.rollback(folder)
    if as_json:
        print_json({"folder": str(folder), "version": version})
    else:
        say(f"{folder} now holds model {version}. The same command swaps the two back.")
