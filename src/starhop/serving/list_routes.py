"""The endpoints that give lists."""

import json
from collections.abc import Awaitable, Iterable
from functools import partial
from typing import Annotated, Any

from fastapi import FastAPI, Query, Response
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from starhop.api.model import Model, runtime_of
from starhop.api.results import Recommendation
from starhop.errors import SettingsError
from starhop.live.shown import list_id
from starhop.serving import schemas
from starhop.serving.metrics import Metrics
from starhop.serving.scheduler import Scheduler
from starhop.serving.shortcut import Endpoint, Endpoints
from starhop.serving.watcher import ModelWatcher, Served

_OF_THE_SESSION = frozenset({"clicks", "events", "session", "context", "explain"})


def add_lists(app: FastAPI, watcher: ModelWatcher, metrics: Metrics, scheduler: Scheduler) -> Endpoints:
    def answer(served: Served, kind: str, request: BaseModel) -> dict[str, Any]:
        """`kind` names the model's method."""
        asked = _given(request)
        if kind not in ("recommend", "rank"):
            asked.pop("session", None)
        elif asked.get("clicks") is None and not served.live:
            raise SettingsError(
                "body.clicks: Field required. A session's id can stand for it only with --journal."
            )
        return described(served, kind, request, getattr(served.live or served.model, kind)(**asked))

    def described(served: Served, kind: str, request: BaseModel, result: Recommendation) -> dict[str, Any]:
        model, session, clicks = served.model, vars(request).get("session"), vars(request).get("clicks") or []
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

    def answers(served: Served, kind: str, requests: list[Any]) -> list[Response]:
        """Several are for `recommend`, with the same rules."""
        if len(requests) == 1:
            return [as_json(answer(served, kind, requests[0]))]
        rules = _given(requests[0], but=_OF_THE_SESSION)
        results = served.model.recommend_many(
            [one.clicks for one in requests], events=[one.events for one in requests], threads=1, **rules
        )
        return [as_json(described(served, kind, *pair)) for pair in zip(requests, results, strict=True)]

    def respond(kind: str, request: Any) -> Awaitable[Response]:
        served = watcher.served
        is_plain = kind == "recommend" and not (served.live or request.explain or request.clicks is None)
        own = _OF_THE_SESSION if is_plain else None
        return scheduler.run_batched(partial(answers, served, kind), request, own, kind, served.identity)

    def add(
        kind: str, schema: type[BaseModel], description: str, query: type[BaseModel] | None = None
    ) -> Endpoint:
        async def by_body(request: schema) -> Response:  # type: ignore[valid-type]
            return await respond(kind, request)

        async def by_query(request: Annotated[query, Query()]) -> Response:  # type: ignore[valid-type]
            return await respond(kind, request)

        facts: dict[str, Any] = {"description": description, "response_model": schemas.ListResponse}
        app.post(f"/{kind}", name=kind, **facts)(by_body)
        if query:
            app.get(f"/{kind}", name=f"{kind}_by_query", **facts)(by_query)
        return Endpoint(f"/{kind}", lambda _, body: respond(kind, schema.model_validate_json(body)))

    @app.post("/recommend/batch", response_model=schemas.BatchResponse)
    async def recommend_batch(batch: schemas.BatchRequest) -> Response:
        """Several requests, answered in order by one model."""
        served = watcher.served

        def in_order() -> Response:
            results = []
            for place, request in enumerate(batch.requests):
                try:
                    results.append(answer(served, "recommend", request))
                except SettingsError as error:
                    raise SettingsError(f"body.requests.{place}: {error}") from None
            return as_json({"results": results, "version": served.model.version})

        return await scheduler.run(in_order, batch, served.identity)

    rising = "The items that are clicked more now than they usually are, and then popular ones."
    endpoints = [
        add(
            "recommend",
            schemas.ExplainableRequest,
            "The items that one session is most likely to click next.",
        ),
        add("rank", schemas.RankRequest, "Every one of the given ids, in the order that suits the session."),
        add("similar", schemas.SimilarRequest, "The items most like one item.", schemas.SimilarQuery),
        add("together", schemas.TogetherRequest, "What is bought with a product or a cart. It may be empty."),
        add("trending", schemas.TrendingRequest, rising, schemas.TrendingQuery),
        add("popular", schemas.TrendingRequest, "The best sellers."),
    ]
    return {("POST", endpoint.path): endpoint for endpoint in endpoints}


def _given(request: BaseModel, but: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Sorted, so that of two faults the same one is always reported."""
    return {name: getattr(request, name) for name in sorted(request.model_fields_set - but)}


def titles_of(model: Model, ids: Iterable[str | int]) -> dict[str, Any]:
    if runtime_of(model).catalogue is None:
        return {}
    return {"titles": {str(item): title for item in ids if (title := model.title(item))}}


def as_json(content: dict[str, Any], headers: dict[str, str] | None = None) -> Response:
    """Skips FastAPI's second validation of what the model has just made."""
    try:
        body = to_json(content)
    except PydanticSerializationError:  # An id has half a surrogate pair, which only an escape can spell.
        body = json.dumps(content).encode()
    return Response(body, headers=headers, media_type="application/json")
