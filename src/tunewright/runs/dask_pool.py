"""The coordinator's side of a Dask cluster: batches go out, results come back, and lost runs are made again."""

from __future__ import annotations

import math
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from distributed import Client, KilledWorker

from tunewright.errors import TargetError, TunewrightError
from tunewright.runs.dask_worker import LONGEST_BATCH, Batch, run_batch
from tunewright.runs.execute import Executor, Job, Shared
from tunewright.runs.limits import Limits
from tunewright.runs.pools import Made, patiently
from tunewright.runs.progress import Display
from tunewright.runs.worker_process import Assignment, Packed, pack

T = TypeVar("T")

LOOK_SECONDS = 1.0
LARGEST_INLINE = 50_000
MOST_LOSSES = 4


class Connection(NamedTuple):
    client: Client
    replenish: Callable[[], object] = lambda: None  # Replaces jobs that have ended.
    advice: str = ""


@dataclass
class _Order:
    job: Job
    began: Callable[[], None]
    ended: Callable[[Made], Any]
    result: Future[Any] = field(default_factory=Future)
    losses: int = 0


class DaskWorkers:
    """It connects only when a run is needed, so a question that the store can answer starts no job."""

    def __init__(
        self,
        connect: Callable[[], AbstractContextManager[Connection]],
        executor: Executor,
        limits: Limits,
        least: int,
        display: Display,
    ) -> None:
        self._connect, self._least, self._display = connect, least, display
        path = [str(Path(each).absolute()) for each in sys.path]
        self._assignment = Assignment(Packed(pack(executor)), executor.is_target, limits, path)
        self._study, self._stack = uuid.uuid4().hex, ExitStack()
        self._thread: threading.Thread | None = None
        self._events: SimpleQueue[Any] = SimpleQueue()  # Orders, finished batches, and None to close.
        self._waiting = deque[_Order]()
        self._out: dict[Any, list[_Order]] = {}
        self._shared: dict[str, Any] = {}
        self._walls = deque[float](maxlen=50)
        self._threads = 0

    @property
    def size(self) -> int:
        self._start()
        return max(self._threads, self._least)

    def submit(self, job: Job, began: Callable[[], None], ended: Callable[[Made], T]) -> Callable[[], T]:
        self._start()
        self._events.put(order := _Order(job, began, ended))
        return patiently(order.result)

    def close(self) -> None:
        with self._stack:
            if self._thread:
                self._events.put(None)
                self._thread.join()
                for batch in self._out:
                    batch.release()
                self._shared.clear()

    def _start(self) -> None:
        if not self._thread:
            self._link = self._stack.enter_context(self._connect())
            self._looked, self._had_workers = 0.0, True
            self._look()
            self._thread = threading.Thread(target=self._serve, name="tunewright-dask", daemon=True)
            self._thread.start()

    def _serve(self) -> None:
        try:
            while self._take_events():
                if time.monotonic() > self._looked + LOOK_SECONDS:
                    self._look()
                while self._waiting and len(self._out) < max(self._threads, self._least):
                    self._send()
        except BaseException as error:
            lost = isinstance(error, OSError | CancelledError) or self._link.client.status != "running"
            cause = (
                TunewrightError("the connection to the scheduler was lost; the runs so far are kept") if lost else error
            )
            orders = [*self._waiting, *(order for batch in self._out.values() for order in batch)]
            for order in orders:
                if not order.result.done():
                    order.result.set_exception(cause)
            while (event := self._events.get()) is not None:
                if isinstance(event, _Order):
                    event.result.set_exception(cause)

    def _take_events(self) -> bool:
        with suppress(Empty):
            event = self._events.get(timeout=LOOK_SECONDS)
            while event is not None:
                if isinstance(event, _Order):
                    self._waiting.append(event)
                else:
                    self._receive(event)
                event = self._events.get_nowait()
            return False
        return True

    def _look(self) -> None:
        self._link.replenish()
        self._threads, self._looked = sum(self._link.client.nthreads().values()), time.monotonic()
        if self._had_workers and not self._threads:
            self._display.announce(f"Waiting for the cluster's workers. {self._link.advice}".strip())
        self._had_workers = bool(self._threads)

    def _send(self) -> None:
        """A task costs Dask some tens of milliseconds, so short runs travel together, spread over the workers."""
        fit = LONGEST_BATCH / 2 * len(self._walls) / (sum(self._walls) or 1)
        count = 1 if self._waiting[0].losses else min(int(fit), math.ceil(len(self._waiting) / (self._threads or 1)))
        orders = [self._waiting[at] for at in range(max(count, 1))]
        shared = {e.key: self._share(e) for order in orders for e in order.job.arguments if type(e) is Shared}
        jobs = [
            Job([Shared(e.key, None) if type(e) is Shared else e for e in order.job.arguments], order.job.cutoff)
            for order in orders
        ]
        call = _Call(self._study, self._assignment, jobs)
        batch = self._link.client.submit(call, shared, key=f"tunewright-{uuid.uuid4().hex}")
        self._out[batch] = [self._waiting.popleft() for _ in orders]
        orders[0].began()
        batch.add_done_callback(self._events.put)

    def _share(self, each: Shared) -> Any:
        """A large instance becomes a task of its own, which Dask moves to each worker once, and can make again."""
        if each.key not in self._shared:
            data = pack(each.value)
            name = f"instance-{each.key}-{self._study}"
            self._shared[each.key] = (
                data if len(data) < LARGEST_INLINE else self._link.client.submit(bytes, data, key=name)
            )
        return self._shared[each.key]

    def _receive(self, batch: Any) -> None:
        orders, made, error = self._out[batch], list[Made](), None
        try:
            made, error = batch.result()
        except KilledWorker:  # Dask has already tried it on several workers.
            orders[0].losses += 1
            if orders[0].losses > MOST_LOSSES:
                raise TargetError(
                    "workers keep being lost during one run. If it outlasts their jobs or exhausts their memory, give "
                    "the jobs more, or the target a timeout or a memory limit. The runs so far are kept."
                ) from None
        for order, each in zip(orders, made, strict=False):
            self._walls.append(each.outcome.wall)
            order.result.set_result(order.ended(each))
        if error:
            raise error
        del self._out[batch]
        self._waiting.extendleft(reversed(orders[len(made) :]))


@dataclass(frozen=True)
class _Call:
    """Dask searches a task's arguments for keys and calls, so users' values travel inside the callable."""

    study: str
    assignment: Assignment
    jobs: list[Job]

    def __call__(self, shared: dict[str, bytes]) -> Batch:
        return run_batch(self.study, self.assignment, self.jobs, shared)
