"""What every request passes first: its host, the token, the limit on its size, and the clock."""

import hmac
import re
import time

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from starhop.serving.hosts import is_allowed
from starhop.serving.metrics import Metrics
from starhop.serving.schemas import MAX_BODY_BYTES

CONSOLE_PATHS = ("/", "/console.js", "/server.js", "/elements.js", "/rules.js", "/graph.js", "/page.css")
OPEN_PATHS = {*CONSOLE_PATHS, "/widget.js", "/health", "/openapi.json"}
"""These need no token. They hold nothing of the model but its version."""
_PUBLIC_PATH = re.compile(r"/events|/placements/[^/]+|/widget\.js|/health")
_TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."


def is_trusted(request: Request) -> bool:
    """Whether it may see and say more than the public may."""
    return bool(request.scope["trusted"])


class RequestGuard:
    def __init__(
        self, app: ASGIApp, token: str | None, hosts: tuple[str, ...], public: bool, metrics: Metrics
    ) -> None:
        self._public = public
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
        headers = dict(reversed(scope["headers"]))
        if not is_allowed(headers.get(b"host", b"").decode("latin-1"), self._hosts):
            detail = "The server does not answer to the name in the Host header. Give it --allow-host NAME."
            return JSONResponse({"detail": detail}, 400)
        scope["trusted"], path = self._has_token(headers) if self._token else not self._public, scope["path"]
        if not (scope["trusted"] or (self._public and _PUBLIC_PATH.fullmatch(path))):
            if self._token is None:
                return JSONResponse({"detail": "Only placements and events are public."}, 404)
            if path not in OPEN_PATHS:
                detail = "Send the server's token in the header Authorization: Bearer TOKEN."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        length = headers.get(b"content-length", b"")
        if length.isdigit() and int(length) > MAX_BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None

    def _has_token(self, headers: dict[bytes, bytes]) -> bool:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        return scheme.lower() == b"bearer" and hmac.compare_digest(token, str(self._token).encode())
