"""Hands a small, valid request straight to its endpoint, past FastAPI's routing and dependencies.

Those take longer than a list does. Anything else goes the usual way, so errors have one source.
"""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, get_origin
from urllib.parse import parse_qsl

from fastapi import HTTPException, Response
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from starhop.errors import SettingsError

_LARGEST_BODY = 16_384


class Endpoint(NamedTuple):
    path: str
    """As FastAPI has it."""
    call: Callable[[Scope, bytes], Awaitable[Response]]


Endpoints = dict[tuple[str, str], Endpoint]
"""By method and path. A path that ends in a slash stands for any one name after it."""


def query_of(scope: Scope, schema: type[BaseModel]) -> dict[str, Any]:
    """As FastAPI reads it: a list repeats its key, and of any other field the last value counts."""
    values: dict[str, Any] = {}
    for name, value in parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True):
        field = schema.__pydantic_fields__.get(name)
        if field and get_origin(field.annotation) is list:
            values.setdefault(name, []).append(value)
        else:
            values[name] = value
    return values


class Shortcut:
    def __init__(self, app: ASGIApp, endpoints: Endpoints) -> None:
        self._app, self._endpoints = app, endpoints

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._endpoint(scope) if scope["type"] == "http" else None
        if endpoint is None:
            await self._app(scope, receive, send)
            return
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        scope["route"], response = endpoint, None
        with suppress(ValidationError, SettingsError, HTTPException):
            response = await endpoint.call(scope, b"".join([one.get("body", b"") for one in messages]))

        async def again() -> Message:
            return messages.pop(0) if messages else await receive()

        await (response or self._app)(scope, again, send)

    def _endpoint(self, scope: Scope) -> Endpoint | None:
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        endpoint = self._endpoints.get((method, path)) or self._endpoints.get(
            (method, path[: path.rfind("/") + 1])
        )
        return endpoint if endpoint and _is_plain(method, headers) else None


def _is_plain(method: str, headers: Mapping[bytes, bytes]) -> bool:
    kind, length = headers.get(b"content-type", b"").partition(b";")[0], headers.get(b"content-length", b"0")
    is_small = b"transfer-encoding" not in headers and length.isdigit() and int(length) <= _LARGEST_BODY
    return is_small and (method == "GET" or kind == b"application/json")
