"""The coordinator's side of one worker process: starting it, holding each run to its limits, and replacing it."""

from __future__ import annotations

import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple

import cloudpickle

from tunewright.errors import TargetError
from tunewright.runs.capture import Capture
from tunewright.runs.execute import Executor, Job, Shared
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome, Status
from tunewright.runs.processes import cpu_used, describe_exit, end_descendants, end_tree, memory_in_use, start_helper
from tunewright.runs.worker import Kept

POLL_SECONDS = 0.05
ATTEMPTS = 3
DIED = object()


class Packed(NamedTuple):
    """A value that is already pickled. A cluster's worker passes it on without loading the user's code."""

    data: bytes


class Assignment(NamedTuple):
    """What a worker is set up with. `path` is where it looks for modules."""

    executor: Executor | Packed
    is_target: bool
    limits: Limits
    path: list[str]


class AbandonedError(Exception):
    """The pool closed during the run, so its end says nothing about the configuration."""


class _Link:
    """The pipes to one living worker."""

    def __init__(self, path: list[str]) -> None:
        lifeline, self._lifeline = os.pipe()
        inherited = (lifeline,) if sys.platform == "linux" else ()
        pipe = subprocess.PIPE
        self.process = start_helper("tunewright.runs.worker", stdin=pipe, stdout=pipe, stderr=pipe, pass_fds=inherited)
        os.close(lifeline)
        assert self.process.stderr
        self.output = Capture(self.process.stderr.detach(), {})  # type: ignore[attr-defined]
        self.replies: SimpleQueue[Any] = SimpleQueue()
        self.kept: set[str] = set()
        self.greeting: tuple[Any, ...] | None = ("start", path, inherited[0] if inherited else None)
        threading.Thread(target=self._listen, args=(self.process.stdout,), daemon=True).start()

    def send(self, request: tuple[Any, ...]) -> None:
        assert self.process.stdin
        with suppress(OSError):  # A dead worker shows when we wait for its reply.
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()

    def receive(self, patience: float) -> Any:
        """The next reply, or DIED. Raises Empty when there is none yet."""
        try:
            return self.replies.get(timeout=patience)
        except Empty:
            if self.process.poll() is None:
                raise
            return DIED  # Something that it forked holds the pipe open.

    def close(self) -> None:
        assert self.process.stdin
        end_tree(self.process.pid)
        self.process.wait()
        os.close(self._lifeline)
        with suppress(OSError):
            self.process.stdin.close()
        self.output.ended(1)

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.replies.put(pickle.load(pipe))
        self.replies.put(DIED)


