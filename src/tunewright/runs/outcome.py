"""How a run ended."""

from enum import StrEnum
from typing import NamedTuple

TAIL_CHARACTERS = 4_000


class Status(StrEnum):
    OK = "ok"
    CRASH = "crash"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    NO_OUTPUT = "no output"
    NOT_FINITE = "not finite"
    CAPPED = "capped"  # Stopped before the cutoff because it was losing. It is a lower bound, not a failure.


class Outcome(NamedTuple):
    """One execution of a target. A failure has a reason, and the tail of what was printed, in place of values."""

    status: Status
    values: dict[str, float]
    wall: float
    cpu: float | None  # None where it could not be measured.
    reason: str = ""
    command: str = ""
    output: str = ""
    killed: bool = False  # By a signal that a program does not bring upon itself.
    seconds: float | None = None  # What it costs a budget of time, if that is not `wall`.

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def is_failure(self) -> bool:
        return self.status not in (Status.OK, Status.CAPPED)

    @property
    def charged(self) -> float:
        return self.seconds or self.wall  # A coarse clock reports 0, and no run is free.

    def failed(self, status: Status, reason: str) -> "Outcome":
        return self._replace(status=status, reason=reason, values={}, killed=False)

    def describe(self) -> str:
        """The failure in full, for a person who wants to repeat it."""
        lines = [f"{self.status}: {self.reason}"] if self.reason else []
        lines += [f"command: {self.command}"] if self.command else []
        return "\n".join([*lines, f"output:\n{self.output.rstrip()}" if self.output.strip() else "It printed nothing."])


class UnusableResultError(Exception):
    """The target ended normally but gave no usable number."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status
