"""The endpoints that record events, state facts and hand out the pages' files."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from importlib import resources
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from starhop.api.live import LiveModel, Receipt
from starhop.api.model import runtime_of
from starhop.serving import schemas
from starhop.serving.guard import CONSOLE_PATHS, is_trusted
from starhop.serving.list_routes import as_json, titles_of
from starhop.serving.metrics import Metrics
from starhop.serving.public_events import PublicEvents
from starhop.serving.scheduler import Scheduler
from starhop.serving.watcher import ModelWatcher

_WRITING_THREADS = 40
_FILE_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_WIDGET_HEADERS = {"Cache-Control": "max-age=3600", "X-Content-Type-Options": "nosniff"}


def add_recording(app: FastAPI, watcher: ModelWatcher, metrics: Metrics) -> None:
    unavailable: dict[int | str, Any] = {
        503: {"model": schemas.ErrorResponse, "description": "The journal is down or full."}
    }

    # Threads of their own, so that writes which wait for a hung journal keep no list waiting.
    writers = ThreadPoolExecutor(_WRITING_THREADS, "journal writer")

    public = PublicEvents()

    def live() -> LiveModel:
        if found := watcher.served.live:
            return found
        raise HTTPException(404, "This server stores nothing. Start it with --journal FILE.")

    @app.post("/events", responses=unavailable)
    async def events(body: schemas.EventsRequest, request: Request) -> Receipt:
        """Store clicks. They are on disk before the answer, and in every worker's lists within a second."""
        model = live()
        sent = body.events if is_trusted(request) else public.admitted(body.events, runtime_of(model.model))
        receipt = await asyncio.wrap_future(writers.submit(model.record, sent))
        metrics.recorded(receipt.accepted, receipt.duplicates)
        return receipt

    @app.patch("/items", responses=unavailable)
    async def change_items(request: schemas.ItemsRequest) -> Receipt:
        """Change the stock, the price or any other field of some items, or add items."""
        return await asyncio.wrap_future(writers.submit(live().update_items, request.items))


def add_facts(app: FastAPI, watcher: ModelWatcher, metrics: Metrics, scheduler: Scheduler) -> None:
    @app.get("/items", response_model=schemas.SearchResponse)
    async def items(query: Annotated[schemas.SearchQuery, Query()]) -> Response:
        """The items whose id and title hold every word of `q`, most popular first."""
        served = watcher.served

        def answer() -> Response:
            model = served.model
            found = model.search(query.q, query.k, query.offset)
            fields = (
                {"fields": {item: model.fields(item, query.fields) for item in found}} if query.fields else {}
            )
            return as_json({"items": found, **titles_of(model, found), **fields})

        return await scheduler.run(answer, query, served.identity)

    @app.get("/health")
    async def health() -> schemas.HealthResponse:
        return schemas.HealthResponse(status="ok", version=str(watcher.model.version))

    @app.get("/model")
    async def about() -> schemas.ModelResponse:
        """What the model is, what it learned from, and its validation score."""
        model = watcher.model
        catalogue = runtime_of(model).catalogue
        facts: dict[str, Any] = model.facts.model_dump() | {
            "columns": [*catalogue.columns.names] if catalogue else []
        }
        if facts["cutoff"] is not None:
            facts["cutoff"] = (
                datetime.fromtimestamp(0, UTC) + timedelta(microseconds=facts["cutoff"])
            ).isoformat()
        return schemas.ModelResponse(
            version=str(model.version), live=watcher.served.live is not None, **facts
        )

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def prometheus() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(metrics.text(watcher.served.status()), media_type=CONTENT_TYPE_LATEST)


def add_page(app: FastAPI) -> None:
    for path in CONSOLE_PATHS:
        add_file(app, path, path[1:] or "index.html")
    add_file(app, "/widget.js", "widget.js", _WIDGET_HEADERS)


def add_file(app: FastAPI, path: str, name: str, headers: dict[str, str] = _PAGE_HEADERS) -> None:
    content = (resources.files("starhop.serving") / "page" / name).read_bytes()
    kind = _FILE_TYPES[name.rpartition(".")[2]]
    app.get(path, include_in_schema=False)(lambda: Response(content, headers=headers, media_type=kind))
