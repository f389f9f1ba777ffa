"""Making one run in the present process. Workers import this, so it stays light."""

from __future__ import annotations

import os
import shlex
import subprocess
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

from tunewright.runs.capture import Capture
from tunewright.runs.outcome import TAIL_CHARACTERS, Outcome, Status, UnusableResultError
from tunewright.runs.processes import Child, describe_exit
from tunewright.runs.protocols import PROTOCOLS, RESULT_LINE, Answer, reported_seconds
from tunewright.runs.responses import Response, Responses, finite, printed_values, returned_values

# A child that relays its parent's output, such as tee, may need a moment after the parent has ended.
RELAY_SECONDS = 0.2


class Shared(NamedTuple):
    """An argument that many jobs have in common."""

    key: str
    value: Any


class Job(NamedTuple):
    """The arguments for an executor, and the seconds at which this run is cut off."""

    arguments: Sequence[Any]
    cutoff: float | None = None


class Executor(Protocol):
    is_target: ClassVar[bool]  # A function runs inside the worker; a command is only its child.

    def __call__(self, *job: Any) -> Outcome: ...


@dataclass(frozen=True)
class CallFunction:
    function: Callable[..., Any]
    responses: Responses
    is_target: ClassVar[bool] = True

    def __call__(self, *job: Any) -> Outcome:
        """Call the function with a configuration, an instance, a seed and perhaps a cutoff."""
        started, cpu = time.perf_counter(), _cpu_seconds()
        try:
            result = self.function(*job) if len(job) == 3 else self.function(*job[:3], cutoff=job[3])
        except (Exception, SystemExit) as error:
            wall, cpu = time.perf_counter() - started, _cpu_seconds() - cpu
            frames = error.__traceback__ and error.__traceback__.tb_next
            trace = "".join(traceback.format_exception(type(error), error, frames))[-TAIL_CHARACTERS:]
            return Outcome(Status.CRASH, {}, wall, cpu, f"{type(error).__name__}: {error}"[:200], output=trace)
        wall, cpu = time.perf_counter() - started, _cpu_seconds() - cpu
        try:
            return Outcome(Status.OK, returned_values(result, self.responses), wall, cpu)
        except UnusableResultError as error:
            return Outcome(error.status, {}, wall, cpu, str(error))


@dataclass(frozen=True)
class RunCommand:
    """Only for a worker process: afterwards it ends every child of the process that it runs in."""

    folder: str
    success: tuple[int, ...]
    responses: Responses
    protocol: str | None = None
    is_target: ClassVar[bool] = False

    def __call__(self, *arguments: Any) -> Outcome:
        command = command_line(arguments)
        started = time.perf_counter()
        child = Child(list(arguments), self.folder)
        assert child.process.stdout and child.process.stderr  # noqa: PT018
        out = Capture(
            child.process.stdout, self._read_from(stderr=False) | ({"": RESULT_LINE} if self.protocol else {})
        )
        err = Capture(child.process.stderr, self._read_from(stderr=True))
        code, cpu = child.wait()
        wall = time.perf_counter() - started
        closed = out.ended(RELAY_SECONDS) and err.ended(RELAY_SECONDS)
        child.end_leftovers()
        if not closed:
            out.ended(5 * RELAY_SECONDS)
            err.ended(RELAY_SECONDS)
        output = out.tail() + (f"\n[standard error]\n{tail}" if (tail := err.tail()) else "")
        outcome, found = Outcome(Status.OK, {}, wall, cpu, "", command, output), out.found() | err.found()
        try:
            # A wrapper's status says more than its exit code.
            if self.protocol and (code in self.success or "" in found):
                answer = PROTOCOLS[self.protocol].read(out.tail(), err.tail(), found.get(""))
                outcome = outcome._replace(seconds=reported_seconds(answer))
                if answer.timed_out and next(iter(self.responses)) == "time":
                    return outcome.failed(Status.CAPPED, "")
                outcome = outcome._replace(values=self._answered(answer))
            elif code not in self.success:
                how, killed = describe_exit(code)
                reason = f"{how}, while success = {list(self.success)}" if code >= 0 else how
                return Outcome(Status.CRASH, {}, wall, cpu, reason, command, output, killed)
            return outcome._replace(values=outcome.values | printed_values(found, self._printed))
        except UnusableResultError as error:
            return outcome.failed(error.status, str(error))

    @property
    def _printed(self) -> Responses:
        return {name: each for name, each in self.responses.items() if not (self.protocol and each.is_plain)}

    def _answered(self, answer: Answer) -> dict[str, float]:
        wanted = [name for name, each in self.responses.items() if each.is_plain]
        if missing := [name for name in wanted if name not in answer.values]:
            raise UnusableResultError(Status.NO_OUTPUT, f"its answer has no {missing[0]}")
        return {name: finite(name, answer.values[name]) for name in wanted}

    def _read_from(self, *, stderr: bool) -> dict[str, Response]:
        return {name: each for name, each in self._printed.items() if not each.measure and each.stderr == stderr}


def command_line(arguments: Sequence[str]) -> str:
    """The arguments as one would type them into this system's shell."""
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
