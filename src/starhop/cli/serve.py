"""`starhop serve`."""

from pathlib import Path
from typing import Annotated

import typer

from starhop.cli import options
from starhop.cli.output import remark

HOST = "127.0.0.1"
Port = Annotated[int, typer.Option(metavar="N", min=1, max=65535)]


def serve(
    folder: options.ModelFolder,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = HOST,
    port: Port = 8000,
    workers: Annotated[int, typer.Option(metavar="N", min=1, help="Processes. One a core is right.")] = 1,
    origins: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-origin", metavar="URL", help="A site whose pages may call the service. Repeatable."
        ),
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host",
            metavar="NAME",
            help="A public name that requests may give as their Host, such as one that a proxy passes on. "
            "Repeatable.",
        ),
    ] = None,
    journal: options.Journal = None,
    keep: Annotated[
        str | None, typer.Option(metavar="90d", help="Change the age at which the journal deletes events.")
    ] = None,
    placements: Annotated[
        Path | None,
        typer.Option(metavar="FILE.toml", help="Named lists. The file is read again when it changes."),
    ] = None,
    public: Annotated[
        bool,
        typer.Option("--public", help="Let anyone ask for placements and send events, and nothing else."),
    ] = False,
    code: options.Code = None,
) -> None:
    """Serve a model over HTTP, and follow its folder. STARHOP_TOKEN, if set, is the bearer token."""
    from starhop.serving.run import serve

    def announce(url: str) -> None:
        remark(f"Serving {folder} at {url}")

    serve(
        folder,
        host,
        port,
        workers,
        origins or [],
        code,
        announce,
        allowed_hosts or [],
        journal,
        keep,
        placements,
        public,
    )
