"""Passes each worker's metrics to the one that is scraped, through their parent process.

prometheus_client's own way is a folder of mapped files, which needs a writable disk, stays behind after a
kill, and crashes the process when that disk is full.
"""

import multiprocessing
import secrets
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge
from typing import Any

_SECONDS_TO_REPORT = 1
_SECONDS_BETWEEN_REPORTS = 5
"""What a worker has counted since its last report dies with it."""
_REPORT, _GATHER = "report", "gather"
_GONE = (EOFError, OSError)


class Relay:
    """Runs in the parent until that ends. It keeps a dead worker's last report, so that no sum falls."""

    def __init__(self) -> None:
        # Linux's abstract sockets and Windows's named pipes are not files.
        name = f"\0starhop-{secrets.token_hex(16)}" if sys.platform == "linux" else None
        self._listener = Listener(name, backlog=128)
        self.address = str(name or self._listener.address)
        self._reports: dict[Connection, Any] = {}
        self._lock = threading.Lock()
        self._round = 0
        _in_background(self._accept)
        _in_background(self._gather_regularly)

    def _accept(self) -> None:
        while True:
            try:
                _in_background(self._attend, self._listener.accept())
            except OSError:  # Out of file descriptors, for now.
                time.sleep(1)

    def _attend(self, connection: Connection) -> None:
        with suppress(*_GONE, multiprocessing.AuthenticationError):
            # Not left to the listener, where one silent caller would hold up all the others.
            deliver_challenge(connection, _key())
            answer_challenge(connection, _key())
            if connection.recv() == _GATHER:
                connection.send(self._gather())
                return
            first = connection.recv()
            with self._lock:
                connection.send(None)  # The worker serves from here on.
                self._reports[connection] = first

    def _gather_regularly(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_REPORTS)
            self._gather()

    def _gather(self) -> list[Any]:
        """A worker that does not answer in time counts as it last did."""
        with self._lock:
            self._round += 1
            for worker in self._reports:
                with suppress(*_GONE):
                    worker.send(self._round)
            deadline = time.monotonic() + _SECONDS_TO_REPORT
            for worker in self._reports:
                answered = None
                try:
                    while answered != self._round and worker.poll(max(0, deadline - time.monotonic())):
                        answered, self._reports[worker] = worker.recv()
                except _GONE:
                    worker.close()
            return list(self._reports.values())


def report_to(address: str, report: Callable[[], Any]) -> None:
    """From now on, answer the relay with `report()`."""
    connection = Client(address, authkey=_key())
    connection.send(_REPORT)
    connection.send(report())
    connection.recv()

    def answer() -> None:
        with suppress(*_GONE):
            while True:
                asked = connection.recv()
                connection.send((asked, report()))

    _in_background(answer)


def gather(address: str) -> list[Any]:
    """The report of every worker, the caller's among them."""
    with Client(address, authkey=_key()) as connection:
        connection.send(_GATHER)
        return list(connection.recv())


def _key() -> bytes:
    """A secret that workers inherit from their parent."""
    return multiprocessing.current_process().authkey


def _in_background(function: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=function, args=arguments, name="metrics relay", daemon=True).start()
