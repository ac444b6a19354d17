"""A real Redis for tests: on a free loopback port, with its append-only file in a folder of the caller's."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import redis

PATIENCE_SECONDS = 60


class RedisServer:
    """A redis-server process that keeps its port and its data when it is started again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"

    def client(self) -> redis.Redis:
        """Return a connection, for a test that changes a setting or looks at the keys."""
        return redis.Redis.from_url(self.url)

    def start(self) -> None:
        """Start the process, and wait until it has loaded its data."""
        self.folder.mkdir(parents=True, exist_ok=True)
        log = self.folder / "redis.log"
        log.write_text("")
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder)]
        command += ["--appendonly", "yes", "--appendfsync", "always", "--save", "", "--logfile", str(log)]
        self.process = subprocess.Popen(command)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "Ready to accept connections" not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def stop(self) -> None:
        """Shut down in good order."""
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)

    def kill(self) -> None:
        """End the process as a crash would."""
        self.process.kill()
        self.process.wait(PATIENCE_SECONDS)


@contextmanager
def redis_server(folder: Path) -> Iterator[RedisServer]:
    """Run Redis with its files in `folder`. The test is skipped where Redis is not installed."""
    if shutil.which("redis-server") is None:
        pytest.skip("redis-server is not installed")
    server = RedisServer(folder)
    server.start()
    try:
        yield server
    finally:
        server.kill()
