"""Puts the service together."""

import json
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from starhop.catalogue.request_schema import first_problem
from starhop.errors import JournalError, SettingsError
from starhop.serving import routes
from starhop.serving.guard import OPEN_PATHS, RequestGuard
from starhop.serving.list_routes import add_lists
from starhop.serving.metrics import Metrics
from starhop.serving.placement_routes import add_placements
from starhop.serving.scheduler import Scheduler
from starhop.serving.schemas import ErrorResponse
from starhop.serving.shortcut import Shortcut
from starhop.serving.storefront import add_storefront
from starhop.serving.watcher import ModelWatcher

_SECONDS_BETWEEN_COMPLAINTS = 10
_log = logging.getLogger("uvicorn.error")


class _Service(FastAPI):
    """Its own middleware comes before FastAPI's, which a request that takes the shortcut never enters."""

    front: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.front(scope, receive, send)


def create_app(
    folder: Path,
    code: str | None = None,
    token: str | None = None,
    origins: Sequence[str] = (),
    hosts: Sequence[str] = ("*",),
    relay_address: str | None = None,
    journal: str | None = None,
    keep: str | None = None,
    placements: str | None = None,
    public: bool = False,
    storefront: bool = False,
) -> FastAPI:
    """`hosts` are patterns for the public names that it answers to."""
    metrics = Metrics(relay_address)
    watcher = ModelWatcher(folder, code, journal, keep, placements, metrics)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with watcher.following():
            yield

    app = _Service(
        title="Starhop",
        version=metadata.version("starhop"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's pages of documentation load scripts from other hosts.
        redoc_url=None,
        responses={"4XX": {"model": ErrorResponse, "description": "A bad request, or one past a limit."}},
        exception_handlers={
            RequestValidationError: _bad_request,
            SettingsError: _impossible_request,
            JournalError: _journal_down(),
        },
    )
    app.state.watcher = watcher
    scheduler = Scheduler()
    endpoints = add_lists(app, watcher, metrics, scheduler) | add_placements(app, watcher, metrics, scheduler)
    routes.add_recording(app, watcher, metrics)
    routes.add_facts(app, watcher, metrics, scheduler)
    routes.add_page(app)
    if storefront:
        add_storefront(app)
    shortcut = Shortcut(partial(FastAPI.__call__, app), endpoints)
    app.front = RequestGuard(shortcut, token, tuple(hosts), public, metrics)
    if origins or public:
        app.front = CORSMiddleware(
            app.front,
            allow_origins=origins or ["*"],
            allow_methods=["GET", "POST", "PATCH"],
            allow_headers=["Authorization"],
        )
    if token is not None:
        _describe_token(app)
    return app


async def _bad_request(request: Request, error: RequestValidationError) -> Response:
    """Names the first problem. FastAPI's own answer would echo the input, which may be huge or not JSON."""
    detail = first_problem(list(error.errors()))
    if isinstance(error.body, bytes):
        detail = "Send the body as JSON, with the header Content-Type: application/json."
    return Response(json.dumps({"detail": detail}), 422, media_type="application/json")


async def _impossible_request(request: Request, error: SettingsError) -> Response:
    return Response(json.dumps({"detail": str(error)}), 422, media_type="application/json")


def _journal_down() -> Callable[[Request, JournalError], Coroutine[Any, Any, Response]]:
    """The cause names a file or a host, so it goes to the log alone, and seldom: that disk may be full."""
    logged = -math.inf

    async def answer(request: Request, error: JournalError) -> Response:
        nonlocal logged
        if time.monotonic() - logged >= _SECONDS_BETWEEN_COMPLAINTS:
            logged = time.monotonic()
            _log.error("Events and changes to items are refused. %s", error)
        detail = "The journal is unavailable. Send this again later: an event with an id counts once."
        return Response(json.dumps({"detail": detail}), 503, {"Retry-After": "1"}, "application/json")

    return answer


def _describe_token(app: FastAPI) -> None:
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path in set(schema["paths"]) - OPEN_PATHS:
        for operation in schema["paths"][path].values():
            operation["security"] = [{"token": []}]
