"""Where runs are made: in the caller's process, or in local worker processes."""

from __future__ import annotations

import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import Any, Protocol, TypeAlias, TypeVar

from tunewright.runs.execute import Executor
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome
from tunewright.runs.processes import start_helper
from tunewright.runs.worker_process import Shared, WorkerProcess

T = TypeVar("T")
Execute: TypeAlias = Callable[[Sequence[Any]], Outcome]


class Pool(Protocol):
    def submit(self, task: Callable[[Execute, int], T]) -> Callable[[], T]:
        """Have `task` called with a way to make runs and the worker's number. Returns a way to wait for its result."""

    def close(self) -> None:
        """End the runs in progress and drop those that wait."""


class InProcess:
    """Calls the function in the caller's thread, when its result is asked for."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def submit(self, task: Callable[[Execute, int], T]) -> Callable[[], T]:
        return lambda: task(self._execute, 1)

    def close(self) -> None:
        pass

    def _execute(self, job: Sequence[Any]) -> Outcome:
        return self._executor(*[each.value if type(each) is Shared else each for each in job])


class LocalWorkers:
    """One thread for each worker process, so that runs go on and are stored while a tuner is thinking."""

    def __init__(self, executor: Executor, limits: Limits, count: int) -> None:
        self._closing = threading.Event()
        self._guardian = start_helper(
            "tunewright.runs.guardian",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._workers = [WorkerProcess(executor, limits, self._guard, self._closing) for _ in range(count)]
        self._idle: LifoQueue[int] = LifoQueue()
        for index in reversed(range(count)):
            self._idle.put(index)
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="tunewright")

    def submit(self, task: Callable[[Execute, int], T]) -> Callable[[], T]:
        future = self._threads.submit(self._perform, task)

        def result() -> T:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=0.2)  # On Windows, Ctrl-C cannot break into an unlimited wait.
            return future.result()

        return result

    def close(self) -> None:
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._guardian.communicate()

    def _perform(self, task: Callable[[Execute, int], T]) -> T:
        index = self._idle.get()
        try:
            return task(self._workers[index].run, index + 1)
        finally:
            self._idle.put(index)

    def _guard(self, message: str) -> None:
        assert self._guardian.stdin
        with suppress(OSError):
            self._guardian.stdin.write(f"{message}\n".encode())
