"""Runs pairing and fitting where they cannot hold up a game."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class WorkerPool:
    """Threads for light jobs, and processes for heavy ones."""

    def __init__(self, threads: Executor | None = None) -> None:
        self._threads = threads or ThreadPoolExecutor(2)
        self._processes: ProcessPoolExecutor | None = None

    async def run(
        self, job: Callable[[*Arguments], T], *args: *Arguments, heavy: bool = False
    ) -> T:
        """A heavy job gets a process, because a thread would share the interpreter's lock."""
        loop = asyncio.get_running_loop()
        if heavy:
            if self._processes is None:
                spawn = multiprocessing.get_context("spawn")
                self._processes = ProcessPoolExecutor(2, spawn, _become_worker)
            try:
                return await loop.run_in_executor(self._processes, job, *args)
            except BrokenProcessPool:
                self._processes = None  # The process was killed, so this job gets a thread.
        return await loop.run_in_executor(self._threads, job, *args)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if self._processes is not None:
            self._processes.shutdown(cancel_futures=True)


def _become_worker() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Leave the other cores to the games.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us.
    threading.Thread(target=_exit_with_the_server, daemon=True).start()


def _exit_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)
