"""Runs the service in one or several processes."""

import gc
import ipaddress
import json
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.config import LOGGING_CONFIG

from starhop.api.arguments import span
from starhop.api.lists.placements import read_placements
from starhop.errors import JournalUnavailableError, SettingsError
from starhop.live.journal.places import open_journal
from starhop.serving.hosts import host_patterns
from starhop.serving.protocol import LimitedProtocol
from starhop.serving.relay import Relay
from starhop.serving.watcher import warm_live_code, warm_model

if TYPE_CHECKING:
    from fastapi import FastAPI

TOKEN_VARIABLE = "STARHOP_TOKEN"
_SECONDS_TO_FINISH = 20
_SECONDS_A_TURN = 0.0005
"""For so long, the thread of a slow request may keep the event loop from the interpreter's lock."""
_SETTINGS = "STARHOP_WORKER_SETTINGS"


def serve(
    folder: Path,
    host: str,
    port: int,
    workers: int = 1,
    origins: Sequence[str] = (),
    code: str | None = None,
    announce: Callable[[str], None] = print,
    allowed_hosts: Sequence[str] = (),
    journal: str | None = None,
    keep: str | None = None,
    placements: Path | None = None,
    public: bool = False,
    storefront: bool = False,
) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests in flight are answered."""
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not token.strip():
        raise SettingsError(
            f"{TOKEN_VARIABLE} is set but empty. Give it a secret, or unset it to serve without one."
        )
    if public and placements is None:
        raise SettingsError("--public serves only placements and events. Give --placements FILE.toml too.")
    hosts = host_patterns(allowed_hosts)
    on_loopback = ipaddress.ip_address(_free_address(host, port)).is_loopback
    # On a network, other machines reach it by names that it cannot know.
    hosts = (*hosts, host.lower()) if hosts or on_loopback else ("*",)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Workers are the unit of parallelism.
    os.environ.pop("PROMETHEUS_MULTIPROC_DIR", None)  # With it, prometheus_client counts in mapped files.
    model = warm_model(folder, code)  # A mistake is reported once, and workers find their code compiled.
    _check_journal(folder, journal, keep)
    if journal is not None:
        warm_live_code(model)
    if placements is not None:
        read_placements(placements).check(model)
    del model
    # Uvicorn sends itself the signal again when it has finished, which by default would read as a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.environ[_SETTINGS] = json.dumps(
        {
            "folder": str(folder.absolute()),
            "code": code,
            "journal": journal,
            "keep": keep,
            "placements": placements and str(placements.absolute()),
            "public": public,
            "storefront": storefront,
            "origins": [origin.rstrip("/") for origin in origins],
            "hosts": hosts,
            "relay_address": Relay().address if workers > 1 else None,
        }
    )
    announce(f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
    loggers = LOGGING_CONFIG["loggers"] | {"starhop": LOGGING_CONFIG["loggers"]["uvicorn"]}
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        http=LimitedProtocol,
        log_config=LOGGING_CONFIG | {"loggers": loggers},
        access_log=False,  # Its lines would hold the items that visitors look at.
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        timeout_worker_healthcheck=60,
    )


def worker_app() -> "FastAPI":
    settings = json.loads(os.environ[_SETTINGS])
    loaded = threading.Event()
    if settings["relay_address"] is not None:
        threading.Thread(target=_stop_with_parent, args=[loaded], name="parent watcher", daemon=True).start()
    # Imported late, because prometheus_client reads the environment at import.
    from starhop.serving.app import create_app

    # The collector's passes over the libraries' objects would stall requests. The model that is served
    # comes after the freeze, so that it is collected once it has been replaced.
    if settings["relay_address"] is not None:
        warm_model(Path(settings["folder"]), settings["code"])
    gc.collect()
    gc.freeze()
    gc.set_threshold(700)  # Python's own: at a command's, a replaced model would linger.
    sys.setswitchinterval(_SECONDS_A_TURN)
    token = os.environ.get(TOKEN_VARIABLE)
    app = create_app(Path(settings.pop("folder")), token=token and token.strip(), **settings)
    loaded.set()
    return app


def _stop_with_parent(loaded: threading.Event) -> None:
    """A parent that is killed cannot stop its workers, which would keep the port."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    if not loaded.is_set():  # Uvicorn would finish loading first, and no request is in flight.
        os._exit(1)
    signal.raise_signal(signal.SIGTERM)


def _check_journal(folder: Path, journal: str | None, keep: str | None) -> None:
    if journal is None:
        if keep is not None:
            raise SettingsError("--keep is the age of a journal's oldest event. Give --journal too.")
        return
    if keep is not None:
        span("--keep", keep)
    if "://" not in journal and Path(journal).expanduser().resolve().is_relative_to(folder.resolve()):
        raise SettingsError(
            f"The journal cannot be inside {folder}, which holds only the model. Put it beside."
        )
    # One that is down is reported by the workers, which serve without it until it is back.
    with suppress(JournalUnavailableError), open_journal(journal, create=True) as opened:
        opened.identity()
        if "://" in journal:
            from starhop.live.journal.in_redis import RedisJournal

            for risk in opened.risks() if isinstance(opened, RedisJournal) else ():
                print(f"Warning: {risk}", file=sys.stderr)


def _free_address(host: str, port: int) -> str:
    """The address that `host` stands for, once it is known that the server can listen there."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port."
        ) from error
