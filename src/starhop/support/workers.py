"""Worker processes that run one function in lockstep, on memory that they share.

They are forked, as those of PyTorch's `DataLoader` are, so they start in milliseconds and need nothing
pickled. Threads would queue for the interpreter's lock.
"""

import gc
import math
import mmap
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NoReturn

import numpy as np

from starhop.arrays import Floats
from starhop.errors import TrainingError

CAN_FORK = sys.platform == "linux"
"""Windows has no fork, and the system libraries of macOS do not survive one."""
_REMEDY = "No model was written. With --threads 1, training runs in one process."


@dataclass(frozen=True)
class Worker:
    rank: int = 0
    """0 is the process that started the others."""
    size: int = 1
    links: Sequence[Connection] = ()
    """From the first worker to each other one, and from those to the first."""

    def wait(self) -> None:
        """A barrier: returns once every worker has called it."""
        try:
            if self.rank:
                self.links[0].send_bytes(b"")
            for link in self.links:
                if failure := link.recv_bytes():
                    raise TrainingError(f"A training process failed. {_REMEDY}\n{failure.decode()}")
            for link in () if self.rank else self.links:
                link.send_bytes(b"")
        except (EOFError, OSError) as error:
            raise TrainingError(f"A training process died, perhaps for lack of memory. {_REMEDY}") from error


def cpu_seconds() -> float:
    """Of this process, and of its workers that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def shared_zeros(*shape: int) -> Floats:
    """Float32 that later workers share. It has no name, so it is never left behind, nor held to /dev/shm."""
    size = math.prod(shape)
    return np.frombuffer(mmap.mmap(-1, 4 * size or 1), np.float32, size).reshape(shape)


def in_workers(work: Callable[[Worker], None], count: int) -> None:
    """Call `work` here and in `count - 1` forks, which are ended as soon as it returns here.

    A fork has this thread alone, so `work` must use no thread pool there, OpenMP's included.
    """
    links: list[Connection] = []
    forks: list[int] = []
    try:
        for rank in range(1, count):
            near, far = Pipe()
            links.append(near)
            with far:
                forks.append(_fork() or _serve(work, Worker(rank, count, [far]), links))
        work(Worker(0, count, links))
    finally:
        for link in links:
            link.close()
        for fork in forks:
            with suppress(ProcessLookupError, ChildProcessError):  # The program may reap its own children.
                os.kill(fork, signal.SIGKILL)
                os.waitpid(fork, 0)


def _fork() -> int:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Of other threads.
            return os.fork()
    except OSError as error:
        raise TrainingError(f"Cannot start a training process: {error.strerror}. {_REMEDY}") from error


def _serve(work: Callable[[Worker], None], worker: Worker, inherited: list[Connection]) -> NoReturn:
    """The life of a fork. If the first worker dies, its links close, and the next `wait` ends this one."""
    try:
        gc.freeze()  # The parent's garbage is the parent's to finalise.
        for link in inherited:
            link.close()
        work(worker)
    except BaseException:
        worker.links[0].send_bytes(traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(0)
