import itertools
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
import pytest

from tests.experiments.browser import chromium

STARHOP = ("-m", "starhop")


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log: object

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def request(self, method, path, **options):
        """On a new connection, so that any worker may answer."""
        return httpx.request(method, self.url + path, trust_env=False, verify=False, timeout=30, **options)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert self.process.poll() is None, self.log.read_text()
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.05)


@contextmanager
def running(arguments, log, workers, environment, launcher, port=0):
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, *launcher, *map(str, arguments), f"--port={port}"]
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | environment) as process,
    ):
        try:
            server = Server(process, port, log)
            server.wait_until(
                lambda: (
                    log.read_text().count("startup complete") == workers and "running on" in log.read_text()
                )
            )
            yield server
        finally:
            process.terminate()


@pytest.fixture
def start(tmp_path):
    """Starts the real command on a free loopback port."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(*arguments, workers=1, launcher=STARHOP, port=0, **environment):
            log = tmp_path / f"server-{next(numbers)}.log"
            return stack.enter_context(running(arguments, log, workers, environment, launcher, port))

        yield start


@pytest.fixture(scope="module")
def server(shop_folder, tmp_path_factory):
    """One for all the tests of a file, which must leave it running."""
    log = tmp_path_factory.mktemp("server") / "server.log"
    with running(["serve", shop_folder], log, 1, {}, STARHOP) as server:
        yield server


@pytest.fixture
def folder(shop_folder, tmp_path):
    return shutil.copytree(shop_folder, tmp_path / "model")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
