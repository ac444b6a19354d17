"""The service's endpoints."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from importlib import resources
from typing import Annotated, Any

from fastapi import FastAPI, Query, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST

from starhop.api.model import Model
from starhop.errors import SettingsError
from starhop.serving import schemas
from starhop.serving.metrics import Metrics
from starhop.serving.watcher import LiveModel

Length = Annotated[int, Query(ge=1, le=schemas.MAX_K)]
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


def add_recommending(app: FastAPI, live: LiveModel, metrics: Metrics) -> None:
    def answer(model: Model, question: schemas.Question) -> dict[str, Any]:
        result = model.recommend(**vars(question))
        metrics.listed(model.version, question.clicks, result)
        return {**result.as_dict(), "version": model.version, **_titles(model, question.clicks)}

    @app.post("/recommend", response_model=schemas.Answer)
    async def recommend(question: schemas.SingleQuestion) -> Response:
        """The items that one session is most likely to click next."""
        if question.explain:
            return _json(await run_in_threadpool(answer, live.model, question))
        # A plain answer takes less time than handing it to a thread and back.
        return _json(answer(live.model, question))

    @app.post("/recommend/batch", response_model=schemas.BatchAnswer)
    def recommend_batch(batch: schemas.BatchQuestion) -> Response:
        """Several requests, answered in order by one model."""
        model = live.model
        results = []
        for place, question in enumerate(batch.requests):
            try:
                results.append(answer(model, question))
            except SettingsError as error:
                raise SettingsError(f"body.requests.{place}: {error}") from None
        return _json({"results": results, "version": model.version})

    @app.get("/similar", response_model=schemas.Answer)
    def similar(question: Annotated[schemas.SimilarQuestion, Query()]) -> Response:
        """The items most like one item."""
        model = live.model
        return _json({**model.similar(**vars(question)).as_dict(), "version": model.version})


def add_facts(app: FastAPI, live: LiveModel, metrics: Metrics) -> None:
    @app.get("/items", response_model_exclude_none=True)
    def items(q: Annotated[str, Query(max_length=200)] = "", k: Length = 20) -> schemas.Found:
        """The items whose id and title hold every word of `q`, most popular first."""
        model = live.model
        found = model.search(q, k)
        return schemas.Found(items=found, **_titles(model, found))

    @app.get("/health")
    async def health() -> schemas.Health:
        return schemas.Health(status="ok", version=str(live.model.version))

    @app.get("/model")
    async def about() -> schemas.About:
        """What the model is, what it learned from, and its validation score."""
        model = live.model
        facts = model.facts.model_dump()
        if facts["cutoff"] is not None:
            facts["cutoff"] = (
                datetime.fromtimestamp(0, UTC) + timedelta(microseconds=facts["cutoff"])
            ).isoformat()
        return schemas.About(version=str(model.version), **facts)

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def prometheus() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)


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
        {"titles": {str(item): title for item in ids if (title := model.title(item))}} if model.shelf else {}
    )


def _json(content: dict[str, Any]) -> Response:
    """Skips FastAPI's second validation of what the model has just made."""
    return Response(json.dumps(content), media_type="application/json")
