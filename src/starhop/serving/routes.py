"""The service's endpoints."""

import asyncio
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from importlib import resources
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST

from starhop.api.live import LiveModel, Receipt
from starhop.api.model import Model, runtime_of
from starhop.errors import SettingsError
from starhop.serving import schemas
from starhop.serving.metrics import Metrics
from starhop.serving.watcher import ModelWatcher, Served

Length = Annotated[int, Query(ge=1, le=schemas.MAX_K)]
_WRITING_THREADS = 40
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/graph.js": ("graph.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def add_recommending(app: FastAPI, watcher: ModelWatcher, metrics: Metrics) -> None:
    def answer(served: Served, request: schemas.RecommendRequest) -> dict[str, Any]:
        asked, model = dict(vars(request)), served.model
        if served.live:
            result = served.live.recommend(**asked)
        elif request.clicks is None:
            raise SettingsError(
                "body.clicks: Field required. A session's id can stand for it only with --journal."
            )
        else:
            del asked["session"], asked["context"]
            result = model.recommend(**asked)
        metrics.listed(model.version, request.clicks or [], result)
        return {**result.as_dict(), "version": model.version, **_titles(model, request.clicks or [])}

    @app.post("/recommend", response_model=schemas.ListResponse)
    async def recommend(request: schemas.ExplainableRequest) -> Response:
        """The items that one session is most likely to click next."""
        if request.explain:
            return _json(await run_in_threadpool(answer, watcher.served, request))
        # A plain answer takes less time than handing it to a thread and back.
        return _json(answer(watcher.served, request))

    @app.post("/recommend/batch", response_model=schemas.BatchResponse)
    def recommend_batch(batch: schemas.BatchRequest) -> Response:
        """Several requests, answered in order by one model."""
        served = watcher.served
        results = []
        for place, request in enumerate(batch.requests):
            try:
                results.append(answer(served, request))
            except SettingsError as error:
                raise SettingsError(f"body.requests.{place}: {error}") from None
        return _json({"results": results, "version": served.model.version})

    @app.get("/similar", response_model=schemas.ListResponse)
    def similar(request: Annotated[schemas.SimilarRequest, Query()]) -> Response:
        """The items most like one item."""
        model = watcher.model
        return _json({**model.similar(**vars(request)).as_dict(), "version": model.version})


def add_recording(app: FastAPI, watcher: ModelWatcher, metrics: Metrics) -> None:
    unavailable: dict[int | str, Any] = {
        503: {"model": schemas.ErrorResponse, "description": "The journal is down or full."}
    }

    # Threads of their own, so that writes which wait for a hung journal keep no list waiting.
    writers = ThreadPoolExecutor(_WRITING_THREADS, "journal writer")

    def live() -> LiveModel:
        if found := watcher.served.live:
            return found
        raise HTTPException(404, "This server stores nothing. Start it with --journal FILE.")

    @app.post("/events", responses=unavailable)
    async def events(request: schemas.EventsRequest) -> Receipt:
        """Store clicks. They are on disk before the answer, and in every worker's lists within a second."""
        receipt = await asyncio.wrap_future(writers.submit(live().record, request.events))
        metrics.recorded(receipt.accepted, receipt.duplicates)
        return receipt

    @app.patch("/items", responses=unavailable)
    async def change_items(request: schemas.ItemsRequest) -> Receipt:
        """Change the stock, the price or any other field of some items, or add items."""
        return await asyncio.wrap_future(writers.submit(live().update_items, request.items))


def add_facts(app: FastAPI, watcher: ModelWatcher, metrics: Metrics) -> None:
    @app.get("/items", response_model_exclude_none=True)
    def items(q: Annotated[str, Query(max_length=200)] = "", k: Length = 20) -> schemas.SearchResponse:
        """The items whose id and title hold every word of `q`, most popular first."""
        model = watcher.model
        found = model.search(q, k)
        return schemas.SearchResponse(items=found, **_titles(model, found))

    @app.get("/health")
    async def health() -> schemas.HealthResponse:
        return schemas.HealthResponse(status="ok", version=str(watcher.model.version))

    @app.get("/model")
    async def about() -> schemas.ModelResponse:
        """What the model is, what it learned from, and its validation score."""
        model = watcher.model
        facts = model.facts.model_dump()
        if facts["cutoff"] is not None:
            facts["cutoff"] = (
                datetime.fromtimestamp(0, UTC) + timedelta(microseconds=facts["cutoff"])
            ).isoformat()
        return schemas.ModelResponse(version=str(model.version), **facts)

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def prometheus() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(metrics.text(watcher.served.status()), media_type=CONTENT_TYPE_LATEST)


def add_page(app: FastAPI) -> None:
    def add(path: str, name: str, kind: str) -> None:
        content = (resources.files("starhop.serving") / "page" / name).read_bytes()
        app.get(path, include_in_schema=False)(
            lambda: Response(content, headers=_PAGE_HEADERS, media_type=kind)
        )

    for path, (name, kind) in _PAGE.items():
        add(path, name, kind)


def _titles(model: Model, ids: Iterable[str | int]) -> dict[str, dict[str, str]]:
    return (
        {"titles": {str(item): title for item in ids if (title := model.title(item))}}
        if runtime_of(model).catalogue
        else {}
    )


def _json(content: dict[str, Any]) -> Response:
    """Skips FastAPI's second validation of what the model has just made."""
    return Response(json.dumps(content), media_type="application/json")