class WorkerProcess:
    """Makes one run at a time in another process. `guard` is told "+pid" and "-pid" as processes come and go."""

    def __init__(self, assignment: Assignment, guard: Callable[[str], None], closing: threading.Event) -> None:
        self._executor, self._is_target, self._limits, self._path = assignment
        self._guard, self._closing = guard, closing
        self._link: _Link | None = None

    def run(self, job: Job) -> Outcome:
        """Make a run. One that is killed from outside is made again, and is a crash only if that keeps happening."""
        kills, retries = ATTEMPTS, self._limits.retries + 1
        while True:
            outcome = self._attempt(job)
            if self._closing.is_set() and not outcome.ok:
                raise AbandonedError
            kills -= outcome.killed
            retries -= not outcome.killed
            if outcome.status not in (Status.CRASH, Status.NO_OUTPUT) or not kills or not retries:
                return outcome

    def close(self) -> None:
        if self._link:
            link, self._link = self._link, None
            link.close()
            self._guard(f"-{link.process.pid}")

    def _attempt(self, job: Job) -> Outcome:
        if not self._link:
            self._link = _Link(self._path)
            self._guard(f"+{self._link.process.pid}")
        link = self._link
        if not self._prepare(link, job.arguments):
            death = self._bury(link, 0.0)
            if not death.killed:
                raise TargetError(f"the target cannot be loaded in a worker; {death.reason}:\n{death.output}")
            return death
        link.output.clear()
        cutoff = job.cutoff if self._limits.clock in ("wall", "cpu") else None
        before = cpu_used(link.process.pid) if self._limits.clock == "cpu" else 0.0
        started = time.perf_counter()
        link.send(("run", *(Kept(each.key) if type(each) is Shared else each for each in job.arguments)))

        def until_cutoff() -> float:
            if self._limits.clock == "cpu":
                return (cutoff or 0) - cpu_used(link.process.pid) + before
            return (cutoff or 0) - time.perf_counter() + started

        deadline = started + (self._limits.timeout or math.inf)
        reply, broken = self._await(
            link, deadline, police=True, until_cutoff=until_cutoff if cutoff else None, first=cutoff
        )
        wall = time.perf_counter() - started
        if broken and not self._is_target:
            while reply is None:  # Until the worker reports, in case the command had not yet started.
                end_descendants(link.process.pid)
                reply, _ = self._await(link, time.perf_counter() + 1)
        outcome: Outcome = self._bury(link, wall) if reply is None or reply is DIED else reply
        if self._is_target and not outcome.ok and self._link:
            outcome = outcome._replace(output=link.output.tail() + outcome.output)
        if broken is Status.MEMORY:
            return outcome.failed(broken, f"it used more than {self._limits.describe_memory()}")
        if broken is Status.CAPPED and not outcome.ok:
            return outcome.failed(broken, "")
        # The worker's own clock decides: a run may have ended in time while we were suspended or its output was read.
        if self._limits.timeout and (outcome.wall > self._limits.timeout or (broken and outcome.killed)):
            return outcome.failed(Status.TIMEOUT, f"it ran for longer than {self._limits.timeout:g} s")
        return outcome

    def _prepare(self, link: _Link, job: Sequence[Any]) -> bool:
        """Send what the worker lacks, off the run's clock. False if it died."""
        requests, link.greeting = [link.greeting] if link.greeting else [], None
        for key, value in [Shared("executor", self._executor), *(each for each in job if type(each) is Shared)]:
            if key not in link.kept:
                link.kept.add(key)
                requests.append(("keep", key, value.data if type(value) is Packed else pack(value)))
        for request in requests:
            link.send(request)
            if self._await(link, math.inf)[0] is DIED:
                return False
        return True

    def _await(
        self,
        link: _Link,
        deadline: float,
        *,
        police: bool = False,
        until_cutoff: Callable[[], float] | None = None,
        first: float | None = None,
    ) -> tuple[Any, Status | None]:
        """The worker's reply, or else the limit that was broken. The cutoff is looked at after `first` seconds."""
        spare = first or math.inf
        while True:
            if self._closing.is_set():
                raise AbandonedError
            left = deadline - time.perf_counter()
            try:
                reply = link.receive(max(min(left, spare, POLL_SECONDS), 0.002))
            except Empty:
                if left <= 0:
                    return None, Status.TIMEOUT
                if until_cutoff and (spare := until_cutoff()) <= 0:
                    return None, Status.CAPPED
                limit = self._limits.memory
                if police and limit and memory_in_use(link.process.pid, with_leader=self._is_target) > limit:
                    return None, Status.MEMORY
                continue
            if isinstance(reply, str):
                raise TargetError(reply)
            return reply, None

    def _bury(self, link: _Link, wall: float) -> Outcome:
        if link.replies.empty():
            with suppress(subprocess.TimeoutExpired):
                link.process.wait(POLL_SECONDS / 5)  # Let a dying process show its own exit code.
        self.close()
        how, killed = describe_exit(link.process.returncode)
        return Outcome(Status.CRASH, {}, wall, None, f"its process died: {how}", "", link.output.tail(), killed)


def pack(value: Any) -> bytes:
    try:
        packed: bytes = cloudpickle.dumps(value)
    except Exception as error:
        raise TargetError(
            f"the target or an instance cannot be sent to a worker process: {error}. Create such objects inside the "
            "function, or use one worker and no timeout."
        ) from error
    return packed
