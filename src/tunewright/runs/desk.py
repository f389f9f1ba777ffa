"""A pool with no workers: its runs are handed to the user, who makes them and brings back the results."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from tunewright.errors import InputError
from tunewright.runs.execute import Executor, Job
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome
from tunewright.runs.pools import HOST, Made
from tunewright.runs.progress import Display
from tunewright.runs.worker_process import AbandonedError

T = TypeVar("T")


class Slip(NamedTuple):
    job: Job
    ended: Callable[[Made], Any]
    result: Future[Any]


class Desk:
    """The question runs in a thread of its own, but only ever while the user's thread waits for it."""

    def __init__(self) -> None:
        self.size = 1
        self.slips: list[Slip] = []
        self._turn = threading.Condition()
        self._awaited: Future[Any] | None = None
        self.answer: Future[Any] = Future()

    def pool(self, executor: Executor, limits: Limits, workers: int, display: Display) -> Desk:
        if threading.current_thread() is not self._thread:
            raise InputError("the runs of this study are made through ask and tell; start another AskTell")
        self.size = workers
        return self

    def submit(self, job: Job, began: Callable[[], None], ended: Callable[[Made], T]) -> Callable[[], T]:
        result = Future[T]()
        self.slips.append(Slip(job, ended, result))

        def wait() -> T:
            with self._turn:
                self._awaited = result
                self._turn.notify_all()
                self._turn.wait_for(result.done)
            return result.result()

        return wait

    def close(self) -> None:
        self.slips.clear()

    def begin(self, question: Callable[[], Any]) -> None:
        def work() -> None:
            try:
                self.answer.set_result(question())
            except BaseException as error:
                self.answer.set_exception(error)
            with self._turn:
                self._turn.notify_all()

        self._thread = threading.Thread(target=work, name="tunewright-desk", daemon=True)
        self._thread.start()
        self._settle()

    def deliver(self, slip: Slip, outcome: Outcome) -> None:
        result = slip.ended(Made(outcome, time.time() - outcome.wall, f"{HOST}/told", None))
        self.slips = [each for each in self.slips if each is not slip]
        slip.result.set_result(result)
        self._settle()

    def abandon(self) -> None:
        slips, self.slips = self.slips, []
        for slip in slips:
            slip.result.set_exception(AbandonedError())
        with suppress(Exception):
            self._settle()

    def _settle(self) -> None:
        """Let the question go on until it needs a result that we do not have."""
        with self._turn:
            self._turn.notify_all()
            self._turn.wait_for(lambda: self.answer.done() or (self._awaited and not self._awaited.done()))
        if self.answer.done() and (error := self.answer.exception()):
            raise error
