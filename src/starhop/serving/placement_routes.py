"""The endpoints of placements."""

from collections.abc import Awaitable
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from starlette.types import Scope

from starhop.api.arguments import event_numbers
from starhop.api.lists.placements import Placements
from starhop.api.live import most_shown
from starhop.catalogue.request_schema import MAX_K, Name
from starhop.errors import SettingsError
from starhop.serving import schemas
from starhop.serving.guard import is_trusted
from starhop.serving.list_routes import as_json, titles_of
from starhop.serving.metrics import Metrics
from starhop.serving.scheduler import Scheduler
from starhop.serving.shortcut import Endpoint, Endpoints, query_of
from starhop.serving.watcher import ModelWatcher

_NOT_CACHED = {"Cache-Control": "no-store"}


def add_placements(app: FastAPI, watcher: ModelWatcher, metrics: Metrics, scheduler: Scheduler) -> Endpoints:
    def answer(
        placements: Placements, name: str, query: schemas.PlacementQuery, trusted: bool
    ) -> dict[str, Any]:
        served, events = watcher.served, query.events or None
        model, context = served.model, dict(pair.partition("=")[::2] for pair in query.context)
        event_numbers(events, len(query.clicks), model.facts)
        asked: dict[str, Any] = {"events": events, "items": query.items, "session": query.session}
        try:
            shown = placements.show(
                served.live or model,
                name,
                query.clicks,
                context=context or None,
                explain=query.explain,
                **asked,
            )
        except SettingsError as error:  # The model has changed under it. The cause may name private columns.
            raise HTTPException(
                409, str(error) if trusted else "This placement does not fit the model."
            ) from None
        result, known = shown.recommendation, {"placement": name, "list": shown.list_id}
        metrics.listed(model.version, query.clicks, result)
        if not trusted:  # Scores and reasons would tell the shop's sales.
            return {**known, "items": [{"id": item.id, "fields": item.fields or {}} for item in result.items]}
        return {
            **result.as_dict(),
            **known,
            "arm": shown.arm,
            "version": model.version,
            **titles_of(model, query.clicks),
        }

    @app.get("/placements/{name}", response_model=schemas.PlacementResponse)
    async def placement(
        name: str, query: Annotated[schemas.PlacementQuery, Query()], request: Request
    ) -> Response:
        """The list of one placement, for one page."""
        placements, trusted = watcher.placements.current, is_trusted(request)
        if name not in placements.by_name:
            raise HTTPException(
                404, "There is no such placement. They are named in the file of --placements."
            )
        if query.explain and not trusted:
            raise HTTPException(403, "explain is not public.")
        names = name, id(placements), watcher.served.identity
        return await scheduler.run(
            lambda: as_json(answer(placements, name, query, trusted), _NOT_CACHED), query, *names
        )

    @app.get("/placements")
    async def placements() -> schemas.PlacementsResponse:
        """The placements in service."""
        file = watcher.placements
        found = {
            name: one.model_dump(mode="json", by_alias=True, exclude_defaults=True)
            for name, one in file.current.by_name.items()
        }
        return schemas.PlacementsResponse(placements=found, problem=file.problem)

    @app.get("/shown")
    def shown(
        placement: Name | None = None, k: Annotated[int, Query(ge=1, le=MAX_K)] = 10
    ) -> schemas.ShownResponse:
        """The items in most of the lists that were recorded since the model's cut-off."""
        served = watcher.served
        lists, counts = most_shown(served.live, placement, k) if served.live else (0, [])
        items = [
            schemas.ShownItem(id=item, title=served.model.title(item), lists=count) for item, count in counts
        ]
        return schemas.ShownResponse(lists=lists, items=items)

    def directly(scope: Scope, body: bytes) -> Awaitable[Response]:
        query = schemas.PlacementQuery.model_validate(query_of(scope, schemas.PlacementQuery))
        return placement(scope["path"].removeprefix("/placements/"), query, Request(scope))

    return {("GET", "/placements/"): Endpoint("/placements/{name}", directly)}
