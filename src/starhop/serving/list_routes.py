"""The endpoints that give lists."""

import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from fastapi import FastAPI, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from starhop.api.model import Model, runtime_of
from starhop.api.results import Recommendation
from starhop.errors import SettingsError
from starhop.live.shown import list_id
from starhop.serving import schemas
from starhop.serving.metrics import Metrics
from starhop.serving.watcher import ModelWatcher, Served

_LISTED: dict[str, Any] = {"response_model": schemas.ListResponse}


def add_lists(app: FastAPI, watcher: ModelWatcher, metrics: Metrics) -> None:
    def answer(served: Served, kind: str, request: BaseModel) -> dict[str, Any]:
        """`kind` names the model's method."""
        given, model = request.model_fields_set, served.model
        asked = {name: value for name, value in vars(request).items() if name in given}
        session, clicks = asked.get("session"), asked.get("clicks") or []
        if kind not in ("recommend", "rank"):
            asked.pop("session", None)
        elif asked.get("clicks") is None and not served.live:
            raise SettingsError(
                "body.clicks: Field required. A session's id can stand for it only with --journal."
            )
        call: Callable[..., Recommendation] = getattr(served.live or model, kind)
        result = call(**asked)
        if kind == "recommend":
            metrics.listed(model.version, clicks, result)
        found = {**result.as_dict(), "version": model.version}
        if kind in ("recommend", "rank"):
            found |= titles_of(model, clicks)
        if served.live:
            ids, name = [item.id for item in result.items], f"/{kind}"
            found["list"] = (
                list_id("", ids, name) if session is None else served.live.record_list(session, ids, name)
            )
        return found

    @app.post("/recommend", **_LISTED)
    async def recommend(request: schemas.ExplainableRequest) -> Response:
        """The items that one session is most likely to click next."""
        if request.explain:
            return as_json(await run_in_threadpool(answer, watcher.served, "recommend", request))
        # A plain answer takes less time than handing it to a thread and back.
        return as_json(answer(watcher.served, "recommend", request))

    @app.post("/recommend/batch", response_model=schemas.BatchResponse)
    def recommend_batch(batch: schemas.BatchRequest) -> Response:
        """Several requests, answered in order by one model."""
        served = watcher.served
        results = []
        for place, request in enumerate(batch.requests):
            try:
                results.append(answer(served, "recommend", request))
            except SettingsError as error:
                raise SettingsError(f"body.requests.{place}: {error}") from None
        return as_json({"results": results, "version": served.model.version})

    @app.post("/rank", **_LISTED)
    async def rank(request: schemas.RankRequest) -> Response:
        """Every one of the given ids, in the order that suits the session."""
        if request.explain or len(request.items) > schemas.MAX_CLICKS:
            return as_json(await run_in_threadpool(answer, watcher.served, "rank", request))
        return as_json(answer(watcher.served, "rank", request))

    @app.post("/similar", **_LISTED)
    def similar(request: schemas.SimilarRequest) -> Response:
        """The items most like one item."""
        return as_json(answer(watcher.served, "similar", request))

    @app.get("/similar", **_LISTED)
    def similar_by_query(request: Annotated[schemas.SimilarQuery, Query()]) -> Response:
        """The items most like one item."""
        return as_json(answer(watcher.served, "similar", request))

    @app.post("/together", **_LISTED)
    def together(request: schemas.TogetherRequest) -> Response:
        """What is bought with a product or a cart. It may be empty."""
        return as_json(answer(watcher.served, "together", request))

    @app.post("/trending", **_LISTED)
    def trending(request: schemas.TrendingRequest) -> Response:
        """The items that are clicked more now than they usually are, and then popular ones."""
        return as_json(answer(watcher.served, "trending", request))

    @app.get("/trending", **_LISTED)
    def trending_by_query(request: Annotated[schemas.TrendingQuery, Query()]) -> Response:
        """The items that are clicked more now than they usually are, and then popular ones."""
        return as_json(answer(watcher.served, "trending", request))

    @app.post("/popular", **_LISTED)
    def popular(request: schemas.TrendingRequest) -> Response:
        """The best sellers."""
        return as_json(answer(watcher.served, "popular", request))


def titles_of(model: Model, ids: Iterable[str | int]) -> dict[str, Any]:
    if runtime_of(model).catalogue is None:
        return {}
    return {"titles": {str(item): title for item in ids if (title := model.title(item))}}


def as_json(content: dict[str, Any], headers: dict[str, str] | None = None) -> Response:
    """Skips FastAPI's second validation of what the model has just made."""
    return Response(json.dumps(content), headers=headers, media_type="application/json")
