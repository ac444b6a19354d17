"""`starhop serve`."""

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
    code: options.Code = None,
) -> None:
    """Serve a model over HTTP, and follow its folder. STARHOP_TOKEN, if set, is the bearer token."""
    from starhop.serving.run import serve

    serve(folder, host, port, workers, origins or [], code, lambda url: remark(f"Serving {folder} at {url}"))
