"""What every request passes first: its host, the token, the limit on its size, and the clock."""

import hmac
import time

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from starhop.serving.hosts import is_allowed
from starhop.serving.metrics import Metrics
from starhop.serving.schemas import MAX_BODY_BYTES

OPEN_PATHS = {"/", "/page.js", "/graph.js", "/page.css", "/health", "/openapi.json"}
"""These need no token. They hold nothing of the model but its version."""
_TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."


class RequestGuard:
    def __init__(self, app: ASGIApp, token: str | None, hosts: tuple[str, ...], metrics: Metrics) -> None:
        self._app = app
        self._token = token
        self._hosts = hosts
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, size = time.perf_counter(), 500, 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, limited, watched)
        finally:
            route = scope["route"].path if "route" in scope else "other"
            self._metrics.request(route, status, time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        if not is_allowed(headers.get("host", ""), self._hosts):
            detail = "The server does not answer to the name in the Host header. Give it --allow-host NAME."
            return JSONResponse({"detail": detail}, 400)
        if self._token is not None and scope["path"] not in OPEN_PATHS:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                token.encode("latin-1"), self._token.encode()
            ):
                detail = "Send the server's token in the header Authorization: Bearer TOKEN."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None
