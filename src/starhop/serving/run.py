"""Runs the service in one or several processes."""

import json
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from starhop.errors import SettingsError
from starhop.serving.live import warm_model

if TYPE_CHECKING:
    from fastapi import FastAPI

TOKEN_VARIABLE = "STARHOP_TOKEN"
_SECONDS_TO_FINISH = 20
_SETTINGS = "STARHOP_WORKER_SETTINGS"


def serve(
    folder: Path,
    host: str,
    port: int,
    workers: int = 1,
    origins: Sequence[str] = (),
    code: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests in flight are answered."""
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not token.strip():
        raise SettingsError(
            f"{TOKEN_VARIABLE} is set but empty. Give it a secret, or unset it to serve without one."
        )
    _check_address(host, port)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Workers are the unit of parallelism.
    warm_model(folder, code)  # A mistake is reported once, and workers find their code compiled.
    # Uvicorn sends itself the signal again when it has finished, which by default would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="starhop-metrics-") as scratch:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
        os.environ[_SETTINGS] = json.dumps(
            [str(folder.absolute()), code, [origin.rstrip("/") for origin in origins]]
        )
        announce(f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
        uvicorn.run(
            f"{__name__}:worker_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            access_log=False,  # Its lines would hold the items that visitors look at.
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
            timeout_worker_healthcheck=60,
        )


def worker_app() -> "FastAPI":
    # Imported late, because prometheus_client looks for its folder at import.
    from starhop.serving.app import create_app

    folder, code, origins = json.loads(os.environ[_SETTINGS])
    token = os.environ.get(TOKEN_VARIABLE)
    return create_app(Path(folder), code, token and token.strip(), origins)


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port."
        ) from error
