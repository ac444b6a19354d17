"""Uvicorn's HTTP protocol, with the two limits that it lacks: on headers, and on the time to send a request.

An application cannot set these, because it sees a request only once the headers have ended.
"""

import asyncio
import json
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

MAX_HEADER_BYTES = 65_536
"""With the request line, which holds the longest id even if every byte of that is escaped."""
MAX_REQUEST_SECONDS = 10


class _JoinedWrites:
    """One response's transport. Its head waits for its body, to save a system call and a wake-up."""

    def __init__(self, cycle: RequestResponseCycle) -> None:
        self._cycle, self._transport = cycle, cycle.transport
        self.is_closing, self.close = cycle.transport.is_closing, cycle.transport.close
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._cycle.transport = self._transport


class LimitedProtocol(HttpToolsProtocol):
    _room = MAX_HEADER_BYTES
    """The bytes that may still come before the headers end. Between chunks, it bounds trailers too."""
    _incomplete = True
    _timeout: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timeout()

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_timeout()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # Any byte ends uvicorn's wait on an idle connection, even a blank line that begins no request.
        self._incomplete = True
        while data and not self.transport.is_closing():
            piece, data = data[: self._room], data[self._room :]
            self._room -= len(piece)
            super().data_received(piece)
            if self._room == 0:
                detail = f"The address and headers are over the limit of {MAX_HEADER_BYTES:,} bytes."
                self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, detail)
        if self._incomplete and self._timeout is None:  # A request that comes in one piece costs no timer.
            self._start_timeout()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._incomplete = True

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        if self.scope["method"] != "HEAD" and not self.expect_100_continue:
            self.cycle.transport = _JoinedWrites(self.cycle)  # type: ignore[assignment]
        self._room = MAX_HEADER_BYTES

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._room = MAX_HEADER_BYTES

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._room = MAX_HEADER_BYTES
        self._cancel_timeout()
        # After a request that was refused before its body ended, uvicorn would wait for the next for ever.
        self._incomplete = self.cycle.response_complete

    def _start_timeout(self) -> None:
        detail = f"The request took over {MAX_REQUEST_SECONDS} seconds to arrive."
        self._timeout = self.loop.call_later(
            MAX_REQUEST_SECONDS, self._refuse, HTTPStatus.REQUEST_TIMEOUT, detail
        )

    def _cancel_timeout(self) -> None:
        if self._timeout is not None:
            self._timeout.cancel()
            self._timeout = None

    def _refuse(self, status: HTTPStatus, detail: str) -> None:
        """Close the connection, with an answer if a request has begun and has had none."""
        answered = self.cycle is not None and self.cycle.scope is self.scope and self.cycle.response_started
        if self.scope is not None and not answered and not self.transport.is_closing():
            body = json.dumps({"detail": detail})
            self.transport.write(
                f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: application/json\r\n"
                f"content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode()
            )
        self.transport.abort()  # `close` would wait for a client that does not read.
