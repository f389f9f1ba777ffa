"""Where runs are made: in the caller's process, or in worker processes on this machine."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, Protocol, TypeVar

from tunewright.runs.execute import Executor, Job, Shared
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome
from tunewright.runs.processes import start_helper
from tunewright.runs.progress import Display
from tunewright.runs.worker_process import Assignment, WorkerProcess

T = TypeVar("T")
HOST = platform.node()


class Made(NamedTuple):
    """A run as it comes back, with when and where it was made."""

    outcome: Outcome
    started: float
    worker: str
    load: float | None


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many runs it makes at once."""

    def submit(self, job: Job, began: Callable[[], None], ended: Callable[[Made], T]) -> Callable[[], T]:
        """Have a run made, and return a way to wait for what `ended` makes of it. Any thread may call the two."""

    def close(self) -> None:
        """End the runs in progress and drop those that wait."""


class Site(Protocol):
    """Somewhere other than this machine's own processes."""

    def pool(self, executor: Executor, limits: Limits, workers: int, display: Display) -> Pool: ...


def observed(run: Callable[[Job], Outcome], job: Job, worker: str) -> Made:
    started, load = time.time(), os.getloadavg()[0] if hasattr(os, "getloadavg") else None
    return Made(run(job), started, f"{HOST}/{worker}", load)


def patiently(future: Future[T]) -> Callable[[], T]:
    def result() -> T:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=0.2)  # On Windows, Ctrl-C cannot break into an unlimited wait.
        return future.result()

    return result


class InProcess:
    """Calls the function in the caller's thread, when its result is asked for."""

    size = 1

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def submit(self, job: Job, began: Callable[[], None], ended: Callable[[Made], T]) -> Callable[[], T]:
        def perform() -> T:
            began()
            return ended(observed(self._execute, job, "1"))

        return perform

    def close(self) -> None:
        pass

    def _execute(self, job: Job) -> Outcome:
        return self._executor(*[each.value if type(each) is Shared else each for each in job.arguments])


class Crew:
    """Worker processes, as many as there are threads that ask for a run at once."""

    def __init__(self, assignment: Assignment, name: str = "") -> None:
        self._assignment, self._name = assignment, name
        self.closing = threading.Event()
        self._guardian = start_helper(
            "tunewright.runs.guardian",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._mutex = threading.Lock()
        self._workers: list[WorkerProcess] = []
        self._idle: list[int] = []

    def run(self, job: Job) -> Made:
        with self._mutex:
            if not self._idle:
                self._idle.append(len(self._workers))
                self._workers.append(WorkerProcess(self._assignment, self._guard, self.closing))
            index = self._idle.pop()
        try:
            return observed(self._workers[index].run, job, f"{self._name}{index + 1}")
        finally:
            self._idle.append(index)

    def close(self) -> None:
        """Set `closing` first, and let the runs in progress return."""
        for worker in self._workers:
            worker.close()
        self._guardian.communicate()

    def _guard(self, message: str) -> None:
        assert self._guardian.stdin
        with suppress(OSError):
            self._guardian.stdin.write(f"{message}\n".encode())


class LocalWorkers:
    """One thread for each worker process, so that runs go on and are stored while a tuner is thinking."""

    def __init__(self, executor: Executor, limits: Limits, size: int) -> None:
        self.size = size
        self._crew = Crew(Assignment(executor, executor.is_target, limits, list(sys.path)))
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="tunewright")

    def submit(self, job: Job, began: Callable[[], None], ended: Callable[[Made], T]) -> Callable[[], T]:
        def perform() -> T:
            began()
            return ended(self._crew.run(job))

        return patiently(self._threads.submit(perform))

    def close(self) -> None:
        self._crew.closing.set()
        self._threads.shutdown(cancel_futures=True)
        self._crew.close()
